//! The coordinates that kernels work in.

use gridray_kernels::math::Vec3;
use gridray_kernels::shapes;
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
        let [min, max] = bounds.map_or([[0.0; 3]; 2], |bounds| {
            [bounds.min.into(), bounds.max.into()]
        });
        let space = gridray_kernels::query::RenderSpace::around(min, max);
        Self {
            center: space.center().into(),
            scale: space.scale(),
        }
    }

    /// A point of the scene in this space, before rounding.
    pub fn exact(&self, point: Point3<f64>) -> Vector3<f64> {
        (point - self.center) * self.scale
    }

    pub fn point(&self, point: Point3<f64>) -> Vec3 {
        self.exact(point).cast()
    }

    pub fn bounds(&self, bounds: &Bounds) -> shapes::Bounds {
        shapes::Bounds {
            min: self.point(bounds.min),
            max: self.point(bounds.max),
        }
    }

    pub fn for_kernels(&self) -> gridray_kernels::query::RenderSpace {
        gridray_kernels::query::RenderSpace::new(self.center.into(), self.scale)
    }

    pub fn length(&self, length: f64) -> f32 {
        (length * self.scale) as f32
    }
}
