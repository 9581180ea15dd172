//! Where samples are summed.

use bytemuck::{Pod, Zeroable};

use crate::entry::Step;
use crate::math::{Vec3, min};
use crate::slice::{Slice, SliceMut};

/// A pixel's samples so far.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, DeviceLayout)]
pub struct PixelSum {
    pub radiance: [f64; 3],
    /// The rays that they took.
    pub rays: u32,
    /// How many of them saw a shape.
    pub covered: u32,
}

impl PixelSum {
    #[inline(always)]
    fn plus(self, sample: Sample) -> Self {
        // Processors give NaNs different bits, and one would spoil every later sample.
        let add = |axis: usize| match (self.radiance[axis], sample.radiance[axis]) {
            (sum, value) if value.is_nan() => sum,
            (sum, value) => sum + f64::from(min(value, f32::MAX)),
        };
        Self {
            radiance: [add(0), add(1), add(2)],
            rays: self.rays.saturating_add(sample.rays),
            covered: self.covered + u32::from(sample.is_covered),
        }
    }
}

/// What one primary ray and the rays that followed it have found.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub radiance: Vec3,
    pub rays: u32,
    /// Whether the primary ray hit a shape.
    pub is_covered: bool,
}

/// A rectangle of the picture.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceLayout)]
pub struct Region {
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

/// Threads cover a region in squares, so that a warp's rays are 8 × 4 neighbours.
const SQUARE: u32 = 8;

impl Region {
    pub fn pixels(&self) -> u32 {
        self.size[0] * self.size[1]
    }

    #[inline(always)]
    pub fn threads(&self) -> u32 {
        self.size[0].next_multiple_of(SQUARE) * self.size[1].next_multiple_of(SQUARE)
    }

    /// A thread's place in the region. Near the edges some threads have none.
    #[inline(always)]
    pub fn place(&self, thread: u32) -> Option<[u32; 2]> {
        let (square, squares_across) = (thread / (SQUARE * SQUARE), self.size[0].div_ceil(SQUARE));
        let x = square % squares_across * SQUARE + thread % SQUARE;
        let y = square / squares_across * SQUARE + thread / SQUARE % SQUARE;
        (x < self.size[0] && y < self.size[1]).then_some([x, y])
    }
}

/// The samples that one launch adds to a region.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct FilmSlice<'a> {
    /// The region's pixels, row by row. Sample 0 overwrites them.
    pub sums: SliceMut<'a, PixelSum>,
    pub region: Region,
    pub first_sample: u32,
    pub end_sample: u32,
}

impl FilmSlice<'_> {
    /// The pixel of the whole picture at a place in the region.
    #[inline(always)]
    pub fn pixel(&self, [x, y]: [u32; 2]) -> [u32; 2] {
        [self.region.corner[0] + x, self.region.corner[1] + y]
    }

    /// Adds one sample.
    #[inline(always)]
    pub fn add(&self, place: [u32; 2], number: u32, sample: Sample) {
        self.update(
            place,
            number,
            #[inline(always)]
            |sum| sum.plus(sample),
        );
    }

    /// Adds the samples from number `first` on. With no subtotals, the sum is the same however samples are split
    /// between launches.
    #[inline(always)]
    pub fn add_all(&self, place: [u32; 2], first: u32, samples: impl Iterator<Item = Sample>) {
        self.update(place, first, |sum| samples.fold(sum, PixelSum::plus));
    }

    #[inline(always)]
    fn update(&self, [x, y]: [u32; 2], first: u32, add: impl FnOnce(PixelSum) -> PixelSum) {
        let index = y * self.region.size[0] + x;
        let before = if first == 0 {
            PixelSum::default()
        } else {
            self.sums.get(index)
        };
        self.sums.set(index, add(before));
    }
}

/// Turns sums into means, which are far less to copy from a GPU.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Resolve<'a> {
    pub sums: Slice<'a, PixelSum>,
    pub samples: u32,
    pub colors: SliceMut<'a, [f32; 3]>,
    /// The share of each pixel that shapes cover, unless this is empty.
    pub alphas: SliceMut<'a, f32>,
    /// Gains the rays of each [`Resolve::RUN`] pixels.
    pub rays: SliceMut<'a, u64>,
    /// One word, raised to 1 if a shape covers any pixel.
    pub is_covered: SliceMut<'a, u32>,
}

impl Resolve<'_> {
    pub const RUN: u32 = 256;
    const ADDED_TOGETHER: u32 = 16;
}

impl Step for Resolve<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let PixelSum {
            radiance: [red, green, blue],
            covered,
            ..
        } = self.sums.get(index);
        let mean = |sum: f64| (sum / f64::from(self.samples)) as f32;
        self.colors.set(index, [mean(red), mean(green), mean(blue)]);
        if !self.alphas.is_empty() {
            self.alphas.set(index, mean(f64::from(covered)));
        }
        self.is_covered.raise_to(0, covered.min(1));
        // An atomic addition for each pixel would take longer than all the rest.
        if index.is_multiple_of(Self::ADDED_TOGETHER) {
            let pixels = index..self.sums.len().min(index + Self::ADDED_TOGETHER);
            let rays = pixels.map(|pixel| u64::from(self.sums.get(pixel).rays));
            self.rays.fetch_add(index / Self::RUN, rays.sum());
        }
    }
}
