//! Completing a camera so that it frames the scene, and packing it for the kernels.

use gridray_kernels::camera::{self as packed, Gradient};
use nalgebra::{Point3, Vector3};

use crate::scene::{Bounds, Camera, Frame, Projection};

const DEFAULT_FOV: f64 = 40.0;
/// The share of the picture that an automatic view fills.
const FILL: f64 = 0.94;

/// Why a camera cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CameraError {
    #[error("the camera's `from` and `at` are the same point, so it looks nowhere")]
    NoDirection,
    #[error("the camera's `up` is zero or lies along its line of sight; give another `up`")]
    NoUp,
}

/// A camera with nothing left open.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewpoint {
    pub from: Point3<f64>,
    pub at: Point3<f64>,
    pub axes: Axes,
    /// Half the picture's height: in scene units if orthographic, else one unit from the eye.
    pub half_height: f64,
    pub is_orthographic: bool,
}

/// Unit vectors at right angles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    pub right: Vector3<f64>,
    pub up: Vector3<f64>,
    pub forward: Vector3<f64>,
}

impl Axes {
    fn new(sight: Vector3<f64>, up: Option<Vector3<f64>>) -> Result<Self, CameraError> {
        let forward = sight.try_normalize(0.0).ok_or(CameraError::NoDirection)?;
        let right_of =
            |up: Vector3<f64>| forward.cross(&up.try_normalize(0.0)?).try_normalize(1e-9);
        let right = match up {
            Some(up) => right_of(up),
            // Looking straight down or up shows a map, with x to the right.
            None => right_of(Vector3::y()).or(Some(Vector3::x())),
        };
        let right = right.ok_or(CameraError::NoUp)?;
        Ok(Self {
            right,
            up: right.cross(&forward),
            forward,
        })
    }
}

impl Viewpoint {
    /// Fills in what `camera` leaves open, so that `subject` fills a picture of `size`.
    pub fn new(
        camera: &Camera,
        subject: Option<&Bounds>,
        size: [u32; 2],
    ) -> Result<Self, CameraError> {
        let unit_cube = Bounds {
            min: [-1.0; 3].into(),
            max: [1.0; 3].into(),
        };
        let subject = subject.unwrap_or(&unit_cube);
        let at = match (camera.at, camera.from) {
            (Some(at), _) => at,
            (None, Some(from)) if from == subject.center() => {
                from - Vector3::z() * subject.size().max()
            }
            (None, _) => subject.center(),
        };
        let sight = camera
            .from
            .map_or_else(|| three_quarter_view(camera.up), |from| at - from);
        let axes = Axes::new(sight, camera.up)?;

        // For each corner: the half height that it needs, and how far beyond `at` it lies.
        let aspect = f64::from(size[0]) / f64::from(size[1]);
        let corners = corners(subject).map(|corner| {
            let place = corner - at;
            let needed = place
                .dot(&axes.up)
                .abs()
                .max(place.dot(&axes.right).abs() / aspect);
            (needed / FILL, place.dot(&axes.forward))
        });
        let most = |measure: &dyn Fn(f64, f64) -> f64| {
            let most = corners
                .iter()
                .map(|&(needed, depth)| measure(needed, depth))
                .fold(0.0, f64::max);
            if most > 0.0 { most } else { 1.0 }
        };
        let projection = camera
            .projection
            .unwrap_or(Projection::Perspective { fov: DEFAULT_FOV });
        let (half_height, distance) = match projection {
            Projection::Perspective { fov } => {
                let half_height = (fov.to_radians() / 2.0).tan();
                (
                    half_height,
                    most(&|needed, depth| needed / half_height - depth),
                )
            }
            Projection::Orthographic { height } => (
                height.map_or_else(|| most(&|needed, _| needed), |height| height / 2.0),
                most(&|needed, depth| needed - depth),
            ),
        };
        Ok(Self {
            from: camera.from.unwrap_or(at - axes.forward * distance),
            at,
            axes,
            half_height,
            is_orthographic: matches!(projection, Projection::Orthographic { .. }),
        })
    }

    /// The camera of a picture of `size`.
    pub fn pack(&self, frame: &Frame, size: [u32; 2]) -> packed::Camera {
        let Axes { right, up, forward } = self.axes;
        let eye = frame.exact(self.from);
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
            (pixel * frame.scale, 0.0)
        } else {
            (pixel * depth, pixel)
        };
        packed::Camera {
            anchor: gradient(eye + forward * depth, anchor_pixel),
            direction: gradient(forward, direction_pixel),
            near: -depth as f32,
            half_size: size.map(|side| side as f32 / 2.0),
        }
    }
}

/// A line of sight from the front, the right and above.
fn three_quarter_view(up: Option<Vector3<f64>>) -> Vector3<f64> {
    let up = up
        .and_then(|up| up.try_normalize(0.0))
        .unwrap_or(Vector3::y());
    let front = Vector3::x()
        .cross(&up)
        .try_normalize(1e-9)
        .unwrap_or(Vector3::z());
    -(front + up.cross(&front) * 0.6 + up * 0.5)
}

fn corners(bounds: &Bounds) -> [Point3<f64>; 8] {
    std::array::from_fn(|corner| {
        let side = |axis: usize| {
            if corner >> axis & 1 == 0 {
                bounds.min[axis]
            } else {
                bounds.max[axis]
            }
        };
        Point3::new(side(0), side(1), side(2))
    })
}
