//! Launching the path tracer.

use std::time::Duration;

use gridray_kernels::film::{FilmSlice, Region};
use gridray_kernels::integrators::path::{Megakernel, PathTracer};
use gridray_kernels::material::Material;

use super::Job;
use super::stage::Stage;
use super::wavefront::Wavefront;
use crate::accel::DeviceWorld;
use crate::device::{Buffer, DeviceError, Meter};

/// A path of less weight than this survives only in proportion. At 0.5 the shadows of a room get
/// noisier than Mitsuba's.
const ROULETTE_WEIGHT: f32 = 0.35;

/// The order in which a device does the work of path tracing. The picture is the same in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// One thread follows all paths of a pixel. It suits a CPU, and any scene.
    Megakernel,
    /// All paths go one bounce further at a time. It is faster on a GPU, where the scene allows it.
    Wavefront,
}

/// The integrator's data on one device.
pub struct PathPass {
    wavefront: Option<Wavefront>,
}

impl PathPass {
    /// `band` is the largest region that it will be given.
    pub fn new(world: &DeviceWorld, job: &Job, band: Region) -> Result<Self, DeviceError> {
        let device = world.device();
        let is_wanted = job
            .schedule
            .map_or(device.is_gpu(), |schedule| schedule == Schedule::Wavefront);
        // The query kernels that a wavefront uses take every surface for opaque.
        if !is_wanted || job.materials.flags & Material::NON_OPAQUE != 0 {
            return Ok(Self { wavefront: None });
        }
        let samples = (device.batch_size() / band.threads()).clamp(1, job.spp);
        match Wavefront::new(device, band.threads() * samples) {
            Err(error) if error.is_out_of_memory() => Ok(Self { wavefront: None }),
            wavefront => Ok(Self {
                wavefront: Some(wavefront?),
            }),
        }
    }

    /// The samples of a region that are best added together.
    pub fn batch(&self, region: Region) -> u32 {
        self.wavefront
            .as_ref()
            .map_or(1, |wavefront| wavefront.samples(region))
    }

    pub fn run(
        &mut self,
        world: &DeviceWorld,
        stage: &Stage,
        film: FilmSlice,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError> {
        let job = stage.job;
        let rays_find_light =
            job.lights.has_sources_with_size() || job.lights.environment.mean.max() > 0.0;
        let tracer = PathTracer {
            scene: stage.scene(world),
            lights: stage.lights(),
            camera: job.camera,
            max_depth: job.depth,
            segments: job.depth + u32::from(rays_find_light),
            roulette_weight: ROULETTE_WEIGHT,
            brightest: job.brightest,
        };
        let threads = film.region.threads();
        let Some(wavefront) = &mut self.wavefront else {
            return meter.run(Megakernel { tracer, film }, threads);
        };
        let before = meter.elapsed;
        if meter.counts() {
            // Only the loop can count. Its samples and its time are not those of the render.
            let mut discarded = Buffer::empty(world.device());
            discarded.prepare_zeroed(film.region.pixels())?;
            for film in wavefront.waves(FilmSlice {
                sums: discarded.slots(),
                ..film
            }) {
                meter.run(Megakernel { tracer, film }, threads)?;
            }
        }
        let elapsed = wavefront.run(world.device().as_ref(), &tracer, film)?;
        meter.elapsed = before + elapsed;
        Ok(elapsed)
    }
}
