//! Spheres.

use nalgebra::{Point3, Vector3};

use super::sweep::{Circle, sweep};
use super::{Analytic, Bounds, Geometry, Round, sin_cos_degrees};

/// An exact sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// The centre.
    pub center: Point3<f64>,
    /// The radius, never negative.
    pub radius: f64,
    /// Index into the scene's materials.
    pub material: u32,
    /// Index into [`Geometry::objects`].
    pub object: u32,
    /// Index of this shape within the object.
    pub face: u32,
}

impl Analytic for Sphere {
    #[inline]
    fn labels_mut(&mut self) -> [&mut u32; 3] {
        [&mut self.material, &mut self.object, &mut self.face]
    }

    #[inline]
    fn bounds(&self) -> Bounds {
        Bounds::around(self.center, Vector3::repeat(self.radius))
    }

    #[inline]
    fn hull(&self) -> impl Iterator<Item = Round> {
        std::iter::once(Round {
            center: self.center,
            radius: self.radius,
            normal: None,
        })
    }

    #[inline]
    fn moved(&self, point: impl Fn(Point3<f64>) -> Point3<f64>, scale: f64) -> Self {
        Self {
            center: point(self.center),
            radius: self.radius * scale,
            ..*self
        }
    }

    fn mesh(&self, segments: u32) -> Geometry {
        let circle = |k| {
            let (sin, cos) = sin_cos_degrees(360.0 * f64::from(k) / f64::from(segments));
            let center = self.center - Vector3::y() * (self.radius * cos);
            Circle::smooth(center, Vector3::y(), self.radius * sin.abs())
        };
        sweep(
            &Vec::from_iter((0..=segments / 2).map(circle)),
            segments,
            false,
        )
    }
}
