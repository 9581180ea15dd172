//! A grid in a device's memory.

use std::sync::Arc;

use gridray_kernels::grid::{Cell, Grid, ReferenceList};
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::Bounds;

use crate::accel::{GridKind, GridLayout};
use crate::device::{Buffer, Device};

/// The arrays of the kernels' `Grid`. Of `cells` and `lists`, the kind uses one.
pub struct DeviceGrid {
    pub kind: GridKind,
    pub layout: GridLayout,
    pub levels: u32,
    pub cells: Buffer<Cell>,
    pub lists: Buffer<ReferenceList>,
    pub references: Buffer<u32>,
    /// Those of all levels, without the words of any slabs.
    pub reference_count: u32,
    pub has_slabs: bool,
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
            layout: GridLayout::new(
                &Bounds::around(Vec3::zeros(), Vec3::zeros()),
                1.0,
                0.0,
                GridLayout::CUBES,
            ),
            levels: 0,
            cells: Buffer::empty(device),
            lists: Buffer::empty(device),
            references: Buffer::empty(device),
            reference_count: 0,
            has_slabs: false,
        }
    }

    pub fn view(&self) -> Grid<'_> {
        let GridLayout {
            lattice,
            clip,
            size,
            shift,
        } = self.layout;
        Grid {
            root: self.layout.top_level().link(0),
            cells: self.cells.slice(),
            lists: self.lists.slice(),
            references: self.references.slice(),
            lattice,
            clip,
            size,
            shift,
            kind: self.kind,
            has_slabs: self.has_slabs,
        }
    }

    pub fn summary(&self) -> GridSummary {
        GridSummary {
            kind: self.kind,
            levels: self.levels,
            top_level: self.layout.size,
            cells: self.cells.len() + self.lists.len(),
            references: self.reference_count,
            bytes: self.cells.bytes() + self.lists.bytes() + self.references.bytes(),
        }
    }
}
