//! Finding the instances that a ray passes, and its hits in them.

use super::box_ray::BoxRay;
use super::{Instance, TopLevel};
use crate::math::wide::{self, Wide};
use crate::query::{LocalRay, ShapeIds};
use crate::ray::{Ray, ShearedRay};
use crate::shading::Surface;
use crate::shapes::{Bounds, Content, Hit};
use crate::tree::Descent;

/// The slots of one world: those of the shared tree, and then those of its own.
#[derive(Clone, Copy)]
pub struct InstanceSearch {
    descent: Descent,
    /// Zero if no tree is left.
    next_tree: u32,
}

impl InstanceSearch {
    /// The world must exist.
    #[inline(always)]
    pub fn new(top: &TopLevel, world: u32) -> Self {
        Self {
            descent: Descent::new(0),
            next_tree: if top.trees.len() > 1 { 1 + world } else { 0 },
        }
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.descent.is_done() & (self.next_tree == 0)
    }

    /// As [`Descent::next`].
    #[inline(always)]
    pub fn next(&mut self, top: &TopLevel, distance: impl Fn(&Bounds) -> f32) -> Option<u32> {
        loop {
            let slot = self.descent.next(
                &top.nodes,
                #[inline(always)]
                |_, bounds| distance(bounds),
            );
            if slot.is_some() || self.next_tree == 0 {
                return slot;
            }
            self.descent = Descent::new(top.trees.get(core::mem::take(&mut self.next_tree)).first);
        }
    }
}

/// The points `origin + t * direction` of the scene with `near < t <= far`.
#[derive(Clone, Copy)]
pub struct WideRay {
    pub origin: Wide,
    pub direction: Wide,
    pub near: f64,
    pub far: f64,
}

/// A hit in a slot. Its `w` is of the line in that slot's space. Hits are ordered by `t`, then by slot,
/// and then as within the prototype.
#[derive(Clone, Copy)]
pub struct Found {
    pub t: f64,
    pub slot: u32,
    pub hit: Hit,
}

impl Found {
    /// No hit up to `t`.
    #[inline(always)]
    pub fn none(t: f64) -> Self {
        Self {
            t,
            slot: u32::MAX,
            hit: Hit::none(0.0),
        }
    }
}

/// One ray's search of one world.
#[derive(Clone, Copy)]
pub struct RaySearch<'a> {
    pub top: &'a TopLevel<'a>,
    pub ray: WideRay,
    pub world: u32,
    /// The number of an instance that is not hit, or [`ShapeIds::NONE`].
    pub skip: u32,
    /// The normal of a surface that the ray starts on and must not hit.
    pub leaves: Option<Wide>,
}

/// A ray in the space of one slot.
pub struct Entered {
    pub local: LocalRay,
    pub sheared: ShearedRay,
}

impl Entered {
    #[inline(always)]
    pub fn t(&self, hit: &Hit) -> f64 {
        self.local.parameter.caller_t(self.sheared.t(hit.w))
    }
}

impl<'a> RaySearch<'a> {
    /// The slots to search; none if the ray or its world is not usable.
    #[inline(always)]
    pub fn slots(&self) -> Option<InstanceSearch> {
        let WideRay {
            origin,
            direction,
            near,
            far,
        } = self.ray;
        // The exponents alone tell, and a GPU compares those in far fewer instructions.
        let exponent = |vector| (wide::magnitude(vector).to_bits() >> 52) as u32;
        let is_usable = (exponent(origin) < 0x7ff)
            & (1..0x7ff).contains(&exponent(direction))
            & (near < far)
            & (self.world < self.top.worlds);
        is_usable.then(|| InstanceSearch::new(self.top, self.world))
    }

    /// The next slot whose box the ray may pass before `far`.
    #[inline(always)]
    pub fn next(&self, slots: &mut InstanceSearch, far: f64) -> Option<u32> {
        if slots.is_done() {
            return None;
        }
        let ray = BoxRay::new(&WideRay { far, ..self.ray }, self.top.center);
        // A copy stays in registers, even if the search is parked.
        let mut own = *slots;
        let slot = own.next(
            self.top,
            #[inline(always)]
            |bounds| ray.entry(bounds),
        );
        *slots = own;
        slot
    }

    /// The ray in a slot's space. Its limits there take in all of `near` to `far`, and a little more.
    #[inline(always)]
    pub fn enter(&self, slot: u32, instance: &Instance, far: f64) -> Entered {
        let mut origin = instance.local_point(self.ray.origin);
        if let Some(normal) = self.leaves {
            let normal = wide::times(&wide::transposed(&self.top.pose(slot).linear), normal);
            let clearance = f64::from(Surface::CLEARANCE) * (2.0 + wide::longest(origin));
            origin = wide::add_scaled(origin, wide::normalized(normal), clearance);
        }
        let local = LocalRay::new(origin, wide::times(&instance.to_local, self.ray.direction));
        let widen = |t: f64, way: f64| t * (1.0 + (4.0 * f64::EPSILON).copysign(t * way));
        let sheared = ShearedRay::covering(&Ray {
            origin: local.origin,
            near: local.parameter.own_t(widen(self.ray.near, -1.0)),
            direction: local.direction,
            far: local.parameter.own_t(widen(far, 1.0)),
        });
        Entered { local, sheared }
    }

    /// Whether a hit is not on the instance that is skipped.
    #[inline(always)]
    pub fn counts(&self, slot: u32, content: Content, hit: &Hit) -> bool {
        self.skip == ShapeIds::NONE || {
            let member = self.top.members.get(slot);
            let prototype = self.top.prototypes.at(member.prototype);
            let shapes = &prototype.scene.accel.shapes;
            let (ids, _) = (prototype.sources).ids_of(shapes, content, hit, &member.first_ids);
            ids.instance != self.skip
        }
    }
}
