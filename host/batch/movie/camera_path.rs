//! The camera of each frame.

use std::sync::Arc;

use nalgebra::Vector3;

use super::geometry_sequence::GeometrySequence;
use crate::engine::{CameraError, Frame, Motion, Overrides, PackedScene, Reach, View};
use crate::scene::{Camera, CameraKeys, Projection, Scene, rotation};

/// Leaves nothing open for a frame's own shapes to decide, so that the view holds still.
#[derive(Debug)]
pub struct CameraPath {
    /// What the user fixes, whatever the keys say.
    pinned: Camera,
    keys: CameraKeys,
    /// The automatic view of the whole movie, before any zoom.
    view: View,
    /// Whether that is a named one, which has its own up.
    is_aimed: bool,
    vertical: Vector3<f64>,
    /// The frames of one turn about the point that is looked at.
    turn: Option<usize>,
}

impl CameraPath {
    pub fn new(
        sequence: &GeometrySequence,
        overrides: &Overrides,
        turn: Option<usize>,
    ) -> Result<Self, CameraError> {
        let first = &sequence.first.scene;
        let over_frames = |measure: &(dyn Fn(&Scene) -> Option<Reach> + Sync)| {
            sequence.scenes.survey(measure, |a, b| {
                std::array::from_fn(|side| a[side].max(b[side]))
            })
        };
        let motion = Motion {
            is_turning: turn.is_some(),
            over_frames: (sequence.frames() > 1).then_some(&over_frames),
        };
        let is_aimed = overrides.is_aimed(first);
        let mut unzoomed = overrides.clone();
        unzoomed.camera.zoom = Some(1.0);
        Ok(Self {
            pinned: overrides.camera.clone(),
            keys: first.source().camera_keys.clone(),
            view: unzoomed.view_of_movie(first, motion)?,
            is_aimed,
            vertical: overrides
                .camera
                .up
                .filter(|_| is_aimed)
                .map_or(first.source().conventions.up, |up| up.normalize()),
            turn,
        })
    }

    /// The picture of frame `number`, whose shapes are those of `scene`.
    pub fn frame(
        &self,
        number: usize,
        scene: &Arc<PackedScene>,
        overrides: &Overrides,
    ) -> Result<Frame, CameraError> {
        let camera = self.camera(number, &scene.source().camera);
        Frame::new(
            scene,
            &Overrides {
                camera,
                ..overrides.clone()
            },
        )
    }

    /// `own` is the camera that the frame's file gives.
    pub fn camera(&self, frame: usize, own: &Camera) -> Camera {
        let mut camera = self.pinned.or(&self.keys.at(frame)).or(own);
        let from = *camera.from.get_or_insert(self.view.from);
        let at = *camera.at.get_or_insert(self.view.at);
        if let None | Some(Projection::Orthographic { height: None }) = camera.projection {
            camera.projection = Some(self.view.projection);
        }

        let is_plumb = (at - from).normalize().cross(&self.vertical).norm() < 1e-6;
        if self.is_aimed {
            (camera.up, camera.is_up_local) = (Some(self.view.up), is_plumb);
        }
        // A turntable levels a file's tilted camera, unless that looks straight down or up.
        if self.turn.is_some() && camera.is_up_local && !is_plumb {
            (camera.up, camera.is_up_local) = (Some(self.vertical), false);
        }
        let Some(length) = self.turn.filter(|length| !frame.is_multiple_of(*length)) else {
            return camera;
        };
        let given_up = camera.up.filter(|_| !camera.is_up_local);
        let axis = given_up.unwrap_or(self.vertical).normalize();
        // The camera goes clockwise, so the scene seems to turn the other way.
        let turn = rotation(&axis, -360.0 * (frame % length) as f64 / length as f64);
        Camera {
            from: Some(at + turn * (from - at)),
            up: Some(given_up.unwrap_or(turn * self.view.up)),
            ..camera
        }
    }
}
