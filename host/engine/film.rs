//! The sums of a picture's samples, on the host and on a device, and resolving them to colours.

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::film::{PixelSum, Region, Resolve};
use rayon::prelude::*;

use super::spd;
use crate::device::{Buffer, Device, DeviceError, host_zeros};
use crate::scene::Image;

/// A tile is as wide as the picture and one square of threads high, so any run of tiles is a region.
pub const TILE_ROWS: u32 = 8;

/// The samples that a tile has so far.
#[derive(Clone, Debug, Default)]
pub struct Tile {
    pub samples: u32,
    /// Row by row; empty without samples.
    pub sums: Arc<Vec<PixelSum>>,
}

/// All that is needed to carry on with a picture. A clone shares the sums.
#[derive(Clone, Debug)]
pub struct Film {
    pub size: [u32; 2],
    /// From the top.
    pub tiles: Vec<Tile>,
}

impl Film {
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            tiles: vec![Tile::default(); size[1].div_ceil(TILE_ROWS) as usize],
        }
    }

    /// The pixels of a run of tiles.
    pub fn region(&self, tiles: Range<usize>) -> Region {
        let [width, height] = self.size;
        let [top, bottom] =
            [tiles.start, tiles.end].map(|tile| height.min(tile as u32 * TILE_ROWS));
        Region {
            corner: [0, top],
            size: [width, bottom - top],
        }
    }

    pub fn pixels(&self, tile: usize) -> u32 {
        self.region(tile..tile + 1).pixels()
    }

    pub fn most_samples(&self) -> u32 {
        self.tiles
            .iter()
            .map(|tile| tile.samples)
            .max()
            .unwrap_or(0)
    }

    pub fn rays(&self) -> u64 {
        self.tiles
            .iter()
            .flat_map(|tile| tile.sums.iter())
            .map(|sum| u64::from(sum.rays))
            .sum()
    }
}

/// What some pixels tell besides their colours.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub rays: u64,
    /// Whether any primary ray hit a shape.
    pub is_covered: bool,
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
pub struct Framebuffer {
    image: Image,
    alpha: Option<Vec<f32>>,
}

impl Framebuffer {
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
    pub fn resolve(&mut self, film: &Film, is_wanted: impl Fn(usize) -> bool) -> Tally {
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
            .map(|(_, tile, colors, alphas)| resolve_tile(tile, colors, alphas))
            .reduce(Tally::default, Tally::and)
    }

    /// The picture and its alpha channel, as far as they are filled in.
    pub fn so_far(&self) -> (&Image, Option<&[f32]>) {
        (&self.image, self.alpha.as_deref())
    }

    /// The picture, and its alpha channel if it has one. The colours are multiplied by that.
    pub fn finish(self, is_spd: bool) -> (Image, Option<Vec<f32>>) {
        match is_spd {
            true => (spd::average_corners(&self.image), None),
            false => (self.image, self.alpha),
        }
    }
}

fn resolve_tile(tile: &Tile, colors: &mut [[f32; 3]], alphas: &mut [f32]) -> Tally {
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
pub struct DeviceFilm {
    pub(super) sums: Buffer<PixelSum>,
    region: Region,
    device: Arc<dyn Device>,
    colors: Buffer<[f32; 3]>,
    alphas: Buffer<f32>,
    ray_counts: Buffer<u64>,
    is_covered: Buffer<u32>,
}

impl DeviceFilm {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            sums: Buffer::empty(device),
            region: Region {
                corner: [0, 0],
                size: [0, 0],
            },
            device: Arc::clone(device),
            colors: Buffer::empty(device),
            alphas: Buffer::empty(device),
            ray_counts: Buffer::empty(device),
            is_covered: Buffer::empty(device),
        }
    }

    pub fn region(&self) -> Region {
        self.region
    }

    /// Starts a region with no samples.
    pub fn clear(&mut self, region: Region) -> Result<(), DeviceError> {
        self.region = region;
        // Sample 0 overwrites a sum, but the GPU's compiler may load the old one all the same.
        self.sums.prepare_zeroed(region.pixels())
    }

    /// Takes up the tiles of a region, which have equally many samples.
    pub fn load(&mut self, region: Region, tiles: &[Tile]) -> Result<(), DeviceError> {
        if tiles[0].samples == 0 {
            return self.clear(region);
        }
        self.region = region;
        let sums: Vec<_> = tiles.iter().map(|tile| tile.sums.as_slice()).collect();
        self.sums.assign(&sums.concat())
    }

    /// Copies the region's tiles to the host.
    pub fn unload(&self, samples: u32) -> Result<Vec<Tile>, DeviceError> {
        let region = self.region;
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
            sums: self.sums.slice(),
            samples,
            colors: self.colors.slice_mut(),
            alphas: self.alphas.slice_mut(),
            rays: self.ray_counts.slice_mut(),
            is_covered: self.is_covered.slice_mut(),
        };
        self.device.launch(&resolve, count)?;
        Ok(Tally {
            rays: self.ray_counts.to_vec()?.iter().sum(),
            is_covered: self.is_covered.read(0)? != [0],
        })
    }

    /// Copies the resolved colours to their place in the picture.
    pub fn copy_to(&self, framebuffer: &mut Framebuffer) -> Result<(), DeviceError> {
        let region = self.region;
        let first = region.corner[1] as usize * region.size[0] as usize;
        let pixels = first..first + region.pixels() as usize;
        if let Some(alpha) = &mut framebuffer.alpha {
            self.alphas.read_into(0, &mut alpha[pixels.clone()])?;
        }
        self.colors
            .read_into(0, &mut framebuffer.image.pixels[pixels])
    }
}
