//! The `[[camera.key]]` tables.

use super::value::{Table, Value};
use super::view;
use crate::Result;
use gridray_scene::limits::MAX_FRAMES;
use gridray_scene::{Camera, CameraKeys, Projection};

pub fn read(camera: Value) -> Result<CameraKeys> {
    let table = camera.table()?;
    let tables = table.or("key", Vec::new(), |keys| match keys.is_array() {
        true => keys.list(Value::table),
        false => Ok(vec![keys.table()?]),
    })?;
    let is_orthographic = |camera: &Camera| {
        let projection = camera.projection?;
        Some(matches!(projection, Projection::Orthographic { .. }))
    };
    let mut kind = is_orthographic(&view::camera(camera)?);
    let mut keys: Vec<(usize, Camera)> = Vec::new();
    for table in tables {
        let (frame, camera) = key(table)?;
        if let Some(&(last, _)) = keys.last().filter(|(last, _)| *last >= frame) {
            let frame = table.require("frame")?;
            return Err(frame.must_be(&format!("more than the {last} of the key before")));
        }
        if is_orthographic(&camera).is_some_and(|own| *kind.get_or_insert(own) != own) {
            return Err(table.error("a camera has a `fov` or a `height` throughout, not both"));
        }
        keys.push((frame, camera));
    }
    Ok(CameraKeys {
        keys,
        is_linear: !table.or("smooth", true, Value::flag)?,
    })
}

fn key(table: Table) -> Result<(usize, Camera)> {
    table.allow(&[
        "frame", "from", "at", "up", "fov", "height", "aperture", "focus",
    ])?;
    let frame = table.require("frame")?.whole(0..=MAX_FRAMES - 1)?;
    Ok((frame, view::camera_in(table)?))
}
