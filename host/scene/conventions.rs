//! What a file's format implies, where the file itself says nothing.

use nalgebra::Vector3;

use super::Integrator;

/// The habits of a format, from which defaults are chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conventions {
    /// The axis that usually points up.
    pub up: Vector3<f64>,
    /// The integrator that the format's materials are made for.
    pub integrator: Option<Integrator>,
    /// Whether the format is for single objects, in which a glow is more often paint than a lamp.
    pub is_model: bool,
}

impl Default for Conventions {
    fn default() -> Self {
        Self {
            up: Vector3::y(),
            integrator: None,
            is_model: false,
        }
    }
}
