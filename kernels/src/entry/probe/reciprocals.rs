//! [`reciprocal`] starts from the GPU's own estimate, so each card must show that it ends right.

use crate::entry::Step;
use crate::math::{hash, reciprocal};
use crate::slice::SliceMut;

/// Digests the reciprocals of every mantissa, a run of them for each thread.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct DigestReciprocals<'a> {
    pub digests: SliceMut<'a, u32>,
}

impl DigestReciprocals<'_> {
    pub const THREADS: u32 = 1 << 15;
    /// The mantissas of one thread.
    pub const RUN: u32 = (1 << 23) / Self::THREADS;

    /// Takes each mantissa at 1, and negated and not at the two ends of the range of exponents.
    #[inline(always)]
    pub fn digest(thread: u32, invert: impl Fn(f32) -> f32) -> u32 {
        let mut digest = 0_u32;
        for mantissa in thread * Self::RUN..(thread + 1) * Self::RUN {
            let at = |top: u32| hash(invert(f32::from_bits(top << 23 | mantissa)).to_bits());
            let three = at(127) ^ at(256 + 127 - 123) ^ at(127 + 122);
            digest = digest.wrapping_add(three);
        }
        digest
    }
}

impl Step for DigestReciprocals<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        self.digests.set(thread, Self::digest(thread, reciprocal));
    }
}
