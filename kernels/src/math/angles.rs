//! Trigonometry from short polynomials. Angles are in turns, so reducing them is exact.

use core::f32::consts::{SQRT_2, TAU};

use super::{fma, max, min};

/// The sine and cosine of an angle below 2²⁰ turns, within 2⁻²².
#[inline(always)]
pub fn sin_cos(turns: f32) -> (f32, f32) {
    /// Adding this rounds to an integer and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let quarters = fma(turns, 4.0, ROUNDER);
    let x = fma(quarters - ROUNDER, -0.25, turns) * TAU;
    let square = x * x;
    // Taylor series; |x| is at most π/4.
    let mut sin = fma(square, 1.0 / 362_880.0, -1.0 / 5040.0);
    sin = fma(square, sin, 1.0 / 120.0);
    sin = fma(square, sin, -1.0 / 6.0);
    sin = fma(square * x, sin, x);
    let mut cos = fma(square, 1.0 / 40320.0, -1.0 / 720.0);
    cos = fma(square, cos, 1.0 / 24.0);
    cos = fma(square, cos, -0.5);
    cos = fma(square, cos, 1.0);
    let quarter = quarters.to_bits();
    let (sin, cos) = if quarter & 1 == 0 {
        (sin, cos)
    } else {
        (cos, -sin)
    };
    if quarter & 2 == 0 {
        (sin, cos)
    } else {
        (-sin, -cos)
    }
}

/// The angle of the point (x, y), from -½ to ½ turn, within 2⁻²³. The origin gives 0.
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let (across, along) = (min(x.abs(), y.abs()), max(x.abs(), y.abs()));
    if along == 0.0 {
        return 0.0;
    }
    let (start, slope) = if across > (SQRT_2 - 1.0) * along {
        (0.125, (across - along) / (across + along))
    } else {
        (0.0, across / along)
    };
    // The Taylor series; |slope| is at most 0.42.
    let square = slope * slope;
    let mut sum = fma(square, -1.0 / 15.0, 1.0 / 13.0);
    sum = fma(square, sum, -1.0 / 11.0);
    sum = fma(square, sum, 1.0 / 9.0);
    sum = fma(square, sum, -1.0 / 7.0);
    sum = fma(square, sum, 1.0 / 5.0);
    sum = fma(square, sum, -1.0 / 3.0);
    let octant = fma(fma(square * slope, sum, slope), 1.0 / TAU, start);
    let quadrant = if y.abs() > x.abs() {
        0.25 - octant
    } else {
        octant
    };
    let half = if x < 0.0 { 0.5 - quadrant } else { quadrant };
    if y < 0.0 { -half } else { half }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angles_match_f64() {
        for step in -40_000..=40_000 {
            let turns = step as f32 / 20_011.0;
            let exact = (f64::from(turns) * core::f64::consts::TAU).sin_cos();
            let (sin, cos) = sin_cos(turns);
            assert!((f64::from(sin) - exact.0).abs() < 2.4e-7, "at {turns}");
            assert!((f64::from(cos) - exact.1).abs() < 2.4e-7, "at {turns}");
            let angle = f64::from(sin).atan2(f64::from(cos)) / core::f64::consts::TAU;
            assert!(
                sin == 0.0 || (f64::from(atan2(sin, cos)) - angle).abs() < 1.2e-7,
                "at {turns}"
            );
        }
        assert_eq!(atan2(0.0, -0.0), 0.0);
        assert_eq!(atan2(-0.0, -1.0), 0.5);
    }
}
