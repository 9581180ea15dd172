//! A camera with nothing left open, and packing it for the kernels.

use gridray_kernels::camera::{self as packed, Gradient, Lens};
use nalgebra::{Point3, Vector3};

use crate::accel::RenderSpace;
use crate::scene::{Camera, Projection};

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
pub struct View {
    pub from: Point3<f64>,
    pub at: Point3<f64>,
    pub up: Vector3<f64>,
    /// An orthographic one has its height.
    pub projection: Projection,
    /// As in [`Camera`].
    pub aperture: Option<f64>,
    pub focus: Option<f64>,
    pub near: Option<f64>,
    pub far: Option<f64>,
}

/// The same camera, in the terms that rays are made from.
#[derive(Clone, Debug, PartialEq)]
pub struct Frustum {
    pub from: Point3<f64>,
    pub axes: Axes,
    /// Half the picture's height: in scene units if orthographic, else one unit from the eye.
    pub half_height: f64,
    pub is_orthographic: bool,
    /// The distances along the line of sight at which primary rays start and end.
    pub near: f64,
    pub far: f64,
}

/// How a calibrated camera's pixels differ from square ones about the picture's middle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LensShift {
    /// The pixels from the middle to the principal point, right and down.
    pub center: [f64; 2],
    /// A pixel's width over its height, and how far right each row lies of the one above it.
    pub aspect: f64,
    pub skew: f64,
}

impl LensShift {
    pub(super) fn apply(&self, camera: &mut packed::Camera) {
        for Gradient {
            center,
            right,
            down,
        } in [&mut camera.anchor, &mut camera.direction]
        {
            *right *= self.aspect as f32;
            *down -= *right * (self.skew / self.aspect) as f32;
            *center -= *right * self.center[0] as f32 + *down * self.center[1] as f32;
        }
    }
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

impl From<View> for Camera {
    fn from(view: View) -> Self {
        Self {
            from: Some(view.from),
            at: Some(view.at),
            up: Some(view.up),
            projection: Some(view.projection),
            aperture: view.aperture,
            focus: view.focus,
            // The projection has any zoom in it.
            zoom: Some(1.0),
            // Clipping planes follow the pose that a file gives them.
            ..Self::default()
        }
    }
}

impl View {
    pub fn frustum(&self) -> Result<Frustum, CameraError> {
        Ok(Frustum {
            from: self.from,
            axes: Axes::new(self.at - self.from, self.up)?,
            half_height: match self.projection {
                Projection::Perspective { fov } => (fov.to_radians() / 2.0).tan(),
                Projection::Orthographic { height } => height.unwrap_or(1.0) / 2.0,
            },
            is_orthographic: matches!(self.projection, Projection::Orthographic { .. }),
            near: self.near.unwrap_or(0.0),
            far: self.far.unwrap_or(f64::INFINITY),
        })
    }

    /// The thin lens that gives its depth of field.
    pub(super) fn lens(&self, axes: &Axes, space: &RenderSpace) -> Lens {
        let Some(aperture) = self.aperture.filter(|&aperture| aperture > 0.0) else {
            return Lens::default();
        };
        let focus = self.focus.unwrap_or_else(|| (self.at - self.from).norm());
        // The kernel puts the lens where rays start, so it gets the beam's width at the near plane.
        let beyond = (focus - self.near.unwrap_or(0.0)).max(1e-6 * focus);
        let radius = aperture / 2.0 * space.scale * (beyond / focus);
        Lens {
            right: (axes.right * radius).cast(),
            up: (axes.up * radius).cast(),
            per_focus: 1.0 / space.length(beyond),
        }
    }
}

impl Frustum {
    /// The scene units from the top edge of the picture to its bottom edge, at a depth.
    pub fn height_at(&self, depth: f64) -> f64 {
        2.0 * self.half_height
            * if self.is_orthographic {
                1.0
            } else {
                depth.abs()
            }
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
            far: (self.far * space.scale - depth) as f32,
            half_size: size.map(|side| side as f32 / 2.0),
        }
    }
}
