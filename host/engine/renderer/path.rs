//! Launching the path tracer.

use std::sync::Arc;

use gridray_kernels::film::{FilmSlice, Region};
use gridray_kernels::integrators::path::{
    BasicMegakernel, FullMegakernel, InstancedMegakernel, PathTracer,
};
use gridray_kernels::material::Material;

use super::wavefront::Wavefront;
use crate::device::{Buffer, Device, DeviceError, Launcher};
use crate::engine::device_scene::DeviceScene;
use crate::engine::frame::Frame;
use crate::engine::settings::Schedule;

/// After the first bounce, Russian roulette applies to paths whose throughput is below this. A higher
/// threshold traces fewer rays, but makes the shadows of a room noisy.
const ROULETTE_THROUGHPUT: f32 = 0.35;

/// A wave ends with launches of a few paths each, which only a large wave repays.
const BATCHES_PER_WAVE: u32 = 16;
/// A queued path takes twelve times the memory of a slot, so the queues hold only part of a large wave.
const SLOTS_PER_PATH: u32 = 4;

pub struct PathRenderer {
    device: Arc<dyn Device>,
    /// `None` until it is needed.
    wavefront: Option<Wavefront>,
    /// The most slots in a wave. It falls when the device has no room for so many, and at last to zero.
    wave_size: u32,
}

impl PathRenderer {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            wavefront: None,
            wave_size: BATCHES_PER_WAVE * device.batch_size(),
        }
    }

    /// The samples of a band that one wave holds, or 1 for the megakernel.
    pub fn sample_batch(&self, frame: &Frame, band: Region) -> u32 {
        match self.uses_wavefront(frame) {
            true => (self.wave_size / band.threads()).clamp(1, frame.settings.spp),
            false => 1,
        }
    }

    fn uses_wavefront(&self, frame: &Frame) -> bool {
        let is_wanted = (frame.settings.schedule)
            .map_or(self.device.is_gpu(), |own| own == Schedule::Wavefront);
        // The paths in a wavefront's queues know no pane and no medium.
        let is_plain = !(frame.scene.materials()).have(Material::THIN_GLASS | Material::ABSORBING);
        is_wanted && is_plain && frame.scene.slots().is_none() && self.wave_size > 0
    }

    pub fn run(
        &mut self,
        scene: &DeviceScene,
        frame: &Frame,
        film: FilmSlice,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let (threads, batch) = (film.region.threads(), self.sample_batch(frame, film.region));
        if let Some(instanced) = scene.instanced(&frame.space) {
            let tracer = path_tracer((scene, instanced), frame);
            return launcher.trace(InstancedMegakernel { tracer, film }, threads);
        }
        let (tracer, materials) = (
            path_tracer((scene, scene.view()), frame),
            frame.scene.materials(),
        );
        let is_full = materials.have(Material::FULL)
            || materials.compensate()
            || frame.lights_through_glass();
        let megakernel = |film: FilmSlice, launcher: &mut Launcher| match is_full {
            true => launcher.trace(FullMegakernel { tracer, film }, threads),
            false => launcher.trace(BasicMegakernel { tracer, film }, threads),
        };
        if !self.uses_wavefront(frame) {
            return megakernel(film, launcher);
        }
        let wavefront = match &mut self.wavefront {
            Some(wavefront) => wavefront,
            none => none.insert(Wavefront::new(&self.device)?),
        };
        let slots = threads * batch;
        let paths = slots.min(self.wave_size.div_ceil(SLOTS_PER_PATH));
        match wavefront.reserve(slots, paths) {
            Err(error) if error.is_out_of_memory() => {
                (self.wavefront, self.wave_size) = (None, threads * (batch / 2));
                return self.run(scene, frame, film, launcher);
            }
            reserved => reserved?,
        }
        wavefront.lights_through_glass = frame.lights_through_glass();
        wavefront.sorts_paths =
            materials.have(Material::SOLID_GLASS) || frame.lights.environment.mean.max() > 0.0;
        let waves = |film| waves(film, batch);
        let Some(before) = launcher.profiler.as_ref().map(|profiler| profiler.elapsed) else {
            return waves(film).try_for_each(|film| wavefront.trace(&tracer, film));
        };
        let mut discarded = Buffer::empty(&self.device);
        if launcher.counts() {
            // Only the megakernel can count. Its samples and its time are not those of the render.
            discarded.prepare_zeroed(film.region.pixels())?;
            for film in waves(FilmSlice {
                sums: discarded.slice_mut(),
                ..film
            }) {
                megakernel(film, launcher)?;
            }
        }
        if film.first_sample == 0 {
            wavefront.load_kernels(&tracer, film)?;
        }
        let trace = &mut || waves(film).try_for_each(|film| wavefront.trace(&tracer, film));
        let elapsed = launcher.stream.time(trace)?;
        launcher
            .profiler
            .iter_mut()
            .for_each(|profiler| profiler.elapsed = before + elapsed);
        Ok(())
    }
}

fn path_tracer<'a, A>(
    (scene, aggregate): (&'a DeviceScene, A),
    frame: &Frame,
) -> PathTracer<'a, A> {
    let (settings, lights) = (&frame.settings, &frame.lights);
    let rays_find_light = lights.has_sources_with_size()
        || lights.environment.mean.max() > 0.0
        || frame.scene.materials().have(Material::UNLIT);
    PathTracer {
        scene: aggregate,
        lights: scene.lights(frame),
        camera: frame.camera,
        stack: scene.stack(frame),
        max_depth: settings.depth,
        segments: settings.depth + u32::from(rays_find_light),
        roulette_weight: ROULETTE_THROUGHPUT,
        brightest: settings.clamp.unwrap_or(f32::INFINITY),
    }
}

/// Splits a film's samples into runs of `batch`.
fn waves(film: FilmSlice<'_>, batch: u32) -> impl Iterator<Item = FilmSlice<'_>> {
    let firsts = (film.first_sample..film.end_sample).step_by(batch as usize);
    firsts.map(move |first_sample| FilmSlice {
        first_sample,
        end_sample: film.end_sample.min(first_sample + batch),
        ..film
    })
}
