//! The coordinates that kernels work in.

use gridray_kernels::math::Vec3;
use nalgebra::{Point3, Vector3};

use crate::scene::Bounds;

/// Moves a scene next to the origin and scales it to about unit size, in f64, so that rounding to
/// f32 loses as little as it can and no product overflows or underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderSpace {
    /// The scene's point that becomes the origin.
    pub center: Point3<f64>,
    /// A power of two, so that scaling is exact.
    pub scale: f64,
}

impl RenderSpace {
    pub fn around(bounds: Option<&Bounds>) -> Self {
        let Some(bounds) = bounds else {
            return Self {
                center: Point3::origin(),
                scale: 1.0,
            };
        };
        let size = (bounds.max - bounds.min).max();
        let unit = if size.is_normal() {
            power_of_two_below(size)
        } else {
            1.0
        };
        // A scene that is near its own origin keeps it, since its finest detail tends to be there.
        let center = nalgebra::center(&bounds.min, &bounds.max).map(|middle| {
            if middle.abs() <= size {
                0.0
            } else {
                (middle / unit).round() * unit
            }
        });
        Self {
            center,
            scale: 1.0 / unit,
        }
    }

    /// A point of the scene in this space, before rounding.
    pub fn exact(&self, point: Point3<f64>) -> Vector3<f64> {
        (point - self.center) * self.scale
    }

    pub fn point(&self, point: Point3<f64>) -> Vec3 {
        self.exact(point).cast()
    }

    pub fn for_kernels(&self) -> gridray_kernels::query::RenderSpace {
        gridray_kernels::query::RenderSpace::new(self.center.into(), self.scale)
    }

    pub fn length(&self, length: f64) -> f32 {
        (length * self.scale) as f32
    }
}

/// The greatest power of two up to a positive number.
fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}
