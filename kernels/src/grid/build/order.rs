//! Putting primitives in about the order of their cells.
//!
//! Once a level outgrows the cache, counting and scattering in the scene's order would go to
//! memory for every reference.

use super::Subgrid;
use super::block::CellRange;
use crate::entry::Step;
use crate::grid::Lattice;
use crate::shapes::Shapes;
use crate::slice::SliceMut;

/// One pass of a counting sort by bucket: a run of top-level cells.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct OrderPrimitives<'a> {
    pub top_level: Subgrid,
    pub shapes: Shapes<'a>,
    pub lattice: Lattice,
    /// Each bucket's count, or, once they are scanned, its next place.
    pub buckets: SliceMut<'a, u32>,
    /// Empty in the pass that counts.
    pub order: SliceMut<'a, u32>,
}

impl OrderPrimitives<'_> {
    pub const CELLS_PER_BUCKET: u32 = 1024;
}

impl Step for OrderPrimitives<'_> {
    #[inline(always)]
    fn run(&self, primitive: u32) {
        let [x, y, z] = CellRange::around(
            &self.shapes.bounds(primitive),
            &self.lattice,
            &self.top_level,
        )
        .first;
        let [row, rows, _] = self.top_level.size;
        let bucket = ((z * rows + y) * row + x) / Self::CELLS_PER_BUCKET;
        let place = self.buckets.fetch_add(bucket, 1);
        if !self.order.is_empty() {
            self.order.set(place, primitive);
        }
    }
}
