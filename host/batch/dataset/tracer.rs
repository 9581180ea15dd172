//! Tracing the views of one object after another on one stream.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::film::Region;

use super::object::Object;
use crate::accel::BuildOptions;
use crate::batch::error::JobError;
use crate::batch::picture::GUIDES;
use crate::batch::progress::Progress;
use crate::denoise::Denoiser;
use crate::device::{Device, DeviceError, Launcher, Profiler};
use crate::engine::{Aovs, DeviceFilm, DeviceScene, Frame, Framebuffer, Renderer};
use crate::scene::{Channel, Image};

/// Views are stacked up to so many pixels and rows. It is the same on every device, since the noise follows.
const STACK_PIXELS: u32 = 1 << 20;
const STACK_ROWS: u32 = 1 << 15;
/// A megakernel's launch has so many samples, after which the run may be stopped.
const SAMPLES_PER_LAUNCH: u32 = 16;

/// One view as the device leaves it.
pub struct Traced {
    pub view: usize,
    pub frame: Frame,
    pub image: Image,
    pub alpha: Option<Vec<f32>>,
    pub overlay: Vec<Channel>,
    /// What the rays through the pixels' centres meet, if any layer needs that.
    pub centers: Option<Aovs>,
}

pub struct Tracer {
    scene: DeviceScene,
    renderer: Renderer,
    film: DeviceFilm,
    denoiser: Denoiser,
    profiler: Profiler,
}

impl Tracer {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            scene: DeviceScene::new(device, BuildOptions::default()),
            renderer: Renderer::new(device),
            film: DeviceFilm::new(device),
            denoiser: Denoiser::default(),
            profiler: Profiler::new(device),
        }
    }

    /// The time that samples have taken since the last call.
    pub fn take_time(&mut self) -> Duration {
        std::mem::take(&mut self.profiler.elapsed)
    }

    /// Hands each view to `deliver`, in order.
    pub fn trace(
        &mut self,
        (object, has_layers): (&Object, bool),
        progress: &dyn Progress,
        mut deliver: impl FnMut(Traced),
    ) -> Result<(), JobError> {
        let mut first = 0;
        while first < object.shots.len() {
            let frames = stack_from(object, first)?;
            let (image, alpha) = self.colors(&Frame::stacked(&frames), progress)?;
            let (count, length) = (frames.len(), image.pixels.len() / frames.len());
            for (index, frame) in frames.into_iter().enumerate() {
                let ([width, height], own) =
                    (frame.settings.size, index * length..(index + 1) * length);
                let mut image = Image {
                    width,
                    height,
                    pixels: image.pixels[own.clone()].to_vec(),
                };
                if frame.settings.denoise {
                    let guides = self
                        .renderer
                        .aovs(&self.scene, &frame, frame.settings.spp)?;
                    let guides = guides.channels(&GUIDES, &frame.scene);
                    image =
                        (self.denoiser).denoise(&image, &guides, &|| progress.is_cancelled())?;
                }
                let centers = has_layers
                    .then(|| self.renderer.aovs(&self.scene, &frame.through_centers(), 1));
                deliver(Traced {
                    view: first + index,
                    centers: centers.transpose()?,
                    overlay: self.scene.draw_overlay(&frame)?,
                    alpha: alpha.as_ref().map(|alpha| alpha[own].to_vec()),
                    image,
                    frame,
                });
            }
            first += count;
        }
        Ok(())
    }

    fn colors(
        &mut self,
        frame: &Frame,
        progress: &dyn Progress,
    ) -> Result<(Image, Option<Vec<f32>>), DeviceError> {
        let (settings, device) = (&frame.settings, Arc::clone(self.scene.device()));
        let region = Region {
            corner: [0, 0],
            size: settings.size,
        };
        self.scene.set_frame(frame)?;
        self.film.clear(region)?;
        let batch = self.renderer.sample_batch(frame, region);
        let step = if device.is_gpu() {
            SAMPLES_PER_LAUNCH.next_multiple_of(batch)
        } else {
            batch
        };
        for first in (0..settings.spp).step_by(step as usize) {
            if progress.is_cancelled() {
                return Err(DeviceError::Interrupted);
            }
            let (samples, mut launcher) = (
                first..settings.spp.min(first + step),
                Launcher::profiled(device.stream(), &mut self.profiler),
            );
            (self.renderer).accumulate(
                &self.scene,
                frame,
                samples,
                &mut self.film,
                &mut launcher,
            )?;
        }
        self.film.resolve(settings.spp, settings.needs_coverage())?;
        let mut framebuffer = Framebuffer::new(settings.size, settings.needs_coverage())?;
        self.film.copy_to(&mut framebuffer)?;
        Ok(framebuffer.finish(false))
    }
}

/// The views from `first` on that are traced together.
fn stack_from(object: &Object, first: usize) -> Result<Vec<Frame>, JobError> {
    let mut frames = vec![object.frame(first)?];
    let [width, height] = frames[0].settings.size;
    let most = (STACK_PIXELS / (width * height)).min(STACK_ROWS / height) as usize;
    for view in (first..object.shots.len()).take(most).skip(1) {
        match object.frame(view)? {
            frame if frames[0].stacks_with(&frame) => frames.push(frame),
            _ => break,
        }
    }
    Ok(frames)
}
