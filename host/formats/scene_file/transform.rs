//! The keys that move, turn and scale a shape or a model.

use nalgebra::{Matrix3, Vector3};

use super::value::{Table, Value};
use crate::Result;
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Transform, rotation};

/// Turn a model's `up` to Y, scale, rotate, then translate; `None` if the table has none of them.
pub fn read(table: &Table) -> Result<Option<Transform>> {
    let factor =
        |value: Value| value.number_that("non-zero", |factor| factor.abs() >= 1.0 / MAX_COORDINATE);
    let scale = table.optional("scale", |value| value.one_or_three(factor))?;
    let turn = table.optional("rotate", |value| {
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
    })?;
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
    Ok(
        (linear.is_some() || translation.is_some()).then(|| Transform {
            linear: linear.unwrap_or_else(Matrix3::identity),
            translation: translation.unwrap_or_default(),
        }),
    )
}
