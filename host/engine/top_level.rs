//! The upper level on a device: where each instance is, and the trees over them.

use std::sync::Arc;

use gridray_kernels::instance::{Instance, Member, PlaceInstances, Prototype, TopLevel};
use gridray_kernels::math::wide::{Affine, Wide};
use gridray_kernels::query::{ShapeIds, SumEdges};
use gridray_kernels::shapes::Shapes;
use gridray_kernels::slice::Slice;
use gridray_kernels::trace;
use gridray_kernels::tree::{Node, Tree};

use crate::accel::{DevicePrimitiveTree, DeviceTrees};
use crate::device::{Buffer, Device, DeviceError, Stream};

/// It refers to the arrays of its prototypes, which must outlive it.
pub struct DeviceTopLevel {
    pub records: Buffer<Prototype<'static>>,
    /// The shapes of each prototype, and the tree over them once distances have been asked for.
    primitives: Vec<(Shapes<'static>, Option<DevicePrimitiveTree>)>,
    members: Buffer<Member>,
    instances: Buffer<Instance>,
    trees: DeviceTrees,
    center: Wide,
    are_meshes: bool,
}

const FILLER: Member = Member {
    first_ids: ShapeIds::ZERO,
    prototype: Node::NONE,
    pose: 0,
    first_material: 0,
    padding: 0,
};

impl DeviceTopLevel {
    /// `trees` has the members of each tree. It is usable after [`DeviceTopLevel::place`].
    pub fn new(
        device: &Arc<dyn Device>,
        prototypes: &[Prototype<'static>],
        trees: &[Vec<Member>],
        center: Wide,
    ) -> Result<Self, DeviceError> {
        let sizes = trees.iter().map(|members| Tree::leaves_for(members.len()));
        let slots: usize = sizes.clone().sum();
        if slots > 1 << 30 {
            return Err(DeviceError::TooManyElements(slots));
        }
        let filled = trees.iter().zip(sizes.clone()).flat_map(|(members, size)| {
            members
                .iter()
                .copied()
                .chain(std::iter::repeat(FILLER))
                .take(size)
        });
        Ok(Self {
            records: Buffer::from_slice(device, prototypes)?,
            primitives: prototypes
                .iter()
                .map(|prototype| (prototype.scene.accel.shapes, None))
                .collect(),
            members: Buffer::from_slice(device, &Vec::from_iter(filled))?,
            instances: Buffer::with_len(device, slots as u32)?,
            trees: DeviceTrees::new(device, &Vec::from_iter(sizes.map(|size| size as u32)))?,
            center,
            are_meshes: prototypes
                .iter()
                .all(|prototype| prototype.scene.accel.suits::<trace::Mesh>()),
        })
    }

    /// Follows the poses and the prototypes' bounds: in each world's own tree, and perhaps in the shared one.
    pub fn place(
        &mut self,
        poses: Slice<Affine>,
        with_shared: bool,
        stream: &dyn Stream,
    ) -> Result<(), DeviceError> {
        let first = self.trees.first_item(with_shared);
        let step = PlaceInstances {
            prototypes: self.records.slice(),
            members: self.members.slice(),
            poses,
            center: self.center,
            instances: self.instances.slice_mut(),
            leaves: self.trees.leaves.slice_mut(),
            first,
        };
        stream.launch(&step, self.members.len() - first)?;
        self.trees.build(with_shared, stream)
    }

    pub fn has_primitive_trees(&self) -> bool {
        self.primitives
            .last()
            .is_none_or(|(_, tree)| tree.is_some())
    }

    /// Gives each prototype a tree over its primitives, and waits for that. `deforms` tells which of
    /// them are built again.
    pub fn add_primitive_trees(
        &mut self,
        deforms: impl Fn(usize) -> bool,
    ) -> Result<(), DeviceError> {
        let device = Arc::clone(self.members.device());
        for index in 0..self.primitives.len() {
            if self.primitives[index].1.is_some() {
                continue;
            }
            let (shapes, _) = self.primitives[index];
            let tree = DevicePrimitiveTree::new(&device, shapes, deforms(index))?;
            // SAFETY: the tree lives as long as the record does.
            let stored = unsafe { tree.stored() };
            (self.records).write_field(
                index as u32,
                std::mem::offset_of!(Prototype, tree),
                &stored,
            )?;
            self.primitives[index].1 = Some(tree);
        }
        Ok(())
    }

    /// Builds a prototype's tree over its primitives again, if it has one.
    pub fn follow_primitives(
        &mut self,
        prototype: u32,
        stream: &dyn Stream,
    ) -> Result<(), DeviceError> {
        match &mut self.primitives[prototype as usize] {
            (shapes, Some(tree)) => tree.rebuild(*shapes, stream),
            (_, None) => Ok(()),
        }
    }

    /// Whether no prototype's triangles have a boundary.
    pub fn is_closed(&self) -> Result<bool, DeviceError> {
        let device = self.members.device();
        let mut sums = Buffer::zeroed(device, self.primitives.len() as u32)?;
        for (index, &(shapes, _)) in (0..).zip(&self.primitives) {
            device.launch(
                &SumEdges {
                    shapes,
                    sum: sums.slice_mut_of(index..index + 1),
                },
                shapes.first_sphere,
            )?;
        }
        Ok(sums.to_vec()?.iter().all(|&sum| sum == 0))
    }

    pub fn view<'a>(
        &'a self,
        poses: Slice<'a, Affine>,
        labels: Slice<'a, u32>,
        worlds: u32,
    ) -> TopLevel<'a> {
        TopLevel {
            prototypes: self.records.slice(),
            members: self.members.slice(),
            instances: self.instances.slice(),
            poses,
            trees: self.trees.trees.slice(),
            nodes: self.trees.nodes.slice(),
            center: self.center,
            labels,
            worlds,
            are_meshes: self.are_meshes,
        }
    }

    pub fn bytes(&self) -> u64 {
        let primitives: u64 = self
            .primitives
            .iter()
            .filter_map(|(_, tree)| tree.as_ref())
            .map(DevicePrimitiveTree::bytes)
            .sum();
        self.records.bytes()
            + self.members.bytes()
            + self.instances.bytes()
            + self.trees.bytes()
            + primitives
    }
}
