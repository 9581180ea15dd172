//! What the readers of volumes share.

use super::lines::{Lines, Span};
use crate::{ErrorKind, LoadError, Result, reserve};
use gridray_scene::limits::MAX_VOXELS;

/// The number of values in a volume of this shape, if that is within the limit.
pub fn count(shape: &[usize]) -> Result<usize> {
    let count = shape
        .iter()
        .try_fold(1_usize, |count, &side| count.checked_mul(side));
    count.filter(|&count| count <= MAX_VOXELS).ok_or_else(|| {
        let sides = Vec::from_iter(shape.iter().map(usize::to_string)).join(" × ");
        let cause = format!("the volume has {sides} values, and the limit is {MAX_VOXELS}");
        LoadError::new(ErrorKind::Limit, cause)
    })
}

/// Reads the values of a volume whose `shape` is declared on the line `header`.
pub fn read_text(lines: Lines, shape: &[usize], header: Span) -> Result<Vec<f32>> {
    let (count, mut values) = (
        count(shape).map_err(|error| header.locate(error))?,
        Vec::new(),
    );
    // A value takes at least two bytes.
    reserve(&mut values, count.min(lines.bytes_left() / 2 + 1), "values")?;
    for word in lines.flat_map(Span::words).take(count) {
        // Fortran leaves out the E of an exponent with three digits.
        let is_tiny = || {
            matches!(
                word.bytes,
                [.., b'0'..=b'9', b'-', b'1'..=b'3', b'0'..=b'9', b'0'..=b'9']
            )
        };
        values.push(
            word.number("a value")
                .or_else(|error| is_tiny().then_some(0.0).ok_or(error))? as f32,
        );
    }
    if values.len() < count {
        let cause = format!(
            "the volume declares {count} values, but the file ends after {}",
            values.len()
        );
        return Err(header
            .error(cause)
            .advise("Check that it was saved completely"));
    }
    Ok(values)
}
