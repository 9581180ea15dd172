//! Telling the user about the view: the camera as flags, and a picture that shows nothing.

use nalgebra::Vector3;
use serde::Serialize;

use super::console;
use crate::render::{Rendered, Shot};
use crate::scene::Projection;

/// A camera in `info`. Its numbers have all their digits, so the flags give the very same picture.
#[derive(Serialize)]
pub struct CameraReport {
    from: [f64; 3],
    at: [f64; 3],
    up: [f64; 3],
    fov: Option<f64>,
    orthographic: Option<f64>,
    pub flags: String,
}

impl From<Shot> for CameraReport {
    fn from(shot: Shot) -> Self {
        let (fov, orthographic) = match shot.projection {
            Projection::Perspective { fov } => (Some(fov), None),
            Projection::Orthographic { height } => (None, height),
        };
        let vectors = [
            ("from", shot.from.coords),
            ("at", shot.at.coords),
            ("up", shot.up),
        ];
        let flag = |(name, v): (_, Vector3<f64>)| format!("--{name} {},{},{}", v.x, v.y, v.z);
        let mut flags = vectors.map(flag).to_vec();
        flags.extend(fov.map(|fov| format!("--fov {fov}")));
        flags.extend(orthographic.map(|height| format!("--orthographic={height}")));
        Self {
            from: shot.from.into(),
            at: shot.at.into(),
            up: shot.up.into(),
            fov,
            orthographic,
            flags: flags.join(" "),
        }
    }
}

/// Warns if no ray from the eye hit anything.
pub fn warn_if_empty(rendered: &Rendered) {
    if rendered.is_empty {
        warn_of_empty_picture();
    }
}

pub fn warn_of_empty_picture() {
    console::note(
        "warning: no ray hit anything, so the picture is empty. \
             Check the camera against the bounds that `gridray info` prints",
    );
}
