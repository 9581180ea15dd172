//! Copying the leaves' lists, each behind its slab. The lists of cells that were split stay behind.

use crate::entry::Step;
use crate::grid::{Cell, Lattice, LeafHead, ReferenceList};
use crate::shapes::{Flatness, Shapes};
use crate::slice::{Slice, SliceMut};

/// Counts the room for each cell's list, in [`LeafHead`]s.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct MeasureLists<'a> {
    pub cells: Slice<'a, Cell>,
    pub references: Slice<'a, u32>,
    pub counts: SliceMut<'a, u32>,
}

impl Step for MeasureLists<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let cell = self.cells.get(index);
        let len = if cell.is_link() {
            0
        } else {
            cell.list().len(&self.references)
        };
        self.counts.set(index, LeafHead::room_for(len));
    }
}

/// Writes each leaf's slab and list to their place.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct FitSlabs<'a> {
    pub shapes: Shapes<'a>,
    pub lattice: Lattice,
    pub cells: SliceMut<'a, Cell>,
    pub references: Slice<'a, u32>,
    /// The scanned counts of [`MeasureLists`].
    pub places: Slice<'a, ReferenceList>,
    /// The new references.
    pub words: SliceMut<'a, u32>,
}

/// A longer list is seldom flat, and would hold up its warp.
const LONGEST_WITH_SLAB: u32 = 128;

impl Step for FitSlabs<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let place = self.places.get(index);
        if place.is_empty() {
            return;
        }
        let leaf = self.cells.get(index);
        let (len, first) = (
            leaf.list().len(&self.references),
            place.0 * LeafHead::WORDS + LeafHead::SLAB_WORDS,
        );
        let reference = |offset: u32| self.references.get(leaf.list().0 + offset);
        let measured = if len <= LONGEST_WITH_SLAB { len } else { 0 };
        let flatness = Flatness::of(&self.shapes, measured, |offset| {
            Some(reference(offset) & !ReferenceList::LAST)
        });
        let head = LeafHead::new(&flatness, &self.lattice, reference(0));
        self.words.set_as(first - LeafHead::SLAB_WORDS, head);
        for offset in 1..len {
            self.words.set(first + offset, reference(offset));
        }
        self.cells
            .set(index, Cell::leaf(leaf.reach(), ReferenceList(first)));
    }
}
