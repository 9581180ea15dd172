//! Lights and the environment.

use std::sync::Arc;

use nalgebra::{Point3, Vector3};

use super::{Color, Image};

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
    /// A point light that shines into a cone, and fades towards its rim as in glTF.
    Spot {
        /// Where it is.
        position: Point3<f64>,
        /// The cone's axis, of any non-zero length.
        direction: Vector3<f64>,
        /// Irradiance on a surface that faces it on the axis from one unit away.
        intensity: Color,
        /// Degrees from the axis at which it starts to fade.
        inner_angle: f64,
        /// Degrees from the axis at which it ends; at least `inner_angle`.
        outer_angle: f64,
    },
    /// Light from infinitely far away: a sun.
    Directional {
        /// The way that the light travels, of any non-zero length.
        direction: Vector3<f64>,
        /// Irradiance on a surface that faces it. π makes a white surface white.
        irradiance: Color,
        /// Degrees across its disc, below 180. At 0 the light is parallel and shadows are sharp.
        angle: f64,
    },
}

/// What surrounds the scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// The radiance that a ray sees when it hits nothing; with an `image`, a factor on that.
    pub color: Color,
    /// A latitude-longitude map of finite, non-negative radiance. Its top is +Y, its middle is −Z,
    /// and +X lies right of the middle.
    pub image: Option<Arc<Image>>,
    /// Degrees by which the image is turned about Y.
    pub rotation: f64,
    /// The unshadowed light that Whitted shading adds everywhere; `None` means the mean radiance.
    pub ambient: Option<Color>,
    /// What the camera sees in its place, which lights nothing.
    pub backdrop: Option<Color>,
}
