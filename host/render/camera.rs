//! A camera with nothing left open, and packing it for the kernels.

use gridray_kernels::camera::{self as packed, Gradient};
use nalgebra::{Point3, Vector3};

use crate::accel::RenderSpace;
use crate::scene::{Bounds, Projection, Scene};

/// Why a camera cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CameraError {
    #[error("the camera's `from` and `at` are the same point, so it looks nowhere")]
    NoDirection,
    #[error("the camera's `up` is zero or lies along its line of sight; give another `up`")]
    NoUp,
}

/// A camera with nothing left open, in the terms that users give it in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    pub from: Point3<f64>,
    pub at: Point3<f64>,
    pub up: Vector3<f64>,
    /// An orthographic one has its height.
    pub projection: Projection,
}

/// The same camera, in the terms that rays are made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewpoint {
    pub from: Point3<f64>,
    pub at: Point3<f64>,
    pub axes: Axes,
    /// Half the picture's height: in scene units if orthographic, else one unit from the eye.
    pub half_height: f64,
    pub is_orthographic: bool,
    /// The distance along the line of sight at which rays start.
    pub near: f64,
}

/// Unit vectors at right angles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    pub right: Vector3<f64>,
    pub up: Vector3<f64>,
    pub forward: Vector3<f64>,
}

impl Axes {
    pub(super) fn new(sight: Vector3<f64>, up: Vector3<f64>) -> Result<Self, CameraError> {
        let forward = sight.try_normalize(0.0).ok_or(CameraError::NoDirection)?;
        let right = up
            .try_normalize(0.0)
            .and_then(|up| forward.cross(&up).try_normalize(1e-9));
        let right = right.ok_or(CameraError::NoUp)?;
        Ok(Self {
            right,
            up: right.cross(&forward),
            forward,
        })
    }
}

impl Viewpoint {
    /// The viewpoint of [`Shot::new`].
    pub fn new(
        scene: &Scene,
        subject: Option<&Bounds>,
        size: [u32; 2],
    ) -> Result<Self, CameraError> {
        Self::of(Shot::new(scene, subject, size)?)
    }

    pub fn of(shot: Shot) -> Result<Self, CameraError> {
        let Shot {
            from,
            at,
            up,
            projection,
        } = shot;
        Ok(Self {
            from,
            at,
            axes: Axes::new(at - from, up)?,
            half_height: match projection {
                Projection::Perspective { fov } => (fov.to_radians() / 2.0).tan(),
                Projection::Orthographic { height } => height.unwrap_or(1.0) / 2.0,
            },
            is_orthographic: matches!(projection, Projection::Orthographic { .. }),
            near: 0.0,
        })
    }

    /// The camera of a picture of `size`.
    pub fn pack(&self, space: &RenderSpace, size: [u32; 2]) -> packed::Camera {
        let Axes { right, up, forward } = self.axes;
        let eye = space.exact(self.from);
        // Rays are anchored level with the scene's centre if the eye is far from it.
        let depth = if eye.amax() > 4.0 {
            (-eye.dot(&forward)).max(0.0)
        } else {
            0.0
        };
        let pixel = 2.0 * self.half_height / f64::from(size[1]);
        let gradient = |center: Vector3<f64>, pixel: f64| Gradient {
            center: center.cast(),
            right: (right * pixel).cast(),
            down: (up * -pixel).cast(),
        };
        let (anchor_pixel, direction_pixel) = if self.is_orthographic {
            (pixel * space.scale, 0.0)
        } else {
            (pixel * depth, pixel)
        };
        packed::Camera {
            anchor: gradient(eye + forward * depth, anchor_pixel),
            direction: gradient(forward, direction_pixel),
            near: -(depth - self.near * space.scale) as f32,
            half_size: size.map(|side| side as f32 / 2.0),
        }
    }
}
