//! The grid: a uniform grid in which a crowded cell may hold another.

pub mod build;
mod cell;
mod lattice;
mod layout;
mod leaf;
mod walk;

pub use cell::{Cell, ReferenceList, Span};
pub use lattice::Lattice;
pub use layout::GridLayout;
pub use leaf::{Candidates, LeafHead};
pub use walk::{TraverseInfo, Walk};

use crate::shapes::Bounds;
use crate::slice::Slice;

/// How the cells are stored and walked.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceLayout)]
pub enum GridKind {
    /// One level, walked cell by cell.
    Uniform,
    /// Several levels, walked by skipping.
    Nested,
}

/// A built grid.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Grid<'a> {
    /// The link to the top level of a nested grid.
    pub root: Cell,
    /// All levels of a nested grid.
    pub cells: Slice<'a, Cell>,
    /// The cells of a uniform grid.
    pub lists: Slice<'a, ReferenceList>,
    /// The primitives of each cell; see [`ReferenceList`].
    pub references: Slice<'a, u32>,
    pub lattice: Lattice,
    /// The part of the lattice that rays walk: all primitives, and half a unit more.
    /// It ends half a unit inside the cells, so no walk can step out of them.
    pub clip: Bounds,
    /// Cells per axis of the top level.
    pub size: [u32; 3],
    /// A top-level cell is `2^shift` lattice units wide.
    pub shift: u32,
    pub kind: GridKind,
    /// Whether each list begins with a [`LeafHead`]. That is so in a nested grid of mostly triangles.
    pub has_slabs: bool,
}
