//! The camera of a scene.

use std::f64::consts::PI;

use super::document::{Document, Lookup};
use super::nodes::Tree;
use crate::Result;
use crate::warnings::Warnings;
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Camera, Geometry, Projection};

/// The first camera of the scene.
pub fn convert(
    document: &Document,
    tree: &Tree,
    geometry: &Geometry,
    warnings: &mut Warnings,
) -> Result<Camera> {
    let Some(&(placed, index)) = tree.cameras.first() else {
        return Ok(Camera::default());
    };
    if tree.cameras.len() > 1 {
        warnings.add("the scene has several cameras, and the first is used");
    }
    let camera = document.cameras.item("cameras", index)?;
    let usable = || {
        let (projection, near, far) = match (&camera.perspective, &camera.orthographic) {
            (Some(lens), _) if lens.yfov > 0.0 && lens.yfov < PI => {
                let fov = lens.yfov.to_degrees();
                (Projection::Perspective { fov }, lens.znear, lens.zfar)
            }
            (None, Some(lens)) if lens.ymag != 0.0 && lens.ymag.abs() <= MAX_COORDINATE => {
                let height = Some(2.0 * lens.ymag.abs());
                (Projection::Orthographic { height }, lens.znear, lens.zfar)
            }
            _ => return None,
        };
        let (from, forward) = placed.axis()?;
        let up = placed.transform.linear.column(1).try_normalize(0.0)?;
        // `at` is as far away as the model, so that it suits a turntable or a lens.
        let bounds = geometry.bounds()?;
        let distance = (bounds.center() - from)
            .norm()
            .max(bounds.size().norm() / 4.0);
        let at = from + forward * distance;
        let mut camera = Camera {
            from: Some(from),
            at: Some(at),
            up: Some(up),
            is_up_local: true,
            projection: Some(projection),
            ..Camera::default()
        };
        camera.clip(
            near.min(MAX_COORDINATE),
            far.unwrap_or(f64::INFINITY),
            geometry,
        );
        (at != from && forward.cross(&up).norm() > 1e-6).then_some(camera)
    };
    Ok(usable().unwrap_or_else(|| {
        warnings.add("the camera has no valid direction or field of view, and is ignored");
        Camera::default()
    }))
}
