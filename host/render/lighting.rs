//! Light for a scene that has none. It turns with the camera, so every view is well lit.

use std::f32::consts::PI;
use std::sync::Arc;

use nalgebra::Vector3;

use super::Viewpoint;
use crate::scene::{Color, Environment, Integrator, Light, Panorama, Scene, sin_cos_degrees};

const WARM: Color = Color::new(1.0, 0.94, 0.84);
const COOL: Color = Color::new(0.88, 0.93, 1.0);
const BACKDROP: Color = Color::new(0.035, 0.04, 0.05);

/// A warm key light over the camera's left shoulder, and a cool fill light at the eye, which also
/// reaches the inside of a room.
pub fn automatic_lights(
    scene: &Scene,
    viewpoint: &Viewpoint,
    integrator: Integrator,
) -> Vec<Light> {
    // Whitted shading has no sky to fill the shadows, and too few samples to soften them.
    let (key, fill, angle, height) = match integrator {
        Integrator::Whitted => (0.8, 0.31, 0.0, 0.8),
        Integrator::Ao | Integrator::Path => (0.68, 0.13, 12.0, 1.1),
    };
    let axes = viewpoint.axes;
    let mut lights = vec![Light::Directional {
        direction: axes.forward * 0.7 + axes.right * 0.7 - axes.up * height,
        irradiance: WARM * key * PI,
        angle,
    }];
    // Particles make no rooms, and it is their dark crevices that show their shape.
    let is_only_particles = scene.particles.is_some() && scene.geometry.triangles.is_empty();
    if integrator == Integrator::Whitted || !is_only_particles {
        lights.push(Light::Unattenuated {
            position: viewpoint.from,
            irradiance: COOL * fill * PI,
        });
    }
    lights
}

/// What surrounds a scene that is lit automatically. The camera sees a dark backdrop.
pub fn automatic_environment(viewpoint: &Viewpoint, integrator: Integrator) -> Environment {
    match integrator {
        Integrator::Whitted => Environment {
            color: BACKDROP,
            ambient: Some(Color::repeat(0.07)),
            ..Environment::default()
        },
        Integrator::Ao => Environment {
            color: COOL * 0.46,
            backdrop: Some(BACKDROP),
            ..Environment::default()
        },
        Integrator::Path => Environment {
            color: COOL,
            image: Some(Arc::new(studio(viewpoint.axes.up))),
            backdrop: Some(BACKDROP),
            ..Environment::default()
        },
    }
}

/// What surrounds a scene that has its own light. A model's unlit outside would vanish in black.
pub fn dark_environment(scene: &Scene) -> Environment {
    Environment {
        backdrop: scene.conventions.is_model.then_some(BACKDROP),
        ..Environment::default()
    }
}

/// A bright ceiling over a dim floor, because metal under an even sky looks flat.
fn studio(up: Vector3<f64>) -> Panorama {
    let (width, height) = (128, 64);
    let pixel = |index: u32| {
        let degrees = |step: u32| (f64::from(step) + 0.5) * 180.0 / f64::from(height);
        let (across, y) = sin_cos_degrees(degrees(index / width));
        let (sin, cos) = sin_cos_degrees(degrees(index % width) - 180.0);
        let rise = up.dot(&Vector3::new(across * sin, y, -across * cos));
        let horizon = (0.5 + 3.0 * rise).clamp(0.0, 1.0);
        [(0.22 + 0.3 * horizon + 0.35 * rise.max(0.0)) as f32; 3]
    };
    Panorama {
        width,
        height,
        pixels: (0..width * height).map(pixel).collect(),
    }
}
