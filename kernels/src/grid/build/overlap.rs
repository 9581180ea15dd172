//! Whether a triangle touches a cube.

use crate::math::{Vec3, abs_each, cross, dot, max, min};
use crate::shapes::{Overlap, taxicab};

/// The stretch that a shape covers along one direction.
#[derive(Clone, Copy)]
struct Extent {
    middle: f32,
    half_length: f32,
}

impl Extent {
    #[inline(always)]
    fn of(a: f32, b: f32, c: f32) -> Self {
        let (low, high) = (min(min(a, b), c), max(max(a, b), c));
        Self {
            middle: 0.5 * (low + high),
            half_length: 0.5 * (high - low),
        }
    }

    #[inline(always)]
    fn meets(self, middle: f32, half_length: f32) -> bool {
        (middle - self.middle).abs() <= self.half_length + half_length
    }
}

/// A triangle's extents across one edge, as seen along each of the three axes.
#[derive(Clone, Copy)]
struct EdgeAxes {
    edge: Vec3,
    extents: [Extent; 3],
}

impl EdgeAxes {
    #[inline(always)]
    fn new(from: Vec3, to: Vec3, opposite: Vec3) -> Self {
        let edge = to - from;
        let (near, far) = (cross(edge, from), cross(edge, opposite));
        let extent = |near: f32, far: f32| Extent::of(near, near, far);
        Self {
            edge,
            extents: [
                extent(near.x, far.x),
                extent(near.y, far.y),
                extent(near.z, far.z),
            ],
        }
    }

    #[inline(always)]
    fn meets(&self, center: Vec3, half_side: f32) -> bool {
        let (middle, size) = (cross(self.edge, center), abs_each(self.edge));
        self.extents[0].meets(middle.x, half_side * (size.y + size.z))
            & self.extents[1].meets(middle.y, half_side * (size.z + size.x))
            & self.extents[2].meets(middle.z, half_side * (size.x + size.y))
    }
}

/// The thirteen axes that can separate a triangle from a cube (Akenine-Möller, *Fast 3D
/// Triangle-Box Overlap Testing*, 2001).
pub struct TriangleAxes {
    bounds: [Extent; 3],
    normal: Vec3,
    /// Measured at all three corners, because a sliver's normal is unreliable.
    thickness: Extent,
    edges: [EdgeAxes; 3],
}

impl TriangleAxes {
    #[inline(always)]
    pub fn new(a: Vec3, b: Vec3, c: Vec3) -> Self {
        let normal = cross(b - a, c - a);
        Self {
            bounds: [
                Extent::of(a.x, b.x, c.x),
                Extent::of(a.y, b.y, c.y),
                Extent::of(a.z, b.z, c.z),
            ],
            normal,
            thickness: Extent::of(dot(normal, a), dot(normal, b), dot(normal, c)),
            edges: [
                EdgeAxes::new(a, b, c),
                EdgeAxes::new(b, c, a),
                EdgeAxes::new(c, a, b),
            ],
        }
    }
}

impl Overlap for TriangleAxes {
    #[inline(always)]
    fn touches(&self, center: Vec3, half_side: f32) -> bool {
        let is_near = self.bounds[0].meets(center.x, half_side)
            & self.bounds[1].meets(center.y, half_side)
            & self.bounds[2].meets(center.z, half_side)
            & self
                .thickness
                .meets(dot(self.normal, center), half_side * taxicab(self.normal));
        is_near
            && self.edges[0].meets(center, half_side)
                & self.edges[1].meets(center, half_side)
                & self.edges[2].meets(center, half_side)
    }
}
