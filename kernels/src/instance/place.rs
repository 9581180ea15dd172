//! Taking a caller's poses, and working out where each instance is.

use bytemuck::Zeroable;

use super::{Instance, Member, Prototype, TopLevel};
use crate::entry::Step;
use crate::math::wide::{self, Affine, Wide, each};
use crate::query::{BatchShape, Element, StridedArray};
use crate::shapes::{Bounds, Shapes};
use crate::slice::{Slice, SliceMut};
use crate::tree::Node;

/// Copies one pose for each item of a batch.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct ReadPoses<'a> {
    pub shape: BatchShape,
    /// Matrices, or with quaternions positions.
    pub places: StridedArray<'a>,
    pub quaternions: StridedArray<'a>,
    pub is_scalar_last: bool,
    pub poses: SliceMut<'a, Affine>,
}

impl Step for ReadPoses<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let position = self.shape.position(index);
        let pose = if self.quaternions.element() == Element::Constant {
            self.places.affine(&position)
        } else {
            let [a, b, c] = self.quaternions.vector(&position);
            let d = self.quaternions.entry(&position, 0, 3);
            let quaternion = if self.is_scalar_last {
                [d, a, b, c]
            } else {
                [a, b, c, d]
            };
            Affine::rigid(self.places.vector(&position), quaternion)
        };
        self.poses.set(index, pose);
    }
}

/// Gives each slot from `first` on its instance and its leaf. A pose that is not finite or has no
/// inverse hides the instance.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct PlaceInstances<'a> {
    pub prototypes: Slice<'a, Prototype<'a>>,
    pub members: Slice<'a, Member>,
    pub poses: Slice<'a, Affine>,
    pub center: Wide,
    pub instances: SliceMut<'a, Instance>,
    pub leaves: SliceMut<'a, Node>,
    pub first: u32,
}

/// A box is grown by this share of its coordinates, which exceeds the error of any hit in it.
const MARGIN: f64 = 1.0 / (1 << 16) as f64;

/// Whether every hit comes from a plane's equation. Its error then grows with the ray's own distance from the
/// prototype's centre, and not with the size of the triangles.
#[inline(always)]
fn has_only_planes(shapes: &Shapes) -> bool {
    let is_plane = |index: u32| {
        let (outlier, is_lone) = (shapes.outliers.get(index), !shapes.pair(index).has_second());
        outlier.surface(false).is_some() & (outlier.surface(true).is_some() | is_lone)
    };
    shapes.are_outliers()
        && shapes.first_sphere == shapes.primitive_count()
        && (0..shapes.first_sphere).all(is_plane)
}

impl Step for PlaceInstances<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let slot = self.first + thread;
        let member = self.members.get(slot);
        let (mut instance, mut bounds) = (Instance::zeroed(), Bounds::empty());
        if member.prototype != Node::NONE {
            let (prototype, pose) = (
                self.prototypes.at(member.prototype),
                self.poses.get(member.pose),
            );
            let (scale, inverse) = (prototype.space.scale(), wide::inverse(&pose.linear));
            instance = Instance {
                to_local: each(|row| wide::scaled(inverse[row], scale)),
                origin: pose.point(prototype.space.center()),
                unit: wide::uniform_scale(&pose.linear).map_or(0.0, |own| own / scale),
                prototype: member.prototype,
                padding: 0,
            };

            let (low, high) = (
                wide::widen(prototype.bounds.min),
                wide::widen(prototype.bounds.max),
            );
            // A floor's box stays flat, so that the rays which leave the floor do not enter it.
            let is_floor = instance.unit > 0.0 && has_only_planes(&prototype.scene.accel.shapes);
            let margin = |axis: usize| match is_floor {
                true => MARGIN * low[axis].abs().max(high[axis].abs()),
                false => MARGIN * (1.0 + wide::longest(low).max(wide::longest(high))),
            };
            let middle = wide::times(
                &pose.linear,
                each(|axis| (low[axis] + high[axis]) / (2.0 * scale)),
            );
            let half = each(|axis| ((high[axis] - low[axis]) / 2.0 + margin(axis)) / scale);
            let half = wide::times(
                &each(|row| each(|column| pose.linear[row][column].abs())),
                half,
            );
            let origin = wide::sub(instance.origin, self.center);
            let (middle, away) = (wide::add_scaled(origin, middle, 1.0), wide::longest(origin));
            let half = each(|axis| {
                half[axis] + (half[axis] + middle[axis].abs() + away) * f64::from(TopLevel::SLACK)
            });
            if wide::is_finite(each(|row| wide::dot(instance.to_local[row], [1.0; 3]))) {
                bounds = Bounds {
                    min: wide::narrow(wide::sub(middle, half)),
                    max: wide::narrow(wide::add_scaled(middle, half, 1.0)),
                };
            }
        }
        self.instances.set(slot, instance);
        self.leaves.set(slot, Node::leaf(slot, bounds));
    }
}
