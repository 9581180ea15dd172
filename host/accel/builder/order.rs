//! Driving the sort that puts a large scene's primitives in about the order of their cells.

use std::sync::Arc;

use gridray_kernels::grid::ReferenceList;
use gridray_kernels::grid::build::{OrderPrimitives, TILE};
use gridray_kernels::shapes::Shapes;

use super::level::LevelBuffers;
use super::scan::Scan;
use crate::accel::GridLayout;
use crate::device::{Buffer, Device, DeviceError};

pub struct Sorter {
    device: Arc<dyn Device>,
    /// The latest sort's result.
    pub order: Buffer<u32>,
    starts: Buffer<ReferenceList>,
}

impl Sorter {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            order: Buffer::empty(device),
            starts: Buffer::empty(device),
        }
    }

    /// The buckets are counted and scanned like the cells of a level, in the top level's buffers.
    pub fn sort(
        &mut self,
        shapes: &Shapes,
        layout: &GridLayout,
        level: &mut LevelBuffers,
        scan: &mut Scan,
    ) -> Result<(), DeviceError> {
        let buckets = layout
            .cells()
            .div_ceil(OrderPrimitives::CELLS_PER_BUCKET)
            .next_multiple_of(TILE);
        level.begin(0, buckets)?;
        let (level, primitives) = (level.view(), shapes.primitive_count());
        let pass = |order: &mut Buffer<u32>, places: u32| {
            order.prepare(places)?;
            let (top_level, lattice) = (layout.top_level(), layout.lattice);
            let pass = OrderPrimitives {
                top_level,
                shapes: *shapes,
                lattice,
                buckets: level.counts,
                order: order.slice_mut(),
            };
            self.device.launch(&pass, primitives)
        };
        pass(&mut self.order, 0)?;
        scan.place(level, 0, &mut self.starts)?;
        pass(&mut self.order, primitives)
    }
}
