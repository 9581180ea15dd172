//! Building a uniform grid in memory of a fixed size, with nothing read back, for shapes that change
//! every step. The grid is that of a [`Prototype`], whose shapes must have no outliers.

use super::block::{Block, CellRange};
use super::{Buckets, Footprint, Subgrid};
use crate::entry::Step;
use crate::grid::GridLayout;
use crate::instance::Prototype;
use crate::slice::{Slice, SliceMut};

/// The grid may be made coarser so many times, each time to half as many cells a side.
pub const COARSENINGS: u32 = 16;

#[inline(always)]
fn layout_of(prototype: &Prototype) -> GridLayout {
    let grid = &prototype.scene.accel.grid;
    GridLayout {
        lattice: grid.lattice,
        clip: grid.clip,
        size: grid.size,
        shift: grid.shift,
    }
}

/// Adds up the cells that the primitives' boxes touch, at each coarseness.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct BoundReferences<'a> {
    pub prototype: Slice<'a, Prototype<'a>>,
    /// [`COARSENINGS`] sums, zero at the start. They leave out one cell of each primitive.
    pub sums: SliceMut<'a, u64>,
}

impl BoundReferences<'_> {
    pub const PER_THREAD: u32 = 16;
}

impl Step for BoundReferences<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let prototype = self.prototype.at(0);
        let (shapes, layout) = (prototype.scene.accel.shapes, layout_of(prototype));
        let threads = shapes.primitive_count().div_ceil(Self::PER_THREAD);
        let mut sums = [0_u64; COARSENINGS as usize];
        for turn in 0..Self::PER_THREAD {
            let primitive = thread + turn * threads;
            if primitive < shapes.primitive_count() {
                let CellRange { first, size } = CellRange::around(
                    &shapes.bounds(primitive),
                    &layout.lattice,
                    &layout.top_level(),
                );
                for (level, sum) in sums.iter_mut().enumerate() {
                    let along = |axis: usize| {
                        ((first[axis] + size[axis] - 1) >> level) - (first[axis] >> level) + 1
                    };
                    *sum += u64::from(along(0) * along(1) * along(2) - 1);
                }
            }
        }
        for (level, &sum) in sums.iter().enumerate() {
            if sum > 0 {
                self.sums.fetch_add(level as u32, sum);
            }
        }
    }
}

/// Makes the grid as much coarser as its references need in order to fit. It has one thread.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Coarsen<'a> {
    pub prototype: SliceMut<'a, Prototype<'a>>,
    pub sums: Slice<'a, u64>,
}

impl Step for Coarsen<'_> {
    #[inline(always)]
    fn run(&self, _: u32) {
        // SAFETY: no other thread runs.
        let accel = unsafe { &mut (*self.prototype.pointer(0)).scene.accel };
        let room = u64::from(accel.grid.references.len() - 1 - accel.shapes.primitive_count());
        let mut level = 0;
        while level + 1 < COARSENINGS && self.sums.get(level) > room {
            level += 1;
        }
        let [x, y, z] = accel.grid.size;
        let coarser = |cells: u32| ((cells - 1) >> level) + 1;
        (accel.grid.size, accel.grid.shift) = (
            [coarser(x), coarser(y), coarser(z)],
            accel.grid.shift + level,
        );
    }
}

/// Adds each primitive to the cells that it overlaps. Those of more than one block are queued, and shared
/// out in a second launch, so that they stall no warp.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Refill<'a> {
    pub prototype: Slice<'a, Prototype<'a>>,
    pub cells: Buckets<'a>,
    /// The cells of each small primitive, kept from counting.
    pub footprints: SliceMut<'a, Footprint>,
    /// Its length, zero at the start, and then the large primitives.
    pub queue: SliceMut<'a, u32>,
    /// Zero for the launch with one thread for each primitive; else the number of threads, a multiple of
    /// [`Refill::TEAM`].
    pub queue_threads: u32,
}

impl Refill<'_> {
    /// The threads that share one large primitive.
    pub const TEAM: u32 = 128;

    #[inline(always)]
    fn add(&self, footprint: &Footprint, subgrid: &Subgrid) {
        footprint.for_each_cell(subgrid, |cell| self.cells.add(cell, footprint.primitive));
    }
}

impl Step for Refill<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let prototype = self.prototype.at(0);
        let (shapes, layout) = (prototype.scene.accel.shapes, layout_of(prototype));
        let (subgrid, is_queue) = (layout.top_level(), self.queue_threads > 0);
        if !is_queue && !self.cells.items.is_empty() {
            return self.add(&self.footprints.get(thread), &subgrid);
        }
        let (mut turn, turns, lanes) = match is_queue {
            true => (thread / Self::TEAM, self.queue.get(0), Self::TEAM),
            false => (thread, thread + 1, 1),
        };
        while turn < turns {
            let primitive = if is_queue {
                self.queue.get(1 + turn)
            } else {
                turn
            };
            let range = CellRange::around(&shapes.bounds(primitive), &layout.lattice, &subgrid);
            if !is_queue && range.blocks() > 1 {
                self.queue.set(1 + self.queue.fetch_add(0, 1), primitive);
                return self.footprints.set(thread, bytemuck::Zeroable::zeroed());
            }
            let mut block = thread % lanes;
            while block < range.blocks() {
                let cells = range.block(block);
                let [x, y, z] = cells.first;
                let footprint = Footprint {
                    cells: Block::new(&cells, &layout.lattice, &subgrid)
                        .overlap(&shapes, primitive),
                    first_cell: (z * subgrid.size[1] + y) * subgrid.size[0] + x,
                    primitive,
                    subgrid: 0,
                    padding: 0,
                };
                self.add(&footprint, &subgrid);
                if !is_queue {
                    self.footprints.set(thread, footprint);
                }
                block += lanes;
            }
            turn += (self.queue_threads / Self::TEAM).max(1);
        }
    }
}
