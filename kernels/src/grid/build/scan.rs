//! An exclusive prefix sum, as a pyramid: sums go up, and starting places come back down.

use bytemuck::{Pod, Zeroable};

use crate::entry::Step;
use crate::slice::SliceMut;

/// What a run of cells needs. Sums saturate, so a grid too large to index is noticed.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Tally {
    pub references: u32,
    /// The subgrids that it opens in the next level, and their cells.
    pub subgrids: u32,
    pub cells: u32,
    /// The room for its lists once they have slabs, in [`crate::grid::LeafHead`]s.
    pub heads: u32,
}

impl Tally {
    /// Entries of a layer of the pyramid under one entry of the next.
    pub const GROUP: u32 = 16;

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self {
            references: self.references.saturating_add(other.references),
            subgrids: self.subgrids.saturating_add(other.subgrids),
            cells: self.cells.saturating_add(other.cells),
            heads: self.heads.saturating_add(other.heads),
        }
    }
}

/// Sums each group of a layer into the layer above.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SumTallies<'a> {
    pub layer: SliceMut<'a, Tally>,
    pub above: SliceMut<'a, Tally>,
}

impl Step for SumTallies<'_> {
    #[inline(always)]
    fn run(&self, group: u32) {
        let tallies = load_group(&self.layer, group);
        let mut sum = Tally::default();
        for tally in tallies {
            sum = sum.plus(tally);
        }
        self.above.set(group, sum);
    }
}

/// Replaces each entry of a layer by the sum of all before it, once the layer above holds such
/// sums. The top layer, whose one entry stays the total, stands for zero.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SpreadTallies<'a> {
    pub layer: SliceMut<'a, Tally>,
    pub above: SliceMut<'a, Tally>,
}

impl Step for SpreadTallies<'_> {
    #[inline(always)]
    fn run(&self, group: u32) {
        let mut before = if group == 0 {
            Tally::default()
        } else {
            self.above.get(group)
        };
        let tallies = load_group(&self.layer, group);
        for (index, tally) in (group * Tally::GROUP..).zip(tallies) {
            if index < self.layer.len() {
                self.layer.set(index, before);
            }
            before = before.plus(tally);
        }
    }
}

/// Loads a whole group before any of it is used, so that the loads overlap.
#[inline(always)]
fn load_group(layer: &SliceMut<Tally>, group: u32) -> [Tally; Tally::GROUP as usize] {
    core::array::from_fn(|offset| {
        let index = group * Tally::GROUP + offset as u32;
        if index < layer.len() {
            layer.get(index)
        } else {
            Tally::default()
        }
    })
}
