//! A caller's points, and the order in which threads take them.

use super::RaySource;
use crate::entry::Step;
use crate::grid::build::Buckets;
use crate::instance::{InstanceSearch, TopLevel};
use crate::math::largest_magnitude;
use crate::math::wide::{self, Wide};
use crate::slice::Slice;
use crate::tree::build::hilbert;

/// A launch's points, which are the origins of `source`.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Points<'a> {
    pub top: TopLevel<'a>,
    pub source: RaySource<'a>,
    /// After one unused word, the point that each thread takes; empty if they go in turn.
    pub order: Slice<'a, u32>,
}

impl Points<'_> {
    /// A thread's index, point and limit, and the slots of its world if it is usable.
    #[inline(always)]
    pub(super) fn get(&self, thread: u32) -> (u32, Wide, f64, Option<InstanceSearch>) {
        let index = if self.order.is_empty() {
            thread
        } else {
            self.order.get(thread + 1)
        };
        let position = self.source.place(index).position;
        let (point, world) = (
            self.source.origins.vector(&position),
            self.source.world(&position),
        );
        let is_usable = wide::is_finite(point) & (world < self.top.worlds);
        (
            index,
            point,
            self.source.far.number(&position),
            is_usable.then(|| InstanceSearch::new(&self.top, world)),
        )
    }
}

/// One pass of a counting sort by place, so that the points of a warp search the same boxes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct OrderPoints<'a> {
    pub points: Points<'a>,
    pub buckets: Buckets<'a>,
}

impl OrderPoints<'_> {
    const BITS: u32 = 7;
    pub const BUCKETS: u32 = 1 << (3 * Self::BITS);
}

impl Step for OrderPoints<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (top, (index, point, ..)) = (&self.points.top, self.points.get(thread));
        let root = |tree: u32| top.nodes.get(2 * top.trees.get(tree).first + 1).bounds();
        let whole = root(0).union(root(top.trees.len().min(2) - 1));
        // The scene fills the middle of a slightly wider cube.
        let width = 1.125 * largest_magnitude(whole.max - whole.min);
        let place =
            (wide::narrow(wide::sub(point, top.center)) - (whole.min + whole.max) * 0.5) / width;
        let cell = |place: f32| {
            (((place + 0.5) * (1 << Self::BITS) as f32) as u32).min((1 << Self::BITS) - 1)
        };
        self.buckets.add(
            hilbert([cell(place.x), cell(place.y), cell(place.z)], Self::BITS) as u32,
            index,
        );
    }
}
