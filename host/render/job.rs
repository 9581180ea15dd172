//! Everything about a render that is the same on every device.

use gridray_kernels::camera::Camera;
use gridray_kernels::math::hash;
use gridray_kernels::shading::{Light, PhongMaterial};

use super::lighting::{self, automatic_environment, automatic_lights};
use super::materials::phong_material;
use super::{CameraError, Viewpoint, spd};
use crate::scene::{Color, Environment, PackedGeometry, Scene};

pub const DEFAULT_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_SPP: u32 = 4;
const DEFAULT_DEPTH: u32 = 8;

/// A scene's camera, lights and settings, with defaults filled in and packed for the kernels.
#[derive(Clone, Debug)]
pub struct Job {
    /// The pixels that are traced.
    pub size: [u32; 2],
    pub spp: u32,
    pub depth: u32,
    pub seed: u32,
    /// Whether the conditions of the Standard Procedural Databases apply.
    pub spd: bool,
    pub camera: Camera,
    pub lights: Vec<Light>,
    pub materials: Vec<PhongMaterial>,
    pub background: Color,
    pub ambient: Color,
}

impl Job {
    pub fn new(scene: &Scene, geometry: &PackedGeometry, spd: bool) -> Result<Self, CameraError> {
        let settings = &scene.settings;
        let mut size = settings.size.unwrap_or(DEFAULT_SIZE);
        let mut viewpoint = Viewpoint::new(scene, geometry.subject.as_ref(), size)?;
        if spd {
            spd::aim_at_corners(&mut viewpoint, &mut size);
        }
        let (lights, environment) = if scene.lights.is_empty() {
            (automatic_lights(&viewpoint), automatic_environment())
        } else {
            (scene.lights.clone(), Environment::default())
        };
        let environment = scene.environment.as_ref().unwrap_or(&environment);
        let seed = settings.seed.unwrap_or(0);
        Ok(Self {
            size,
            spp: if spd {
                1
            } else {
                settings.spp.unwrap_or(DEFAULT_SPP)
            },
            depth: if spd {
                spd::DEPTH
            } else {
                settings.depth.unwrap_or(DEFAULT_DEPTH)
            },
            seed: seed as u32 ^ hash((seed >> 32) as u32),
            spd,
            camera: viewpoint.pack(&geometry.frame, size),
            lights: lights
                .iter()
                .map(|light| lighting::pack(light, &geometry.frame))
                .collect(),
            materials: scene.materials.iter().map(phong_material).collect(),
            background: environment.color,
            ambient: environment.ambient.unwrap_or(environment.color),
        })
    }

    /// The samples in the whole picture.
    pub fn samples(&self) -> u64 {
        u64::from(self.size[0]) * u64::from(self.size[1]) * u64::from(self.spp)
    }
}
