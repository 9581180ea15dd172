//! Spheres.

use bytemuck::{Pod, Zeroable};

use super::{Bounds, Hit, HitSink};
use crate::math::{Vec3, fma, reciprocal, sqrt};
use crate::ray::ShearedRay;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Sphere {
    pub center: Vec3,
    pub radius: f32,
}

impl Sphere {
    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.center, Vec3::repeat(self.radius))
    }

    /// Works from the line's point level with the centre, so that every term is about as small
    /// as the radius and nothing cancels, however tiny and far the sphere.
    #[inline(always)]
    pub(super) fn intersect(&self, sheared: &ShearedRay, shape: u32, sink: &mut impl HitSink) {
        let center = sheared.to_ray_axes(self.center);
        let [slope_x, slope_y] = sheared.slope;
        let level = sheared.at_z(center.z);
        let (x, y) = (level.x - center.x, level.y - center.y);
        let per_z_squared = fma(slope_x, slope_x, fma(slope_y, slope_y, 1.0));
        // Lagrange's identity: the squared distance from the line, times `per_z_squared`.
        let twist = fma(x, slope_y, -(y * slope_x));
        let miss = fma(twist, twist, fma(x, x, y * y));
        let discriminant = fma(self.radius * self.radius, per_z_squared, -miss);
        if discriminant > 0.0 {
            let scale = reciprocal(per_z_squared);
            let middle = -sheared.sign * fma(x, slope_x, y * slope_y);
            let half_chord = sqrt(discriminant);
            let hit = |from_level| Hit {
                w: fma(from_level, scale, sheared.sign * center.z),
                shape,
                u: 0.0,
                v: 0.0,
            };
            sink.offer(hit(middle - half_chord));
            sink.offer(hit(middle + half_chord));
        }
    }
}
