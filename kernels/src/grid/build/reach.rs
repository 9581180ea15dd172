//! Growing each leaf's reach, the box that a ray may skip once it has tested the leaf's list.

use bytemuck::{Pod, Zeroable};

use crate::entry::Step;
use crate::grid::{Cell, Lattice, ReferenceList, Span};
use crate::slice::{Slice, SliceMut};

/// The cube that a cell itself fills.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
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
#[derive(DeviceLayout)]
pub struct GrowReaches<'a> {
    pub root: Cell,
    pub cells: Slice<'a, Cell>,
    pub homes: Slice<'a, Home>,
    pub references: Slice<'a, u32>,
    pub grown: SliceMut<'a, Cell>,
    pub axis: u32,
    /// The length of the top level along that axis, in lattice units.
    pub length: u32,
}

/// The most neighbours that a reach grows through in one pass.
const NEIGHBOURS: u32 = 5;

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
        let own = ShortList::new(leaf.list(), &self.references);
        let mut probe = [0; 3];
        probe[U] = Lattice::wall_bits(spans[U].start() + home.width() / 2);
        probe[V] = Lattice::wall_bits(spans[V].start() + home.width() / 2);
        let mut best = worth(reach, spans);
        // The two ends take turns, and an end that has failed once is not tried again.
        let (mut forwards, mut is_other_open) = (true, true);
        for _ in 0..NEIGHBOURS {
            let beyond = if forwards {
                reach[ALONG].end()
            } else {
                reach[ALONG].start().wrapping_sub(1)
            };
            let mut has_grown = false;
            if beyond < self.length {
                probe[ALONG] = Lattice::wall_bits(beyond);
                let neighbour = self
                    .root
                    .child(&self.cells, probe)
                    .descend(&self.cells, probe);
                let mut longer = reach;
                longer[ALONG] = reach[ALONG].hull(neighbour.reach()[ALONG]);
                longer[U] = reach[U].intersection(neighbour.reach()[U]);
                longer[V] = reach[V].intersection(neighbour.reach()[V]);
                let offered = worth(longer, spans);
                let is_better =
                    longer[U].contains(spans[U]) & longer[V].contains(spans[V]) & (offered > best);
                has_grown = is_better && own.has_all_of(neighbour.list(), &self.references);
                if has_grown {
                    (reach, best) = (longer, offered);
                }
            }
            if is_other_open {
                (forwards, is_other_open) = (!forwards, has_grown);
            } else if !has_grown {
                break;
            }
        }
        Cell::leaf(reach, leaf.list())
    }
}

/// The product of the distances from a cell's centre to the six sides of its reach. Unlike the
/// volume, it values room on every side, from whichever a ray comes.
#[inline(always)]
fn worth([x, y, z]: [Span; 3], home: [Span; 3]) -> f32 {
    let room = |reach: Span, home: Span| {
        let middle = (home.start() + home.end()) / 2;
        ((middle - reach.start()) * (reach.end() - middle)) as f32
    };
    room(x, home[0]) * room(y, home[1]) * room(z, home[2])
}

/// A leaf's primitives, held in registers. A leaf with more than four is taken to have none, and
/// so grows only into empty space.
struct ShortList([u32; 4]);

impl ShortList {
    const NONE: u32 = u32::MAX;

    #[inline(always)]
    fn new(mut list: ReferenceList, references: &Slice<u32>) -> Self {
        let mut next = || {
            if list.is_empty() {
                Self::NONE
            } else {
                list.pop(references)
            }
        };
        let primitives = [next(), next(), next(), next()];
        Self(if list.is_empty() {
            primitives
        } else {
            [Self::NONE; 4]
        })
    }

    /// The order of neither list matters.
    #[inline(always)]
    fn has_all_of(&self, mut list: ReferenceList, references: &Slice<u32>) -> bool {
        let [a, b, c, d] = self.0;
        while !list.is_empty() {
            if a == Self::NONE {
                return false;
            }
            let wanted = list.pop(references);
            if (wanted != a) & (wanted != b) & (wanted != c) & (wanted != d) {
                return false;
            }
        }
        true
    }
}
