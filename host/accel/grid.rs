//! A grid in a device's memory.

use std::sync::Arc;

use gridray_kernels::grid::build::SortLists;
use gridray_kernels::grid::{Cell, Grid, ReferenceList};
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::Bounds;
use gridray_kernels::slice::Slice;

use crate::accel::{GridKind, GridLayout};
use crate::device::{Buffer, Device, DeviceError};

/// The arrays of the kernels' `Grid`. Of `cells` and `lists`, the kind uses one.
pub struct DeviceGrid {
    pub kind: GridKind,
    pub layout: GridLayout,
    pub levels: u32,
    pub cells: Buffer<Cell>,
    pub lists: Buffer<ReferenceList>,
    pub references: Buffer<u32>,
}

/// The size of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSummary {
    pub kind: GridKind,
    pub levels: u32,
    pub top_level: [u32; 3],
    pub cells: u32,
    pub references: u32,
    pub bytes: u64,
}

impl GridSummary {
    /// The size of two grids together, with the shape of the larger.
    pub fn with(self, other: Self) -> Self {
        Self {
            cells: self.cells.saturating_add(other.cells),
            references: self.references.saturating_add(other.references),
            bytes: self.bytes + other.bytes,
            ..if other.bytes > self.bytes {
                other
            } else {
                self
            }
        }
    }
}

impl DeviceGrid {
    /// A grid that is yet to be built.
    pub fn unbuilt(device: &Arc<dyn Device>, kind: GridKind) -> Self {
        Self {
            kind,
            layout: GridLayout::new(&Bounds::around(Vec3::zeros(), Vec3::zeros()), 1.0, 0.0),
            levels: 0,
            cells: Buffer::empty(device),
            lists: Buffer::empty(device),
            references: Buffer::empty(device),
        }
    }

    pub fn view(&self) -> Grid<'_> {
        view(
            self.kind,
            &self.layout,
            &self.cells,
            &self.lists,
            self.references.slice(),
        )
    }

    pub fn summary(&self) -> GridSummary {
        GridSummary {
            kind: self.kind,
            levels: self.levels,
            top_level: self.layout.size,
            cells: self.cells.len() + self.lists.len(),
            references: self.references.len().saturating_sub(1),
            bytes: self.cells.bytes() + self.lists.bytes() + self.references.bytes(),
        }
    }

    /// Sorts each cell's references, so that all devices make the same tests in the same order.
    pub(super) fn sort_lists(&mut self, device: &dyn Device) -> Result<(), DeviceError> {
        let grid = view(
            self.kind,
            &self.layout,
            &self.cells,
            &self.lists,
            Slice::from_slice(&[]),
        );
        let cells = self.cells.len() + self.lists.len();
        device.launch(
            &SortLists {
                grid,
                references: self.references.slice_mut(),
            },
            cells,
        )
    }
}

fn view<'a>(
    kind: GridKind,
    layout: &GridLayout,
    cells: &'a Buffer<Cell>,
    lists: &'a Buffer<ReferenceList>,
    references: Slice<'a, u32>,
) -> Grid<'a> {
    let GridLayout {
        lattice,
        clip,
        size,
        shift,
    } = *layout;
    let root = layout.top_level().link(0);
    Grid {
        root,
        cells: cells.slice(),
        lists: lists.slice(),
        references,
        lattice,
        clip,
        size,
        shift,
        kind,
    }
}
