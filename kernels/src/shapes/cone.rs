//! Truncated cones and cylinders, with open ends.

use bytemuck::{Pod, Zeroable};
use cuda_std::GpuFloat;

use super::{Analytic, Bounds, Hit, HitSink, Overlap, taxicab};
use crate::math::wide::{self, Wide};
use crate::math::{
    Basis, Vec3, add_scaled, cross, dot, fma, largest_magnitude, length, max, min, normalize_or,
    quadratic_roots, sin_cos, sqrt,
};
use crate::ray::ShearedRay;
use crate::sampling::warp;

/// The relative error that an end allows for, so that rounding leaves no hole in a tip.
const ROUNDINGS: f32 = 4.0 * f32::EPSILON;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Cone {
    pub base: Vec3,
    pub base_radius: f32,
    /// The unit vector from the base to the other end.
    pub axis: Vec3,
    pub height: f32,
    /// How much the radius grows per unit of height.
    pub flare: f32,
    pub padding: [u32; 3],
}

impl Cone {
    #[inline(always)]
    pub fn apex(&self) -> Vec3 {
        add_scaled(self.base, self.axis, self.height)
    }

    #[inline(always)]
    pub fn radius_at(&self, height: f32) -> f32 {
        fma(self.flare, height, self.base_radius)
    }

    /// On a flat cone, the offset from the axis tells where the surface ends better than height.
    #[inline(always)]
    fn is_between_rims(&self, across: Vec3) -> bool {
        let other = self.radius_at(self.height);
        let (inner, outer) = (min(self.base_radius, other), max(self.base_radius, other));
        let inner = max(fma(-ROUNDINGS, outer, inner), 0.0);
        (inner * inner..=outer * outer).contains(&dot(across, across))
    }
}

impl Analytic for Cone {
    const NAME: &str = "cone";

    #[inline(always)]
    fn bounds(&self) -> Bounds {
        let squares = self.axis.component_mul(&self.axis);
        let unit_rim = Vec3::new(
            sqrt(squares.y + squares.z),
            sqrt(squares.z + squares.x),
            sqrt(squares.x + squares.y),
        );
        Bounds::around(self.base, unit_rim * self.base_radius).union(Bounds::around(
            self.apex(),
            unit_rim * self.radius_at(self.height).abs(),
        ))
    }

    #[inline(always)]
    fn normal(&self, point: Vec3) -> Vec3 {
        let from_base = point - self.base;
        let outwards = add_scaled(from_base, self.axis, -dot(from_base, self.axis));
        add_scaled(
            normalize_or(outwards, Vec3::zeros()),
            self.axis,
            -self.flare,
        )
    }

    #[inline(always)]
    fn intersect(&self, sheared: &ShearedRay, shape: u32, sink: &mut impl HitSink) {
        let (base, axis) = (
            sheared.to_ray_axes(self.base),
            sheared.to_ray_axes(self.axis),
        );
        // The line from its point level with the base, split along and across the axis.
        let (start, per_w) = (sheared.at_z(base.z) - base, sheared.per_z() * sheared.sign);
        let (start_height, height_per_w) = (dot(start, axis), dot(per_w, axis));
        let start_across = add_scaled(start, axis, -start_height);
        let across_per_w = add_scaled(per_w, axis, -height_per_w);
        let (radius, radius_per_w) = (self.radius_at(start_height), self.flare * height_per_w);

        // Lagrange's identity gives the discriminant without cancellation for thin or flat cones.
        let reach = add_scaled(across_per_w * radius, start_across, -radius_per_w);
        let twist = cross(start_across, across_per_w);
        let discriminant = dot(reach, reach) - dot(twist, twist);
        let a = fma(-radius_per_w, radius_per_w, dot(across_per_w, across_per_w));
        // A line steeper than the cone's side always meets it, if only at the tip.
        if discriminant > 0.0 || a < 0.0 {
            let (entry, exit) = quadratic_roots(
                a,
                fma(-radius, radius_per_w, dot(start_across, across_per_w)),
                fma(-radius, radius, dot(start_across, start_across)),
                max(discriminant, 0.0),
            );
            let is_on_cone = |root: f32| {
                let height = fma(root, height_per_w, start_height);
                let error = ROUNDINGS * (start_height.abs() + self.height);
                (-error..=self.height + error).contains(&height)
                    && (self.flare.abs() <= 1.0
                        || self.is_between_rims(add_scaled(start_across, across_per_w, root)))
            };
            let hit = |root| Hit {
                w: fma(sheared.sign, base.z, root),
                shape,
                u: 0.0,
                v: 0.0,
            };
            if is_on_cone(entry) {
                sink.offer(hit(entry), a >= 0.0);
            }
            if is_on_cone(exit) {
                sink.offer(hit(exit), a < 0.0);
            }
        }
    }

    #[inline(always)]
    fn mapped(&self, point: impl Fn(Vec3) -> Vec3, length: impl Fn(f32) -> f32) -> Self {
        Self {
            base: point(self.base),
            base_radius: length(self.base_radius),
            height: length(self.height),
            ..*self
        }
    }

    /// It lies on the straight line of the side that faces the point.
    #[inline(always)]
    fn closest_point(&self, point: Wide) -> Wide {
        let (base, axis) = (
            wide::sub(wide::widen(self.base), point),
            wide::widen(self.axis),
        );
        let aside = wide::widen(Basis::around(self.axis).to_scene(Vec3::x()));
        let across = wide::cross(axis, wide::cross(axis, base));
        let outwards = if across == [0.0; 3] {
            aside
        } else {
            wide::normalized(across)
        };
        let start = wide::add_scaled(base, outwards, self.base_radius.into());
        let side = wide::scaled(
            wide::add_scaled(axis, outwards, self.flare.into()),
            self.height.into(),
        );
        let share = super::nearest::on_segment(start, wide::add_scaled(start, side, 1.0));
        wide::add_scaled(wide::add_scaled(point, start, 1.0), side, share)
    }

    #[inline(always)]
    fn magnitude(&self) -> f32 {
        largest_magnitude(self.base) + self.height + self.base_radius + self.radius_at(self.height)
    }

    #[inline(always)]
    fn axis(&self) -> Vec3 {
        self.axis
    }

    /// u runs round it, and v to the base.
    #[inline(always)]
    fn parameters(&self, point: Vec3) -> [f32; 3] {
        let local = Basis::around(self.axis).to_local(point - self.base);
        [local.x, -local.y, 1.0 - local.z / self.height]
    }

    fn area(&self) -> f64 {
        let slant = f64::from(self.height)
            * GpuFloat::sqrt(1.0 + f64::from(self.flare) * f64::from(self.flare));
        core::f64::consts::PI
            * f64::from(self.base_radius + self.radius_at(self.height).abs())
            * slant
    }

    #[inline(always)]
    fn sample(&self, _origin: Vec3, square: [f32; 2]) -> Vec3 {
        let height = self.height
            * warp::ramp(
                square[0],
                self.base_radius,
                self.radius_at(self.height).abs(),
            );
        let (radius, (sin, cos)) = (self.radius_at(height), sin_cos(square[1]));
        self.base + Basis::around(self.axis).to_scene(Vec3::new(radius * cos, radius * sin, height))
    }
}

impl Overlap for Cone {
    /// Compares heights, then radii along the direction from the axis to the cube.
    #[inline(always)]
    fn touches(&self, center: Vec3, half_side: f32) -> bool {
        let from_base = center - self.base;
        let (height, half_height) = (dot(from_base, self.axis), half_side * taxicab(self.axis));
        let (lowest, highest) = (
            max(height - half_height, 0.0),
            min(height + half_height, self.height),
        );
        let (low_radius, high_radius) = (self.radius_at(lowest), self.radius_at(highest));
        let outwards = add_scaled(from_base, self.axis, -height);
        let distance = length(outwards);
        // Within the cube's own width of the axis, `outwards` is too inexact to separate by.
        let may_reach = (distance <= half_side)
            | (distance * (distance - max(low_radius, high_radius))
                <= half_side * taxicab(outwards));
        let is_inside = fma(half_side, 1.74, distance) < min(low_radius, high_radius);
        (lowest <= highest) & may_reach & !is_inside
    }
}
