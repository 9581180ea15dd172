//! Light for a scene that has none. It turns with the camera, so every view is well lit.

use std::f32::consts::PI;
use std::sync::Arc;

use nalgebra::{Point3, Vector3};

use super::survey::Survey;
use crate::engine::camera::Frustum;
use crate::scene::{Bounds, Color, Environment, Image, Integrator, Light, Scene, sin_cos_degrees};

const WARM: Color = Color::new(1.0, 0.94, 0.84);
const COOL: Color = Color::new(0.88, 0.93, 1.0);
const BACKDROP: Color = Color::new(0.035, 0.04, 0.05);
/// The range of ambient occlusion in a room, over the room's diagonal.
const INDOOR_OCCLUSION: f64 = 0.12;

/// The same in a figure.
const PAPER_OCCLUSION: f64 = 0.12;

/// The light that a scene is drawn in.
#[derive(Clone, Debug)]
pub struct Lighting {
    pub lights: Vec<Light>,
    pub environment: Environment,
    /// How far away a shape still shuts out ambient light; `None` is any distance.
    pub occlusion_range: Option<f64>,
}

impl Lighting {
    /// `environment` is the scene's own or the user's, if there is one.
    pub fn new(
        survey: Survey,
        environment: Option<&Environment>,
        frustum: &Frustum,
        integrator: Integrator,
        is_for_paper: bool,
    ) -> Self {
        let scene = survey.scene;
        let surroundings = |automatic: &dyn Fn() -> Environment| {
            environment.cloned().unwrap_or_else(|| {
                let automatic = automatic();
                Environment {
                    backdrop: scene.backdrop.or(automatic.backdrop),
                    ..automatic
                }
            })
        };
        let is_lit_by =
            |sky: &Environment| integrator != Integrator::Whitted && sky.color.max() > 0.0;
        if !scene.lights.is_empty()
            || survey.has_emissive_lights()
            || environment.is_some_and(is_lit_by)
        {
            return Self {
                lights: scene.lights.clone(),
                environment: surroundings(&|| surroundings_of_lit(scene, frustum, integrator)),
                occlusion_range: None,
            };
        }
        if is_for_paper {
            let span = survey
                .subject()
                .map_or(1.0, |subject| subject.size().norm());
            let is_clipped = !scene.annotations.focus.is_empty();
            return Self {
                lights: soft_lights(frustum, is_clipped),
                environment: surroundings(&|| Environment {
                    color: Color::repeat(if is_clipped { 0.5 } else { 0.62 }),
                    ..Environment::default()
                }),
                occlusion_range: Some(PAPER_OCCLUSION * span).filter(|&range| range > 0.0),
            };
        }
        let (shelter, span) = survey.subject().map_or((0.0, 0.0), |subject| {
            (
                shelter(survey, &subject, frustum.from),
                subject.size().norm(),
            )
        });
        Self {
            lights: automatic_lights(scene, frustum, integrator, shelter as f32),
            environment: surroundings(&|| automatic_environment(frustum, integrator)),
            occlusion_range: (shelter > 0.0).then(|| INDOOR_OCCLUSION * span / shelter),
        }
    }
}

/// From 0 for an eye outdoors to 1 for one in a room, which neither sun nor sky may reach.
fn shelter(survey: Survey, subject: &Bounds, eye: Point3<f64>) -> f64 {
    if subject.holds(eye) {
        survey.walls(subject).shelter(eye, subject)
    } else {
        0.0
    }
}

/// A warm key light over the camera's left shoulder, and a cool fill light at the eye. Indoors the
/// one at the eye takes over.
fn automatic_lights(
    scene: &Scene,
    frustum: &Frustum,
    integrator: Integrator,
    shelter: f32,
) -> Vec<Light> {
    // Whitted shading has no sky to fill the shadows, and too few samples to soften them.
    let (key, fill, angle, height) = match integrator {
        Integrator::Whitted => (0.8, 0.31, 0.0, 0.8),
        _ => (0.68, 0.13, 12.0, 1.1),
    };
    // Only ambient occlusion still has its sky in a room.
    let indoor_fill = match integrator {
        Integrator::Whitted => 0.4,
        Integrator::Ao => 0.16,
        _ => 0.25,
    };
    let axes = frustum.axes;
    let mut lights = vec![Light::Directional {
        direction: axes.forward * 0.7 + axes.right * 0.7 - axes.up * height,
        irradiance: WARM * key * (1.0 - shelter / 2.0) * PI,
        angle,
    }];
    // Particles make no rooms, and it is their dark crevices that show their shape.
    let is_only_particles = scene.particles.is_some() && scene.geometry.triangles.is_empty();
    if integrator == Integrator::Whitted || !is_only_particles {
        lights.push(Light::Unattenuated {
            position: frustum.from,
            irradiance: (COOL * fill + WARM * indoor_fill * shelter) * PI,
        });
    }
    lights
}

/// White light for a figure, whose colours must match its legend: a wide key light over the camera's
/// left shoulder, and a fill light from the front. What a close view clips away would shade all that
/// it shows, so there the light stands in the clipping plane.
fn soft_lights(frustum: &Frustum, is_clipped: bool) -> Vec<Light> {
    let (axes, white) = (frustum.axes, |share: f32| Color::repeat(share * PI));
    if is_clipped {
        let aside = (axes.up - axes.right) * frustum.height_at(frustum.near) / 8.0;
        let position = frustum.from + axes.forward * frustum.near + aside;
        return vec![Light::Unattenuated {
            position,
            irradiance: white(0.5),
        }];
    }
    vec![
        Light::Directional {
            direction: axes.forward + axes.right * 0.5 - axes.up * 0.7,
            irradiance: white(0.42),
            angle: 50.0,
        },
        Light::Directional {
            direction: axes.forward,
            irradiance: white(0.14),
            angle: 30.0,
        },
    ]
}

/// What surrounds a scene that is lit automatically. The camera sees a dark backdrop.
fn automatic_environment(frustum: &Frustum, integrator: Integrator) -> Environment {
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
        _ => Environment {
            color: COOL,
            image: Some(Arc::new(studio(frustum.axes.up))),
            backdrop: Some(BACKDROP),
            ..Environment::default()
        },
    }
}

/// What surrounds a scene that has its own light. A model's unlit outside would vanish in black, and
/// its lights are made for viewers that add a sky to them.
fn surroundings_of_lit(scene: &Scene, frustum: &Frustum, integrator: Integrator) -> Environment {
    match scene.conventions.is_model {
        // The backdrop lights nothing, so it can stay dark grey under the lowered exposure.
        true if scene.adaptation < 0.0 => Environment {
            backdrop: Some(BACKDROP * libm::exp2f(-scene.adaptation)),
            ..automatic_environment(frustum, integrator)
        },
        true if !scene.lights.is_empty() => automatic_environment(frustum, integrator),
        is_model => Environment {
            backdrop: is_model.then_some(BACKDROP),
            ..Environment::default()
        },
    }
}

/// A bright ceiling over a dim floor, because metal under an even sky looks flat.
fn studio(up: Vector3<f64>) -> Image {
    let (width, height) = (128, 64);
    let degrees = |step: u32| (f64::from(step) + 0.5) * 180.0 / f64::from(height);
    let rows: Vec<_> = (0..height)
        .map(|row| sin_cos_degrees(degrees(row)))
        .collect();
    let columns: Vec<_> = (0..width)
        .map(|column| sin_cos_degrees(degrees(column) - 180.0))
        .collect();
    let pixel = |index: u32| {
        let ((across, y), (sin, cos)) = (
            rows[(index / width) as usize],
            columns[(index % width) as usize],
        );
        let rise = up.dot(&Vector3::new(across * sin, y, -across * cos));
        let horizon = (0.5 + 3.0 * rise).clamp(0.0, 1.0);
        [(0.22 + 0.3 * horizon + 0.35 * rise.max(0.0)) as f32; 3]
    };
    Image {
        width,
        height,
        pixels: (0..width * height).map(pixel).collect(),
    }
}
