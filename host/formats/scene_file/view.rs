//! The `render`, `camera` and `environment` tables, and the lights.

use super::table::Table;
use super::value::Value;
use crate::formats::Result;
use crate::limits::{MAX_DEPTH, MAX_IMAGE_SIDE, MAX_SAMPLES, check_image_size};
use crate::scene::{Camera, Color, Environment, Integrator, Light, Projection, Settings};

const INTEGRATORS: &[(&str, Integrator)] = &[("whitted", Integrator::Whitted)];

pub fn settings(value: Value) -> Result<Settings> {
    let table = value
        .table()?
        .allow(&["size", "integrator", "spp", "depth", "seed"])?;
    Ok(Settings {
        size: table.optional("size", |value| {
            let size = value.array(|side| side.whole(1..=MAX_IMAGE_SIDE))?;
            check_image_size(size).map_err(|cause| value.error(cause))?;
            Ok(size)
        })?,
        integrator: table.optional("integrator", |value| value.choice(INTEGRATORS))?,
        spp: table.optional("spp", |value| value.whole(1..=MAX_SAMPLES))?,
        depth: table.optional("depth", |value| value.whole(1..=MAX_DEPTH))?,
        seed: table.optional("seed", |value| value.whole(0..=u64::MAX))?,
        ..Settings::default()
    })
}

pub fn camera(value: Value) -> Result<Camera> {
    let table = value
        .table()?
        .allow(&["from", "at", "up", "fov", "projection", "height"])?;
    let camera = Camera {
        from: table.optional("from", Value::point)?,
        at: table.optional("at", Value::point)?,
        up: table.optional("up", Value::direction)?,
        projection: projection(&table)?,
        ..Camera::default()
    };
    if let (Some(from), Some(at)) = (camera.from, camera.at) {
        let Some(forward) = (at - from).try_normalize(0.0) else {
            return Err(table
                .require("at")?
                .must_be("a different point than `from`"));
        };
        if camera.up.is_some_and(|up| up.cross(&forward).norm() < 1e-9) {
            return Err(table
                .require("up")?
                .must_be("a direction across the line of sight"));
        }
    }
    Ok(camera)
}

fn projection(table: &Table) -> Result<Option<Projection>> {
    let fov = table.optional("fov", |value| {
        value.number_that("between 0 and 180 degrees", |fov| fov > 0.0 && fov < 180.0)
    })?;
    let height = table.optional("height", Value::positive)?;
    let choices = [("perspective", false), ("orthographic", true)];
    match (
        table.or("projection", height.is_some(), |value| {
            value.choice(&choices)
        })?,
        fov,
        height,
    ) {
        (true, None, height) => Ok(Some(Projection::Orthographic { height })),
        (false, fov, None) => Ok(fov.map(|fov| Projection::Perspective { fov })),
        (true, Some(_), _) => Err(table
            .require("fov")?
            .error("an orthographic camera has a `height`, not a `fov`")),
        (false, _, Some(_)) => Err(table
            .require("height")?
            .error("a perspective camera has a `fov`, not a `height`")),
    }
}

pub fn environment(value: Value) -> Result<Environment> {
    let table = value.table()?.allow(&["color", "ambient"])?;
    Ok(Environment {
        color: table.or("color", Color::zeros(), Value::light)?,
        ambient: table.optional("ambient", Value::light)?,
        ..Environment::default()
    })
}

pub fn point_light(table: Table) -> Result<Light> {
    table.allow(&["position", "intensity"])?;
    Ok(Light::Point {
        position: table.require("position")?.point()?,
        intensity: table.require("intensity")?.light()?,
    })
}

pub fn directional_light(table: Table) -> Result<Light> {
    table.allow(&["direction", "intensity"])?;
    Ok(Light::Directional {
        direction: table.require("direction")?.direction()?,
        irradiance: table.require("intensity")?.light()?,
        angle: 0.0,
    })
}
