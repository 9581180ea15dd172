//! Watertight triangles, stored and tested two at a time.

use bytemuck::{Pod, Zeroable};

use super::{Bounds, Hit, HitSink, Shapes};
use crate::math::{
    Float4, RECIPROCAL_RANGE, Vec3, cross, difference_of_products, fma, max, min, opaque,
    reciprocal,
};
use crate::ray::ShearedRay;

/// Two triangles that share an edge: corners 0, 1, 2 and, wound the other way, 0, 1, 3.
/// Corner 3 is NaN for a lone triangle. Each row holds one coordinate of all four corners.
#[derive(Clone, Copy, Debug)]
pub struct TrianglePair {
    pub x: Float4,
    pub y: Float4,
    pub z: Float4,
}

/// Which of the scene's triangles half of a pair is, and which of its corners is corner 0.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct TriangleSource(u32);

impl TriangleSource {
    /// `triangle` must be below 2³⁰.
    #[inline(always)]
    pub fn new(triangle: u32, first_corner: u32) -> Self {
        Self(triangle << 2 | first_corner)
    }

    #[inline(always)]
    pub fn triangle(self) -> u32 {
        self.0 >> 2
    }

    #[inline(always)]
    pub fn first_corner(self) -> u32 {
        self.0 & 3
    }

    /// Puts values for the three places that the pair gives a triangle into the order of its corners.
    #[inline(always)]
    pub fn in_scene_order(self, is_second_of_pair: bool, [a, b, c]: [f32; 3]) -> [f32; 3] {
        let (b, c) = if is_second_of_pair { (c, b) } else { (b, c) };
        match self.0 & 3 {
            0 => [a, b, c],
            1 => [c, a, b],
            _ => [b, c, a],
        }
    }

    /// The scene triangle's corner at each of the three places that the pair gives it.
    pub fn corners(self, is_second_of_pair: bool) -> [usize; 3] {
        let first = (self.0 & 3) as usize;
        let (next, previous) = ((first + 1) % 3, (first + 2) % 3);
        if is_second_of_pair {
            [first, previous, next]
        } else {
            [first, next, previous]
        }
    }
}

/// A corner as seen along the line, which passes through x = y = 0.
#[derive(Clone, Copy)]
struct Projected {
    x: f32,
    y: f32,
    z: f32,
}

impl TrianglePair {
    #[inline(always)]
    pub fn new([a, b, c, d]: [Vec3; 4]) -> Self {
        let row = |axis: usize| Float4([a[axis], b[axis], c[axis], d[axis]]);
        Self {
            x: row(0),
            y: row(1),
            z: row(2),
        }
    }

    #[inline(always)]
    pub fn corner<const INDEX: usize>(&self) -> Vec3 {
        Vec3::new(self.x.0[INDEX], self.y.0[INDEX], self.z.0[INDEX])
    }

    #[inline(always)]
    pub fn has_second(&self) -> bool {
        !self.x.0[3].is_nan()
    }

    #[inline(always)]
    pub fn triangle(&self, second: bool) -> [Vec3; 3] {
        let apex = if second {
            self.corner::<3>()
        } else {
            self.corner::<2>()
        };
        [self.corner::<0>(), self.corner::<1>(), apex]
    }

    /// Points outwards, and is twice as long as the triangle's area.
    #[inline(always)]
    pub fn area_normal(&self, second: bool) -> Vec3 {
        let [a, b, c] = self.triangle(second);
        let normal = cross(b - a, c - a);
        if second { -normal } else { normal }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds {
            min: self.corner::<0>(),
            max: self.corner::<0>(),
        }
        .including(self.corner::<1>())
        .including(self.corner::<2>())
        .including(self.corner::<3>())
    }
}

/// A pair as seen along a line, and which of its triangles that may hit.
///
/// A corner projects to the same point in every triangle that has it, and the side of an edge
/// is decided exactly, so no line slips between neighbours.
#[derive(Clone, Copy)]
pub struct ProjectedPair {
    index: u32,
    corners: [Projected; 4],
    may_hit: [bool; 2],
}

impl ProjectedPair {
    /// The pair must be in the line's axes.
    #[inline(always)]
    pub(super) fn new(index: u32, pair: &TrianglePair, sheared: &ShearedRay) -> Self {
        let project = |corner: Vec3| Projected {
            x: fma(-sheared.slope[0], corner.z, corner.x) - sheared.offset[0],
            y: fma(-sheared.slope[1], corner.z, corner.y) - sheared.offset[1],
            z: corner.z,
        };
        let corners @ [a, b, first_apex, second_apex] = [
            project(pair.corner::<0>()),
            project(pair.corner::<1>()),
            project(pair.corner::<2>()),
            project(pair.corner::<3>()),
        ];
        // Unfused, an edge function may round to zero but never takes the wrong sign.
        let side = |from: Projected, to: Projected| from.x * to.y - from.y * to.x;
        let shared = side(a, b);
        let may_hit = |apex| (side(b, apex) * shared >= 0.0) & (side(apex, a) * shared >= 0.0);
        Self {
            index,
            corners,
            may_hit: [may_hit(first_apex), may_hit(second_apex)],
        }
    }

    #[inline(always)]
    pub fn may_be_hit(&self) -> bool {
        self.may_hit[0] | self.may_hit[1]
    }

    /// Offers the places where the line meets its triangles.
    #[inline(always)]
    pub fn intersect(&self, shapes: &Shapes, sheared: &ShearedRay, sink: &mut impl HitSink) {
        let ([a, b, first_apex, second_apex], [first, second]) = (self.corners, self.may_hit);
        if first | second {
            // One copy of the exact test serves either, so that a warp's lanes run it together.
            let (apex, shape) = (if first { first_apex } else { second_apex }, 2 * self.index);
            intersect_exactly([a, b, apex], sheared, shape + u32::from(!first), sink);
            if first & second {
                // Rare, so not worth the registers that keeping the corners would take.
                let [a, b, _, apex] = shapes.project(opaque(self.index), sheared).corners;
                intersect_exactly([a, b, apex], sheared, shape + 1, sink);
            }
        }
    }
}

/// Where the line meets a triangle does not depend on the order of its corners, so duplicate
/// faces tie exactly.
#[inline(always)]
fn intersect_exactly<S: HitSink>(
    [a, b, c]: [Projected; 3],
    sheared: &ShearedRay,
    shape: u32,
    sink: &mut S,
) {
    let side = |from: Projected, to: Projected| difference_of_products(from.x, to.y, from.y, to.x);
    let (side_a, side_b, side_c) = (side(b, c), side(c, a), side(a, b));
    let (least, most) = (
        min(min(side_a, side_b), side_c),
        max(max(side_a, side_b), side_c),
    );
    let (weight_a, weight_b, weight_c) = (side_a.abs(), side_b.abs(), side_c.abs());
    let (smaller, larger) = (min(weight_a, weight_b), max(weight_a, weight_b));
    let total = (smaller + min(larger, weight_c)) + max(larger, weight_c);
    let mut is_inside = (least >= 0.0) | (most <= 0.0);
    if S::IS_HALF_OPEN {
        // On an edge, the line counts as moved a trace along x, and far less along y.
        let is_left = |side: f32, from: Projected, to: Projected| {
            (side > 0.0)
                | ((side == 0.0) & ((from.y > to.y) | ((from.y == to.y) & (to.x > from.x))))
        };
        let (on_a, on_b, on_c) = (
            is_left(side_a, b, c),
            is_left(side_b, c, a),
            is_left(side_c, a, b),
        );
        is_inside &= (on_a == on_b) & (on_b == on_c);
    }
    // The second triangle of a pair is wound the other way.
    let is_entering = (most > 0.0) ^ (sheared.sign > 0.0) ^ (shape & 1 != 0);
    let scale = reciprocal(total);
    // One of the three terms is zero, and the sum of the other two has no order.
    let base = min(min(a.z, b.z), c.z);
    let rise = weight_a * (a.z - base) + weight_b * (b.z - base) + weight_c * (c.z - base);
    let z = fma(rise + 0.0, scale, base);
    if is_inside & RECIPROCAL_RANGE.contains(&total) {
        sink.offer(
            Hit {
                w: z * sheared.sign,
                shape,
                u: weight_b * scale,
                v: weight_c * scale,
            },
            is_entering,
        );
    }
}
