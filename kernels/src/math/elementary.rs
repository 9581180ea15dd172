//! Exponentials from short polynomials, because libdevice and the C library round differently.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{fma, min};

/// 2 to the power `x`, within 2 ulps. Results below 2⁻¹²⁵ become zero; `x` is capped at 127.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    /// Adding this rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    if x < -125.0 {
        return 0.0;
    }
    let x = min(x, 127.0);
    let shifted = x + ROUNDER;
    let y = (x - (shifted - ROUNDER)) * LN_2;
    // The Taylor series of e^y; |y| is at most 0.35.
    let mut sum = fma(y, 1.0 / 5040.0, 1.0 / 720.0);
    sum = fma(y, sum, 1.0 / 120.0);
    sum = fma(y, sum, 1.0 / 24.0);
    sum = fma(y, sum, 1.0 / 6.0);
    sum = fma(y, sum, 0.5);
    sum = fma(y, sum, 1.0);
    sum = fma(y, sum, 1.0);
    f32::from_bits(sum.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The base-2 logarithm of a positive normal number, within 4 ulps.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let mantissa = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    // ln m = 2 artanh s; |s| is at most 0.172.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let square = s * s;
    let mut sum = fma(square, 1.0 / 9.0, 1.0 / 7.0);
    sum = fma(square, sum, 1.0 / 5.0);
    sum = fma(square, sum, 1.0 / 3.0);
    fma(fma(s * square, sum, s), 2.0 * LOG2_E, exponent as f32)
}

/// `base` to a finite power; zero for a base that is not a positive normal number.
#[inline(always)]
pub fn pow(base: f32, exponent: f32) -> f32 {
    if base >= f32::MIN_POSITIVE {
        exp2(exponent * log2(base))
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ulps(got: f32, want: f64) -> f64 {
        (f64::from(got) - want).abs() / (want.abs() * f64::from(f32::EPSILON))
    }

    #[test]
    fn exp2_matches_f64() {
        for step in -124_000..127_000 {
            let x = step as f32 / 1000.0;
            assert!(ulps(exp2(x), f64::from(x).exp2()) <= 2.0, "at {x}");
        }
        assert_eq!(exp2(f32::NEG_INFINITY), 0.0);
    }

    #[test]
    fn log2_matches_f64() {
        for bits in (f32::MIN_POSITIVE.to_bits()..f32::MAX.to_bits()).step_by(4099) {
            let x = f32::from_bits(bits);
            assert!(ulps(log2(x), f64::from(x).log2()) <= 4.0, "at {x}");
        }
        assert_eq!(log2(1.0), 0.0);
    }

    #[test]
    fn pow_handles_the_ends_of_a_highlight() {
        assert_eq!(pow(1.0, 1e5), 1.0);
        assert_eq!(pow(0.5, 3.0), 0.125);
        assert_eq!(pow(0.0, 3.0), 0.0);
        assert_eq!(pow(-0.5, 3.0), 0.0);
    }
}
