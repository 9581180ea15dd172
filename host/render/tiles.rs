//! Splitting a picture into bands of rows, and their samples into short launches.

use std::ops::Range;
use std::time::Duration;

use gridray_kernels::film::{Film, PixelSum, Region};
use gridray_kernels::observer::Counters;

use super::film::Print;
use super::layers::Layers;
use super::path::PathPass;
use super::stage::Stage;
use super::whitted::WhittedPass;
use super::{Job, spd};
use crate::device::{Buffer, DeviceError, DeviceWorld, Meter};
use crate::output::Image;
use crate::scene::Integrator;

/// Launches aim for this length, well below that of a display's watchdog.
const LAUNCH_TIME: Duration = Duration::from_millis(50);
/// Bands are whole squares of threads high.
const ROW_MULTIPLE: u32 = 8;

/// A finished picture.
pub struct Rendered {
    /// With an alpha channel, its colours are already multiplied by it.
    pub image: Image,
    /// The share of each pixel that shapes cover, if the background is transparent.
    pub alpha: Option<Vec<f32>>,
    /// Whether no eye ray hit anything.
    pub is_empty: bool,
    /// The samples that each pixel got.
    pub spp: u32,
    pub rays: u64,
    /// The time that the device spent tracing.
    pub trace_time: Duration,
    /// Present if counting was asked for.
    pub counters: Option<Counters>,
}

enum Pass {
    Whitted(WhittedPass),
    Path(Box<PathPass>),
}

/// A job's buffers on one device.
pub struct Renderer<'a> {
    stage: Stage<'a>,
    pass: Pass,
    /// The sums of each band that is under way.
    sums: Vec<Buffer<PixelSum>>,
    bands: Vec<Band>,
}

#[derive(Clone, Copy)]
struct Band {
    region: Region,
    /// The samples that fit in a launch, going by its last.
    pace: u32,
}

impl<'a> Renderer<'a> {
    pub fn new(world: &DeviceWorld, job: &'a Job) -> Result<Self, DeviceError> {
        let device = world.device();
        let stage = Stage::new(device, job)?;
        let (pass, regions) = if job.integrator == Integrator::Path {
            let regions = regions(job.size, device.batch_size());
            (
                Pass::Path(Box::new(PathPass::new(world, job, regions[0])?)),
                regions,
            )
        } else {
            let pass = WhittedPass::new(world, job)?;
            let regions = regions(job.size, device.batch_size().min(pass.most_pixels()));
            (Pass::Whitted(pass), regions)
        };
        // Only a time limit needs the whole film at once.
        let under_way = if job.time_limit.is_some() {
            regions.len()
        } else {
            1
        };
        Ok(Self {
            stage,
            pass,
            sums: (0..under_way).map(|_| Buffer::empty(device)).collect(),
            bands: regions
                .into_iter()
                .map(|region| Band { region, pace: 1 })
                .collect(),
        })
    }

    /// Renders the picture. `progress` is told of the samples that each launch adds.
    pub fn render(
        &mut self,
        world: &DeviceWorld,
        counts: bool,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Rendered, DeviceError> {
        let job = self.stage.job;
        let mut meter = Meter::new(world.device(), counts)?;
        let mut print = Print::new(world.device(), job.size, job.transparent);
        let mut spp = job.spp;
        if let Some(limit) = job.time_limit {
            spp = self.add_passes(world, limit, &mut meter, progress)?;
            self.sums
                .iter()
                .try_for_each(|sums| print.append(sums, spp))?;
        } else {
            for band in 0..self.bands.len() {
                self.add_samples(world, band, 0..spp, &mut meter, progress)?;
                print.append(&self.sums[0], spp)?;
            }
        }
        Ok(Rendered {
            image: if job.spd {
                spd::average_corners(&print.image)
            } else {
                print.image
            },
            alpha: print.alpha,
            is_empty: print.is_empty,
            spp,
            rays: print.rays,
            trace_time: meter.elapsed,
            counters: meter.counters()?,
        })
    }

    /// Traces the picture but leaves it on the device, and returns the time that took.
    pub fn trace_only(&mut self, world: &DeviceWorld) -> Result<Duration, DeviceError> {
        let mut meter = Meter::new(world.device(), false)?;
        for band in 0..self.bands.len() {
            self.launch(world, band, 0..self.stage.job.spp, &mut meter)?;
        }
        Ok(meter.elapsed)
    }

    /// What the eye rays of a picture of `spp` samples first meet.
    pub fn layers(&self, world: &DeviceWorld, spp: u32) -> Result<Layers, DeviceError> {
        Layers::trace(
            world,
            &self.stage,
            self.bands.iter().map(|band| band.region),
            spp,
        )
    }

    /// Adds passes over the whole picture while they fit in `limit`, and returns their samples.
    /// Only tracing counts, so that a driver that is still compiling does not use the time up.
    fn add_passes(
        &mut self,
        world: &DeviceWorld,
        limit: Duration,
        meter: &mut Meter,
        progress: &mut dyn FnMut(u64),
    ) -> Result<u32, DeviceError> {
        let mut samples = 0..1;
        while !samples.is_empty() {
            let before = meter.elapsed;
            for band in 0..self.bands.len() {
                self.add_samples(world, band, samples.clone(), meter, progress)?;
            }
            let left = limit.saturating_sub(meter.elapsed);
            let fitting =
                (left.div_duration_f64(meter.elapsed - before) * samples.len() as f64) as u32;
            // Taking half of what seems to fit leaves room for a wrong guess.
            let more = fitting.div_ceil(2).min(samples.end);
            samples = samples.end..(samples.end + more).min(self.stage.job.spp);
        }
        Ok(samples.end)
    }

    fn add_samples(
        &mut self,
        world: &DeviceWorld,
        band: usize,
        mut samples: Range<u32>,
        meter: &mut Meter,
        progress: &mut dyn FnMut(u64),
    ) -> Result<(), DeviceError> {
        let region = self.bands[band].region;
        let batch = match &self.pass {
            Pass::Path(pass) => pass.batch(region),
            Pass::Whitted(_) => 1,
        };
        while !samples.is_empty() {
            let count = (self.bands[band].pace / batch)
                .max(1)
                .saturating_mul(batch)
                .min(samples.len() as u32);
            let elapsed = self.launch(world, band, samples.start..samples.start + count, meter)?;
            progress(u64::from(region.pixels()) * u64::from(count));
            self.bands[band].pace =
                (LAUNCH_TIME.div_duration_f64(elapsed) * f64::from(count)) as u32;
            samples.start += count;
        }
        Ok(())
    }

    fn launch(
        &mut self,
        world: &DeviceWorld,
        band: usize,
        samples: Range<u32>,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError> {
        let (region, place) = (self.bands[band].region, band % self.sums.len());
        let sums = &mut self.sums[place];
        sums.resize(region.pixels())?;
        let film = Film {
            sums: sums.slots(),
            region,
            first_sample: samples.start,
            end_sample: samples.end,
        };
        match &mut self.pass {
            Pass::Whitted(pass) => pass.run(world, &self.stage, film, meter),
            Pass::Path(pass) => pass.run(world, &self.stage, film, meter),
        }
    }
}

fn regions([width, height]: [u32; 2], most_pixels: u32) -> Vec<Region> {
    let rows =
        (most_pixels / width.next_multiple_of(ROW_MULTIPLE) / ROW_MULTIPLE).max(1) * ROW_MULTIPLE;
    let band = |top: u32| Region {
        corner: [0, top],
        size: [width, rows.min(height - top)],
    };
    (0..height).step_by(rows as usize).map(band).collect()
}
