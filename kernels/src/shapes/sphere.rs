//! Spheres.

use core::f32::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::{Analytic, Bounds, Hit, HitSink, Overlap};
use crate::math::wide::{self, Wide};
use crate::math::{
    Basis, Vec3, abs_each, atan2, dot, fma, largest_magnitude, max, max_each, reciprocal, sqrt,
};
use crate::ray::ShearedRay;
use crate::sampling::warp;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Sphere {
    pub center: Vec3,
    pub radius: f32,
}

impl Analytic for Sphere {
    const NAME: &str = "sphere";

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        Bounds::around(self.center, Vec3::repeat(self.radius))
    }

    /// Works from the line's point level with the centre, so that every term is about as small
    /// as the radius and nothing cancels, however tiny and far the sphere.
    #[inline(always)]
    fn intersect(&self, sheared: &ShearedRay, shape: u32, sink: &mut impl HitSink) {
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
            sink.offer(hit(middle - half_chord), true);
            sink.offer(hit(middle + half_chord), false);
        }
    }

    #[inline(always)]
    fn mapped(&self, point: impl Fn(Vec3) -> Vec3, length: impl Fn(f32) -> f32) -> Self {
        Self {
            center: point(self.center),
            radius: length(self.radius),
        }
    }

    #[inline(always)]
    fn normal(&self, point: Vec3) -> Vec3 {
        point - self.center
    }

    #[inline(always)]
    fn closest_point(&self, point: Wide) -> Wide {
        let center = wide::widen(self.center);
        let outwards = if point == center {
            [0.0, 1.0, 0.0]
        } else {
            wide::normalized(wide::sub(point, center))
        };
        wide::add_scaled(center, outwards, self.radius.into())
    }

    #[inline(always)]
    fn magnitude(&self) -> f32 {
        largest_magnitude(self.center) + self.radius
    }

    #[inline(always)]
    fn axis(&self) -> Vec3 {
        Vec3::y()
    }

    /// u runs east from -z, and v down from +y.
    #[inline(always)]
    fn parameters(&self, point: Vec3) -> [f32; 3] {
        let out = point - self.center;
        [
            out.x,
            out.z,
            2.0 * atan2(sqrt(fma(out.x, out.x, out.z * out.z)), out.y),
        ]
    }

    fn area(&self) -> f64 {
        4.0 * core::f64::consts::PI * (f64::from(self.radius) * f64::from(self.radius))
    }

    /// From outside, the direction is uniform over the cone that the sphere fills.
    #[inline(always)]
    fn sample(&self, origin: Vec3, square: [f32; 2]) -> Vec3 {
        let (axis, height) = match seen_from_outside(self, origin) {
            Some(rim_squared) => {
                // The law of sines turns the angle at `origin` into the angle at the centre.
                let (rim, drop) = (sqrt(rim_squared), square[0] * cap_height(rim_squared));
                let sine_squared = drop * (2.0 - drop);
                let along = (1.0 - drop) * sqrt(max(1.0 - sine_squared / rim_squared, 0.0));
                (
                    (origin - self.center) * (rim / self.radius),
                    max(1.0 - (sine_squared / rim + along), 0.0),
                )
            }
            None => (Vec3::z(), 2.0 * square[0]),
        };
        self.center
            + Basis::around(axis).to_scene(warp::cap([1.0, square[1]], height) * self.radius)
    }

    #[inline(always)]
    fn area_times_pdf(&self, origin: Vec3) -> Option<f32> {
        let pdf = warp::cap_density(cap_height(seen_from_outside(self, origin)?));
        Some(4.0 * PI * self.radius * self.radius * pdf)
    }
}

impl Overlap for Sphere {
    /// Cells wholly inside it hold nothing to hit.
    #[inline(always)]
    fn touches(&self, center: Vec3, half_side: f32) -> bool {
        let apart = abs_each(center - self.center);
        let nearest = max_each(apart.add_scalar(-half_side), Vec3::zeros());
        let farthest = apart.add_scalar(half_side);
        let radius_squared = self.radius * self.radius;
        (dot(nearest, nearest) <= radius_squared) & (dot(farthest, farthest) >= radius_squared)
    }
}

/// The squared sine of the angle from a sphere's centre to its rim, if `origin` is clear of it.
#[inline(always)]
fn seen_from_outside(sphere: &Sphere, origin: Vec3) -> Option<f32> {
    let way = sphere.center - origin;
    let sine_squared = sphere.radius * sphere.radius / dot(way, way);
    (sine_squared < 0.999).then_some(sine_squared)
}

/// 1 minus the cosine, without cancellation.
#[inline(always)]
fn cap_height(sine_squared: f32) -> f32 {
    sine_squared / (1.0 + sqrt(1.0 - sine_squared))
}
