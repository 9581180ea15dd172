//! Measuring the box that a grid must cover.

use crate::entry::Step;
use crate::math::wide::each;
use crate::shapes::{Bounds, Shapes};
use crate::slice::SliceMut;

/// Finds the bounds of all primitives but the outliers.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct MeasureExtent<'a> {
    pub shapes: Shapes<'a>,
    pub extremes: Extremes<'a>,
}

/// Neighbouring threads read neighbouring primitives, a warp's width at a time.
const LANES: u32 = 32;
const PER_THREAD: u32 = 8;

impl MeasureExtent<'_> {
    pub fn threads(primitives: u32) -> u32 {
        primitives.div_ceil(LANES * PER_THREAD) * LANES
    }
}

impl Step for MeasureExtent<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let first = thread / LANES * (LANES * PER_THREAD) + thread % LANES;
        let mut bounds = Bounds::empty();
        for turn in 0..PER_THREAD {
            let primitive = first + turn * LANES;
            if primitive < self.shapes.primitive_count()
                && self.shapes.outlier_index(primitive).is_none()
            {
                bounds = bounds.union(self.shapes.bounds(primitive));
            }
        }
        self.extremes.include(&bounds);
    }
}

/// A box that threads grow together: six words that are zero at the start.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Extremes<'a>(pub SliceMut<'a, u32>);

impl Extremes<'_> {
    #[inline(always)]
    pub fn include(&self, bounds: &Bounds) {
        if !bounds.is_empty() {
            each(|axis| self.0.raise_to(axis as u32, to_ordered(-bounds.min[axis])));
            each(|axis| {
                self.0
                    .raise_to(3 + axis as u32, to_ordered(bounds.max[axis]))
            });
        }
    }

    /// What an earlier launch has left, which must have included something.
    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Self::decode(core::array::from_fn(|word| self.0.get(word as u32)))
    }

    /// The first word is zero if nothing was included.
    #[inline(always)]
    pub fn decode(words: [u32; 6]) -> Bounds {
        Bounds {
            min: each(|axis| -from_ordered(words[axis])).into(),
            max: each(|axis| from_ordered(words[3 + axis])).into(),
        }
    }
}

const SIGN: u32 = 1 << 31;

/// Maps floats to integers of the same order, and both zeros to one.
#[inline(always)]
fn to_ordered(value: f32) -> u32 {
    if value < 0.0 {
        !value.to_bits()
    } else {
        value.to_bits() | SIGN
    }
}

#[inline(always)]
fn from_ordered(bits: u32) -> f32 {
    f32::from_bits(if bits & SIGN == 0 {
        !bits
    } else {
        bits & !SIGN
    })
}
