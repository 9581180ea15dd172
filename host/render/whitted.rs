//! Launching the Whitted integrator.

use std::time::Duration;

use gridray_kernels::film::Film;
use gridray_kernels::integrators::{Branch, Whitted};
use gridray_kernels::shading::{Light, PhongMaterial};

use super::Job;
use crate::device::{Buffer, DeviceError, DeviceWorld, Meter};

/// The most memory for refracted rays that wait their turn.
const WAITING_BYTES: u32 = 512 << 20;

/// The integrator's data on one device.
pub struct WhittedPass {
    lights: Buffer<Light>,
    materials: Buffer<PhongMaterial>,
    waiting: Buffer<Branch>,
    /// The most refracted rays that one thread sets aside.
    most_waiting: u32,
    opaque_shadows: bool,
}

impl WhittedPass {
    pub fn new(world: &DeviceWorld, job: &Job) -> Result<Self, DeviceError> {
        let any_clear = job
            .materials
            .iter()
            .any(|material| material.transmission.amax() > 0.0);
        Ok(Self {
            lights: Buffer::from_slice(world.device(), &job.lights)?,
            materials: Buffer::from_slice(world.device(), &job.materials)?,
            waiting: Buffer::empty(world.device()),
            most_waiting: if any_clear {
                job.depth.saturating_sub(1)
            } else {
                0
            },
            opaque_shadows: job.spd || !any_clear,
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
        job: &Job,
        film: Film,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError> {
        let threads = film.region.threads();
        self.waiting.prepare(threads * self.most_waiting)?;
        let kernel = Whitted {
            world: world.view(),
            surfaces: world.surfaces(),
            materials: self.materials.view(),
            lights: self.lights.view(),
            film,
            waiting: self.waiting.slots(),
            threads,
            camera: job.camera,
            background: job.background,
            ambient: job.ambient,
            depth: job.depth,
            seed: job.seed,
            opaque_shadows: self.opaque_shadows,
            exhaustive: job.spd,
        };
        meter.run(kernel, threads)
    }
}
