//! The keys that move, turn and scale a shape or a model.

use nalgebra::{Matrix3, Matrix4, Vector3};

use super::value::{Table, Value};
use crate::Result;
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Transform, quaternion_rotation, rotation};

/// The keys that every shape and model takes. A model also takes `up`.
pub const KEYS: [&str; 5] = ["scale", "rotate", "quaternion", "translate", "matrix"];

/// Turns a model's `up` to Y, scales, rotates, translates, and applies `matrix` last; `None` if the
/// table has none of them.
pub fn read(table: &Table) -> Result<Option<Transform>> {
    let factor =
        |value: Value| value.number_that("non-zero", |factor| factor.abs() >= 1.0 / MAX_COORDINATE);
    let scale = table.optional("scale", |value| value.one_or_three(factor))?;
    let turn = match (table.get("rotate"), table.get("quaternion")) {
        (Some(_), Some(value)) => return Err(value.error("give either `rotate` or `quaternion`")),
        (Some(value), None) => Some(rotate(value)?),
        (None, value) => value.map(quaternion).transpose()?,
    };
    let translation = table.optional("translate", Value::vector)?;
    let upright = table.optional("up", |value| {
        let turns = [
            ("x", (Vector3::z(), 90.0)),
            ("y", (Vector3::x(), 0.0)),
            ("z", (Vector3::x(), -90.0)),
            ("-x", (Vector3::z(), -90.0)),
            ("-y", (Vector3::x(), 180.0)),
            ("-z", (Vector3::x(), 90.0)),
        ];
        value
            .choice(&turns)
            .map(|(axis, angle)| rotation(&axis, angle))
    })?;
    let scale = scale.map(|scale| Matrix3::from_diagonal(&scale.into()));
    let linear = [turn, scale, upright]
        .into_iter()
        .flatten()
        .reduce(|outer, inner| outer * inner);
    let parts = (linear.is_some() || translation.is_some()).then(|| Transform {
        linear: linear.unwrap_or_else(Matrix3::identity),
        translation: translation.unwrap_or_default(),
    });
    let transforms = [table.optional("matrix", matrix)?, parts].into_iter();
    Ok(transforms.flatten().reduce(|outer, inner| &outer * &inner))
}

/// Angles about X, Y and Z, an axis with an angle, or a quaternion.
fn rotate(value: Value) -> Result<Matrix3<f64>> {
    if value.length() == Some(4) || value.table().is_ok_and(|table| table.get("w").is_some()) {
        return quaternion(value);
    }
    if value.is_table() {
        let table = value.table()?.allow(&["axis", "angle"])?;
        return Ok(rotation(
            &table.require("axis")?.direction()?,
            table.require("angle")?.number()?,
        ));
    }
    let angles = value.vector()?;
    Ok(rotation(&Vector3::z(), angles.z)
        * rotation(&Vector3::y(), angles.y)
        * rotation(&Vector3::x(), angles.x))
}

/// The parts must be named, because programs disagree on whether w comes first or last.
fn quaternion(value: Value) -> Result<Matrix3<f64>> {
    if !value.is_table() {
        return Err(value
            .error(format!(
                "`{}` does not say which number of the quaternion is w",
                value.key
            ))
            .advise("Name its parts, as in quaternion = { w = 1, x = 0, y = 0, z = 0 }"));
    }
    let table = value.table()?.allow(&["w", "x", "y", "z"])?;
    let part = |key| table.require(key)?.number();
    quaternion_rotation([part("x")?, part("y")?, part("z")?, part("w")?])
        .ok_or_else(|| value.error("a quaternion of all zeros is no rotation"))
}

/// The rows of a 4×4 or 3×4 matrix that acts on column vectors, or of a 3×3 one.
fn matrix(value: Value) -> Result<Transform> {
    const LAYOUT: &str = "List it row by row with the translation in the last column, \
        as in [[1, 0, 0, 5], [0, 1, 0, 6], [0, 0, 1, 7], [0, 0, 0, 1]]";
    let rows = value.list(|row| match row.is_array() {
        true => row.list(Value::number),
        false => Err(value
            .error("`matrix` is a flat list, which could run by rows or by columns")
            .advise(LAYOUT)),
    })?;
    let width = rows.first().map_or(0, Vec::len);
    if !matches!((rows.len(), width), (3, 3 | 4) | (4, 4))
        || rows.iter().any(|row| row.len() != width)
    {
        return Err(value
            .error("`matrix` must be 4×4, 3×4 or 3×3")
            .advise(LAYOUT));
    }
    let matrix = Matrix4::from_fn(|i, j| {
        rows.get(i)
            .and_then(|row| row.get(j))
            .map_or(f64::from(i == j), |&x| x)
    });
    // A matrix that has been inverted carries rounding errors in its last row.
    if (matrix.row(3) - Matrix4::identity().row(3)).amax() > 1e-6 {
        return Err(value
            .error("the last row of `matrix` must be 0, 0, 0, 1")
            .advise(LAYOUT));
    }
    let transform = Transform::from_matrix(&matrix);
    let columns = transform
        .linear
        .column_iter()
        .map(|column| column.try_normalize(1.0 / MAX_COORDINATE));
    match columns.collect::<Option<Vec<_>>>() {
        Some(columns) if Matrix3::from_columns(&columns).determinant().abs() > 1e-12 => {
            Ok(transform)
        }
        _ => Err(value.error("`matrix` is singular, so it would flatten the shape")),
    }
}
