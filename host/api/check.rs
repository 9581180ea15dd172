//! Holding arguments to the ranges that the scene file has.

use std::fmt::Debug;

use nalgebra::{Point3, Vector3};

use super::{Error, ErrorKind, Result};
use crate::scene::Color;
use crate::scene::limits::MAX_COORDINATE;

/// Fails unless `holds`, saying that `name` must be `what`.
pub fn that(holds: bool, name: &str, what: &str, found: impl Debug) -> Result<()> {
    if holds {
        return Ok(());
    }
    let message = format!("{name} must be {what}, not {found:?}");
    Err(Error::new(ErrorKind::InvalidInput, message))
}

pub fn is_point(point: &Point3<f64>) -> bool {
    point.iter().all(|x| x.abs() <= MAX_COORDINATE)
}

pub fn point(name: &str, point: &Point3<f64>) -> Result<()> {
    let what = "finite and within ±1e30";
    that(is_point(point), name, what, point.coords.as_slice())
}

/// Returns it with unit length.
pub fn direction(name: &str, direction: Vector3<f64>) -> Result<Vector3<f64>> {
    point(name, &direction.into())?;
    let longest = direction.amax();
    that(longest > 0.0, name, "of some length", direction.as_slice())?;
    // The squares of a very short one would vanish.
    Ok((direction / longest).normalize())
}

pub fn length(name: &str, length: f64) -> Result<()> {
    let holds = (0.0..=MAX_COORDINATE).contains(&length);
    that(holds, name, "from 0 to 1e30", length)
}

pub fn positive(name: &str, length: f64) -> Result<()> {
    let holds = length > 0.0 && length <= MAX_COORDINATE;
    that(holds, name, "above 0 and at most 1e30", length)
}

pub fn light(name: &str, light: Color) -> Result<()> {
    let is_amount = |channel: &f32| (0.0..=MAX_COORDINATE as f32).contains(channel);
    let holds = light.iter().all(is_amount);
    that(holds, name, "from 0 to 1e30", light.as_slice())
}

/// Fails if a scene would have more than `limit` of `what`.
pub fn count(what: &str, count: usize, limit: usize) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("the scene would have {count} {what}, and the limit is {limit}");
    Err(Error::new(ErrorKind::Limit, message))
}
