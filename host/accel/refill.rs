//! A uniform grid of fixed capacity, for shapes that change at every step.

use std::sync::Arc;

use gridray_kernels::grid::build::{
    BoundReferences, Buckets, COARSENINGS, Coarsen, Footprint, PlaceBuckets, Refill, TILE,
};
use gridray_kernels::instance::Prototype;
use gridray_kernels::slice::{Slice, SliceMut};

use super::{DeviceGrid, GridKind};
use crate::device::{Buffer, Device, DeviceError, Stream};

/// The working memory for filling one such grid, which allocates nothing and waits for nothing.
pub struct Refiller {
    /// The cells that the grid's layout aims for.
    pub cells: f64,
    sums: Buffer<u64>,
    footprints: Buffer<Footprint>,
    queue: Buffer<u32>,
    taken: Buffer<u32>,
}

/// A surface leaves most cells empty, and a cloud few.
const CELLS_PER_PAIR: u64 = 16;
const CELLS_PER_SPHERE: u64 = 2;
const MOST_CELLS: u64 = 1 << 28;
const REFERENCES_PER_PRIMITIVE: u64 = 12;
/// The teams that share out the large primitives.
const TEAMS: u32 = 256;

impl Refiller {
    /// Also gives the grid, whose layout each step puts into the prototype.
    pub fn new(
        device: &Arc<dyn Device>,
        pairs: u32,
        spheres: u32,
    ) -> Result<(Self, DeviceGrid), DeviceError> {
        let primitives = pairs + spheres;
        let cells = (u64::from(pairs) * CELLS_PER_PAIR + u64::from(spheres) * CELLS_PER_SPHERE)
            .clamp(512, MOST_CELLS) as u32;
        let references =
            (u64::from(primitives) * REFERENCES_PER_PRIMITIVE + (1 << 16)).min(i32::MAX as u64);
        let mut grid = DeviceGrid::unbuilt(device, GridKind::Uniform);
        grid.lists
            .prepare((cells + cells / 4).next_multiple_of(TILE.max(PlaceBuckets::PER_THREAD)))?;
        grid.references.prepare(references as u32)?;
        let refiller = Self {
            cells: cells.into(),
            sums: Buffer::with_len(device, COARSENINGS)?,
            footprints: Buffer::with_len(device, primitives)?,
            queue: Buffer::with_len(device, primitives + 1)?,
            taken: Buffer::with_len(device, 1)?,
        };
        Ok((refiller, grid))
    }

    /// Fills the grid of the one `prototype`, whose shapes and layout are up to date.
    pub fn fill(
        &mut self,
        (prototype, changed): (Slice<Prototype<'static>>, SliceMut<Prototype<'static>>),
        grid: &mut DeviceGrid,
        stream: &dyn Stream,
    ) -> Result<(), DeviceError> {
        let primitives = self.footprints.len();
        self.sums.zero(stream)?;
        stream.launch(
            &BoundReferences {
                prototype,
                sums: self.sums.slice_mut(),
            },
            primitives.div_ceil(BoundReferences::PER_THREAD),
        )?;
        stream.launch(
            &Coarsen {
                prototype: changed,
                sums: self.sums.slice(),
            },
            1,
        )?;

        grid.lists.zero(stream)?;
        grid.references.zero(stream)?;
        self.taken.zero(stream)?;
        // SAFETY: a list is one word, and so is the queue's length. Both outlive the stream's work.
        let starts = unsafe {
            stream.zero(self.queue.address(), size_of::<u32>())?;
            SliceMut::from_address(grid.lists.address(), grid.lists.len())
        };
        let cells = Buckets {
            starts,
            items: grid.references.slice_mut(),
            marks_ends: true,
        };
        let (footprints, queue) = (self.footprints.slice_mut(), self.queue.slice_mut());
        let add_all = |cells: Buckets| {
            let step = |queue_threads| Refill {
                prototype,
                cells,
                footprints,
                queue,
                queue_threads,
            };
            stream.launch(&step(0), primitives)?;
            stream.launch(&step(TEAMS * Refill::TEAM), TEAMS * Refill::TEAM)
        };
        add_all(Buckets {
            items: SliceMut::EMPTY,
            ..cells
        })?;
        stream.launch(
            &PlaceBuckets {
                buckets: cells,
                taken: self.taken.slice_mut(),
            },
            starts.len() / PlaceBuckets::PER_THREAD,
        )?;
        add_all(cells)
    }

    pub fn bytes(&self) -> u64 {
        self.footprints.bytes() + self.queue.bytes()
    }
}
