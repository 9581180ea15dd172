//! The steps that build a grid. Each runs once per primitive, reference or cell, on any device.
//!
//! A level is built by counting the references of each cell, scanning the counts, and scattering
//! the references. Its crowded cells become the subgrids of the next level, and their references
//! that level's items. Places come from scans, so every device builds the same cells; only the
//! order within a list varies.

mod block;
mod buckets;
mod count;
mod extent;
mod order;
mod overlap;
mod reach;
mod refill;
mod scan;
mod scatter;
mod slabs;
mod split;

pub use buckets::{Buckets, PlaceBuckets};
pub use count::{CountBlocks, CountItems, Footprint, Items, LargeItem};
pub use extent::{Extremes, MeasureExtent};
pub use order::OrderPrimitives;
pub use reach::{GrowReaches, Home};
pub use refill::{BoundReferences, COARSENINGS, Coarsen, Refill};
pub use scan::{SpreadTallies, SumTallies, Tally};
pub use scatter::{CloseLists, ScatterReferences, SortLists};
pub use slabs::{FitSlabs, MeasureLists};
pub use split::{EmitCells, EmitLists, LinkSubgrids, SplitRule, TallyTiles};

use bytemuck::{Pod, Zeroable};

use super::Cell;
use crate::slice::{Slice, SliceMut};

/// Cells that one thread handles in a scan. A tile never straddles two subgrids.
pub const TILE: u32 = 8;

/// Stands for the subgrid of a cell that is not split.
pub const NO_SUBGRID: u32 = u32::MAX;

/// The top level, or the grid inside one cell.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Subgrid {
    /// Its first corner, in lattice units.
    pub corner: [u32; 3],
    /// Its cells are `2^shift` units wide.
    pub shift: u32,
    pub size: [u32; 3],
    /// The index of its first cell within its level.
    pub first_cell: u32,
    /// The index in the whole grid of the cell that holds it.
    pub parent: u32,
    /// With more references than this it would not save tests, and its parent stays a leaf.
    pub most_references: u32,
    pub padding: [u32; 2],
}

impl Subgrid {
    /// The cell that links to this subgrid, in a level that starts at `level_start`.
    #[inline(always)]
    pub fn link(&self, level_start: u32) -> Cell {
        Cell::link(
            level_start + self.first_cell,
            self.corner,
            self.size,
            self.shift,
        )
    }
}

/// The level being built.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Level<'a> {
    pub subgrids: Slice<'a, Subgrid>,
    /// The references in each subgrid. The top level's are not counted.
    pub subgrid_references: SliceMut<'a, u32>,
    /// For each cell, its number of references; after the scan, where its next one goes.
    pub counts: SliceMut<'a, u32>,
    /// The index of its first cell in the whole grid, which is 0 only for the top level.
    pub start: u32,
}

impl Level<'_> {
    #[inline(always)]
    fn is_top(&self) -> bool {
        self.start == 0
    }

    /// Whether a subgrid, once counted, pays for itself.
    #[inline(always)]
    fn keeps(&self, index: u32, subgrid: &Subgrid) -> bool {
        self.subgrid_references.get(index) <= subgrid.most_references
    }
}
