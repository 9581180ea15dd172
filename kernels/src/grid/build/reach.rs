//! Growing each leaf's reach, the box that a ray may skip once it has tested the leaf's list.

use bytemuck::{Pod, Zeroable};

use crate::entry::Step;
use crate::grid::{Cell, Lattice, ReferenceList, Span};
use crate::math::sqrt;
use crate::view::{Slots, View};

/// The cube that a cell itself fills.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Home([u32; 2]);

impl Home {
    #[inline(always)]
    pub(super) fn new([x, y, z]: [u32; 3], shift: u32) -> Self {
        Self([x | y << 16, z | shift << 16])
    }

    #[inline(always)]
    pub(super) fn corner(self) -> [u32; 3] {
        [self.0[0] & 0xffff, self.0[0] >> 16, self.0[1] & 0xffff]
    }

    #[inline(always)]
    fn width(self) -> u32 {
        1 << (self.0[1] >> 16)
    }

    #[inline(always)]
    pub fn spans(self) -> [Span; 3] {
        let ([x, y, z], width) = (self.corner(), self.width());
        [
            Span::new(x, x + width),
            Span::new(y, y + width),
            Span::new(z, z + width),
        ]
    }
}

/// Extends every reach along one axis, through the reaches of the leaves just beyond its ends.
///
/// A neighbour that has no primitive which the leaf lacks vouches for its whole reach, so reaches
/// multiply in length with each pass. A pass reads only the result of the one before, and so does
/// not depend on the order of threads.
#[repr(C)]
pub struct GrowReaches<'a> {
    pub root: Cell,
    pub cells: View<'a, Cell>,
    pub homes: View<'a, Home>,
    pub references: View<'a, u32>,
    pub grown: Slots<'a, Cell>,
    pub axis: u32,
    /// The length of the top level along that axis, in lattice units.
    pub length: u32,
    pub hops: u32,
    pub score: u32,
}

/// Longer lists take in only empty space, since comparing them would cost more than it saves.
const LONGEST_COMPARED: u32 = 8;

impl Step for GrowReaches<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let mut cell = self.cells.get(index);
        if !cell.is_link() {
            let home = self.homes.get(index);
            cell = match self.axis {
                0 => self.grow::<0, 1, 2>(cell, home),
                1 => self.grow::<1, 2, 0>(cell, home),
                _ => self.grow::<2, 0, 1>(cell, home),
            };
        }
        self.grown.set(index, cell);
    }
}

impl GrowReaches<'_> {
    #[inline(always)]
    fn grow<const ALONG: usize, const U: usize, const V: usize>(
        &self,
        leaf: Cell,
        home: Home,
    ) -> Cell {
        let (mut reach, spans) = (leaf.reach(), home.spans());
        let mut probe = [0; 3];
        probe[U] = Lattice::wall_bits(spans[U].start() + home.width() / 2);
        probe[V] = Lattice::wall_bits(spans[V].start() + home.width() / 2);
        for turn in 0..2 * self.hops {
            let beyond = if turn % 2 == 0 {
                reach[ALONG].end()
            } else {
                reach[ALONG].start().wrapping_sub(1)
            };
            if beyond >= self.length {
                continue;
            }
            probe[ALONG] = Lattice::wall_bits(beyond);
            let neighbour = self.root.descend(&self.cells, probe);
            let mut longer = reach;
            longer[ALONG] = reach[ALONG].hull(neighbour.reach()[ALONG]);
            longer[U] = reach[U].intersection(neighbour.reach()[U]);
            longer[V] = reach[V].intersection(neighbour.reach()[V]);
            if longer[U].contains(spans[U])
                && longer[V].contains(spans[V])
                && self.worth(longer, spans) > self.worth(reach, spans)
                && self.is_subset(neighbour.list(), leaf.list())
            {
                reach = longer;
            }
        }
        Cell::leaf(reach, leaf.list())
    }

    #[inline(always)]
    fn worth(&self, [x, y, z]: [Span; 3], home: [Span; 3]) -> f32 {
        let length = |span: Span| (span.end() - span.start()) as f32;
        let sides = |span: Span, home: Span| {
            let middle = (home.start() + home.end()) as f32 * 0.5;
            (middle - span.start() as f32, span.end() as f32 - middle)
        };
        let (a, b, c) = (sides(x, home[0]), sides(y, home[1]), sides(z, home[2]));
        match self.score {
            0 => length(x) * length(y) * length(z),
            1 => 1.0 / (1.0 / length(x) + 1.0 / length(y) + 1.0 / length(z)),
            2 => (sqrt(a.0) + sqrt(a.1)) * (sqrt(b.0) + sqrt(b.1)) * (sqrt(c.0) + sqrt(c.1)),
            3 => a.0 * a.1 * b.0 * b.1 * c.0 * c.1,
            _ => {
                let mut sum = 0.0;
                for octant in 0..8 {
                    let pick = |bit: u32, pair: (f32, f32)| {
                        1.0 / if octant & bit == 0 { pair.0 } else { pair.1 }
                    };
                    let mean = 1.0 / (pick(1, a) + pick(2, b) + pick(4, c));
                    sum += if self.score == 4 { mean } else { sqrt(mean) };
                }
                sum
            }
        }
    }

    /// Whether all of `part` is known to be in `whole`. The order of neither list matters.
    #[inline(always)]
    fn is_subset(&self, mut part: ReferenceList, whole: ReferenceList) -> bool {
        while !part.is_empty() {
            let wanted = part.pop(&self.references);
            let (mut rest, mut compared, mut is_found) = (whole, 0, false);
            while !rest.is_empty() && compared < LONGEST_COMPARED {
                is_found |= rest.pop(&self.references) == wanted;
                compared += 1;
            }
            if !is_found || !rest.is_empty() {
                return false;
            }
        }
        true
    }
}
