//! Cameras that the page asks for, since only the program knows the shapes.

use nalgebra::{Point3, Vector3};

use super::protocol::Pose;
use crate::engine::{CameraError, Overrides, PackedScene};
use crate::scene::{Camera, Projection};

/// The whole scene along the line of sight of `pose`, turning about the scene's centre.
pub fn fit(scene: &PackedScene, overrides: &Overrides, pose: Pose) -> Result<Pose, CameraError> {
    let Some(subject) = scene.survey().subject() else {
        return Ok(pose);
    };
    let sight = (Vector3::from(pose.at) - Vector3::from(pose.from)).try_normalize(0.0);
    let (at, sight) = (subject.center(), sight.ok_or(CameraError::NoDirection)?);
    let half_depth = (subject.size().dot(&sight.abs()) / 2.0).max(1e-3 * subject.size().norm());
    let eye = |distance: f64| -> Point3<f64> { at - sight * (half_depth + distance) };
    let camera = Camera {
        from: Some(eye(half_depth)),
        at: Some(at),
        up: Some(pose.up.into()),
        projection: Some(Projection::Orthographic { height: None }),
        zoom: Some(1.0),
        ..Camera::default()
    };
    let parallel = Pose::from(
        Overrides {
            camera,
            ..overrides.clone()
        }
        .view(scene)?,
    );
    let half_height = parallel.height.unwrap_or_default() / 2.0;
    let fov = pose.fov.unwrap_or(40.0);
    Ok(Pose {
        from: eye(half_height / (fov.to_radians() / 2.0).tan()).into(),
        fov: pose.fov,
        height: pose.height.and(parallel.height),
        ..parallel
    })
}
