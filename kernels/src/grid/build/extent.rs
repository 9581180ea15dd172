//! Measuring the box that a grid must cover.

use crate::entry::Step;
use crate::math::Vec3;
use crate::shapes::{Bounds, Shapes};
use crate::slice::SliceMut;

/// Finds the bounds of all primitives but the outliers.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct MeasureExtent<'a> {
    pub shapes: Shapes<'a>,
    /// Six words, zero at the start; see [`MeasureExtent::decode`].
    pub extremes: SliceMut<'a, u32>,
}

/// Neighbouring threads read neighbouring primitives, a warp's width at a time.
const LANES: u32 = 32;
const PER_THREAD: u32 = 8;

impl MeasureExtent<'_> {
    pub fn threads(primitives: u32) -> u32 {
        primitives.div_ceil(LANES * PER_THREAD) * LANES
    }

    /// The bounds that the step left in `extremes`, if there was a primitive to measure.
    pub fn decode(extremes: [u32; 6]) -> Option<Bounds> {
        let [min_x, min_y, min_z, max_x, max_y, max_z] = extremes.map(from_ordered);
        (extremes[0] != 0).then(|| Bounds {
            min: -Vec3::new(min_x, min_y, min_z),
            max: Vec3::new(max_x, max_y, max_z),
        })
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
        if !bounds.is_empty() {
            self.extremes.raise_to(0, to_ordered(-bounds.min.x));
            self.extremes.raise_to(1, to_ordered(-bounds.min.y));
            self.extremes.raise_to(2, to_ordered(-bounds.min.z));
            self.extremes.raise_to(3, to_ordered(bounds.max.x));
            self.extremes.raise_to(4, to_ordered(bounds.max.y));
            self.extremes.raise_to(5, to_ordered(bounds.max.z));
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

fn from_ordered(bits: u32) -> f32 {
    f32::from_bits(if bits & SIGN == 0 {
        !bits
    } else {
        bits & !SIGN
    })
}
