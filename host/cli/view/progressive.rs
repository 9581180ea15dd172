//! Rendering a frame in short steps, between which its picture can be looked at or given up.
//!
//! The sums stay on the device, and only colours come back, into memory that is used again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gridray_kernels::film::Region;

use super::pace::STEP_TIME;
use crate::batch::Worker;
use crate::device::{DeviceError, Launcher};
use crate::engine::{DeviceFilm, Frame, Framebuffer};
use crate::scene::Image;

/// A pass adds the same samples to each band of rows in turn, one band in each step.
#[derive(Default)]
pub struct Progressive {
    bands: Vec<DeviceFilm>,
    framebuffer: Option<Framebuffer>,
    /// The samples of the passes that have ended.
    pub samples: u32,
    /// The band that is next, and the samples that this pass adds.
    next: usize,
    batch: u32,
    pass_time: Duration,
}

impl Progressive {
    /// Starts with no samples, in bands of so many rows. The first pass adds `batch` samples.
    pub fn start(
        &mut self,
        worker: &mut Worker,
        frame: &Frame,
        rows: u32,
        batch: u32,
    ) -> Result<(), DeviceError> {
        worker.scene.set_frame(frame)?;
        let (size @ [width, height], has_alpha) =
            (frame.settings.size, frame.settings.needs_coverage());
        let device = Arc::clone(worker.scene.device());
        self.bands
            .resize_with(height.div_ceil(rows) as usize, || DeviceFilm::new(&device));
        for (band, top) in self
            .bands
            .iter_mut()
            .zip((0..height).step_by(rows as usize))
        {
            band.clear(Region {
                corner: [0, top],
                size: [width, rows.min(height - top)],
            })?;
        }
        let fits = |(image, alpha): (&Image, Option<_>)| {
            [image.width, image.height] == size && alpha.is_some() == has_alpha
        };
        if !self
            .framebuffer
            .as_ref()
            .is_some_and(|old| fits(old.so_far()))
        {
            self.framebuffer = Some(Framebuffer::new(size, has_alpha)?);
        }
        (self.samples, self.next, self.batch, self.pass_time) = (0, 0, batch, Duration::ZERO);
        Ok(())
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.bands.iter().map(DeviceFilm::region)
    }

    /// The samples that some band has.
    pub fn most_samples(&self) -> u32 {
        self.samples_of(0)
    }

    fn samples_of(&self, band: usize) -> u32 {
        self.samples + if band < self.next { self.batch } else { 0 }
    }

    /// Traces the next band, and waits for that. The frame may differ from the one that it started with
    /// only in what changes no sample, and must have more samples than the passes so far.
    pub fn step(&mut self, worker: &mut Worker, frame: &Frame) -> Result<(), DeviceError> {
        worker.scene.set_frame(frame)?;
        self.batch = self.batch.min(frame.settings.spp - self.samples);
        let (start, stream) = (Instant::now(), worker.scene.device().stream());
        let (samples, band) = (
            self.samples..self.samples + self.batch,
            &mut self.bands[self.next],
        );
        (worker.renderer).accumulate(
            &worker.scene,
            frame,
            samples,
            band,
            &mut Launcher::new(stream),
        )?;
        stream.synchronize()?;
        self.pass_time += start.elapsed();
        self.next = (self.next + 1) % self.bands.len();
        if self.next == 0 {
            self.samples += self.batch;
            let speedup = (STEP_TIME * self.bands.len() as u32).div_duration_f64(self.pass_time);
            self.batch = ((speedup * f64::from(self.batch)) as u32).max(1);
            self.pass_time = Duration::ZERO;
        }
        Ok(())
    }

    /// Brings the picture up to date, and gives the number of its rows that have samples.
    pub fn resolve(&mut self) -> Result<u32, DeviceError> {
        let mut rows = 0;
        for index in 0..self.bands.len() {
            let (samples, band) = (self.samples_of(index), &mut self.bands[index]);
            let Some(framebuffer) = self.framebuffer.as_mut().filter(|_| samples > 0) else {
                break;
            };
            band.resolve(samples, framebuffer.so_far().1.is_some())?;
            band.copy_to(framebuffer)?;
            rows += band.region().size[1];
        }
        Ok(rows)
    }

    pub fn framebuffer(&self) -> &Framebuffer {
        self.framebuffer.as_ref().expect("it has been started")
    }
}
