//! The format of cells and of their lists of primitives.

use bytemuck::{Pod, Zeroable};

use super::Lattice;
use crate::slice::Slice;

/// A cell's primitives: the index of a run of references whose last has its top bit set.
/// Index 0 is never used, and stands for the empty list.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct ReferenceList(pub u32);

impl ReferenceList {
    pub const EMPTY: Self = Self(0);
    /// Marks the last reference of a list.
    pub const LAST: u32 = 1 << 31;

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn len(mut self, references: &Slice<u32>) -> u32 {
        let mut len = 0;
        while !self.is_empty() {
            self.pop(references);
            len += 1;
        }
        len
    }

    /// Takes the first primitive off a list that is not empty.
    #[inline(always)]
    pub fn pop(&mut self, references: &Slice<u32>) -> u32 {
        let reference = references.get(self.0);
        self.0 = if reference & Self::LAST == 0 {
            self.0 + 1
        } else {
            0
        };
        reference & !Self::LAST
    }
}

/// A range of lattice units along one axis.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Span(u32);

impl Span {
    #[inline(always)]
    pub fn new(start: u32, end: u32) -> Self {
        Self(start | end << 16)
    }

    #[inline(always)]
    pub fn start(self) -> u32 {
        self.0 & 0xffff
    }

    #[inline(always)]
    pub fn end(self) -> u32 {
        self.0 >> 16
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.start().max(other.start()), self.end().min(other.end()))
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start().min(other.start()), self.end().max(other.end()))
    }

    #[inline(always)]
    pub fn contains(self, other: Self) -> bool {
        (self.start() <= other.start()) & (other.end() <= self.end())
    }

    /// The lattice position of the end by which a ray leaves that moves by `step` (±1).
    #[inline(always)]
    pub fn exit_wall(self, step: i32) -> f32 {
        #[cfg(target_os = "cuda")]
        let bits = crate::entry::intrinsics::permute_bytes(
            self.0,
            Lattice::wall_bits(0),
            if step > 0 { 0x7324 } else { 0x7104 },
        );
        #[cfg(not(target_os = "cuda"))]
        let bits = Lattice::wall_bits((self.0 >> if step > 0 { 16 } else { 0 }) & 0xffff);
        f32::from_bits(bits)
    }
}

/// A cell of a nested grid: a leaf, or a link to the grid that it holds.
///
/// A leaf has a list of primitives and a *reach*: a box around the cell that no other primitive
/// enters. Having tested the list, a ray skips to the reach's far side (after Pérard-Gayot,
/// Kalojanov and Slusallek, *GPU Ray Tracing using Irregular Grids*, 2017).
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Cell([u32; 4]);

impl Cell {
    const LINK: u32 = 1 << 31;

    #[inline(always)]
    pub fn leaf([x, y, z]: [Span; 3], list: ReferenceList) -> Self {
        Self([x.0, y.0, z.0, list.0])
    }

    /// Links to `size` cells, each `2^shift` units wide, that start at the lattice point `corner`
    /// and are stored x first from index `first_cell`.
    #[inline(always)]
    pub fn link(first_cell: u32, corner: [u32; 3], size: [u32; 3], shift: u32) -> Self {
        let mut link = Self([
            0,
            size[0],
            size[0] * size[1],
            Self::LINK | (shift + Lattice::FRACTION_BITS),
        ]);
        // The corner is subtracted here, once, instead of in every lookup.
        let [x, y, z] = corner;
        let corner_bits = [
            Lattice::wall_bits(x),
            Lattice::wall_bits(y),
            Lattice::wall_bits(z),
        ];
        link.0[0] = first_cell.wrapping_sub(link.child_index(corner_bits));
        link
    }

    #[inline(always)]
    pub fn is_link(self) -> bool {
        self.0[3] & Self::LINK != 0
    }

    #[inline(always)]
    pub fn list(self) -> ReferenceList {
        ReferenceList(self.0[3])
    }

    #[inline(always)]
    pub fn reach(self) -> [Span; 3] {
        [Span(self.0[0]), Span(self.0[1]), Span(self.0[2])]
    }

    /// The cell at a lattice position, given as its bits, in the grid that this one links to.
    #[inline(always)]
    pub fn child(self, cells: &Slice<Cell>, position_bits: [u32; 3]) -> Cell {
        cells.get(self.child_index(position_bits))
    }

    /// Follows any links from this cell down to the leaf at such a position.
    #[inline(always)]
    pub fn descend(mut self, cells: &Slice<Cell>, position_bits: [u32; 3]) -> Cell {
        while self.is_link() {
            self = self.child(cells, position_bits);
        }
        self
    }

    #[inline(always)]
    fn child_index(self, [x, y, z]: [u32; 3]) -> u32 {
        let [base, row, slice, shift] = self.0;
        base.wrapping_add(x.wrapping_shr(shift))
            .wrapping_add(y.wrapping_shr(shift).wrapping_mul(row))
            .wrapping_add(z.wrapping_shr(shift).wrapping_mul(slice))
    }
}
