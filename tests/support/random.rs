//! Seeded random numbers, the same on every machine.

use std::ops::Range;

use super::exact::Vector;

/// Steele, Lea and Flood's SplitMix64.
pub struct Random(u64);

/// The seeds of a property test: `usual` of them, or as many as `GRIDRAY_TEST_SEEDS` says.
pub fn seeds(usual: u64) -> Range<u64> {
    let asked = std::env::var("GRIDRAY_TEST_SEEDS");
    0..asked.map_or(usual, |count| count.parse().expect("a number of seeds"))
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.bits() % count as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Equally likely in each decade from `low` to `high`.
    pub fn magnitude(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    /// A point in the cube from -1 to 1.
    pub fn point(&mut self) -> Vector {
        Vector::from_fn(|_, _| self.between(-1.0, 1.0))
    }

    /// A unit vector.
    pub fn direction(&mut self) -> Vector {
        loop {
            let point = self.point();
            if (0.01..1.0).contains(&point.norm_squared()) {
                return point.normalize();
            }
        }
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
    }
}
