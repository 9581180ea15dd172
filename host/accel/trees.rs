//! Trees of boxes on a device, and the order of the steps that build them.

use std::sync::Arc;

use gridray_kernels::grid::build::Extremes;
use gridray_kernels::shapes::Bounds;
use gridray_kernels::tree::build::{FitNodes, Forest, Key, MakeKeys, MeasureLeaves, MergeRuns};
use gridray_kernels::tree::{Node, Tree};

use crate::device::{Buffer, Device, DeviceError, Stream};

/// All memory is allocated at the start, so a build allocates nothing and waits for nothing.
pub struct DeviceTrees {
    pub trees: Buffer<Tree>,
    /// The leaf of each item, which is written before a build.
    pub leaves: Buffer<Node>,
    pub nodes: Buffer<Node>,
    keys: [Buffer<Key>; 2],
    extremes: Buffer<u32>,
    /// For the first tree and then for all others, the first item and the most leaves.
    groups: [Tree; 2],
}

impl DeviceTrees {
    /// One tree for each number of leaves, as [`Tree::leaves_for`] gives it. Their sum is below 2³¹.
    pub fn new(device: &Arc<dyn Device>, sizes: &[u32]) -> Result<Self, DeviceError> {
        let mut items = 0;
        let tree = |&leaves: &u32| {
            items += leaves;
            Tree {
                first: items - leaves,
                leaves,
            }
        };
        let trees: Vec<_> = sizes.iter().map(tree).collect();
        let others = Tree {
            first: sizes[0],
            leaves: sizes[1..].iter().copied().max().unwrap_or(0),
        };
        Ok(Self {
            groups: [trees[0], others],
            trees: Buffer::from_slice(device, &trees)?,
            leaves: Buffer::with_len(device, items)?,
            nodes: Buffer::with_len(device, 2 * items)?,
            keys: [
                Buffer::with_len(device, items)?,
                Buffer::with_len(device, items)?,
            ],
            extremes: Buffer::with_len(device, 6)?,
        })
    }

    /// The first item of all trees, or of all but the first.
    pub fn first_item(&self, with_first_tree: bool) -> u32 {
        self.groups[usize::from(!with_first_tree)].first
    }

    /// Builds all trees, or all but the first.
    pub fn build(&mut self, with_first_tree: bool, stream: &dyn Stream) -> Result<(), DeviceError> {
        let first = self.first_item(with_first_tree);
        let widest = self.groups[1].leaves.max(if with_first_tree {
            self.groups[0].leaves
        } else {
            0
        });
        let forest = Forest {
            trees: self.trees.slice(),
            leaves: self.leaves.slice(),
            first,
        };
        let (threads, [keys, merged]) = (self.leaves.len() - first, &mut self.keys);
        self.extremes.zero(stream)?;
        let extremes = Extremes(self.extremes.slice_mut());
        stream.launch(&MeasureLeaves { forest, extremes }, threads)?;
        stream.launch(
            &MakeKeys {
                forest,
                extremes,
                keys: keys.slice_mut(),
            },
            threads,
        )?;

        // Short runs are merged more at a time, since a launch takes longer than their comparisons.
        let (mut run, mut ways) = (1, 16);
        while run < widest {
            stream.launch(
                &MergeRuns {
                    forest,
                    keys: keys.slice(),
                    merged: merged.slice_mut(),
                    run,
                    ways,
                },
                threads,
            )?;
            std::mem::swap(keys, merged);
            (run, ways) = (run.saturating_mul(ways), 4);
        }
        for height in (0..widest.max(2).ilog2()).step_by(FitNodes::LEVELS as usize) {
            stream.launch(
                &FitNodes {
                    forest,
                    keys: keys.slice(),
                    nodes: self.nodes.slice_mut(),
                    height,
                },
                threads,
            )?;
        }
        Ok(())
    }

    /// Builds its one tree for good, and frees all but the nodes. Halving the leaves on the host takes longer
    /// than sorting them along a curve, but a search then visits a third as many boxes.
    pub fn build_for_good(&mut self) -> Result<(), DeviceError> {
        /// More would take gigabytes of the host's memory.
        const MOST_ON_HOST: u32 = 1 << 24;
        let device = Arc::clone(self.nodes.device());
        if self.leaves.len() > MOST_ON_HOST {
            self.build(true, device.stream())?;
        } else {
            let (width, mut leaves) = (self.leaves.len() as usize, self.leaves.to_vec()?);
            leaves.retain(|leaf| leaf.item != Node::NONE);
            let mut nodes = vec![Node::leaf(Node::NONE, Bounds::empty()); 2 * width];
            halve(&mut leaves, &mut nodes[width..]);
            for parent in (1..width).rev() {
                nodes[parent] = Node::above(&nodes[2 * parent], &nodes[2 * parent + 1]);
            }
            self.nodes.assign(&nodes)?;
        }
        self.leaves = Buffer::empty(&device);
        self.keys = [Buffer::empty(&device), Buffer::empty(&device)];
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.trees.bytes() + self.leaves.bytes() + self.nodes.bytes() + 2 * self.keys[0].bytes()
    }
}

/// Puts each half of the leaves, along their longest axis, into one half of the `places`, and so on.
fn halve(leaves: &mut [Node], places: &mut [Node]) {
    const WORTH_A_TASK: usize = 4096;
    if leaves.len() < 2 {
        return places[..leaves.len()].copy_from_slice(leaves);
    }
    let whole = (leaves.iter()).fold(Bounds::empty(), |whole, leaf| whole.union(leaf.bounds()));
    let (axis, count) = ((whole.max - whole.min).imax(), leaves.len());
    let middle = |leaf: &Node| leaf.min[axis] + leaf.max[axis];
    leaves.select_nth_unstable_by(count / 2, |a, b| middle(a).total_cmp(&middle(b)));
    let ((low, high), (left, right)) = (
        leaves.split_at_mut(count / 2),
        places.split_at_mut(places.len() / 2),
    );
    if count < WORTH_A_TASK {
        halve(low, left);
        halve(high, right);
    } else {
        rayon::join(|| halve(low, left), || halve(high, right));
    }
}
