//! The `render`, `camera` and `environment` tables, and the lights.

use super::textures::Images;
use super::value::{Table, Value};
use crate::Result;
use gridray_scene::limits::{
    MAX_DEPTH, MAX_EXPOSURE, MAX_IMAGE_SIDE, MAX_SAMPLES, MAX_ZOOM, check_image_size,
};
use gridray_scene::{
    Aim, Camera, Color, Environment, Figure, Integrator, Light, Preset, Projection, Settings, Side,
    ToneMapping,
};

pub const RENDER_KEYS: &[&str] = &[
    "size",
    "integrator",
    "spp",
    "depth",
    "seed",
    "ao_range",
    "clamp",
    "exposure",
    "tone_mapping",
    "transparent",
    "two_sided",
    "denoise",
    "preset",
    "background",
    "outline",
    "fog",
    "legend",
    "label",
];

pub fn settings(value: Value) -> Result<Settings> {
    let table = value.table()?.allow(RENDER_KEYS)?;
    Ok(Settings {
        size: table.optional("size", |value| {
            let size = value.array(|side| side.whole(1..=MAX_IMAGE_SIDE))?;
            check_image_size(size).map_err(|cause| value.error(cause))?;
            Ok(size)
        })?,
        integrator: table.optional("integrator", |value| value.choice(&Integrator::NAMES))?,
        spp: table.optional("spp", |value| value.whole(1..=MAX_SAMPLES))?,
        depth: table.optional("depth", |value| value.whole(1..=MAX_DEPTH))?,
        seed: table.optional("seed", |value| value.whole(0..=u64::MAX))?,
        ao_range: table.optional("ao_range", Value::positive)?,
        clamp: table.optional("clamp", |value| Ok(value.positive()? as f32))?,
        exposure: table.optional("exposure", |value| {
            let what = format!("within ±{MAX_EXPOSURE} stops");
            Ok(value.number_that(&what, |stops| stops.abs() <= MAX_EXPOSURE)? as f32)
        })?,
        tone_mapping: table.optional("tone_mapping", |value| value.choice(&ToneMapping::NAMES))?,
        transparent: table.optional("transparent", Value::flag)?,
        two_sided: table.optional("two_sided", Value::flag)?,
        denoise: table.optional("denoise", Value::flag)?,
        figure: Figure {
            preset: table.optional("preset", |value| value.choice(&Preset::NAMES))?,
            background: table.optional("background", Value::display_color)?,
            outline: table.optional("outline", Value::flag)?,
            fog: table.optional("fog", Value::flag)?,
            legend: table.optional("legend", Value::flag)?,
            label: table.optional("label", Value::string)?.map(String::from),
        },
    })
}

pub const CAMERA_KEYS: &[&str] = &[
    "from",
    "at",
    "up",
    "fov",
    "projection",
    "height",
    "aperture",
    "focus",
    "key",
    "smooth",
    "view",
    "azimuth",
    "elevation",
    "zoom",
];

pub fn camera(value: Value) -> Result<Camera> {
    if let Some(misplaced) = value.table()?.get("zoom_to") {
        return Err(misplaced.error("`zoom_to` selects atoms, so it is a key of their model"));
    }
    let table = value.table()?.allow(CAMERA_KEYS)?;
    let aim = Aim {
        side: table.optional("view", |value| value.choice(&Side::NAMES))?,
        azimuth: table.optional("azimuth", Value::number)?,
        elevation: table.optional("elevation", |value| {
            value.number_that("from -90 to 90 degrees", |it| it.abs() <= 90.0)
        })?,
    };
    if let Some(from) = table.get("from").filter(|_| aim.is_given()) {
        return Err(
            from.error("a camera has either a `from`, or a `view`, `azimuth` and `elevation`")
        );
    }
    let (zooms, what) = (
        1.0 / MAX_ZOOM..=MAX_ZOOM,
        format!("a factor from {:e} to {MAX_ZOOM:e}", 1.0 / MAX_ZOOM),
    );
    Ok(Camera {
        aim,
        zoom: table.optional("zoom", |value| {
            value.number_that(&what, |it| zooms.contains(&it))
        })?,
        ..camera_in(table)?
    })
}

pub fn camera_in(table: Table) -> Result<Camera> {
    let camera = Camera {
        from: table.optional("from", Value::point)?,
        at: table.optional("at", Value::point)?,
        up: table.optional("up", Value::direction)?,
        projection: projection(&table)?,
        aperture: table.optional("aperture", Value::non_negative)?,
        focus: table.optional("focus", Value::positive)?,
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

/// The environment, or only the backdrop if the table says nothing of light.
pub fn environment(value: Value, images: &Images) -> Result<(Option<Environment>, Option<Color>)> {
    let table = value
        .table()?
        .allow(&["color", "image", "rotation", "ambient", "backdrop"])?;
    let image = table.optional("image", |name| images.panorama(name))?;
    let backdrop = table.optional("backdrop", Value::light)?;
    let environment = Environment {
        color: table.or("color", Color::repeat(image.is_some().into()), Value::light)?,
        image,
        rotation: table.or("rotation", 0.0, Value::number)?,
        ambient: table.optional("ambient", Value::light)?,
        backdrop,
    };
    let says_nothing = ["color", "image", "ambient"]
        .iter()
        .all(|key| table.get(key).is_none());
    Ok(match backdrop.is_some() && says_nothing {
        true => (None, backdrop),
        false => (Some(environment), None),
    })
}

pub fn point_light(table: Table) -> Result<Light> {
    table.allow(&["position", "intensity"])?;
    Ok(Light::Point {
        position: table.require("position")?.point()?,
        intensity: table.require("intensity")?.light()?,
    })
}

pub fn spot_light(table: Table) -> Result<Light> {
    table.allow(&[
        "position",
        "direction",
        "at",
        "intensity",
        "angle",
        "inner_angle",
    ])?;
    let position = table.require("position")?.point()?;
    let direction = match (table.get("direction"), table.get("at")) {
        (Some(direction), None) => direction.direction()?,
        (None, Some(at)) => (at.point()? - position)
            .try_normalize(0.0)
            .ok_or_else(|| at.must_be("a different point than `position`"))?,
        _ => return Err(table.error("a spot light has either a `direction` or an `at`")),
    };
    let outer_angle = table.or("angle", 30.0, |value| {
        value.number_that("above 0 and at most 180 degrees", |angle| {
            angle > 0.0 && angle <= 180.0
        })
    })?;
    Ok(Light::Spot {
        position,
        direction,
        intensity: table.require("intensity")?.light()?,
        inner_angle: table.or("inner_angle", 0.75 * outer_angle, |value| {
            value.number_that("from 0 to `angle`", |angle| {
                (0.0..=outer_angle).contains(&angle)
            })
        })?,
        outer_angle,
    })
}

pub fn directional_light(table: Table) -> Result<Light> {
    table.allow(&["direction", "intensity", "angle"])?;
    Ok(Light::Directional {
        direction: table.require("direction")?.direction()?,
        irradiance: table.require("intensity")?.light()?,
        angle: table.or("angle", 0.0, |value| {
            value.number_that("from 0 to below 180 degrees", |angle| {
                (0.0..180.0).contains(&angle)
            })
        })?,
    })
}
