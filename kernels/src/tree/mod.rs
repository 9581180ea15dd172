//! Trees of boxes, for what a grid does badly: items that move every step, and distances.
//!
//! A tree is complete and binary, and is stored as a heap. So it has a fixed size, is built without
//! reading anything back, and is searched without a stack. It knows nothing of its items.

pub mod build;

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, max, opaque};
use crate::shapes::Bounds;
use crate::slice::Slice;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Node {
    pub min: Vec3,
    /// The one item below it, or else [`Node::NONE`] or [`Node::MANY`].
    pub item: u32,
    pub max: Vec3,
    pub padding: u32,
}

impl Node {
    pub const NONE: u32 = u32::MAX;
    pub const MANY: u32 = u32::MAX - 1;

    /// The leaf of an item. Bounds that are empty or not finite hide it.
    #[inline(always)]
    pub fn leaf(item: u32, bounds: Bounds) -> Self {
        let size = bounds.max - bounds.min;
        let is_seen = (size.x >= 0.0) & (size.x + size.y + size.z).is_finite();
        let Bounds { min, max } = if is_seen { bounds } else { Bounds::empty() };
        Self {
            min,
            item: if is_seen { item } else { Self::NONE },
            max,
            padding: 0,
        }
    }

    #[inline(always)]
    pub fn above(left: &Self, right: &Self) -> Self {
        let Bounds { min, max } = left.bounds().union(right.bounds());
        Self {
            min,
            item: match (left.item, right.item) {
                (Self::NONE, only) | (only, Self::NONE) => only,
                _ => Self::MANY,
            },
            max,
            padding: 0,
        }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds {
            min: self.min,
            max: self.max,
        }
    }
}

/// One tree of several that share their arrays. Its items are numbered from `first`, and its root is
/// the node at `2 * first + 1`.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Tree {
    pub first: u32,
    /// What [`Tree::leaves_for`] gives.
    pub leaves: u32,
}

impl Tree {
    /// A power of two. The root is never a leaf, so a search can start with its children.
    pub fn leaves_for(items: usize) -> usize {
        items.next_power_of_two().max(2)
    }
}

/// A depth-first search that takes the nearer child first.
#[derive(Clone, Copy)]
pub struct Descent {
    /// The index of its tree's node 0.
    base: u32,
    node: u32,
    /// Bit `k` says that the sibling of the node's `k`th ancestor is yet to be searched.
    pending: u32,
    /// It is 1 if the next step is to one of the node's children, and else 0.
    down: u32,
}

impl Descent {
    /// Starts in the tree whose items are numbered from `first`.
    #[inline(always)]
    pub fn new(first: u32) -> Self {
        Self {
            base: 2 * first,
            node: 1,
            pending: 0,
            down: 1,
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.down | self.pending == 0
    }

    /// The next item in reach. `distance` gets a node's index and box, and is infinite if that is out of reach.
    /// The reach may shrink from one call to the next.
    #[inline(always)]
    pub fn next(
        &mut self,
        nodes: &Slice<Node>,
        distance: impl Fn(u32, &Bounds) -> f32,
    ) -> Option<u32> {
        let mut item = Node::NONE;
        // With one way round the loop and one way out, the threads of a warp stay together.
        while (item >= Node::MANY) & !self.is_done() {
            item = self.step(nodes, &distance);
        }
        Some(opaque(item)).filter(|&item| item != Node::NONE)
    }

    /// Measures two nodes and goes to the nearer, in a search that is not done. Gives its [`Node::item`], or
    /// [`Node::NONE`] if it is out of reach.
    #[inline(always)]
    pub fn step(&mut self, nodes: &Slice<Node>, distance: impl Fn(u32, &Bounds) -> f32) -> u32 {
        if self.down == 0 {
            let levels = self.pending.trailing_zeros();
            (self.node, self.pending) = (self.node >> levels ^ 1, self.pending >> levels ^ 1);
            self.down = u32::from(nodes.get(self.base + self.node).item == Node::MANY);
        }
        // A node without many items stands in for both its children.
        let down = self.down;
        let first = self.node + self.node * down;
        let (left, right) = (self.base + first, self.base + first + down);
        let (left, right) = (
            measure(nodes, left, &distance),
            measure(nodes, right, &distance),
        );
        let (takes_right, needs_both) = (right.0 < left.0, max(left.0, right.0) < f32::INFINITY);
        let (distance, item) = if takes_right { right } else { left };
        let item = if distance < f32::INFINITY {
            item
        } else {
            Node::NONE
        };
        self.node = first + u32::from(takes_right);
        self.pending = self.pending + (self.pending + u32::from(needs_both)) * down;
        self.down = u32::from(item == Node::MANY);
        item
    }
}

/// A node's distance and item.
#[inline(always)]
fn measure(nodes: &Slice<Node>, index: u32, distance: &impl Fn(u32, &Bounds) -> f32) -> (f32, u32) {
    let node = nodes.get(index);
    let distance = distance(index, &node.bounds());
    (
        if node.item == Node::NONE {
            f32::INFINITY
        } else {
            distance
        },
        node.item,
    )
}
