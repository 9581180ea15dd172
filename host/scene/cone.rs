//! Cones and cylinders.

use nalgebra::{Point3, Vector3};

use super::sweep::{Circle, sweep};
use super::{Analytic, Bounds, Geometry, Round, Transform};

/// An exact truncated cone with open ends; a cylinder when the radii are equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    /// The centre of one end.
    pub base: Point3<f64>,
    /// The radius at `base`, never negative.
    pub base_radius: f64,
    /// The centre of the other end.
    pub apex: Point3<f64>,
    /// The radius at `apex`, never negative.
    pub apex_radius: f64,
    /// Index into the scene's materials.
    pub material: u32,
    /// Index into [`Geometry::objects`].
    pub object: u32,
    /// Index of this shape within the object.
    pub face: u32,
}

impl Cone {
    /// The unit vector from the base to the apex; Y if they coincide.
    pub fn axis(&self) -> Vector3<f64> {
        (self.apex - self.base)
            .try_normalize(0.0)
            .unwrap_or_else(Vector3::y)
    }
}

impl Analytic for Cone {
    #[inline]
    fn labels_mut(&mut self) -> [&mut u32; 3] {
        [&mut self.material, &mut self.object, &mut self.face]
    }

    /// They are those of its two end circles.
    fn bounds(&self) -> Bounds {
        let axis = (self.apex - self.base).try_normalize(0.0);
        // Along each world axis, a unit circle reaches the sine of the angle to its own axis.
        let reach = axis.map_or(Vector3::repeat(1.0), |axis| {
            let square = axis.component_mul(&axis);
            Vector3::new(
                square.y + square.z,
                square.x + square.z,
                square.x + square.y,
            )
            .map(f64::sqrt)
        });
        Bounds::around(self.base, reach * self.base_radius)
            .union(Bounds::around(self.apex, reach * self.apex_radius))
    }

    fn hull(&self) -> impl Iterator<Item = Round> {
        let normal = Some(self.axis());
        [(self.base, self.base_radius), (self.apex, self.apex_radius)]
            .map(|(center, radius)| Round {
                center,
                radius,
                normal,
            })
            .into_iter()
    }

    fn scale_under(&self, transform: &Transform) -> Option<f64> {
        transform.scale_around(&(self.apex - self.base))
    }

    #[inline]
    fn moved(&self, point: impl Fn(Point3<f64>) -> Point3<f64>, scale: f64) -> Self {
        Self {
            base: point(self.base),
            base_radius: self.base_radius * scale,
            apex: point(self.apex),
            apex_radius: self.apex_radius * scale,
            ..*self
        }
    }

    fn mesh(&self, segments: u32) -> Geometry {
        let circles = self
            .hull()
            .map(|end| Circle::smooth(end.center, self.axis(), end.radius));
        sweep(&Vec::from_iter(circles), segments, false)
    }
}
