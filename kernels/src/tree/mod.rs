//! Trees of boxes, for what a grid does badly: items that move every step, and distances.
//!
//! A tree is complete and binary, and is stored as a heap. So it has a fixed size, is built without
//! reading anything back, and is searched without a stack. It knows nothing of its items.

pub mod build;

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, votes};
use crate::shapes::Bounds;
use crate::slice::Slice;

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Node {
    pub min: Vec3,
    /// A leaf's item. It is [`Node::NONE`] wherever no item lies below.
    pub item: u32,
    pub max: Vec3,
    pub padding: u32,
}

impl Node {
    pub const NONE: u32 = u32::MAX;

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
            item: left.item.min(right.item),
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
    /// A power of two.
    pub leaves: u32,
}

/// A depth-first search that takes the nearer child first.
#[derive(Clone, Copy)]
pub struct Descent {
    tree: Tree,
    node: u32,
    /// Bit `k` says that the sibling of the node's `k`th ancestor is yet to be searched.
    pending: u32,
    /// Whether the next step is to a child.
    descends: bool,
}

impl Descent {
    #[inline(always)]
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            node: 0,
            pending: 1,
            descends: false,
        }
    }

    /// The next item in reach. `distance` is infinite for a box that is out of reach; the reach may
    /// shrink from one call to the next.
    #[inline(always)]
    pub fn next(&mut self, nodes: &Slice<Node>, distance: impl Fn(&Bounds) -> f32) -> Option<u32> {
        self.descends = false;
        loop {
            match self.step(nodes, &distance, false) {
                Some(Node::NONE) => {}
                found => return found,
            }
        }
    }

    /// Moves by one node, and gives its item if it is a leaf in reach, or else [`Node::NONE`]. Threads of a
    /// warp that step `together` each go wherever any of them needs to.
    #[inline(always)]
    pub fn step(
        &mut self,
        nodes: &Slice<Node>,
        distance: impl Fn(&Bounds) -> f32,
        together: bool,
    ) -> Option<u32> {
        let descends = self.descends;
        if descends {
            (self.node, self.pending) = (2 * self.node, 2 * self.pending);
        } else if self.pending == 0 {
            return None;
        } else {
            let levels = self.pending.trailing_zeros();
            (self.node, self.pending) = (self.node >> levels ^ 1, self.pending >> levels ^ 1);
        }
        let measure = |index: u32| {
            let node = nodes.get(2 * self.tree.first + index);
            let distance = distance(&node.bounds());
            (
                if node.item == Node::NONE {
                    f32::INFINITY
                } else {
                    distance
                },
                node.item,
            )
        };
        let own = measure(self.node);
        // A GPU waits once for both loads if no branch lies between them.
        let (mut other, is_measured) = (own, descends | cfg!(target_os = "cuda"));
        if is_measured {
            other = measure(self.node + u32::from(descends));
        }
        other.0 = if descends { other.0 } else { f32::INFINITY };
        let votes = |own: bool| if together { votes(own) } else { own.into() };
        let prefers_other = descends & (votes(other.0 < own.0) > votes(own.0 < other.0));
        let (nearer, farther) = if prefers_other {
            (other, own)
        } else {
            (own, other)
        };
        self.node += u32::from(prefers_other);
        self.pending |= u32::from(descends & (votes(farther.0 < f32::INFINITY) > 0));
        let (is_needed, is_leaf) = (nearer.0 < f32::INFINITY, self.node >= self.tree.leaves);
        self.descends = (votes(is_needed) > 0) & !is_leaf;
        Some(if is_needed & is_leaf {
            nearer.1
        } else {
            Node::NONE
        })
    }
}
