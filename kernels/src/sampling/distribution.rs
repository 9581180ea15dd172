//! Choosing among weighted items. Whole numbers keep each item's chance exact in a long table.

use crate::math::{min, partition_point};
use crate::slice::Slice;

const TOTAL: u32 = 1 << 31;

/// Where each item's share of the range ends. If no weight is positive, all count equally.
pub fn cumulate(weights: &[f64]) -> impl Iterator<Item = u32> {
    let total: f64 = weights.iter().sum();
    weights
        .iter()
        .zip(1u32..)
        .scan(0.0, move |sum, (weight, count)| {
            *sum += weight;
            let share = if total > 0.0 {
                *sum / total
            } else {
                f64::from(count) / weights.len() as f64
            };
            Some((share * f64::from(TOTAL) + 0.5) as u32)
        })
}

/// A run of `len` values from [`cumulate`].
#[derive(Clone, Copy, Debug)]
pub struct Distribution1D<'a> {
    pub ends: Slice<'a, u32>,
    pub first: u32,
    pub len: u32,
}

/// A chosen item.
#[derive(Clone, Copy, Debug)]
pub struct DiscreteSample {
    pub index: u32,
    pub chance: f32,
    /// What is left of the random number: it is again even between 0 and 1.
    pub rest: f32,
}

impl<'a> Distribution1D<'a> {
    #[inline(always)]
    pub fn whole(ends: Slice<'a, u32>) -> Self {
        Self {
            ends,
            first: 0,
            len: ends.len(),
        }
    }

    /// The item at a fraction of 2³².
    #[inline(always)]
    pub fn pick(&self, bits: u32) -> DiscreteSample {
        let place = bits >> 1;
        let index = partition_point(self.len - 1, |index| {
            self.ends.get(self.first + index) <= place
        });
        let (start, width) = self.share(index);
        DiscreteSample {
            index,
            chance: width as f32 / TOTAL as f32,
            rest: min(
                ((place - start) as f32 + 0.5) / width as f32,
                1.0 - f32::EPSILON,
            ),
        }
    }

    #[inline(always)]
    pub fn chance(&self, index: u32) -> f32 {
        self.share(index).1 as f32 / TOTAL as f32
    }

    #[inline(always)]
    fn share(&self, index: u32) -> (u32, u32) {
        let start = if index == 0 {
            0
        } else {
            self.ends.get(self.first + index - 1)
        };
        (start, self.ends.get(self.first + index) - start)
    }
}
