//! What the kernels ask of a primitive that is given by an equation, not by triangles.

use super::{Bounds, HitSink};
use crate::math::Vec3;
use crate::math::wide::Wide;
use crate::ray::ShearedRay;

/// Whether a surface touches a cube. The test may err only towards yes.
pub trait Overlap {
    fn touches(&self, center: Vec3, half_side: f32) -> bool;
}

pub trait Analytic: Overlap {
    /// What `--debug-pixel` calls it.
    const NAME: &str;

    fn bounds(&self) -> Bounds;

    /// Offers every place where the line meets it, as hits of the shape number `shape`.
    fn intersect(&self, sheared: &ShearedRay, shape: u32, sink: &mut impl HitSink);

    /// The same in other coordinates, which have the same axes and one scale for all of them.
    fn mapped(&self, point: impl Fn(Vec3) -> Vec3, length: impl Fn(f32) -> f32) -> Self;

    /// The outward normal at a point of the surface, of any length.
    fn normal(&self, point: Vec3) -> Vec3;

    /// Its point that is closest to another.
    fn closest_point(&self, point: Wide) -> Wide;

    /// The largest coordinate that goes into a hit, which bounds its rounding error.
    fn magnitude(&self) -> f32;

    /// The axis about which the texture coordinate u runs.
    fn axis(&self) -> Vec3;

    /// A point's offsets to the east and to the front of that axis, and its coordinate v.
    fn parameters(&self, point: Vec3) -> [f32; 3];

    fn area(&self) -> f64;

    /// A point of it for lighting `origin`, from a point of the unit square.
    fn sample(&self, origin: Vec3, square: [f32; 2]) -> Vec3;

    /// The pdf of [`Analytic::sample`] over directions, times the area. It is `None` where the points
    /// are uniform over the area.
    #[inline(always)]
    fn area_times_pdf(&self, _origin: Vec3) -> Option<f32> {
        None
    }
}

/// Half the width of the cube from -1 to 1 along `direction`, times that vector's length.
#[inline(always)]
pub fn taxicab(direction: Vec3) -> f32 {
    direction.x.abs() + direction.y.abs() + direction.z.abs()
}
