//! Telling the user about the view: the camera as flags, and a picture that shows nothing.

use nalgebra::Vector3;
use serde::Serialize;

use super::{Failure, console};
use crate::device::DeviceWorld;
use crate::render::{Job, Rendered, Renderer, Shot};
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
pub fn warn_if_empty(world: &DeviceWorld, job: &Job, rendered: &Rendered) -> Result<(), Failure> {
    let counters = match rendered.counters {
        // Hits are not counted unless asked for. Nearly every hit sends out another ray, so they
        // need counting only in a picture without such rays.
        None if rendered.rays <= job.samples() => {
            Renderer::new(world, job)?
                .render(world, true, &mut |_| {})?
                .counters
        }
        counters => counters,
    };
    if counters.is_some_and(|counters| counters.eye_hits == 0) {
        console::note(
            "warning: no ray hit anything, so the picture is empty. \
             Check the camera against the bounds that `gridray info` prints",
        );
    }
    Ok(())
}
