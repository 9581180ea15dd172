//! Making the rays of cameras and lidars.

use super::array::{Element, Position, StridedArray};
use crate::math::wide::{self, Affine, Wide};
use crate::math::{Vec3, dot, fma, sin_cos};
use crate::slice::Slice;

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceLayout)]
pub enum SensorKind {
    /// There is no sensor, and the caller gives the rays.
    None,
    Pinhole,
    Orthographic,
    Equirectangular,
    /// A table of directions.
    Lidar,
}

/// OpenCV's model of a lens.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceLayout)]
pub struct Distortion {
    /// k₁, k₂, p₁, p₂, k₃, k₄, k₅, k₆, s₁, s₂, s₃ and s₄.
    pub coefficients: [f32; 12],
    /// The rows of the homography that undoes the tilt of the image plane.
    pub untilt: [Vec3; 3],
}

/// Each item of a batch is one view, with `pixels` rays.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Sensor<'a> {
    /// 4 × 4 matrices from the sensor's axes to the scene's.
    pub poses: StridedArray<'a>,
    /// 3 × 3 matrices. If it is constant, `fixed_intrinsics` hold for all views.
    pub intrinsics: StridedArray<'a>,
    /// A lidar's, along one axis.
    pub directions: StridedArray<'a>,
    /// If there are any, the poses are relative to the one at `mount + world * mount_stride`.
    pub mounts: Slice<'a, Affine>,
    pub mount: u32,
    pub mount_stride: u32,
    pub kind: SensorKind,
    pub width: u32,
    pub pixels: u32,
    /// fx, skew, cx, fy and cy. For parallel rays, fx and fy are pixels per unit of length.
    pub fixed_intrinsics: [f32; 5],
    /// The coordinates of the first pixel's centre.
    pub pixel_center: f32,
    /// 1 if a camera's y points down and its z ahead, and −1 if both point the other way.
    pub flip: f32,
    pub distortion: Distortion,
    pub is_distorted: bool,
    /// Whether the poses go from the scene to the sensor instead.
    pub is_inverted: bool,
}

impl Sensor<'_> {
    pub fn none() -> Self {
        Self {
            poses: StridedArray::constant(0.0),
            intrinsics: StridedArray::constant(0.0),
            directions: StridedArray::constant(0.0),
            mounts: Slice::from_slice(&[]),
            mount: 0,
            mount_stride: 0,
            kind: SensorKind::None,
            width: 1,
            pixels: 1,
            fixed_intrinsics: [1.0, 0.0, 0.0, 1.0, 0.0],
            pixel_center: 0.0,
            flip: 1.0,
            distortion: Distortion::default(),
            is_distorted: false,
            is_inverted: false,
        }
    }

    /// Takes a ray from the axes of [`Sensor::own_ray`] to the scene's. The world must exist.
    #[inline(always)]
    pub(super) fn placed(
        &self,
        view: &Position,
        (origin, direction): (Vec3, Vec3),
        world: impl FnOnce() -> u32,
    ) -> (Wide, Wide) {
        let flipped =
            |own: Vec3| wide::widen(Vec3::new(own.x, own.y * self.flip, own.z * self.flip));
        let (pose, mut origin, mut direction) =
            (self.poses.affine(view), flipped(origin), flipped(direction));
        if self.is_inverted {
            let inverse = wide::inverse(&pose.linear);
            (origin, direction) = (
                wide::times(&inverse, wide::sub(origin, pose.translation)),
                wide::times(&inverse, direction),
            );
        } else {
            (origin, direction) = (pose.point(origin), wide::times(&pose.linear, direction));
        }
        if self.mounts.is_empty() {
            return (origin, direction);
        }
        let mount = self.mounts.get(self.mount + world() * self.mount_stride);
        (mount.point(origin), wide::times(&mount.linear, direction))
    }

    /// A pixel's origin and direction in the sensor's axes; for a camera, with y down and z ahead.
    #[inline(always)]
    pub(super) fn own_ray(&self, view: &Position, pixel: u32) -> (Vec3, Vec3) {
        if self.kind == SensorKind::Lidar {
            let position = Position::along_one_axis(pixel);
            let direction = match self.directions.element() {
                Element::F32 => self.directions.vector_as::<f32>(&position).into(),
                _ => wide::narrow(self.directions.vector_as(&position)),
            };
            return (Vec3::zeros(), direction);
        }
        let [fx, skew, cx, fy, cy] = match self.intrinsics.element() {
            Element::Constant => self.fixed_intrinsics,
            _ => {
                let entry = |row, column| self.intrinsics.entry(view, row, column) as f32;
                [
                    entry(0, 0),
                    entry(0, 1),
                    entry(0, 2),
                    entry(1, 1),
                    entry(1, 2),
                ]
            }
        };
        let (row, column) = (pixel / self.width.max(1), pixel % self.width.max(1));
        let y = (row as f32 + self.pixel_center - cy) / fy;
        let x = fma(-skew, y, column as f32 + self.pixel_center - cx) / fx;
        match self.kind {
            SensorKind::Orthographic => (Vec3::new(x, y, 0.0), Vec3::z()),
            // Here x and y are the longitude and the angle below the horizon, in turns.
            SensorKind::Equirectangular => {
                let ((right, ahead), (down, level)) = (sin_cos(x), sin_cos(y));
                (Vec3::zeros(), Vec3::new(right * level, down, ahead * level))
            }
            _ if self.is_distorted => (Vec3::zeros(), self.distortion.undone(x, y)),
            _ => (Vec3::zeros(), Vec3::new(x, y, 1.0)),
        }
    }
}

impl Distortion {
    /// The direction that the lens bends to a point of the image plane, by Newton's method. It is NaN
    /// where the model folds over, and so gives no direction.
    #[inline(always)]
    fn undone(&self, x: f32, y: f32) -> Vec3 {
        const STEPS: u32 = 24;
        let [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = self.coefficients;
        let (point, [across, down, ahead]) = (Vec3::new(x, y, 1.0), self.untilt);
        let (goal_x, goal_y) = (
            dot(across, point) / dot(ahead, point),
            dot(down, point) / dot(ahead, point),
        );
        let (mut x, mut y) = (goal_x, goal_y);
        for _ in 0..STEPS {
            let r2 = fma(x, x, y * y);
            let cubic = |a: f32, b: f32, c: f32| {
                (
                    fma(fma(fma(c, r2, b), r2, a), r2, 1.0),
                    fma(fma(3.0 * c, r2, 2.0 * b), r2, a),
                )
            };
            let ((above, above_slope), (below, below_slope)) =
                (cubic(k1, k2, k3), cubic(k4, k5, k6));
            let radial = above / below;
            let slope = fma(-radial, below_slope, above_slope) / below;
            let error_x =
                x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x) + r2 * fma(s2, r2, s1)
                    - goal_x;
            let error_y =
                y * radial + 2.0 * p2 * x * y + p1 * (r2 + 2.0 * y * y) + r2 * fma(s4, r2, s3)
                    - goal_y;

            let (prism_x, prism_y) = (fma(2.0 * s2, r2, s1), fma(2.0 * s4, r2, s3));
            let mixed = x * y * slope + p1 * x + p2 * y;
            let xx = radial + 2.0 * (x * x * slope + p1 * y + 3.0 * p2 * x + x * prism_x);
            let yy = radial + 2.0 * (y * y * slope + p2 * x + 3.0 * p1 * y + y * prism_y);
            let (xy, yx) = (2.0 * fma(y, prism_x, mixed), 2.0 * fma(x, prism_y, mixed));
            let determinant = xx * yy - xy * yx;
            if !((determinant > 0.0) & (radial > 0.0)) {
                break;
            }
            x -= (yy * error_x - xy * error_y) / determinant;
            y -= (xx * error_y - yx * error_x) / determinant;
            // The step just taken squares an error as small as this.
            if error_x.abs() + error_y.abs() < 1e-5 {
                return Vec3::new(x, y, 1.0);
            }
        }
        Vec3::repeat(f32::NAN)
    }
}
