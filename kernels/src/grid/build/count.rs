//! Counting the references of each cell.

use bytemuck::{Pod, Zeroable};

use super::block::{BLOCK_SIDE, Block, CellRange};
use super::{Level, NO_SUBGRID, Subgrid};
use crate::entry::Step;
use crate::grid::{Lattice, ReferenceList};
use crate::math::partition_point;
use crate::shapes::Shapes;
use crate::slice::{Slice, SliceMut};

/// The cells of one block that a primitive overlaps, kept so that scattering tests nothing again.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Footprint {
    /// Bit `x + 4 y + 16 z` for each overlapped cell.
    pub cells: u64,
    /// The block's first cell, as an index within the level.
    pub first_cell: u32,
    pub primitive: u32,
    pub subgrid: u32,
    pub padding: u32,
}

impl Footprint {
    /// Calls `visit` with the index within the level of each overlapped cell.
    #[inline(always)]
    pub(super) fn for_each_cell(&self, subgrid: &Subgrid, mut visit: impl FnMut(u32)) {
        let [row, rows, _] = subgrid.size;
        let mut cells = self.cells;
        while cells != 0 {
            let bit = cells.trailing_zeros();
            cells &= cells - 1;
            let (x, y, z) = (
                bit % BLOCK_SIDE,
                bit / BLOCK_SIDE % BLOCK_SIDE,
                bit / BLOCK_SIDE.pow(2),
            );
            visit(self.first_cell + (z * rows + y) * row + x);
        }
    }
}

/// An item that covers several blocks.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct LargeItem {
    pub item: u32,
    /// The blocks of the items queued before it.
    pub first_block: u32,
}

/// What a level holds: on top every primitive, below it the references of the level above.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Items<'a> {
    pub level: Level<'a>,
    pub shapes: Shapes<'a>,
    pub lattice: Lattice,
    /// The references of the level above, and the subgrid that each goes into. The top level
    /// has no subgrids here, and references only if its primitives are to go in another order.
    pub references: Slice<'a, u32>,
    pub subgrids: Slice<'a, u32>,
    /// One for each item, then one for each block of a large item.
    pub footprints: SliceMut<'a, Footprint>,
}

/// A primitive in a subgrid, and the cells of its box.
struct Placement {
    primitive: u32,
    subgrid_index: u32,
    subgrid: Subgrid,
    range: CellRange,
}

impl Items<'_> {
    /// An item's primitive and subgrid; [`NO_SUBGRID`] if it takes no part in this level.
    #[inline(always)]
    fn get(&self, item: u32) -> (u32, u32) {
        let primitive = if self.references.is_empty() {
            item
        } else {
            self.references.get(item) & !ReferenceList::LAST
        };
        if !self.level.is_top() {
            (primitive, self.subgrids.get(item))
        } else if self.shapes.outlier_index(primitive).is_some() {
            (primitive, NO_SUBGRID)
        } else {
            (primitive, 0)
        }
    }

    #[inline(always)]
    fn place(&self, primitive: u32, subgrid_index: u32) -> Placement {
        let subgrid = self.level.subgrids.get(subgrid_index);
        let range = CellRange::around(&self.shapes.bounds(primitive), &self.lattice, &subgrid);
        Placement {
            primitive,
            subgrid_index,
            subgrid,
            range,
        }
    }

    /// Counts the primitive in the cells of one block.
    #[inline(always)]
    fn count(&self, placement: &Placement, block: &CellRange) -> Footprint {
        let Placement {
            primitive,
            subgrid_index,
            ref subgrid,
            ..
        } = *placement;
        let [x, y, z] = block.first;
        let footprint = Footprint {
            cells: Block::new(block, &self.lattice, subgrid).overlap(&self.shapes, primitive),
            first_cell: subgrid.first_cell + (z * subgrid.size[1] + y) * subgrid.size[0] + x,
            primitive,
            subgrid: subgrid_index,
            padding: 0,
        };
        footprint.for_each_cell(subgrid, |cell| {
            self.level.counts.fetch_add(cell, 1);
        });
        if !self.level.is_top() && footprint.cells != 0 {
            self.level
                .subgrid_references
                .fetch_add(subgrid_index, footprint.cells.count_ones());
        }
        footprint
    }
}

/// Counts each item that fits one block. The others are queued for [`CountBlocks`], so that no
/// large primitive stalls a warp.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct CountItems<'a> {
    pub items: Items<'a>,
    pub queue: SliceMut<'a, LargeItem>,
    /// Two words, zero at the start; see [`CountItems::decode`].
    pub queued: SliceMut<'a, u64>,
}

impl CountItems<'_> {
    /// The items in the queue and their blocks. The queue is valid if the blocks fit a `u32`.
    pub fn decode([both, blocks]: [u64; 2]) -> (u32, u64) {
        ((both >> 32) as u32, blocks)
    }
}

impl Step for CountItems<'_> {
    #[inline(always)]
    fn run(&self, item: u32) {
        let (primitive, subgrid) = self.items.get(item);
        let mut footprint = Footprint::zeroed();
        if subgrid != NO_SUBGRID {
            let placement = self.items.place(primitive, subgrid);
            let blocks = u64::from(placement.range.blocks());
            if blocks == 1 {
                footprint = self.items.count(&placement, &placement.range);
            } else {
                // Taking both places in one step keeps the queue sorted by first block.
                let before = self.queued.fetch_add(0, 1 << 32 | blocks);
                self.queued.fetch_add(1, blocks);
                let place = (before >> 32) as u32;
                if place < self.queue.len() {
                    self.queue.set(
                        place,
                        LargeItem {
                            item,
                            first_block: before as u32,
                        },
                    );
                }
            }
        }
        self.items.footprints.set(item, footprint);
    }
}

/// Counts the large items, one block per thread.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct CountBlocks<'a> {
    pub items: Items<'a>,
    pub queue: Slice<'a, LargeItem>,
    pub first_footprint: u32,
}

impl Step for CountBlocks<'_> {
    #[inline(always)]
    fn run(&self, block: u32) {
        let place =
            partition_point(self.queue.len(), |i| self.queue.get(i).first_block <= block) - 1;
        let large = self.queue.get(place);
        let (primitive, subgrid) = self.items.get(large.item);
        let placement = self.items.place(primitive, subgrid);
        let footprint = self.items.count(
            &placement,
            &placement.range.block(block - large.first_block),
        );
        self.items
            .footprints
            .set(self.first_footprint + block, footprint);
    }
}
