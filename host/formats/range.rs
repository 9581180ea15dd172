//! The range that every number of a file must lie in.

use nalgebra::Point3;

use gridray_scene::limits::MAX_COORDINATE;

/// Whether `value` is finite and within [`MAX_COORDINATE`].
#[inline(always)]
pub fn is_in_range(value: f64) -> bool {
    value.abs() <= MAX_COORDINATE
}

/// The cause for a number that is NaN, infinite or beyond [`MAX_COORDINATE`].
#[cold]
pub fn out_of_range(what: &str, value: f64) -> String {
    format!("{what} is {value:e}, but it must be a finite number within ±{MAX_COORDINATE:e}")
}

/// The first coordinate of `point` that is out of range.
#[inline(always)]
pub fn stray_coordinate(point: &Point3<f64>) -> Option<f64> {
    [point.x, point.y, point.z]
        .into_iter()
        .find(|&value| !is_in_range(value))
}
