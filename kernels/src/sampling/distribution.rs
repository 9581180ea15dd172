//! Choosing among weighted items. Whole numbers keep each item's chance exact in a long table.

use core::ops::RangeInclusive;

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
        self.pick_among(0..=self.len - 1, bits)
    }

    /// The same, if the item is known to be one of those.
    #[inline(always)]
    pub fn pick_among(&self, items: RangeInclusive<u32>, bits: u32) -> DiscreteSample {
        let ((first, last), place) = (items.into_inner(), bits >> 1);
        let index = first
            + partition_point(last - first, |index| {
                self.ends.get(self.first + first + index) <= place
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

/// Tables that narrow a pick down to a few items (after Chen and Asau, *On Generating Random Variates from an
/// Empirical Distribution*, 1974). Each cuts the range into equal parts, and has the item at either end of each.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct GuideTables<'a> {
    /// What [`GuideTables::table`] gives for one distribution after another.
    pub items: Slice<'a, u32>,
    pub parts: u32,
}

impl GuideTables<'_> {
    pub fn table(distribution: Distribution1D, parts: u32) -> impl Iterator<Item = u32> {
        let Distribution1D { ends, first, len } = distribution;
        // The places only rise, so one sweep finds what a search for each would.
        let mut item = 0;
        (0..=u64::from(parts)).map(move |part| {
            let bits = (part << 32).div_ceil(parts.into());
            let place = u32::try_from(bits).unwrap_or(u32::MAX) >> 1;
            while item + 1 < len && ends.get(first + item) <= place {
                item += 1;
            }
            item
        })
    }

    /// The items that distribution number `table` may have at a fraction of 2³².
    #[inline(always)]
    pub fn around(&self, table: u32, bits: u32) -> RangeInclusive<u32> {
        let part = (u64::from(bits) * u64::from(self.parts)) >> 32;
        let first = table * (self.parts + 1) + part as u32;
        self.items.get(first)..=self.items.get(first + 1)
    }
}
