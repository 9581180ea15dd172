//! From counts to cells: which cells are split, and where each one's list and subgrid go.

use super::{Home, Level, NO_SUBGRID, Subgrid, TILE, Tally};
use crate::entry::Step;
use crate::grid::{Cell, LeafHead, ReferenceList};
use crate::math::partition_point;
use crate::slice::{Slice, SliceMut};

/// When a cell gets a grid of its own.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, DeviceLayout)]
pub struct SplitRule {
    /// A cell with more references than this is split.
    pub crowded_above: u32,
    /// The cells to aim for per reference.
    pub density: f32,
    /// A subgrid is kept if a line through its parent meets at most this many references per
    /// reference of the parent.
    pub worthwhile_ratio: f32,
}

impl SplitRule {
    pub const NEVER: Self = Self {
        crowded_above: u32::MAX,
        density: 0.0,
        worthwhile_ratio: 0.0,
    };

    /// Cells narrower than `2^FINEST_SHIFT` units would be mostly margin.
    const FINEST_SHIFT: u32 = 1;
    const MOST_SIDE_BITS: u32 = 5;

    /// The base-2 logarithm of the subgrid's side for a cell of `2^shift` units; 0 for none.
    #[inline(always)]
    fn side_bits(&self, references: u32, shift: u32) -> u32 {
        if references <= self.crowded_above {
            return 0;
        }
        // Times √8, so that rounding down gives the nearest power of 8.
        let cells = (references as f32 * self.density * 2.83) as u32;
        ((cells | 8).ilog2() / 3)
            .min(Self::MOST_SIDE_BITS)
            .min(shift.saturating_sub(Self::FINEST_SHIFT))
    }

    #[inline(always)]
    fn tally(&self, references: u32, shift: u32) -> Tally {
        let side_bits = self.side_bits(references, shift);
        let subgrids = u32::from(side_bits > 0);
        Tally {
            references,
            subgrids,
            cells: subgrids << (3 * side_bits),
            heads: LeafHead::room_for(references),
        }
    }
}

/// The cells that one thread handles.
struct Tile {
    subgrid: Subgrid,
    is_kept: bool,
}

impl Tile {
    #[inline(always)]
    fn new(level: &Level, tile: u32) -> Self {
        let subgrids = &level.subgrids;
        let index = partition_point(subgrids.len(), |i| {
            subgrids.get(i).first_cell <= tile * TILE
        }) - 1;
        let subgrid = subgrids.get(index);
        Self {
            subgrid,
            is_kept: level.keeps(index, &subgrid),
        }
    }

    #[inline(always)]
    fn references(&self, level: &Level, cell: u32) -> u32 {
        if self.is_kept {
            level.counts.get(cell)
        } else {
            0
        }
    }

    #[inline(always)]
    fn home(&self, cell: u32) -> Home {
        let Subgrid {
            corner,
            shift,
            size,
            first_cell,
            ..
        } = self.subgrid;
        let (row, x) = ((cell - first_cell) / size[0], (cell - first_cell) % size[0]);
        // The cells that pad the top level to whole tiles repeat its last slice, unreachably.
        let (z, y) = ((row / size[1]).min(size[2] - 1), row % size[1]);
        Home::new(
            [
                corner[0] + (x << shift),
                corner[1] + (y << shift),
                corner[2] + (z << shift),
            ],
            shift,
        )
    }
}

/// Adds up what each tile needs.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct TallyTiles<'a> {
    pub level: Level<'a>,
    pub rule: SplitRule,
    pub tallies: SliceMut<'a, Tally>,
}

impl Step for TallyTiles<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let tile = Tile::new(&self.level, index);
        let mut sum = Tally::default();
        for offset in 0..TILE {
            let references = tile.references(&self.level, index * TILE + offset);
            sum = sum.plus(self.rule.tally(references, tile.subgrid.shift));
        }
        self.tallies.set(index, sum);
    }
}

/// Writes the cells of a uniform grid.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct EmitLists<'a> {
    pub level: Level<'a>,
    /// What comes before each tile.
    pub tallies: Slice<'a, Tally>,
    pub first_reference: u32,
    pub lists: SliceMut<'a, ReferenceList>,
}

impl Step for EmitLists<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let mut start = self.first_reference + self.tallies.get(index).references;
        let counts: [u32; TILE as usize] =
            core::array::from_fn(|offset| self.level.counts.get(index * TILE + offset as u32));
        for (cell, references) in (index * TILE..).zip(counts) {
            self.lists.set(cell, list_at(start, references));
            self.level.counts.set(cell, start);
            start += references;
        }
    }
}

/// Writes a level of a nested grid as leaves, and opens the subgrids of the next.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct EmitCells<'a> {
    pub level: Level<'a>,
    pub rule: SplitRule,
    /// What comes before each tile.
    pub tallies: Slice<'a, Tally>,
    pub first_reference: u32,
    pub cells: SliceMut<'a, Cell>,
    pub homes: SliceMut<'a, Home>,
    pub next_subgrids: SliceMut<'a, Subgrid>,
    /// For each cell of the level, its subgrid in the next.
    pub children: SliceMut<'a, u32>,
}

impl Step for EmitCells<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let tile = Tile::new(&self.level, index);
        let shift = tile.subgrid.shift;
        let mut before = self.tallies.get(index);
        for cell in index * TILE..(index + 1) * TILE {
            let (references, home) = (tile.references(&self.level, cell), tile.home(cell));
            let start = self.first_reference + before.references;
            self.cells.set(
                self.level.start + cell,
                Cell::leaf(home.spans(), list_at(start, references)),
            );
            self.homes.set(self.level.start + cell, home);
            self.level.counts.set(cell, start);

            let side_bits = self.rule.side_bits(references, shift);
            self.children.set(
                cell,
                if side_bits > 0 {
                    before.subgrids
                } else {
                    NO_SUBGRID
                },
            );
            if side_bits > 0 {
                // A line through the parent crosses one in side² of the subgrid's cells.
                let columns = (1u32 << (2 * side_bits)) as f32;
                let subgrid = Subgrid {
                    corner: home.corner(),
                    shift: shift - side_bits,
                    size: [1 << side_bits; 3],
                    first_cell: before.cells,
                    parent: self.level.start + cell,
                    most_references: (references as f32 * columns * self.rule.worthwhile_ratio)
                        as u32,
                    padding: [0; 2],
                };
                self.next_subgrids.set(before.subgrids, subgrid);
            }
            before = before.plus(self.rule.tally(references, shift));
        }
    }
}

#[inline(always)]
fn list_at(start: u32, references: u32) -> ReferenceList {
    if references == 0 {
        ReferenceList::EMPTY
    } else {
        ReferenceList(start)
    }
}

/// Turns the parent of each subgrid that is kept from a leaf into a link.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct LinkSubgrids<'a> {
    pub level: Level<'a>,
    pub cells: SliceMut<'a, Cell>,
}

impl Step for LinkSubgrids<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let subgrid = self.level.subgrids.get(index);
        if self.level.keeps(index, &subgrid) {
            self.cells
                .set(subgrid.parent, subgrid.link(self.level.start));
        }
    }
}
