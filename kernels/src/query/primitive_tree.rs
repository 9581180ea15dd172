//! The tree over a prototype's primitives, which only distances need.
//!
//! A grid's leaves repeat each primitive many times, and a point far from the surface has hundreds of them at
//! almost the same distance. Nodes with slabs tell those apart.

use crate::entry::Step;
use crate::math::{Vec3, add_scaled, dot, fma, largest_magnitude, max, max_each, min, reciprocal};
use crate::shapes::{Bounds, Flatness, Shapes, Slab};
use crate::slice::{Slice, SliceMut};
use crate::tree::Node;

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct PrimitiveTree<'a> {
    pub nodes: Slice<'a, Node>,
    /// One around the primitives of each node.
    pub slabs: Slice<'a, Slab>,
}

impl PrimitiveTree<'_> {
    /// A slab's margin covers the rounding errors of points whose coordinates are below this.
    pub(super) const REACH: f32 = 8.0;

    /// What a prototype has until distances are asked for.
    pub fn none() -> Self {
        Self {
            nodes: Slice::from_slice(&[]),
            slabs: Slice::from_slice(&[]),
        }
    }
}

/// Makes the leaf of each primitive, and of none for the threads after the last.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct BoundPrimitives<'a> {
    pub shapes: Shapes<'a>,
    pub leaves: SliceMut<'a, Node>,
}

impl Step for BoundPrimitives<'_> {
    #[inline(always)]
    fn run(&self, primitive: u32) {
        let exists = primitive < self.shapes.primitive_count();
        let bounds = if exists {
            self.shapes.bounds(primitive)
        } else {
            Bounds::empty()
        };
        self.leaves.set(primitive, Node::leaf(primitive, bounds));
    }
}

/// Gives each node of a built tree its slab.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct FitNodeSlabs<'a> {
    pub shapes: Shapes<'a>,
    pub nodes: Slice<'a, Node>,
    pub slabs: SliceMut<'a, Slab>,
}

impl Step for FitNodeSlabs<'_> {
    #[inline(always)]
    fn run(&self, node: u32) {
        /// The primitives of a higher node are seldom flat.
        const HIGHEST: u32 = 8;
        const MARGIN: f32 = 8.0 * f32::EPSILON;
        let height = (self.nodes.len() / 2).max(1).ilog2() - node.max(1).ilog2();
        let leaves = if node > 0 && height <= HIGHEST {
            1 << height
        } else {
            0
        };
        let primitive = |leaf| {
            Some(self.nodes.get((node << height) + leaf).item).filter(|&item| item != Node::NONE)
        };
        let Flatness {
            normal,
            anchor,
            extent,
            middle,
            half_width,
        } = Flatness::of(&self.shapes, leaves, primitive);
        let magnitude =
            PrimitiveTree::REACH + largest_magnitude(anchor) + largest_magnitude(extent);
        let half_width = fma(MARGIN, magnitude, half_width);
        let (normal, offset) = (
            normal / half_width,
            (dot(normal, anchor) + middle) / half_width,
        );
        self.slabs.set(node, Slab { normal, offset });
    }
}

/// The point of a slab that is closest to `point`, and its squared distance. The distance to anything in the
/// slab is at least the hypotenuse over that way and the way on from there.
#[inline(always)]
pub(super) fn foot(slab: &Slab, point: Vec3) -> (Vec3, f32) {
    let height = slab.height(point);
    let excess = height - max(min(height, 1.0), -1.0);
    let share = excess * reciprocal(max(dot(slab.normal, slab.normal), 1e-30));
    (add_scaled(point, slab.normal, -share), excess * share)
}

/// A lower bound on the squared distance to a box, or infinity if that exceeds `most`.
#[inline(always)]
pub(super) fn squared_distance(point: Vec3, margin: f32, bounds: &Bounds, most: f32) -> f32 {
    let (low, high) = (point.add_scalar(-margin), point.add_scalar(margin));
    let gap = max_each(max_each(bounds.min - high, low - bounds.max), Vec3::zeros());
    let squared = min(dot(gap, gap), f32::MAX);
    if squared <= most * (1.0 + 8.0 * f32::EPSILON) {
        squared
    } else {
        f32::INFINITY
    }
}

/// More than the rounding error of a point's coordinates, and of adding this to them.
#[inline(always)]
pub(super) fn rounding(point: Vec3) -> f32 {
    2.0 * f32::EPSILON * largest_magnitude(point)
}
