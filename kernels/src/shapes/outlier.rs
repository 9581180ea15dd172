//! The few huge or far primitives that stay outside the grid, so that it can fit the rest.
//!
//! Their own coordinates round too coarsely to place a hit next to the rest of the scene, so each
//! also carries its surface as an equation about the scene's centre, worked out in f64.

use bytemuck::{Pod, Zeroable};

use super::{Bounds, Content, Hit, HitSink, Primitive, Shapes};
use crate::math::{Vec3, add_scaled, dot, fma, max, min, opaque, quadratic_roots};
use crate::ray::ShearedRay;
use crate::slice::Slice;

/// The plane or sphere `curvature |p|² + 2 normal·p + 2 distance = 0`, which grows outwards.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Quadric {
    pub normal: Vec3,
    pub distance: f32,
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Outlier {
    /// Grown by their own rounding error.
    pub bounds: Bounds,
    pub primitive: u32,
    /// One over a huge sphere's radius; zero for every other primitive.
    pub curvature: f32,
    /// The planes of a pair's triangles, or a huge sphere in the first.
    pub surfaces: [Quadric; 2],
}

/// A line prepared for testing against the bounds of outliers.
pub struct BoundsFilter {
    origin: Vec3,
    w_per_unit: Vec3,
}

impl BoundsFilter {
    #[inline(always)]
    pub fn new(sheared: &ShearedRay) -> Self {
        // The walk starts from the same numbers, but keeping them would cost it six registers.
        let sheared = sheared.disguised();
        Self {
            origin: sheared.point(0.0),
            w_per_unit: sheared.w_per_unit(),
        }
    }

    /// Whether the line may pass through the bounds between `near` and `far`.
    #[inline(always)]
    pub fn admits(&self, bounds: &Bounds, near: f32, far: f32) -> bool {
        /// Exceeds the relative error of a crossing.
        const SLACK: f32 = 1.0 / (1 << 21) as f32;
        let low = (bounds.min - self.origin).component_mul(&self.w_per_unit);
        let high = (bounds.max - self.origin).component_mul(&self.w_per_unit);
        let enter = max(
            max(min(low.x, high.x), min(low.y, high.y)),
            min(low.z, high.z),
        );
        let exit = min(
            min(max(low.x, high.x), max(low.y, high.y)),
            max(low.z, high.z),
        );
        // The triangle test moves the outline by the rounding error of the farthest corner.
        (fma(-2.0 * SLACK, bounds.magnitude(), enter) <= exit)
            & (fma(-SLACK, enter.abs(), enter) <= far)
            & (fma(SLACK, exit.abs(), exit) >= near)
    }
}

impl Outlier {
    /// The equation of the surface that was hit, unless the primitive's own numbers serve.
    #[inline(always)]
    pub fn surface(&self, second_of_pair: bool) -> Option<Quadric> {
        let surface = if second_of_pair {
            self.surfaces[1]
        } else {
            self.surfaces[0]
        };
        surface.distance.is_finite().then_some(surface)
    }

    /// The outward normal of `surface` at a point on it, of about unit length.
    #[inline(always)]
    pub fn normal(&self, surface: &Quadric, point: Vec3) -> Vec3 {
        add_scaled(surface.normal, point, self.curvature)
    }

    /// Offers every place where the line meets outlier number `index`.
    #[inline(always)]
    pub fn intersect(
        shapes: &Shapes,
        index: u32,
        content: Content,
        sheared: &ShearedRay,
        sink: &mut impl HitSink,
    ) {
        let outlier = shapes.outliers.get(index);
        let is_sphere = matches!(
            shapes.classify(content, outlier.primitive),
            Primitive::Sphere(_)
        );
        if is_sphere && outlier.curvature > 0.0 {
            outlier.intersect_huge_sphere(sheared, sink);
        } else {
            let mut onto_plane = OntoPlane {
                outliers: &shapes.outliers,
                index,
                sheared,
                sink,
            };
            shapes.intersect(content, outlier.primitive, sheared, &mut onto_plane);
        }
    }

    #[inline(always)]
    fn intersect_huge_sphere(&self, sheared: &ShearedRay, sink: &mut impl HitSink) {
        let normal = sheared.to_ray_axes(self.surfaces[0].normal);
        let (start, per_w) = (sheared.at_z(0.0), sheared.per_z() * sheared.sign);
        let gradient = add_scaled(normal, start, self.curvature);
        let a = self.curvature * dot(per_w, per_w);
        let half_b = dot(gradient, per_w);
        let c = fma(
            2.0,
            self.surfaces[0].distance,
            dot(gradient + normal, start),
        );
        let discriminant = fma(half_b, half_b, -(a * c));
        if discriminant > 0.0 {
            let (entry, exit) = quadratic_roots(a, half_b, c, discriminant);
            let hit = |w| Hit {
                w,
                shape: 2 * self.primitive,
                u: 0.0,
                v: 0.0,
            };
            sink.offer(hit(entry), true);
            sink.offer(hit(exit), false);
        }
    }
}

impl Quadric {
    /// Marks a primitive that has no better description than its own.
    pub const NONE: Self = Self {
        normal: Vec3::new(0.0, 0.0, 0.0),
        distance: f32::INFINITY,
    };
}

/// Leaves it to the watertight test whether a triangle is hit, and to its plane where.
struct OntoPlane<'a, S> {
    outliers: &'a Slice<'a, Outlier>,
    index: u32,
    sheared: &'a ShearedRay,
    sink: &'a mut S,
}

impl<S: HitSink> HitSink for OntoPlane<'_, S> {
    const IS_HALF_OPEN: bool = S::IS_HALF_OPEN;

    #[inline(always)]
    fn offer(&mut self, mut hit: Hit, is_entering: bool) {
        // Loaded only now, so that the planes hold no registers during the test.
        let outlier = self.outliers.get(opaque(self.index));
        if let Some(plane) = outlier.surface(hit.is_second_of_pair()) {
            let normal = self.sheared.to_ray_axes(plane.normal);
            let [offset_x, offset_y] = self.sheared.offset;
            let height = fma(normal.x, offset_x, fma(normal.y, offset_y, plane.distance));
            let w = -self.sheared.sign * height / dot(normal, self.sheared.per_z());
            if w.is_finite() {
                hit.w = w;
            }
        }
        self.sink.offer(hit, is_entering);
    }
}
