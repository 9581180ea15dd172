//! Turning sums into a picture, on a device or on the host.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::film::{PixelSum, Region, Resolve};
use gridray_kernels::observer::Counters;
use rayon::prelude::*;

use super::film::{Film, TILE_ROWS, Tile};
use super::spd;
use crate::device::{Buffer, Device, DeviceError, host_zeros};
use crate::scene::Image;

/// A finished picture.
pub struct Rendered {
    /// With an alpha channel, its colours are already multiplied by it.
    pub image: Image,
    /// The share of each pixel that shapes cover, if the background is transparent.
    pub alpha: Option<Vec<f32>>,
    /// Whether no primary ray hit anything.
    pub is_empty: bool,
    /// The samples that each pixel got.
    pub spp: u32,
    pub rays: u64,
    /// The names of the devices that traced some of it.
    pub devices: String,
    /// The time that the device which traced the most took to build its grid.
    pub build_time: Duration,
    /// The time that the busiest device spent tracing.
    pub trace_time: Duration,
    /// Present if counting was asked for.
    pub counters: Option<Counters>,
}

/// What some pixels tell besides their colours.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    rays: u64,
    is_covered: bool,
}

impl Tally {
    pub fn and(self, other: Self) -> Self {
        Self {
            rays: self.rays + other.rays,
            is_covered: self.is_covered || other.is_covered,
        }
    }
}

/// A picture that is filled in tile by tile. The rest is black.
pub struct Print {
    image: Image,
    alpha: Option<Vec<f32>>,
}

impl Print {
    pub fn new([width, height]: [u32; 2], has_alpha: bool) -> Result<Self, DeviceError> {
        let count = width as usize * height as usize;
        Ok(Self {
            image: Image {
                width,
                height,
                pixels: host_zeros(count)?,
            },
            alpha: has_alpha.then(|| host_zeros(count)).transpose()?,
        })
    }

    /// Fills in the wanted tiles that have samples, to the same bits as [`Resolve`].
    pub fn develop(&mut self, film: &Film, is_wanted: impl Fn(usize) -> bool) -> Tally {
        let length = (self.image.width * TILE_ROWS) as usize;
        let mut alphas = self
            .alpha
            .iter_mut()
            .flat_map(|alpha| alpha.chunks_mut(length));
        let tiles: Vec<_> = (film
            .tiles
            .iter()
            .zip(self.image.pixels.chunks_mut(length))
            .enumerate())
        .map(|(index, (tile, colors))| (index, tile, colors, alphas.next().unwrap_or_default()))
        .filter(|(index, tile, ..)| tile.samples > 0 && is_wanted(*index))
        .collect();
        if tiles.is_empty() {
            // Rayon's threads may be busy with another frame.
            return Tally::default();
        }
        tiles
            .into_par_iter()
            .map(|(_, tile, colors, alphas)| develop_tile(tile, colors, alphas))
            .reduce(Tally::default, Tally::and)
    }

    /// The picture, with nothing said yet about devices and times.
    pub fn finish(self, tally: Tally, spp: u32, is_spd: bool) -> Rendered {
        Rendered {
            image: if is_spd {
                spd::average_corners(&self.image)
            } else {
                self.image
            },
            alpha: self.alpha,
            is_empty: !tally.is_covered,
            spp,
            rays: tally.rays,
            devices: String::new(),
            build_time: Duration::ZERO,
            trace_time: Duration::ZERO,
            counters: None,
        }
    }
}

fn develop_tile(tile: &Tile, colors: &mut [[f32; 3]], alphas: &mut [f32]) -> Tally {
    let mean = |sum: f64| (sum / f64::from(tile.samples)) as f32;
    for (alpha, sum) in alphas.iter_mut().zip(tile.sums.iter()) {
        *alpha = mean(f64::from(sum.covered));
    }
    let mut tally = Tally::default();
    for (color, sum) in colors.iter_mut().zip(tile.sums.iter()) {
        *color = sum.radiance.map(mean);
        tally.rays += u64::from(sum.rays);
        tally.is_covered |= sum.covered > 0;
    }
    tally
}

/// The sums of one region on a device, and the buffers in which they become colours.
pub struct Plate {
    pub sums: Buffer<PixelSum>,
    device: Arc<dyn Device>,
    colors: Buffer<[f32; 3]>,
    alphas: Buffer<f32>,
    ray_counts: Buffer<u64>,
    is_covered: Buffer<u32>,
}

impl Plate {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            sums: Buffer::empty(device),
            device: Arc::clone(device),
            colors: Buffer::empty(device),
            alphas: Buffer::empty(device),
            ray_counts: Buffer::empty(device),
            is_covered: Buffer::empty(device),
        }
    }

    /// Takes up the tiles of a region, which have equally many samples.
    pub fn load(&mut self, region: Region, tiles: &[Tile]) -> Result<(), DeviceError> {
        if tiles[0].samples == 0 {
            return self.sums.prepare(region.pixels());
        }
        let sums: Vec<_> = tiles.iter().map(|tile| tile.sums.as_slice()).collect();
        self.sums.assign(&sums.concat())
    }

    /// Copies the region's tiles to the host.
    pub fn unload(&self, region: Region, samples: u32) -> Result<Vec<Tile>, DeviceError> {
        let length = region.size[0] * TILE_ROWS;
        if samples == 0 {
            return Ok(vec![
                Tile::default();
                region.pixels().div_ceil(length) as usize
            ]);
        }
        let tile = |first: u32| {
            let mut sums = host_zeros(length.min(region.pixels() - first) as usize)?;
            self.sums.read_into(first, &mut sums)?;
            Ok(Tile {
                samples,
                sums: Arc::new(sums),
            })
        };
        (0..region.pixels())
            .step_by(length as usize)
            .map(tile)
            .collect()
    }

    /// Computes the colours on the device, since they are far less to copy than the sums.
    pub fn resolve(&mut self, samples: u32, has_alpha: bool) -> Result<Tally, DeviceError> {
        let count = self.sums.len();
        self.colors.prepare(count)?;
        self.alphas.prepare(if has_alpha { count } else { 0 })?;
        self.ray_counts
            .prepare_zeroed(count.div_ceil(Resolve::RUN))?;
        self.is_covered.prepare_zeroed(1)?;
        let resolve = Resolve {
            sums: self.sums.view(),
            samples,
            colors: self.colors.slots(),
            alphas: self.alphas.slots(),
            rays: self.ray_counts.slots(),
            is_covered: self.is_covered.slots(),
        };
        self.device.launch(&resolve, count)?;
        Ok(Tally {
            rays: self.ray_counts.to_vec()?.iter().sum(),
            is_covered: self.is_covered.read(0)? != [0],
        })
    }

    /// Copies the resolved colours to their place in the picture.
    pub fn print(&self, region: Region, print: &mut Print) -> Result<(), DeviceError> {
        let first = region.corner[1] as usize * region.size[0] as usize;
        let pixels = first..first + region.pixels() as usize;
        if let Some(alpha) = &mut print.alpha {
            self.alphas.read_into(0, &mut alpha[pixels.clone()])?;
        }
        self.colors.read_into(0, &mut print.image.pixels[pixels])
    }
}
