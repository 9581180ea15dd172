//! Launching the Whitted integrator, with or without ambient occlusion.

use std::time::Duration;

use gridray_kernels::film::FilmSlice;
use gridray_kernels::integrators::{Branch, Whitted};
use gridray_kernels::lights::PunctualKind;
use gridray_kernels::material::Material;
use gridray_kernels::shading::PhongMaterial;

use super::Job;
use super::stage::Stage;
use crate::accel::DeviceWorld;
use crate::device::{Buffer, DeviceError, Meter};
use crate::scene::Integrator;

/// The most memory for refracted rays that wait their turn.
const WAITING_BYTES: u32 = 512 << 20;

/// The integrator's data on one device.
pub struct WhittedPass {
    materials: Buffer<PhongMaterial>,
    waiting: Buffer<Branch>,
    /// The most refracted rays that one thread sets aside.
    most_waiting: u32,
    opaque_shadows: bool,
    is_plain: bool,
}

impl WhittedPass {
    pub fn new(world: &DeviceWorld, job: &Job) -> Result<Self, DeviceError> {
        let materials = &job.materials;
        let any_clear = materials
            .phong
            .iter()
            .any(|phong| phong.transmission.amax() > 0.0);
        let any_holes = materials.flags & (Material::MASKED | Material::BLENDED) != 0;
        Ok(Self {
            materials: Buffer::from_slice(world.device(), &materials.phong)?,
            waiting: Buffer::empty(world.device()),
            most_waiting: if any_clear {
                job.depth.saturating_sub(1)
            } else {
                0
            },
            opaque_shadows: job.spd || !(any_clear || any_holes),
            is_plain: job.integrator == Integrator::Whitted
                && materials.are_plain()
                && !job.lights.has_sources_with_size()
                && job
                    .lights
                    .lamps
                    .iter()
                    .all(|lamp| lamp.kind != PunctualKind::SPOT)
                && job.camera.lens.per_focus == 0.0,
        })
    }

    /// The most pixels that one launch may have.
    pub fn most_pixels(&self) -> u32 {
        WAITING_BYTES
            .checked_div(self.most_waiting * size_of::<Branch>() as u32)
            .unwrap_or(u32::MAX)
    }

    pub fn run(
        &mut self,
        world: &DeviceWorld,
        stage: &Stage,
        film: FilmSlice,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError> {
        let threads = film.region.threads();
        self.waiting.prepare(threads * self.most_waiting)?;
        if self.is_plain {
            meter.run(self.kernel::<false>(world, stage, film), threads)
        } else {
            meter.run(self.kernel::<true>(world, stage, film), threads)
        }
    }

    fn kernel<'a, const RICH: bool>(
        &'a mut self,
        world: &'a DeviceWorld,
        stage: &'a Stage,
        film: FilmSlice<'a>,
    ) -> Whitted<'a, RICH> {
        let job = stage.job;
        Whitted {
            scene: stage.scene(world),
            materials: self.materials.view(),
            lights: stage.lights(),
            film,
            waiting: self.waiting.slots(),
            threads: film.region.threads(),
            camera: job.camera,
            ambient: job.ambient.unwrap_or(job.lights.environment.mean),
            occlusion_range: if job.integrator == Integrator::Ao {
                job.occlusion_range
            } else {
                0.0
            },
            depth: job.depth,
            is_sky_ambient: job.ambient.is_none() && job.lights.environment.has_image(),
            opaque_shadows: self.opaque_shadows,
            exhaustive: job.spd,
        }
    }
}
