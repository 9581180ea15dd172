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

pub struct PathRenderer {
    device: Arc<dyn Device>,
    /// `None` once the device has had no room for its queues.
    wavefront: Option<Wavefront>,
}

impl PathRenderer {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            wavefront: Some(Wavefront::new(device)),
        }
    }

    /// The samples of a band that one wave holds, or 1 for the megakernel.
    pub fn sample_batch(&self, frame: &Frame, band: Region) -> u32 {
        match self.uses_wavefront(frame) {
            true => (self.device.batch_size() / band.threads()).clamp(1, frame.settings.spp),
            false => 1,
        }
    }

    fn uses_wavefront(&self, frame: &Frame) -> bool {
        let is_wanted = (frame.settings.schedule)
            .map_or(self.device.is_gpu(), |own| own == Schedule::Wavefront);
        // The query kernels that a wavefront uses take every surface for opaque, and know no medium.
        let is_opaque = !frame
            .scene
            .materials()
            .have(Material::NON_OPAQUE | Material::ABSORBING);
        is_wanted && is_opaque && frame.scene.slots().is_none() && self.wavefront.is_some()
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
        let uses_wavefront = self.uses_wavefront(frame);
        let Some(wavefront) = self.wavefront.as_mut().filter(|_| uses_wavefront) else {
            return megakernel(film, launcher);
        };
        match wavefront.reserve(threads * batch) {
            Err(error) if error.is_out_of_memory() => {
                self.wavefront = None;
                return megakernel(film, launcher);
            }
            reserved => reserved?,
        }
        wavefront.lights_through_glass = frame.lights_through_glass();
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
