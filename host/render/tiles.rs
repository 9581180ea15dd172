//! Splitting a picture into bands of rows, and their samples into short launches.

use std::ops::Range;
use std::time::Duration;

use gridray_kernels::film::{Film, PixelSum, Region};
use gridray_kernels::observer::Counters;
use rayon::prelude::*;

use super::whitted::WhittedPass;
use super::{Job, spd};
use crate::device::{Buffer, DeviceError, DeviceWorld, Meter};
use crate::output::Image;

/// Launches aim for this length, well below that of a display's watchdog.
const LAUNCH_TIME: Duration = Duration::from_millis(50);
/// Bands are whole squares of threads high.
const ROW_MULTIPLE: u32 = 8;

/// A finished picture.
pub struct Rendered {
    pub image: Image,
    pub rays: u64,
    /// The time that the device spent tracing.
    pub trace_time: Duration,
    /// Present if counting was asked for.
    pub counters: Option<Counters>,
}

/// A job's buffers on one device.
pub struct Renderer<'a> {
    job: &'a Job,
    pass: WhittedPass,
    sums: Buffer<PixelSum>,
    bands: Vec<Region>,
}

impl<'a> Renderer<'a> {
    pub fn new(world: &DeviceWorld, job: &'a Job) -> Result<Self, DeviceError> {
        let pass = WhittedPass::new(world, job)?;
        let [width, height] = job.size;
        let most_pixels = world.device().batch_size().min(pass.most_pixels());
        let rows = (most_pixels / width.next_multiple_of(ROW_MULTIPLE) / ROW_MULTIPLE).max(1)
            * ROW_MULTIPLE;
        let band = |top: u32| Region {
            corner: [0, top],
            size: [width, rows.min(height - top)],
        };
        let bands = (0..height).step_by(rows as usize).map(band).collect();
        Ok(Self {
            job,
            pass,
            sums: Buffer::empty(world.device()),
            bands,
        })
    }

    /// Renders the picture. `progress` is told of the samples that each launch adds.
    pub fn render(
        &mut self,
        world: &DeviceWorld,
        counts: bool,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Rendered, DeviceError> {
        let Job {
            size: [width, height],
            spp,
            ..
        } = *self.job;
        let mut meter = Meter::new(world.device(), counts)?;
        let mut pixels = Vec::with_capacity(width as usize * height as usize);
        let mut rays = 0;
        for band in self.bands.clone() {
            let mut samples = 0..1;
            while samples.start < spp {
                let elapsed = self.add_samples(world, band, samples.clone(), &mut meter)?;
                progress(u64::from(band.pixels()) * samples.len() as u64);
                let fitting = LAUNCH_TIME.div_duration_f64(elapsed) * samples.len() as f64;
                samples = samples.end..samples.end.saturating_add((fitting as u32).max(1)).min(spp);
            }
            let sums = self.sums.to_vec()?;
            rays += sums.par_iter().map(|sum| sum.rays).sum::<u64>();
            pixels.par_extend(
                sums.par_iter()
                    .map(|sum| sum.radiance.map(|sum| (sum / f64::from(spp)) as f32)),
            );
        }
        let image = Image {
            width,
            height,
            pixels,
        };
        let image = if self.job.spd {
            spd::average_corners(&image)
        } else {
            image
        };
        Ok(Rendered {
            image,
            rays,
            trace_time: meter.elapsed,
            counters: meter.counters()?,
        })
    }

    /// Traces the picture but leaves it on the device, and returns the time that took.
    pub fn trace_only(&mut self, world: &DeviceWorld) -> Result<Duration, DeviceError> {
        let mut meter = Meter::new(world.device(), false)?;
        for band in self.bands.clone() {
            self.add_samples(world, band, 0..self.job.spp, &mut meter)?;
        }
        Ok(meter.elapsed)
    }

    fn add_samples(
        &mut self,
        world: &DeviceWorld,
        region: Region,
        samples: Range<u32>,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError> {
        self.sums.resize(region.pixels())?;
        let film = Film {
            sums: self.sums.slots(),
            region,
            first_sample: samples.start,
            end_sample: samples.end,
        };
        self.pass.run(world, self.job, film, meter)
    }
}
