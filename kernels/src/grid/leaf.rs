//! What a ray finds in a leaf: a slab around its triangles, and then its references.
//!
//! Most rays through a leaf pass over or under the surface in it. The slab shows that for the price of the
//! load that fetches the first reference (after Laine and Karras, *Efficient Sparse Voxel Octrees*, 2010).

use bytemuck::{Pod, Zeroable};

use super::{Lattice, ReferenceList};
use crate::math::{Vec3, abs_each, dot, fma, max, min};
use crate::shapes::{Flatness, Slab, taxicab};
use crate::slice::Slice;

/// The four words that end with a list's first reference, in a grid that has slabs.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LeafHead {
    /// The leading 21, 21 and 22 bits of the three floats of a slab's normal.
    normal: [u32; 2],
    offset: f32,
    first_reference: u32,
}

impl LeafHead {
    pub const WORDS: u32 = 4;
    pub const SLAB_WORDS: u32 = 3;

    /// How many heads take the room of a list with its slab.
    #[inline(always)]
    pub fn room_for(references: u32) -> u32 {
        match references {
            0 => 0,
            _ => (Self::SLAB_WORDS + references).div_ceil(Self::WORDS),
        }
    }

    /// The slab is in lattice positions, and has the same margin as a cell.
    #[inline(always)]
    pub fn new(flatness: &Flatness, lattice: &Lattice, first_reference: u32) -> Self {
        /// Exceeds the relative error of a number that is cut short.
        const CUT: f32 = 1.0 / 2048.0;
        let Flatness {
            normal,
            anchor,
            extent,
            middle,
            half_width,
        } = *flatness;
        let half_width = fma(CUT, dot(abs_each(normal), extent), half_width);
        let normal = normal.component_mul(&lattice.unit);
        let finest = min(min(lattice.unit.x, lattice.unit.y), lattice.unit.z);
        let half_width = fma(Lattice::MARGIN, max(taxicab(normal), finest), half_width);
        // A zero would become subnormal with the next number's bits, and that is slow on some processors.
        let bits = |along: f32| {
            max((along / half_width).abs(), 1e-12)
                .copysign(along + 0.0)
                .to_bits()
        };
        let (x, y, z) = (
            bits(normal.x) >> 11,
            bits(normal.y) >> 11,
            bits(normal.z) >> 10,
        );
        let mut head = Self {
            normal: [x << 11 | y >> 10, y << 22 | z],
            offset: 0.0,
            first_reference,
        };
        head.offset = head.slab().height(lattice.position(anchor)) + middle / half_width;
        head
    }

    /// The head of a list that is not empty.
    #[inline(always)]
    pub fn of(list: ReferenceList, references: &Slice<u32>) -> Self {
        references.get_as(list.0 - Self::SLAB_WORDS)
    }

    #[inline(always)]
    pub fn slab(&self) -> Slab {
        let ([high, low], float) = (self.normal, f32::from_bits);
        Slab {
            normal: Vec3::new(float(high), float(high << 21 | low >> 11), float(low << 10)),
            offset: self.offset,
        }
    }

    #[inline(always)]
    pub(super) fn candidates(&self, list: ReferenceList) -> Candidates {
        Candidates {
            list,
            reference: self.first_reference,
        }
    }
}

/// What a ray is yet to test in a leaf. Each reference is loaded a test ahead, so that nothing waits for it.
#[derive(Clone, Copy, Debug)]
pub struct Candidates {
    list: ReferenceList,
    /// The list's first, if it has one.
    reference: u32,
}

impl Candidates {
    pub const NONE: Self = Self {
        list: ReferenceList::EMPTY,
        reference: 0,
    };

    #[inline(always)]
    pub(super) fn new(list: ReferenceList, references: &Slice<u32>) -> Self {
        let reference = if list.is_empty() {
            0
        } else {
            references.get(list.0)
        };
        Self { list, reference }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Takes the first primitive, which must exist.
    #[inline(always)]
    pub fn pop(&mut self, references: &Slice<u32>) -> u32 {
        let reference = self.reference;
        if reference & ReferenceList::LAST == 0 {
            self.list.0 += 1;
            self.reference = references.get(self.list.0);
        } else {
            self.list = ReferenceList::EMPTY;
        }
        reference & !ReferenceList::LAST
    }
}
