//! The upper of two levels: instances, each of which places a prototype in one world or in all.
//!
//! A prototype has its own render space and grid. A ray goes there in f64 and is rounded only then, so
//! neither speed nor precision depends on what else lies far away.

mod aggregate;
mod box_ray;
mod find;
mod place;
mod search;

pub use aggregate::InstancedScene;
pub use place::{PlaceInstances, ReadPoses};
pub use search::{Entered, Found, InstanceSearch, RaySearch, WideRay};

use bytemuck::{Pod, Zeroable};

use crate::math::wide::{self, Affine, Matrix, Wide};
use crate::math::{Vec3, normalize_or};
use crate::query::{PrimitiveTree, RenderSpace, ShapeIds, ShapeSources};
use crate::scene_view::SceneView;
use crate::shapes::Bounds;
use crate::slice::Slice;
use crate::trace::Variant;
use crate::tree::{Node, Tree};

/// Shapes and their grid. Unlike a kernel's parameters it lies in device memory, so a kernel may change it.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Prototype<'a> {
    pub scene: SceneView<'a>,
    pub sources: ShapeSources<'a>,
    pub space: RenderSpace,
    /// Of all its shapes, in that space.
    pub bounds: Bounds,
    pub tree: PrimitiveTree<'a>,
}

/// What never changes about an instance in one tree.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Member {
    /// What is added to the object and the instance of the prototype's shapes.
    pub first_ids: ShapeIds,
    /// It is [`Node::NONE`] for one that only fills up its tree.
    pub prototype: u32,
    /// Its index in [`TopLevel::poses`].
    pub pose: u32,
    /// What is added to the prototype's material indices.
    pub first_material: u32,
    pub padding: u32,
}

/// Where a [`Member`] is now.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Instance {
    /// It maps the way from `origin` to a point into the prototype's space.
    pub to_local: Matrix,
    pub origin: Wide,
    /// The length in the scene of a unit of that space; zero if that depends on the direction.
    pub unit: f64,
    pub prototype: u32,
    pub padding: u32,
}

impl Instance {
    /// About the area in the scene of a unit of area in a prototype's space. Emitters are chosen by it.
    #[inline(always)]
    pub fn area_scale([x, y, z]: &Matrix) -> f64 {
        3.0 / (wide::dot(*x, *x) + wide::dot(*y, *y) + wide::dot(*z, *z))
    }

    #[inline(always)]
    pub fn local_point(&self, point: Wide) -> Wide {
        wide::times(&self.to_local, wide::sub(point, self.origin))
    }

    /// A prototype's unit normal in the scene's axes. A mirror leaves it on the outside.
    #[inline(always)]
    pub fn scene_normal(&self, normal: Vec3) -> Vec3 {
        let [x, y, z] = self.to_local;
        // Without a turn, the bits stay those that the prototype gives by itself.
        let is_unturned =
            x[0] > 0.0 && x == [x[0], 0.0, 0.0] && y == [0.0, x[0], 0.0] && z == [0.0, 0.0, x[0]];
        let turned = wide::normalized(wide::times(
            &wide::transposed(&self.to_local),
            wide::widen(normal),
        ));
        if is_unturned {
            normal
        } else {
            normalize_or(wide::narrow(turned), normal)
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct TopLevel<'a> {
    pub prototypes: Slice<'a, Prototype<'a>>,
    /// One of each for every item of the trees. An item is called a *slot* here.
    pub members: Slice<'a, Member>,
    pub instances: Slice<'a, Instance>,
    /// From a prototype's own coordinates to the scene's.
    pub poses: Slice<'a, Affine>,
    /// The first is of what stands still in all worlds. If anything else exists, each world has one more.
    pub trees: Slice<'a, Tree>,
    pub nodes: Slice<'a, Node>,
    /// The point of the scene from which the nodes' boxes are measured.
    pub center: Wide,
    /// The label of each instance number; empty if all are 0.
    pub labels: Slice<'a, u32>,
    pub worlds: u32,
    /// Whether every prototype suits the variant `Mesh`.
    pub are_meshes: bool,
}

impl TopLevel<'_> {
    /// Boxes, and the origins of rays, are widened by this share of their coordinates. It exceeds the errors of
    /// rounding them to f32, of finding where they cross, and of meeting a plane's equation.
    const SLACK: f32 = 1.0 / (1 << 19) as f32;

    /// Whether a kernel of variant `V` can trace it.
    pub fn suits<V: Variant>(&self) -> bool {
        use crate::shapes::Content;
        V::CONTENT == Content::Anything || (V::CONTENT == Content::Triangles && self.are_meshes)
    }

    #[inline(always)]
    pub fn prototype(&self, instance: &Instance) -> &Prototype<'_> {
        self.prototypes.at(instance.prototype)
    }

    /// The shapes of a slot with its own materials.
    #[inline(always)]
    pub fn scene(&self, slot: u32) -> SceneView<'_> {
        let member = self.members.get(slot);
        let mut scene = self.prototypes.at(member.prototype).scene;
        scene.appearance.materials = scene.appearance.materials.skip(member.first_material);
        scene
    }

    #[inline(always)]
    pub fn pose(&self, slot: u32) -> Affine {
        self.poses.get(self.members.get(slot).pose)
    }

    /// A point of a slot's own space in the scene's coordinates.
    #[inline(always)]
    pub fn scene_point(&self, slot: u32, point: Wide) -> Wide {
        let space = self.prototypes.at(self.members.get(slot).prototype).space;
        self.pose(slot).point(space.to_scene(point))
    }
}
