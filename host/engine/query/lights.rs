//! The light in which a camera's `rgb` is seen.

use std::f32::consts::PI;
use std::sync::Arc;

use gridray_kernels::instance::TopLevel;
use gridray_kernels::lights::PunctualLight;
use gridray_kernels::query::{Field, RaySource, Shade};
use nalgebra::Vector3;

use crate::accel::RenderSpace;
use crate::device::{Device, DeviceError, Mirror};
use crate::engine::packed_scene::PackedScene;
use crate::engine::shading::pack_light;
use crate::scene::{Color, Light};

/// The file's own lights, or else a key light over the camera's left shoulder and a fill light at its eye.
pub(super) struct SensorLights {
    lights: Mirror<PunctualLight>,
    space: RenderSpace,
    are_automatic: bool,
    ambient: Color,
}

const KEY: f32 = 0.6;
const FILL: f32 = 0.35;
const AMBIENT: f32 = 0.07;

impl SensorLights {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            lights: Mirror::new(device),
            space: RenderSpace::around(None),
            are_automatic: true,
            ambient: Color::zeros(),
        }
    }

    pub fn update(&mut self, packed: &PackedScene) -> Result<(), DeviceError> {
        let scene = packed.source();
        (self.space, self.are_automatic) = (*packed.space(), scene.lights.is_empty());
        let key = [Light::Directional {
            direction: Vector3::new(0.7, 0.8, 0.7),
            irradiance: Color::repeat(KEY * PI),
            angle: 0.0,
        }];
        let sharp = |light: &Light| match *light {
            Light::Directional {
                direction,
                irradiance,
                ..
            } => pack_light(
                &Light::Directional {
                    direction,
                    irradiance,
                    angle: 0.0,
                },
                &self.space,
            ),
            _ => pack_light(light, &self.space),
        };
        let lights = if self.are_automatic {
            &key[..]
        } else {
            &scene.lights
        }
        .iter()
        .map(sharp)
        .collect();
        let sky = scene.environment.as_ref().filter(|_| !self.are_automatic);
        self.ambient = sky.map_or(Color::repeat(AMBIENT), |sky| {
            sky.ambient
                .unwrap_or_else(|| packed.pack_environment(sky).mean)
        });
        self.lights.update(&Arc::new(lights)).map(drop)
    }

    pub fn shade<'a>(
        &'a self,
        top: TopLevel<'a>,
        rays: RaySource<'a>,
        colors: Field<'a>,
    ) -> Shade<'a> {
        Shade {
            top,
            rays,
            lights: self.lights.slice(),
            light_space: self.space.for_kernels(),
            follows_camera: self.are_automatic,
            headlight: Color::repeat(if self.are_automatic { FILL * PI } else { 0.0 }),
            ambient: self.ambient,
            colors,
        }
    }
}
