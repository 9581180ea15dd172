//! Tracing runs of tiles on one device, in short launches.

use std::ops::Range;
use std::time::Duration;

use gridray_kernels::film::{FilmSlice, PixelSum, Region};

use super::Job;
use super::film::{TILE_ROWS, region};
use super::layers::Layers;
use super::path::PathPass;
use super::print::{Plate, Print, Rendered, Tally};
use super::stage::Stage;
use super::whitted::WhittedPass;
use crate::accel::DeviceWorld;
use crate::device::{DeviceError, Meter};
use crate::scene::Integrator;

/// Launches aim for this length, well below that of a display's watchdog.
const LAUNCH_TIME: Duration = Duration::from_millis(50);
/// Under a time limit a GPU holds so many bands, an 8K picture, since copying their sums to the host
/// and back can take longer than a pass.
const RESIDENT_BANDS: usize = 8;

enum Pass {
    Whitted(WhittedPass),
    Path(Box<PathPass>),
}

/// A job's buffers on one device.
pub struct Renderer<'a> {
    stage: Stage<'a>,
    pass: Pass,
    pub(super) plate: Plate,
    /// The tiles of one launch.
    pub(super) band_tiles: usize,
    /// The longest run of tiles that it takes at once. This bounds its memory.
    pub(super) most_tiles: usize,
    /// The last launch's region, and the samples of it that fit in a launch.
    pace: Option<(Region, u32)>,
}

impl<'a> Renderer<'a> {
    pub fn new(world: &DeviceWorld, job: &'a Job) -> Result<Self, DeviceError> {
        let device = world.device();
        let stage = Stage::new(device, job)?;
        let tile_threads = job.size[0].next_multiple_of(TILE_ROWS) * TILE_ROWS;
        let tiles_in = |threads: u32| (threads / tile_threads).max(1) as usize;
        let mut band_tiles = tiles_in(device.batch_size());
        let pass = if job.integrator == Integrator::Path {
            Pass::Path(Box::new(PathPass::new(
                world,
                job,
                region(job.size, 0..band_tiles),
            )?))
        } else {
            let pass = WhittedPass::new(world, job)?;
            band_tiles = band_tiles.min(tiles_in(pass.most_pixels()));
            Pass::Whitted(pass)
        };
        let has_short_passes = job.time_limit.is_some() && device.is_gpu();
        Ok(Self {
            stage,
            pass,
            plate: Plate::new(device),
            band_tiles,
            most_tiles: band_tiles * if has_short_passes { RESIDENT_BANDS } else { 1 },
            pace: None,
        })
    }

    /// Renders all samples of the picture on this thread.
    /// A [`Crew`](super::Crew) can also stop, resume and keep to a time limit.
    pub fn render(&mut self, world: &DeviceWorld, counts: bool) -> Result<Rendered, DeviceError> {
        let job = self.stage.job;
        let mut meter = Meter::new(world.device(), counts)?;
        let (mut print, mut tally) = (Print::new(job.size, job.transparent)?, Tally::default());
        for band in self.bands() {
            let mut samples = 0;
            while samples < job.spp {
                let (count, _) = self.add_some(world, band, samples..job.spp, &mut meter)?;
                samples += count;
            }
            tally = tally.and(self.plate.resolve(samples, job.transparent)?);
            self.plate.print(band, &mut print)?;
        }
        Ok(Rendered {
            devices: world.device().name().to_owned(),
            build_time: world.build_time(),
            trace_time: meter.elapsed,
            counters: meter.counters()?,
            ..print.finish(tally, job.spp, job.spd)
        })
    }

    /// Traces the picture but leaves it on the device, and returns the time that took.
    pub fn trace_only(&mut self, world: &DeviceWorld) -> Result<Duration, DeviceError> {
        let mut meter = Meter::new(world.device(), false)?;
        for band in self.bands() {
            self.launch(world, band, 0..self.stage.job.spp, &mut meter)?;
        }
        Ok(meter.elapsed)
    }

    /// What the primary rays of a picture of `spp` samples first meet.
    pub fn layers(&self, world: &DeviceWorld, spp: u32) -> Result<Layers, DeviceError> {
        Layers::trace(world, &self.stage, self.bands(), spp)
    }

    /// Adds as many of `samples` to the plate as fit in one launch for each band of the region.
    /// Returns their count and time.
    pub(super) fn add_some(
        &mut self,
        world: &DeviceWorld,
        region: Region,
        samples: Range<u32>,
        meter: &mut Meter,
    ) -> Result<(u32, Duration), DeviceError> {
        let first_band = self.bands_of(region).next().expect("a region has pixels");
        let batch = match &self.pass {
            Pass::Path(pass) => pass.batch(first_band),
            Pass::Whitted(_) => 1,
        };
        // Another region may be far slower than the last.
        let pace = self
            .pace
            .filter(|pace| pace.0 == region)
            .map_or(1, |pace| pace.1);
        let count = (pace / batch)
            .max(1)
            .saturating_mul(batch)
            .min(samples.len() as u32);
        let before = meter.elapsed;
        let longest = self.launch(world, region, samples.start..samples.start + count, meter)?;
        self.pace = Some((
            region,
            (LAUNCH_TIME.div_duration_f64(longest) * f64::from(count)) as u32,
        ));
        Ok((count, meter.elapsed - before))
    }

    /// Adds one sample to one pixel alone, and returns the sum of its samples so far.
    pub(super) fn add_to_pixel(
        &mut self,
        world: &DeviceWorld,
        pixel: [u32; 2],
        sample: u32,
        meter: &mut Meter,
    ) -> Result<PixelSum, DeviceError> {
        let region = Region {
            corner: pixel,
            size: [1, 1],
        };
        self.launch(world, region, sample..sample + 1, meter)?;
        self.plate.sums.read(0).map(|[sum]| sum)
    }

    /// Returns the time of the slowest band.
    fn launch(
        &mut self,
        world: &DeviceWorld,
        region: Region,
        samples: Range<u32>,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError> {
        if samples.start == 0 {
            // Sample 0 overwrites a sum, but the GPU's compiler may load the old one all the same.
            self.plate.sums.prepare_zeroed(region.pixels())?;
        }
        let (mut first, mut longest) = (0, Duration::ZERO);
        for band in self.bands_of(region) {
            let film = FilmSlice {
                sums: self.plate.sums.slots_of(first..first + band.pixels()),
                region: band,
                first_sample: samples.start,
                end_sample: samples.end,
            };
            longest = longest.max(match &mut self.pass {
                Pass::Whitted(pass) => pass.run(world, &self.stage, film, meter),
                Pass::Path(pass) => pass.run(world, &self.stage, film, meter),
            }?);
            first += band.pixels();
        }
        Ok(longest)
    }

    fn bands(&self) -> impl Iterator<Item = Region> + use<> {
        self.bands_of(Region {
            corner: [0, 0],
            size: self.stage.job.size,
        })
    }

    /// A region, in the pieces that one launch takes.
    fn bands_of(
        &self,
        Region {
            corner: [left, top],
            size: [width, height],
        }: Region,
    ) -> impl Iterator<Item = Region> + use<> {
        let rows = self.band_tiles as u32 * TILE_ROWS;
        let band = move |row: u32| Region {
            corner: [left, top + row],
            size: [width, rows.min(height - row)],
        };
        (0..height).step_by(rows as usize).map(band)
    }
}
