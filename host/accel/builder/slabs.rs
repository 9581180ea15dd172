//! Driving the last steps of a build, which give each leaf its slab.

use std::sync::Arc;

use gridray_kernels::grid::build::{FitSlabs, MeasureLists};
use gridray_kernels::grid::{LeafHead, ReferenceList};
use gridray_kernels::shapes::Shapes;

use super::level::LevelBuffers;
use super::scan::Scan;
use crate::accel::DeviceGrid;
use crate::device::{Buffer, Device, DeviceError};

pub struct SlabFitter {
    places: Buffer<ReferenceList>,
    /// It changes places with the grid's references.
    words: Buffer<u32>,
}

impl SlabFitter {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            places: Buffer::empty(device),
            words: Buffer::empty(device),
        }
    }

    /// The cells of all levels are counted and scanned as one, in the top level's buffers.
    pub fn fit(
        &mut self,
        shapes: &Shapes,
        grid: &mut DeviceGrid,
        level: &mut LevelBuffers,
        scan: &mut Scan,
    ) -> Result<(), DeviceError> {
        let (device, cells) = (Arc::clone(self.places.device()), grid.cells.len());
        level.subgrids.assign(&[grid.layout.top_level()])?;
        level.begin(0, cells)?;
        let (level, references) = (level.view(), grid.references.slice());
        device.launch(
            &MeasureLists {
                cells: grid.cells.slice(),
                references,
                counts: level.counts,
            },
            cells,
        )?;
        // The first head belongs to no list.
        let heads = 1 + scan.place(level, 1, &mut self.places)?;
        self.words.prepare(heads * LeafHead::WORDS)?;
        let fit = FitSlabs {
            shapes: *shapes,
            lattice: grid.layout.lattice,
            cells: grid.cells.slice_mut(),
            references,
            places: self.places.slice(),
            words: self.words.slice_mut(),
        };
        device.launch(&fit, cells)?;
        std::mem::swap(&mut grid.references, &mut self.words);
        Ok(())
    }
}
