//! Pairing triangles that share an edge, by their vertices' indices.
//!
//! In each round, every free triangle proposes to the free neighbour across its longest edge, and two that
//! propose to each other are a pair. The pairs do not depend on the order of threads.

use super::Vertex;
use crate::entry::Step;
use crate::math::{hash, wide};
use crate::shapes::TriangleSource;
use crate::slice::{Slice, SliceMut};

#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Pairing<'a> {
    pub vertices: Slice<'a, Vertex>,
    pub triangles: Slice<'a, [u32; 3]>,
    /// For each triangle, zero or 1 plus the half-edge that it proposes to. A half-edge is four times its
    /// triangle, plus the corner that it starts at.
    pub proposals: SliceMut<'a, u32>,
    pub are_free: SliceMut<'a, u8>,
    /// A hash table of such half-edges, zero at the start of a round, whose length is a power of two. Of two
    /// that collide, one has to wait for the next round.
    pub edges: SliceMut<'a, u32>,
    pub round: u32,
}

/// The vertices at which an edge starts and ends, and the one across from it.
#[inline(always)]
fn turned([a, b, c]: [u32; 3], corner: u32) -> [u32; 3] {
    match corner {
        0 => [a, b, c],
        1 => [b, c, a],
        _ => [c, a, b],
    }
}

impl Pairing<'_> {
    #[inline(always)]
    fn entry(&self, from: u32, to: u32) -> u32 {
        hash(hash(from ^ self.round << 29).wrapping_add(to)) & (self.edges.len() - 1)
    }

    /// The half-edge of a triangle's partner, and its own.
    #[inline(always)]
    fn partner(&self, triangle: u32) -> Option<[u32; 2]> {
        let other = self.proposals.get(triangle).checked_sub(1)?;
        let own = self.proposals.get(other / 4).checked_sub(1)?;
        // Two triangles may share several edges, and must mean the same.
        let ends = |edge: u32| turned(self.triangles.get(edge / 4), edge % 4);
        (own / 4 == triangle && ends(own)[0] == ends(other)[1] && ends(own)[1] == ends(other)[0])
            .then_some([other, own])
    }
}

/// Finds which triangles are free, and enters their edges.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct OfferEdges<'a> {
    pub pairing: Pairing<'a>,
}

impl Step for OfferEdges<'_> {
    #[inline(always)]
    fn run(&self, triangle: u32) {
        let pairing = &self.pairing;
        let is_free = pairing.round == 0
            || (pairing.are_free.get(triangle) != 0 && pairing.partner(triangle).is_none());
        pairing.are_free.set(triangle, is_free.into());
        if is_free {
            for corner in 0..3 {
                let [from, to, _] = turned(pairing.triangles.get(triangle), corner);
                pairing
                    .edges
                    .raise_to(pairing.entry(from, to), 4 * triangle + corner + 1);
            }
        }
    }
}

#[repr(C)]
#[derive(DeviceLayout)]
pub struct ProposePairs<'a> {
    pub pairing: Pairing<'a>,
}

impl Step for ProposePairs<'_> {
    #[inline(always)]
    fn run(&self, triangle: u32) {
        let Pairing {
            vertices,
            triangles,
            proposals,
            are_free,
            edges,
            ..
        } = self.pairing;
        if are_free.get(triangle) == 0 {
            return;
        }
        let (mut best, mut proposal) = ((-1.0, 0), 0);
        for corner in 0..3 {
            let [from, to, apex] = turned(triangles.get(triangle), corner);
            let entry = edges.get(self.pairing.entry(to, from));
            let Some(edge) = entry.checked_sub(1).filter(|edge| edge / 4 != triangle) else {
                continue;
            };
            let [start, end, other_apex] = turned(triangles.get(edge / 4), edge % 4);
            let way = wide::sub(vertices.get(to).position, vertices.get(from).position);
            // Both sides of an edge must rank it alike.
            let rank = (wide::dot(way, way), hash(from.wrapping_add(to)));
            let is_better = (rank.0 > best.0) | ((rank.0 == best.0) & (rank.1 > best.1));
            if (start == to) & (end == from) & (other_apex != apex) & is_better {
                (best, proposal) = (rank, entry);
            }
        }
        proposals.set(triangle, proposal);
    }
}

/// Lists the pairs and the lone triangles. Runs of neighbours stay together, but come in any order.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct CollectPairs<'a> {
    pub pairing: Pairing<'a>,
    pub pairs: SliceMut<'a, [TriangleSource; 2]>,
    /// One word, zero at the start.
    pub count: SliceMut<'a, u32>,
}

impl CollectPairs<'_> {
    pub const PER_THREAD: u32 = 16;
}

impl Step for CollectPairs<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let first = thread * Self::PER_THREAD;
        let triangles = first..self.pairing.triangles.len().min(first + Self::PER_THREAD);
        // A pair is listed by its first triangle.
        let pair = |triangle: u32| match self.pairing.partner(triangle) {
            None => Some([TriangleSource::new(triangle, 0); 2]),
            Some([other, own]) => (triangle < other / 4).then(|| {
                [
                    TriangleSource::new(triangle, own % 4),
                    TriangleSource::new(other / 4, (other % 4 + 1) % 3),
                ]
            }),
        };
        let mut count = 0;
        for triangle in triangles.clone() {
            count += u32::from(pair(triangle).is_some());
        }
        let mut place = self.count.fetch_add(0, count);
        for triangle in triangles {
            if let Some(pair) = pair(triangle) {
                self.pairs.set(place, pair);
                place += 1;
            }
        }
    }
}
