//! Where samples are summed.

use bytemuck::{Pod, Zeroable};

use crate::math::Vec3;
use crate::view::Slots;

/// A pixel's samples so far.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct PixelSum {
    pub radiance: [f64; 3],
    /// The rays that they took.
    pub rays: u64,
}

/// A rectangle of the picture.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug)]
pub struct Film<'a> {
    /// The region's pixels, row by row. Sample 0 overwrites them.
    pub sums: Slots<'a, PixelSum>,
    pub region: Region,
    pub first_sample: u32,
    pub end_sample: u32,
}

impl Film<'_> {
    /// The pixel of the whole picture at a place in the region.
    #[inline(always)]
    pub fn pixel(&self, [x, y]: [u32; 2]) -> [u32; 2] {
        [self.region.corner[0] + x, self.region.corner[1] + y]
    }

    /// Adds one sample. With no subtotals, the sum is the same however samples are split between
    /// launches.
    #[inline(always)]
    pub fn add(&self, [x, y]: [u32; 2], sample: u32, radiance: Vec3, rays: u32) {
        let index = y * self.region.size[0] + x;
        let sum = if sample == 0 {
            PixelSum::default()
        } else {
            self.sums.get(index)
        };
        // Processors give NaNs different bits, and one would spoil every later sample.
        let add = |sum: f64, value: f32| {
            if value.is_nan() {
                sum
            } else {
                sum + f64::from(value)
            }
        };
        let [red, green, blue] = sum.radiance;
        let radiance = [
            add(red, radiance.x),
            add(green, radiance.y),
            add(blue, radiance.z),
        ];
        self.sums.set(
            index,
            PixelSum {
                radiance,
                rays: sum.rays + u64::from(rays),
            },
        );
    }
}
