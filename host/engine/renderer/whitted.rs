//! Launching the Whitted integrator, with or without ambient occlusion.

use std::sync::Arc;

use gridray_kernels::film::FilmSlice;
use gridray_kernels::integrators::{Branch, Whitted};
use gridray_kernels::lights::PunctualKind;
use gridray_kernels::material::Material;

use crate::device::{Buffer, Device, DeviceError, Launcher};
use crate::engine::device_scene::DeviceScene;
use crate::engine::frame::Frame;
use crate::scene::Integrator;

/// The most memory for refracted rays that wait their turn.
const WAITING_BYTES: u32 = 512 << 20;

pub struct WhittedRenderer {
    waiting: Buffer<Branch>,
}

/// The most pixels that one launch may have.
pub fn most_pixels(frame: &Frame) -> u32 {
    let bytes = most_waiting(frame) * size_of::<Branch>() as u32;
    WAITING_BYTES.checked_div(bytes).unwrap_or(u32::MAX)
}

/// The most refracted rays that one thread sets aside.
fn most_waiting(frame: &Frame) -> u32 {
    match frame.scene.materials().any_transmits {
        true => frame.settings.depth.saturating_sub(1),
        false => 0,
    }
}

/// Whether the kernel without holes, area lights, spots and a lens will do.
fn is_plain(frame: &Frame) -> bool {
    frame.settings.integrator == Integrator::Whitted
        && frame.scene.materials().are_plain()
        && !frame.lights.has_sources_with_size()
        && (frame.lights.lamps.iter()).all(|light| light.kind != PunctualKind::SPOT)
        && !frame.camera.culls
        && frame.camera.lens.per_focus == 0.0
}

impl WhittedRenderer {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            waiting: Buffer::empty(device),
        }
    }

    pub fn run(
        &mut self,
        scene: &DeviceScene,
        frame: &Frame,
        film: FilmSlice,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let threads = film.region.threads();
        self.waiting.prepare(threads * most_waiting(frame))?;
        let view = (scene, scene.view());
        if let Some(instanced) = scene.instanced(&frame.space) {
            launcher.trace(
                self.kernel::<true, true, _>((scene, instanced), frame, film),
                threads,
            )
        } else if is_plain(frame) {
            launcher.trace(self.kernel::<false, false, _>(view, frame, film), threads)
        } else if frame.scene.materials().have(Material::FULL) {
            launcher.trace(self.kernel::<true, true, _>(view, frame, film), threads)
        } else {
            launcher.trace(self.kernel::<true, false, _>(view, frame, film), threads)
        }
    }

    fn kernel<'a, const RICH: bool, const FULL: bool, A>(
        &'a mut self,
        (scene, aggregate): (&'a DeviceScene, A),
        frame: &Frame,
        film: FilmSlice<'a>,
    ) -> Whitted<'a, RICH, FULL, A> {
        let (settings, materials) = (&frame.settings, frame.scene.materials());
        let (environment, ambient) = (
            &frame.lights.environment,
            frame.lighting.environment.ambient,
        );
        let any_cutouts = materials.have(Material::MASKED | Material::BLENDED);
        let range = settings.ao_range.or(frame.lighting.occlusion_range);
        Whitted {
            scene: aggregate,
            materials: scene.shading.phong.slice(),
            lights: scene.lights(frame),
            film,
            waiting: self.waiting.slice_mut(),
            threads: film.region.threads(),
            camera: frame.camera,
            ambient: ambient.unwrap_or(environment.mean),
            occlusion_range: match settings.integrator {
                Integrator::Ao => range.map_or(f32::INFINITY, |range| frame.space.length(range)),
                _ => 0.0,
            },
            depth: settings.depth,
            is_sky_ambient: ambient.is_none() && environment.has_image(),
            opaque_shadows: settings.spd || !(materials.any_transmits || any_cutouts),
            exhaustive: settings.spd,
        }
    }
}
