//! What the host asks of a shape that is given by an equation, not by triangles.

use nalgebra::{Point3, Vector3};

use super::{Bounds, Geometry, Labels, Transform};

pub trait Analytic: Copy + Send + Sync {
    /// Its material, object and face.
    fn labels_mut(&mut self) -> [&mut u32; 3];

    /// The exact bounds.
    fn bounds(&self) -> Bounds;

    /// Balls and discs whose convex hull is its own.
    fn hull(&self) -> impl Iterator<Item = Round>;

    /// The factor of its radii, if it stays of its kind under a transform that is uneven or not.
    /// A shape that only a uniform scale keeps need not say so.
    fn scale_under(&self, _transform: &Transform) -> Option<f64> {
        None
    }

    /// The same with its points moved, and its radii multiplied by `scale`.
    #[must_use]
    fn moved(&self, point: impl Fn(Point3<f64>) -> Point3<f64>, scale: f64) -> Self;

    /// A smooth mesh of it, with an even number of `segments` around.
    fn mesh(&self, segments: u32) -> Geometry;

    #[inline]
    fn labels(mut self) -> Labels {
        let [&mut material, &mut object, &mut face] = self.labels_mut();
        Labels {
            material,
            object,
            face,
        }
    }
}

/// A ball, or with a unit `normal` a disc.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub center: Point3<f64>,
    pub radius: f64,
    pub normal: Option<Vector3<f64>>,
}
