//! Lights for a scene that has none.

use std::f32::consts::PI;

use super::Viewpoint;
use crate::scene::{Color, Environment, Light};

/// A warm key light over the camera's left shoulder, and a cool fill light next to the eye, which
/// also reaches the inside of a room.
pub fn automatic_lights(viewpoint: &Viewpoint) -> Vec<Light> {
    let axes = viewpoint.axes;
    vec![
        Light::Directional {
            direction: axes.forward * 0.7 + axes.right * 0.7 - axes.up * 0.8,
            irradiance: Color::new(0.80, 0.75, 0.67) * PI,
            angle: 0.0,
        },
        Light::Unattenuated {
            position: viewpoint.from,
            irradiance: Color::new(0.27, 0.29, 0.33) * PI,
        },
    ]
}

/// What surrounds a scene that is lit automatically.
pub fn automatic_environment() -> Environment {
    Environment {
        color: Color::new(0.035, 0.04, 0.05),
        ambient: Some(Color::repeat(0.07)),
        ..Environment::default()
    }
}
