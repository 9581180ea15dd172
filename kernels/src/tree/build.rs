//! The steps that build trees. The items of each are sorted along a Hilbert curve, and then paired
//! level by level. Every step has one thread for each item from `first` on.

use bytemuck::{Pod, Zeroable};

use super::{Node, Tree};
use crate::entry::Step;
use crate::grid::build::Extremes;
use crate::math::{Vec3, largest_magnitude, max, partition_point};
use crate::slice::{Slice, SliceMut};

/// An item's place in the order of its tree.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Key {
    code: u64,
    item: u32,
    tree: u32,
}

/// What the trees are built of.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct Forest<'a> {
    /// They follow each other without gaps.
    pub trees: Slice<'a, Tree>,
    /// The leaf of each item.
    pub leaves: Slice<'a, Node>,
    /// The first item of the first tree that is built.
    pub first: u32,
}

/// Finds the bounds of all leaves.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct MeasureLeaves<'a> {
    pub forest: Forest<'a>,
    pub extremes: Extremes<'a>,
}

impl Step for MeasureLeaves<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        self.extremes
            .include(&self.forest.leaves.get(self.forest.first + thread).bounds());
    }
}

#[repr(C)]
#[derive(DeviceLayout)]
pub struct MakeKeys<'a> {
    pub forest: Forest<'a>,
    pub extremes: Extremes<'a>,
    pub keys: SliceMut<'a, Key>,
}

const BITS: u32 = 20;

impl Step for MakeKeys<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let Forest {
            trees,
            leaves,
            first,
        } = self.forest;
        let (item, mut code) = (first + thread, 1 << (3 * BITS));
        let leaf = leaves.get(item);
        if leaf.item != Node::NONE {
            let whole = self.extremes.bounds();
            let width = max(largest_magnitude(whole.max - whole.min), f32::MIN_POSITIVE);
            let place: Vec3 = ((leaf.min - whole.min) + (leaf.max - whole.min)) / width;
            let cell =
                |place: f32| ((place * (1 << (BITS - 1)) as f32) as u32).min((1 << BITS) - 1);
            // Huge items come last, after the leaves without any, so that they spoil the boxes of few others.
            let is_huge = 4.0 * largest_magnitude(leaf.max - leaf.min) >= width;
            code = u64::from(is_huge) << (3 * BITS + 1)
                | hilbert([cell(place.x), cell(place.y), cell(place.z)], BITS);
        }
        let tree = partition_point(trees.len(), |tree| trees.get(tree).first <= item) - 1;
        self.keys.set(item, Key { code, item, tree });
    }
}

/// A cell's place along the Hilbert curve through `2^bits` cells a side (Skilling, *Programming the
/// Hilbert Curve*, 2004).
#[inline(always)]
pub fn hilbert([mut x, mut y, mut z]: [u32; 3], bits: u32) -> u64 {
    for level in (1..bits).rev() {
        let (bit, below) = (1 << level, (1 << level) - 1);
        x ^= if x & bit != 0 { below } else { 0 };
        let mut turn = |other: &mut u32| {
            let exchange = if *other & bit != 0 {
                0
            } else {
                (x ^ *other) & below
            };
            x ^= if *other & bit != 0 { below } else { exchange };
            *other ^= exchange;
        };
        turn(&mut y);
        turn(&mut z);
    }
    // The bits are now those of a Gray code, whose number is their running parity.
    let mut code = 0;
    for level in (0..bits).rev() {
        code =
            code << 3 | u64::from((x >> level & 1) << 2 | (y >> level & 1) << 1 | z >> level & 1);
    }
    for level in 0..6 {
        code ^= code >> (1 << level);
    }
    code
}

/// Merges each group of `ways` sorted runs, by counting the keys that come before each.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct MergeRuns<'a> {
    pub forest: Forest<'a>,
    pub keys: Slice<'a, Key>,
    pub merged: SliceMut<'a, Key>,
    /// Both are powers of two.
    pub run: u32,
    pub ways: u32,
}

impl Step for MergeRuns<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let index = self.forest.first + thread;
        let key = self.keys.get(index);
        let tree = self.forest.trees.get(key.tree);
        let (run, group) = (
            self.run.min(tree.leaves),
            (self.run * self.ways).min(tree.leaves),
        );
        let first = tree.first + ((index - tree.first) & !(group - 1));
        let (mut start, mut place) = (first, first);
        while start < first + group {
            place += match index.wrapping_sub(start) {
                own if own < run => own,
                _ => partition_point(run, |offset| {
                    let code = self.keys.get(start + offset).code;
                    (code < key.code) | ((code == key.code) & (start < index))
                }),
            };
            start += run;
        }
        self.merged.set(place, key);
    }
}

/// Fits the boxes of [`FitNodes::LEVELS`] levels above `height`, where the leaves are at 0.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct FitNodes<'a> {
    pub forest: Forest<'a>,
    pub keys: Slice<'a, Key>,
    pub nodes: SliceMut<'a, Node>,
    pub height: u32,
}

impl FitNodes<'_> {
    pub const LEVELS: u32 = 3;
}

impl Step for FitNodes<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let index = self.forest.first + thread;
        let tree = self.forest.trees.get(self.keys.get(index).tree);
        let (width, base) = (tree.leaves >> self.height, 2 * tree.first);
        let mut count = width.min(1 << Self::LEVELS);
        let offset = (index - tree.first) * count;
        if offset >= width {
            return;
        }
        let mut first = width + offset;
        if self.height == 0 {
            for leaf in 0..count {
                let item = self.keys.get(tree.first + offset + leaf).item;
                self.nodes
                    .set(base + first + leaf, self.forest.leaves.get(item));
            }
        }
        while count > 1 {
            (first, count) = (first / 2, count / 2);
            for parent in first..first + count {
                let (left, right) = (
                    self.nodes.get(base + 2 * parent),
                    self.nodes.get(base + 2 * parent + 1),
                );
                self.nodes.set(base + parent, Node::above(&left, &right));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    #[test]
    fn the_hilbert_curve_steps_from_each_cell_to_a_neighbour() {
        let mut cells =
            Vec::from_iter((0..4096).map(|index: u32| [index & 15, index >> 4 & 15, index >> 8]));
        cells.sort_by_key(|&cell| super::hilbert(cell, 4));
        let steps = |pair: &[[u32; 3]]| {
            (0..3)
                .map(|axis| pair[0][axis].abs_diff(pair[1][axis]))
                .sum::<u32>()
        };
        assert!(cells.windows(2).all(|pair| steps(pair) == 1));
    }
}
