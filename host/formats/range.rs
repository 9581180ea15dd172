//! The range that the numbers of a file must lie in, and what happens to those outside it.

use nalgebra::Point3;

use super::warnings::Warnings;
use super::{LoadError, Result};
use gridray_scene::Geometry;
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

/// Lets a mesh reader pass over NaN and infinite coordinates, which scanners and exporters write
/// for vertices that they could not compute. It holds the error for the first of them.
#[derive(Default)]
pub struct NonFinite(Option<LoadError>);

impl NonFinite {
    /// Passes on a coordinate unless it is finite and beyond the limit. `error` adds the place to
    /// a cause, and is called at most once.
    #[inline(always)]
    pub fn admit(&mut self, value: f64, error: impl FnOnce(String) -> LoadError) -> Result<f64> {
        if !is_in_range(value) {
            self.note(value, || error(out_of_range("a coordinate", value)))?;
        }
        Ok(value)
    }

    /// Like [`Self::admit`], for a value that is known to be out of range.
    #[cold]
    pub fn note(&mut self, value: f64, error: impl FnOnce() -> LoadError) -> Result<()> {
        if value.is_finite() {
            return Err(error());
        }
        self.0.get_or_insert_with(error);
        Ok(())
    }

    /// Whether any coordinate was NaN or infinite.
    pub fn is_found(&self) -> bool {
        self.0.is_some()
    }

    /// Removes the shapes that have such a coordinate, with a warning. Fails if none is left.
    pub fn remove_from(self, geometry: &mut Geometry, warnings: &mut Warnings) -> Result<()> {
        let Some(error) = self.0 else { return Ok(()) };
        let count = geometry.remove_non_finite();
        if geometry.primitive_count() == 0 {
            return Err(error);
        }
        if count > 0 {
            warnings.add_distinct(&format!(
                "faces and shapes with a NaN or infinite coordinate are left out, {count} in all"
            ));
        }
        Ok(())
    }
}
