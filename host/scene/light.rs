//! Lights and the environment.

use nalgebra::{Point3, Vector3};

use super::Color;

/// A light that is not a shape.
#[derive(Clone, Debug, PartialEq)]
pub enum Light {
    /// Shines equally in all directions and falls off with the square of the distance.
    Point {
        /// Where it is.
        position: Point3<f64>,
        /// Irradiance on a surface that faces it from one unit away.
        intensity: Color,
    },
    /// A point light that is equally bright at any distance, as in NFF.
    Unattenuated {
        /// Where it is.
        position: Point3<f64>,
        /// Irradiance on a surface that faces it. π makes a white surface white.
        irradiance: Color,
    },
    /// Parallel light from infinitely far away.
    Directional {
        /// The way that the light travels, of any non-zero length.
        direction: Vector3<f64>,
        /// Irradiance on a surface that faces it. π makes a white surface white.
        irradiance: Color,
    },
}

/// What surrounds the scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// The radiance that a ray sees when it hits nothing.
    pub color: Color,
    /// The unshadowed light that Whitted shading adds everywhere; `None` means `color`.
    pub ambient: Option<Color>,
}
