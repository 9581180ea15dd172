//! Cameras and lidars, whose rays are made in the kernel.

use gridray_kernels::math::Vec3;
use gridray_kernels::query::{self as kernel, Distortion, SensorKind};
use nalgebra::Matrix3;

use crate::device::Array;
use crate::engine::arguments::{QueryError, refuse};

/// The most rays of one view.
pub(super) const MOST_PIXELS: usize = 1 << 26;

/// Which way a camera's y and z point. Its x points right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Axes {
    /// y down and z ahead.
    #[default]
    OpenCv,
    /// y up and z back.
    OpenGl,
}

/// A camera or a lidar. Each pixel has one ray, through its centre, and row 0 is the top.
///
/// Its numbers are checked when it is used.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sensor<'a> {
    pub(super) kind: SensorKind,
    /// The shape of one view.
    pub(super) shape: Vec<usize>,
    /// fx, skew, cx, fy and cy.
    intrinsics: [f64; 5],
    pub(super) intrinsics_of_views: Option<Array<'a>>,
    pub(super) directions: Option<Array<'a>>,
    pixel_center: f64,
    axes: Axes,
    distortion: Vec<f64>,
}

impl<'a> Sensor<'a> {
    fn camera(kind: SensorKind, [fx, fy]: [f64; 2], width: u32, height: u32) -> Self {
        Self {
            kind,
            shape: vec![height as usize, width as usize],
            intrinsics: [fx, 0.0, f64::from(width) / 2.0, fy, f64::from(height) / 2.0],
            intrinsics_of_views: None,
            directions: None,
            pixel_center: 0.5,
            axes: Axes::OpenCv,
            distortion: Vec::new(),
        }
    }

    /// A pinhole camera with the rows of its matrix K. A ray's `t` is its depth.
    pub fn pinhole(
        [[fx, skew, cx], [_, fy, cy], _]: [[f64; 3]; 3],
        width: u32,
        height: u32,
    ) -> Self {
        Self {
            intrinsics: [fx, skew, cx, fy, cy],
            pixel_center: 0.0,
            ..Self::camera(SensorKind::Pinhole, [fx, fy], width, height)
        }
    }

    /// Pinhole cameras with matrices of shape `(..., 3, 3)`, which lie with the poses and broadcast against them.
    pub fn pinholes(matrices: impl Into<Array<'a>>, width: u32, height: u32) -> Self {
        Self {
            intrinsics_of_views: Some(matrices.into()),
            pixel_center: 0.0,
            ..Self::camera(SensorKind::Pinhole, [1.0; 2], width, height)
        }
    }

    /// Parallel rays from the camera's own plane, over `extent` units from the top edge to the bottom edge.
    pub fn orthographic(extent: f64, width: u32, height: u32) -> Self {
        Self::camera(
            SensorKind::Orthographic,
            [f64::from(height) / extent; 2],
            width,
            height,
        )
    }

    /// All directions by longitude and latitude, with straight ahead in the middle.
    pub fn equirectangular(width: u32, height: u32) -> Self {
        Self::camera(
            SensorKind::Equirectangular,
            [width.into(), 2.0 * f64::from(height)],
            width,
            height,
        )
    }

    /// Rays from the sensor's origin in `directions` of shape `(..., 3)`. If those lie on the host and
    /// the scene on a GPU, each call copies them and waits.
    pub fn lidar(directions: impl Into<Array<'a>>) -> Self {
        let directions = directions.into();
        let shape = directions
            .shape()
            .split_last()
            .map_or(&[][..], |(_, shape)| shape)
            .to_vec();
        Self {
            shape,
            directions: Some(directions),
            ..Self::camera(SensorKind::Lidar, [1.0; 2], 1, 1)
        }
    }

    /// The axes of a camera's poses.
    pub fn axes(self, axes: Axes) -> Self {
        Self { axes, ..self }
    }

    /// The coordinate that a pinhole camera's K gives the first pixel's centre: 0 in OpenCV, which is
    /// the default, and 0.5 in COLMAP.
    pub fn pixel_center(self, pixel_center: f64) -> Self {
        Self {
            pixel_center,
            ..self
        }
    }

    /// A pinhole camera's 4, 5, 8, 12 or 14 coefficients of distortion, in OpenCV's order.
    pub fn distortion(self, coefficients: &[f64]) -> Self {
        Self {
            distortion: coefficients.to_vec(),
            ..self
        }
    }

    /// For a single pinhole camera without distortion: its size, and fx, skew, cx, fy and cy with the
    /// picture's corner at 0. For an orthographic one, the same in pixels per unit.
    pub(crate) fn projection(&self) -> Result<([u32; 2], [f64; 5], bool, Axes), QueryError> {
        let sensor = self.for_kernels()?;
        let is_linear = matches!(self.kind, SensorKind::Pinhole | SensorKind::Orthographic);
        if !is_linear || sensor.is_distorted || self.intrinsics_of_views.is_some() {
            return refuse(
                "camera must be one pinhole camera without distortion, or an orthographic one, to be rendered; the field rgb takes any camera",
            );
        }
        let ([fx, skew, cx, fy, cy], shift) = (self.intrinsics, 0.5 - self.pixel_center);
        Ok((
            [sensor.width, sensor.pixels / sensor.width],
            [fx, skew, cx + shift, fy, cy + shift],
            self.kind == SensorKind::Orthographic,
            self.axes,
        ))
    }

    /// It as kernels see it, without its arrays.
    pub(super) fn for_kernels(&self) -> Result<kernel::Sensor<'a>, QueryError> {
        let pixels = self
            .shape
            .iter()
            .fold(1_usize, |pixels, &side| pixels.saturating_mul(side));
        let intrinsics @ [fx, _, _, fy, _] = self.intrinsics.map(|value| value as f32);
        if !(1..=MOST_PIXELS).contains(&pixels) {
            let name = if self.kind == SensorKind::Lidar {
                "directions"
            } else {
                "width and height"
            };
            return refuse(format!(
                "{name} must make from 1 to {MOST_PIXELS} rays, not {pixels}"
            ));
        } else if !(intrinsics.iter().all(|value| value.is_finite()) && fx > 0.0 && fy > 0.0) {
            return refuse(match self.kind {
                SensorKind::Orthographic => "extent must be a positive number",
                _ => "K must be finite, with fx and fy above 0",
            });
        } else if !self.pixel_center.is_finite() {
            return refuse("pixel_center must be finite");
        } else if ![0, 4, 5, 8, 12, 14].contains(&self.distortion.len())
            || !self.distortion.iter().all(|value| value.is_finite())
        {
            return refuse(format!(
                "distortion must be 4, 5, 8, 12 or 14 finite numbers, not {:?}",
                self.distortion
            ));
        }
        let coefficient = |index: usize| self.distortion.get(index).copied().unwrap_or(0.0);
        Ok(kernel::Sensor {
            kind: self.kind,
            width: self.shape.last().map_or(1, |&width| width as u32),
            pixels: pixels as u32,
            fixed_intrinsics: intrinsics,
            pixel_center: self.pixel_center as f32,
            flip: if self.axes == Axes::OpenGl && self.kind != SensorKind::Lidar {
                -1.0
            } else {
                1.0
            },
            distortion: Distortion {
                coefficients: std::array::from_fn(|index| coefficient(index) as f32),
                untilt: untilt(coefficient(12), coefficient(13)),
            },
            is_distorted: self.distortion.iter().any(|&value| value != 0.0),
            ..kernel::Sensor::none()
        })
    }
}

/// The inverse of OpenCV's homography for an image plane that is tilted by two angles.
fn untilt(about_x: f64, about_y: f64) -> [Vec3; 3] {
    let ((sin_x, cos_x), (sin_y, cos_y)) = (libm::sincos(about_x), libm::sincos(about_y));
    let turn = Matrix3::new(cos_y, 0.0, -sin_y, 0.0, 1.0, 0.0, sin_y, 0.0, cos_y)
        * Matrix3::new(1.0, 0.0, 0.0, 0.0, cos_x, sin_x, 0.0, -sin_x, cos_x);
    let onto_plane = Matrix3::new(
        turn.m33, 0.0, -turn.m13, 0.0, turn.m33, -turn.m23, 0.0, 0.0, 1.0,
    );
    let inverse = (onto_plane * turn)
        .try_inverse()
        .unwrap_or(Matrix3::repeat(f64::NAN));
    [0, 1, 2].map(|row| inverse.row(row).transpose().cast())
}
