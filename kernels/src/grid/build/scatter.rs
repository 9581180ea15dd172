//! Filling the cells' lists.

use super::{Footprint, Level};
use crate::entry::Step;
use crate::grid::{Cell, ReferenceList};
use crate::slice::{Slice, SliceMut};

/// Writes each footprint's primitive into the lists of its cells.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct ScatterReferences<'a> {
    pub level: Level<'a>,
    pub footprints: Slice<'a, Footprint>,
    pub references: SliceMut<'a, u32>,
    pub first_reference: u32,
    /// Each cell's subgrid in the next level; empty when there is no next level.
    pub children: Slice<'a, u32>,
    /// The same for each of this level's references.
    pub item_subgrids: SliceMut<'a, u32>,
}

impl Step for ScatterReferences<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let footprint = self.footprints.get(index);
        let subgrid = self.level.subgrids.get(footprint.subgrid);
        if !self.level.keeps(footprint.subgrid, &subgrid) {
            return;
        }
        footprint.for_each_cell(&subgrid, |cell| {
            let place = self.level.counts.fetch_add(cell, 1);
            self.references.set(place, footprint.primitive);
            if !self.children.is_empty() {
                self.item_subgrids
                    .set(place - self.first_reference, self.children.get(cell));
            }
        });
    }
}

/// Marks the last reference of each cell.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct CloseLists<'a> {
    /// Where each cell's list ends, and so the next one starts.
    pub ends: Slice<'a, u32>,
    pub references: SliceMut<'a, u32>,
    pub first_reference: u32,
}

impl Step for CloseLists<'_> {
    #[inline(always)]
    fn run(&self, cell: u32) {
        let start = if cell == 0 {
            self.first_reference
        } else {
            self.ends.get(cell - 1)
        };
        let end = self.ends.get(cell);
        if end > start {
            self.references
                .set(end - 1, self.references.get(end - 1) | ReferenceList::LAST);
        }
    }
}

/// Sorts each leaf's list. No hit depends on the order, but the number of tests does.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SortLists<'a> {
    /// Those of a nested grid or those of a uniform one; the others are empty.
    pub cells: Slice<'a, Cell>,
    pub lists: Slice<'a, ReferenceList>,
    pub references: SliceMut<'a, u32>,
}

impl Step for SortLists<'_> {
    #[inline(always)]
    fn run(&self, cell: u32) {
        let list = match self.cells.is_empty() {
            true => self.lists.get(cell),
            false if self.cells.get(cell).is_link() => return,
            false => self.cells.get(cell).list(),
        };
        if list.is_empty() {
            return;
        }
        let (references, first) = (&self.references, list.0);
        let mut last = first;
        while references.get(last) & ReferenceList::LAST == 0 {
            last += 1;
        }
        references.set(last, references.get(last) & !ReferenceList::LAST);
        // Shell sort needs no memory or recursion, and copes with the rare long list.
        let mut gap = last - first + 1;
        while gap > 1 {
            gap = (gap / 3) | 1;
            for unsorted in first + gap..last + 1 {
                let (moving, mut place) = (references.get(unsorted), unsorted);
                while place >= first + gap && references.get(place - gap) > moving {
                    references.set(place, references.get(place - gap));
                    place -= gap;
                }
                references.set(place, moving);
            }
        }
        references.set(last, references.get(last) | ReferenceList::LAST);
    }
}
