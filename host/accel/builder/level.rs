//! Counting the references of one level.

use std::sync::Arc;

use gridray_kernels::grid::Lattice;
use gridray_kernels::grid::build::{
    CountBlocks, CountItems, Footprint, Items, LargeItem, Level, Subgrid,
};
use gridray_kernels::shapes::Shapes;
use gridray_kernels::slice::Slice;

use crate::device::{Buffer, Device, DeviceError};

/// The arrays of the kernels' `Level`.
pub struct LevelBuffers {
    pub subgrids: Buffer<Subgrid>,
    subgrid_references: Buffer<u32>,
    pub counts: Buffer<u32>,
    start: u32,
}

impl LevelBuffers {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            subgrids: Buffer::empty(device),
            subgrid_references: Buffer::empty(device),
            counts: Buffer::empty(device),
            start: 0,
        }
    }

    /// Begins a level of `cells` cells in the subgrids that are in place.
    pub fn begin(&mut self, start: u32, cells: u32) -> Result<(), DeviceError> {
        self.start = start;
        self.subgrid_references
            .prepare_zeroed(self.subgrids.len())?;
        self.counts.prepare_zeroed(cells)
    }

    pub fn view(&mut self) -> Level<'_> {
        Level {
            subgrids: self.subgrids.slice(),
            subgrid_references: self.subgrid_references.slice_mut(),
            counts: self.counts.slice_mut(),
            start: self.start,
        }
    }
}

/// What goes into a level: the references of the level above with their subgrids, or for the top
/// level all primitives, in the order of `references` unless that is empty.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub shapes: Shapes<'a>,
    pub lattice: Lattice,
    pub references: Slice<'a, u32>,
    pub subgrids: Slice<'a, u32>,
}

impl<'a> Input<'a> {
    fn items(self, level: Level<'a>, footprints: &'a mut Buffer<Footprint>) -> Items<'a> {
        Items {
            level,
            shapes: self.shapes,
            lattice: self.lattice,
            references: self.references,
            subgrids: self.subgrids,
            footprints: footprints.slice_mut(),
        }
    }
}

pub struct Counter {
    device: Arc<dyn Device>,
    pub footprints: Buffer<Footprint>,
    queue: Buffer<LargeItem>,
    queued: Buffer<u64>,
}

impl Counter {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            footprints: Buffer::empty(device),
            queue: Buffer::empty(device),
            queued: Buffer::empty(device),
        }
    }

    /// Counts each cell's references, unless large primitives cover more than `most_blocks`.
    pub fn count(
        &mut self,
        level: Level,
        input: Input,
        most_blocks: u32,
    ) -> Result<bool, DeviceError> {
        let item_count = if level.start == 0 {
            input.shapes.primitive_count()
        } else {
            input.references.len()
        };
        self.footprints.prepare(item_count)?;
        self.queue.prepare(item_count)?;
        self.queued.prepare_zeroed(2)?;
        let count_items = CountItems {
            items: input.items(level, &mut self.footprints),
            queue: self.queue.slice_mut(),
            queued: self.queued.slice_mut(),
        };
        self.device.launch(&count_items, item_count)?;

        let (large_items, blocks) = CountItems::decode(self.queued.read(0)?);
        let Some(blocks) = u32::try_from(blocks)
            .ok()
            .filter(|&blocks| blocks <= most_blocks)
        else {
            return Ok(false);
        };
        self.footprints.resize(item_count + blocks)?;
        let count_blocks = CountBlocks {
            items: input.items(level, &mut self.footprints),
            queue: self.queue.slice_of(0..large_items),
            first_footprint: item_count,
        };
        self.device.launch(&count_blocks, blocks)?;
        Ok(true)
    }
}
