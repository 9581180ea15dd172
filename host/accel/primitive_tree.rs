//! The tree over a prototype's primitives on a device.

use std::sync::Arc;

use gridray_kernels::query::{BoundPrimitives, FitNodeSlabs, PrimitiveTree};
use gridray_kernels::shapes::{Shapes, Slab};
use gridray_kernels::tree::Tree;

use super::DeviceTrees;
use crate::device::{Buffer, Device, DeviceError, Stream};

pub struct DevicePrimitiveTree {
    tree: DeviceTrees,
    slabs: Buffer<Slab>,
}

impl DevicePrimitiveTree {
    /// Builds it in the order of the device's own stream. Only if it `deforms` can it be rebuilt.
    pub fn new(
        device: &Arc<dyn Device>,
        shapes: Shapes,
        deforms: bool,
    ) -> Result<Self, DeviceError> {
        let tree = DeviceTrees::new(
            device,
            &[Tree::leaves_for(shapes.primitive_count() as usize) as u32],
        )?;
        let (slabs, stream) = (Buffer::with_len(device, tree.nodes.len())?, device.stream());
        let mut built = Self { tree, slabs };
        if deforms {
            built.rebuild(shapes, stream)?;
        } else {
            built.bound(shapes, stream)?;
            built.tree.build_for_good()?;
            built.fit_slabs(shapes, stream)?;
        }
        Ok(built)
    }

    /// It allocates nothing and waits for nothing.
    pub fn rebuild(&mut self, shapes: Shapes, stream: &dyn Stream) -> Result<(), DeviceError> {
        self.bound(shapes, stream)?;
        self.tree.build(true, stream)?;
        self.fit_slabs(shapes, stream)
    }

    fn bound(&mut self, shapes: Shapes, stream: &dyn Stream) -> Result<(), DeviceError> {
        let leaves = self.tree.leaves.slice_mut();
        stream.launch(&BoundPrimitives { shapes, leaves }, leaves.len())
    }

    fn fit_slabs(&mut self, shapes: Shapes, stream: &dyn Stream) -> Result<(), DeviceError> {
        let (nodes, slabs) = (self.tree.nodes.slice(), self.slabs.slice_mut());
        stream.launch(
            &FitNodeSlabs {
                shapes,
                nodes,
                slabs,
            },
            nodes.len(),
        )
    }

    /// # Safety
    /// No kernel uses the view after this has been dropped.
    pub unsafe fn stored(&self) -> PrimitiveTree<'static> {
        // SAFETY: the caller's promise, and neither buffer ever grows.
        unsafe {
            PrimitiveTree {
                nodes: self.tree.nodes.stored(),
                slabs: self.slabs.stored(),
            }
        }
    }

    pub fn bytes(&self) -> u64 {
        self.tree.bytes() + self.slabs.bytes()
    }
}
