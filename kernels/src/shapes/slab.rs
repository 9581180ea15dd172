//! Two parallel planes around some triangles. A patch of a surface fills little of its box, but most of
//! its slab.

use bytemuck::{Pod, Zeroable};

use super::Shapes;
use crate::math::{Vec3, abs_each, cross, dot, fma, max, max_each, min, normalize_or};

/// The points whose [`Slab::height`] lies between −1 and 1. With a zero normal, that is all of them.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Slab {
    pub normal: Vec3,
    pub offset: f32,
}

impl Slab {
    #[inline(always)]
    pub fn height(&self, point: Vec3) -> f32 {
        let Self { normal, offset } = *self;
        fma(
            normal.x,
            point.x,
            fma(normal.y, point.y, fma(normal.z, point.z, -offset)),
        )
    }
}

/// How flat some primitives are, before any margin for rounding.
#[derive(Clone, Copy, Zeroable)]
pub struct Flatness {
    /// Of unit length, or zero if they have no slab.
    pub normal: Vec3,
    /// One of their corners, and how far the others are from it along each axis.
    pub anchor: Vec3,
    pub extent: Vec3,
    /// The height of their middle plane over the anchor, and their greatest distance from that plane.
    pub middle: f32,
    pub half_width: f32,
}

impl Flatness {
    /// Measures `primitive(0)` up to `primitive(count - 1)`. Only pairs of triangles have a slab.
    #[inline(always)]
    pub fn of(shapes: &Shapes, count: u32, primitive: impl Fn(u32) -> Option<u32>) -> Self {
        let (mut sum, mut anchor) = (Vec3::zeros(), Vec3::zeros());
        for primitive in (0..count).filter_map(&primitive) {
            if primitive >= shapes.first_sphere {
                return Self::zeroed();
            }
            let [a, b, c, d] = corners(shapes, primitive);
            // Faces may be wound either way, and both sides of a sheet must not cancel.
            let normal = cross(b - a, c - d);
            sum += if dot(sum, normal) < 0.0 {
                -normal
            } else {
                normal
            };
            anchor = a;
        }
        let normal = normalize_or(sum, Vec3::zeros());
        let (mut low, mut high, mut extent) = (0.0, 0.0, Vec3::zeros());
        for primitive in (0..count).filter_map(&primitive) {
            for corner in corners(shapes, primitive) {
                let height = dot(normal, corner - anchor);
                (low, high) = (min(low, height), max(high, height));
                extent = max_each(extent, abs_each(corner - anchor));
            }
        }
        Self {
            normal,
            anchor,
            extent,
            middle: 0.5 * (low + high),
            half_width: 0.5 * (high - low),
        }
    }
}

/// A lone triangle repeats its first corner.
#[inline(always)]
fn corners(shapes: &Shapes, pair: u32) -> [Vec3; 4] {
    let pair = shapes.pair(pair);
    let [a, b, c] = pair.triangle(false);
    [
        a,
        b,
        c,
        if pair.has_second() {
            pair.corner::<3>()
        } else {
            a
        },
    ]
}
