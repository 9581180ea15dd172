//! Everything about a render that is the same on every device.

use std::time::Duration;

use gridray_kernels::camera::RayGenerator;
use gridray_kernels::math::hash;

use super::emitters::PackedEmitters;
use super::lighting::Lighting;
use super::lights::PackedLights;
use super::materials::PackedMaterials;
use super::sky::PackedEnvironment;
use super::{CameraError, Schedule, Shot, Viewpoint, defaults, lens, spd};
use crate::accel::PackedGeometry;
use crate::scene::{Color, Environment, Integrator, Light, Scene};

pub const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// A scene's camera, lights and settings, with defaults filled in and packed for the kernels.
#[derive(Clone, Debug)]
pub struct Job {
    pub integrator: Integrator,
    /// The pixels that are traced.
    pub size: [u32; 2],
    /// With a time limit, the most samples.
    pub spp: u32,
    /// The render ends with the last whole pass that fits in this time, but not before the first.
    pub time_limit: Option<Duration>,
    pub depth: u32,
    /// Whether the conditions of the Standard Procedural Databases apply.
    pub spd: bool,
    /// Whether the picture gets an alpha channel.
    pub transparent: bool,
    /// `None` takes the one that suits the device.
    pub schedule: Option<Schedule>,
    pub camera: RayGenerator,
    /// The depth at which primary rays start, in scene units.
    pub near: f64,
    pub materials: PackedMaterials,
    pub lights: PackedLights,
    /// `None` is the sky's own light.
    pub ambient: Option<Color>,
    pub occlusion_range: f32,
    /// The most that indirect light adds to a sample at a time.
    pub brightest: f32,
    pub staging: Staging,
}

/// The view and the light, whether given or automatic, before they are packed.
#[derive(Clone, Debug)]
pub struct Staging {
    pub shot: Shot,
    pub lights: Vec<Light>,
    pub environment: Environment,
}

impl Job {
    pub fn new(scene: &Scene, geometry: &PackedGeometry, spd: bool) -> Result<Self, CameraError> {
        let (settings, space) = (&scene.settings, &geometry.space);
        let integrator = if spd {
            Integrator::Whitted
        } else {
            defaults::integrator(scene)
        };
        let mut size = settings.size.unwrap_or(DEFAULT_SIZE);
        let shot = Shot::new(scene, geometry.subject.as_ref(), size)?;
        let mut viewpoint = Viewpoint::of(shot)?;
        viewpoint.near = scene.camera.near.unwrap_or(0.0);
        if spd {
            spd::aim_at_corners(&mut viewpoint, &mut size);
        }
        let mut materials = PackedMaterials::new(scene, geometry, integrator == Integrator::Path);
        // Lamps keep a Whitted picture free of noise.
        let emitters = if integrator == Integrator::Whitted && !scene.lights.is_empty() {
            PackedEmitters::default()
        } else {
            PackedEmitters::new(geometry, &mut materials.list)
        };
        let lighting = Lighting::new(scene, geometry.subject.as_ref(), &viewpoint, integrator);
        let environment = scene.environment.as_ref().unwrap_or(&lighting.environment);

        let (spp, depth) = match integrator {
            Integrator::Whitted => (4, 8),
            Integrator::Ao => (16, 8),
            _ => (64, 16),
        };
        let transparent = settings.transparent == Some(true) && !spd;
        let backdrop = if transparent {
            Some(Color::zeros())
        } else {
            environment.backdrop
        };
        let seed = settings.seed.unwrap_or(0);
        Ok(Self {
            integrator,
            size,
            spp: if spd { 1 } else { settings.spp.unwrap_or(spp) },
            time_limit: None,
            depth: if spd {
                spd::DEPTH
            } else {
                settings.depth.unwrap_or(depth)
            },
            spd,
            transparent,
            schedule: None,
            camera: RayGenerator {
                projection: viewpoint.pack(space, size),
                lens: lens::pack(&scene.camera, &viewpoint, space),
                seed: seed as u32 ^ hash((seed >> 32) as u32),
                backdrop: backdrop.unwrap_or_default(),
                has_backdrop: backdrop.is_some(),
                is_regular: integrator == Integrator::Whitted,
            },
            near: viewpoint.near,
            materials,
            lights: PackedLights::new(
                &lighting.lights,
                space,
                emitters,
                PackedEnvironment::new(environment),
            ),
            ambient: environment.ambient,
            occlusion_range: settings
                .ao_range
                .or(lighting.occlusion_range)
                .map_or(f32::INFINITY, |range| space.length(range)),
            brightest: settings.clamp.unwrap_or(f32::INFINITY),
            staging: Staging {
                shot,
                lights: lighting.lights,
                environment: environment.clone(),
            },
        })
    }
}
