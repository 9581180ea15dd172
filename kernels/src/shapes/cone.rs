//! Truncated cones and cylinders, with open ends.

use bytemuck::{Pod, Zeroable};

use super::{Bounds, Hit, HitSink};
use crate::math::{
    Vec3, add_scaled, cross, dot, fma, max, min, normalize_or, quadratic_roots, sqrt,
};
use crate::ray::ShearedRay;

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

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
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

    /// The outward normal at a point of the surface, of any length.
    #[inline(always)]
    pub fn normal(&self, point: Vec3) -> Vec3 {
        let from_base = point - self.base;
        let outwards = add_scaled(from_base, self.axis, -dot(from_base, self.axis));
        add_scaled(
            normalize_or(outwards, Vec3::zeros()),
            self.axis,
            -self.flare,
        )
    }

    /// On a flat cone, the offset from the axis tells where the surface ends better than height.
    #[inline(always)]
    fn is_between_rims(&self, across: Vec3) -> bool {
        let other = self.radius_at(self.height);
        let (inner, outer) = (min(self.base_radius, other), max(self.base_radius, other));
        let inner = max(fma(-ROUNDINGS, outer, inner), 0.0);
        (inner * inner..=outer * outer).contains(&dot(across, across))
    }

    #[inline(always)]
    pub(super) fn intersect(&self, sheared: &ShearedRay, shape: u32, sink: &mut impl HitSink) {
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
                sink.offer(hit(entry));
            }
            if is_on_cone(exit) {
                sink.offer(hit(exit));
            }
        }
    }
}
