//! The camera of each frame.

use nalgebra::Vector3;

use crate::render::{CameraError, DEFAULT_SIZE, Shot};
use crate::scene::{Bounds, Camera, CameraKeys, Projection, Scene, rotation};

/// Leaves nothing open for a frame's own shapes to decide, so that the view holds still.
#[derive(Debug)]
pub struct Flight {
    /// What the user's flags fix, whatever the keys say.
    pinned: Camera,
    keys: CameraKeys,
    /// The view of the first frame.
    shot: Shot,
    vertical: Vector3<f64>,
    /// The frames of one turn about the point that is looked at.
    turn: Option<usize>,
}

impl Flight {
    /// `first` is the movie's first frame, with the flags applied.
    ///
    /// # Errors
    /// What the scene gives makes no camera.
    pub fn new(
        first: &Scene,
        subject: Option<&Bounds>,
        pinned: Camera,
        turn: Option<usize>,
    ) -> Result<Self, CameraError> {
        let size = first.settings.size.unwrap_or(DEFAULT_SIZE);
        Ok(Self {
            pinned,
            keys: first.camera_keys.clone(),
            shot: Shot::fit(first, subject, size, turn.is_some())?,
            vertical: first.conventions.up,
            turn,
        })
    }

    /// `own` is the camera that the frame's file gives.
    pub fn camera(&self, frame: usize, own: &Camera) -> Camera {
        let mut camera = self.pinned.or(&self.keys.at(frame)).or(own);
        let from = *camera.from.get_or_insert(self.shot.from);
        let at = *camera.at.get_or_insert(self.shot.at);
        if let None | Some(Projection::Orthographic { height: None }) = camera.projection {
            camera.projection = Some(self.shot.projection);
        }
        // A turntable levels a file's tilted camera, unless that looks straight down or up.
        let is_plumb = (at - from).normalize().cross(&self.vertical).norm() < 1e-6;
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
            up: Some(given_up.unwrap_or(turn * self.shot.up)),
            ..camera
        }
    }
}
