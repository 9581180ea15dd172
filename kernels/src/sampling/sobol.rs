//! Owen-scrambled Sobol points, after Burley, *Practical Hash-based Owen Scrambling*, 2020.
//!
//! Each draw is the first two Sobol dimensions in a shuffled order of its own, so every draw of a
//! pixel's first 2ᵏ samples is stratified and no two draws are correlated.

use crate::math::hash;

/// The numbers of one sample of one pixel. It has no state: they depend only on the draw's number.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    key: u32,
    reversed_sample: u32,
}

impl Sampler {
    #[inline(always)]
    pub fn new(seed: u32, [x, y]: [u32; 2], sample: u32) -> Self {
        Self {
            key: hash(hash(y << 16 | x) ^ seed.wrapping_mul(0x9e37_79b9).wrapping_add(0x632b_e5ab)),
            reversed_sample: sample.reverse_bits(),
        }
    }

    /// Two fractions of 2³².
    #[inline(always)]
    pub fn bits(&self, draw: u32) -> [u32; 2] {
        let order = hash(self.key.wrapping_add(draw.wrapping_mul(0x9e37_79b9)));
        let first = hash(order ^ 0x5bd1_e995);
        let index = scramble(self.reversed_sample, order).reverse_bits();
        [
            scramble(index, first).reverse_bits(),
            scramble(pascal(index), hash(first)).reverse_bits(),
        ]
    }

    /// A point of the unit square.
    #[inline(always)]
    pub fn square(&self, draw: u32) -> [f32; 2] {
        let [x, y] = self.bits(draw);
        [unit(x), unit(y)]
    }
}

/// A fraction of 2³² as a number from 0 up to but not including 1.
#[inline(always)]
pub fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 * (1.0 / (1 << 24) as f32)
}

/// Flips each bit by a hash of the lower ones. The constants are Nathan Vegdahl's.
#[inline(always)]
fn scramble(mut x: u32, key: u32) -> u32 {
    x ^= x.wrapping_mul(0x3d20_adea);
    x = x.wrapping_add(key).wrapping_mul(key >> 16 | 1);
    x ^= x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}

/// Multiplies by Pascal's triangle modulo 2, the matrix of Sobol's second dimension.
#[inline(always)]
fn pascal(mut x: u32) -> u32 {
    x ^= x >> 1 & 0x5555_5555;
    x ^= x >> 2 & 0x3333_3333;
    x ^= x >> 4 & 0x0f0f_0f0f;
    x ^= x >> 8 & 0x00ff_00ff;
    x ^ x >> 16
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_box_of_a_net_holds_one_point() {
        for (draw, power) in (0..6).flat_map(|draw| [(draw, 4), (draw, 9)]) {
            let point = |sample| Sampler::new(7, [3, 5], sample).bits(draw).map(u64::from);
            for across in 0..=power {
                let cell = |[x, y]: [u64; 2]| (x >> (32 - across), y >> (32 - (power - across)));
                let cells: HashSet<_> = (0..1 << power).map(point).map(cell).collect();
                assert_eq!(cells.len(), 1 << power);
            }
        }
    }
}
