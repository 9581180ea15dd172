//! Arithmetic that gives the same bits on every device.

mod angles;
mod basis;
mod elementary;
mod vector;
pub mod wide;

pub use angles::{atan2, sin_cos};
pub use basis::Basis;
pub use elementary::{exp2, log2, pow};
pub use vector::{
    Float4, Vec3, abs_each, add_scaled, cross, dot, largest_magnitude, length, max_each, min_each,
    normalize_or, reflect,
};

use cuda_std::GpuFloat;

/// `a * b + c` with one rounding. Nothing else is ever fused.
#[inline(always)]
pub fn fma(a: f32, b: f32, c: f32) -> f32 {
    GpuFloat::mul_add(a, b, c)
}

/// The correctly rounded square root.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    GpuFloat::sqrt(x)
}

/// The magnitudes that [`reciprocal`] takes.
pub const RECIPROCAL_RANGE: core::ops::RangeInclusive<f32> = 1e-37..=1e37;

/// The correctly rounded `1 / x`, for a magnitude in [`RECIPROCAL_RANGE`].
///
/// On the GPU this is the common case of its own division, without the test and call for the rest.
#[inline(always)]
pub fn reciprocal(x: f32) -> f32 {
    #[cfg(target_os = "cuda")]
    {
        let estimate = crate::entry::intrinsics::estimate_reciprocal(x);
        fma(estimate, fma(-x, estimate, 1.0), estimate)
    }
    #[cfg(not(target_os = "cuda"))]
    x.recip()
}

/// Hides a value from the GPU's optimiser, so that what follows from it is worked out again
/// instead of being kept in registers.
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    #[cfg(target_os = "cuda")]
    return crate::entry::intrinsics::opaque(value);
    #[cfg(not(target_os = "cuda"))]
    value
}

/// The greatest whole number up to `x`.
#[inline(always)]
pub fn floor(x: f32) -> f32 {
    GpuFloat::floor(x)
}

/// The smaller of two numbers. `b` must not be NaN, and a zero result has either sign.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    // Each form is one instruction on its own processor.
    if cfg!(target_os = "cuda") {
        a.min(b)
    } else if a < b {
        a
    } else {
        b
    }
}

/// The larger of two numbers. `b` must not be NaN, and a zero result has either sign.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if cfg!(target_os = "cuda") {
        a.max(b)
    } else if a > b {
        a
    } else {
        b
    }
}

/// `a * b - c * d` with the right sign and almost no cancellation error.
/// Swapping the products negates the result exactly.
#[inline(always)]
pub fn difference_of_products(a: f32, b: f32, c: f32, d: f32) -> f32 {
    let (ab, cd) = (a * b, c * d);
    (ab - cd) + (fma(a, b, -ab) - fma(c, d, -cd))
}

/// Both roots of `a x² + 2 half_b x + c`, smaller first, given `half_b² - a c` (not negative).
/// A root that does not exist, as when `a` is zero, is infinite or NaN.
#[inline(always)]
pub fn quadratic_roots(a: f32, half_b: f32, c: f32, discriminant: f32) -> (f32, f32) {
    let root = sqrt(discriminant);
    let q = if half_b < 0.0 {
        root - half_b
    } else {
        -root - half_b
    };
    let (first, second) = (q / a, c / q);
    if second < first {
        (second, first)
    } else {
        (first, second)
    }
}

/// Mixes the bits of a number so that near inputs give unrelated outputs.
#[inline(always)]
pub fn hash(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// The number of leading indices below `len` for which `is_before` holds; it must hold for a
/// prefix only.
#[inline(always)]
pub fn partition_point(len: u32, is_before: impl Fn(u32) -> bool) -> u32 {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn difference_of_products_survives_cancellation() {
        let (a, b) = (1.0 + f32::EPSILON, 1.0 - f32::EPSILON);
        assert_eq!(a * b - 1.0, 0.0);
        assert_eq!(
            difference_of_products(a, b, 1.0, 1.0),
            -f32::EPSILON * f32::EPSILON
        );
        assert_eq!(
            difference_of_products(1.0, 1.0, a, b),
            f32::EPSILON * f32::EPSILON
        );
    }

    #[test]
    fn quadratic_roots_are_ordered_and_keep_the_linear_case() {
        assert_eq!(quadratic_roots(1.0, -2.5, 6.0, 0.25), (2.0, 3.0));
        assert_eq!(quadratic_roots(-1.0, 2.5, -6.0, 0.25), (2.0, 3.0));
        assert_eq!(
            quadratic_roots(0.0, 1.0, -6.0, 1.0),
            (f32::NEG_INFINITY, 3.0)
        );
    }
}
