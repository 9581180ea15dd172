//! Axis-aligned boxes.

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, largest_magnitude, max, max_each, min_each};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    #[inline(always)]
    pub fn empty() -> Self {
        Self {
            min: Vec3::repeat(f32::INFINITY),
            max: Vec3::repeat(f32::NEG_INFINITY),
        }
    }

    #[inline(always)]
    pub fn around(center: Vec3, half_size: Vec3) -> Self {
        Self {
            min: center - half_size,
            max: center + half_size,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// Grows to hold a point. NaN coordinates are passed over.
    #[inline(always)]
    pub fn including(self, point: Vec3) -> Self {
        Self {
            min: min_each(point, self.min),
            max: max_each(point, self.max),
        }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: min_each(other.min, self.min),
            max: max_each(other.max, self.max),
        }
    }

    /// The largest coordinate inside, to which rounding errors there are proportional.
    #[inline(always)]
    pub fn magnitude(&self) -> f32 {
        max(largest_magnitude(self.min), largest_magnitude(self.max))
    }
}
