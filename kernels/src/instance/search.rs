//! Finding the instances that a ray passes, and its hits in them.

use super::{Instance, TopLevel};
use crate::math::wide::{self, Wide};
use crate::math::{Vec3, fma, largest_magnitude, max, min, reciprocal};
use crate::observer::Observer;
use crate::query::{LocalRay, ShapeIds};
use crate::ray::{Ray, ShearedRay};
use crate::shading::Surface;
use crate::shapes::{Bounds, Content, Hit};
use crate::trace::{HitAction, HitFilter, Traversal, Variant};
use crate::tree::Descent;

/// The slots of one world: those of the shared tree, and then those of its own.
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
            descent: Descent::new(top.trees.get(0)),
            next_tree: if top.trees.len() > 1 { 1 + world } else { 0 },
        }
    }

    /// As [`Descent::next`].
    #[inline(always)]
    pub fn next(&mut self, top: &TopLevel, distance: impl Fn(&Bounds) -> f32) -> Option<u32> {
        loop {
            let slot = self.descent.next(&top.nodes, &distance);
            if slot.is_some() || self.next_tree == 0 {
                return slot;
            }
            self.descent = Descent::new(top.trees.get(core::mem::take(&mut self.next_tree)));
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
        self.local.caller_t(self.sheared.t(hit.w))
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
        let is_usable = wide::is_finite(origin)
            & wide::is_finite(direction)
            & (wide::longest(direction) > 0.0)
            & (near < far)
            & (self.world < self.top.worlds);
        is_usable.then(|| InstanceSearch::new(self.top, self.world))
    }

    /// The next slot whose box the ray may pass before `far`.
    #[inline(always)]
    pub fn next(&self, slots: &mut InstanceSearch, far: f64) -> Option<u32> {
        /// Exceeds the relative errors of the origin and of a crossing.
        const SLACK: f32 = 1.0 / (1 << 21) as f32;
        const FLATTEST: f32 = 1.0 / (1_u64 << 40) as f32;
        let WideRay {
            origin, direction, ..
        } = self.ray;
        let length = wide::power_of_two_below(wide::longest(direction));
        let direction = wide::narrow(wide::scaled(direction, wide::inverse_of_power(length)));
        let invert = |along: f32| reciprocal(max(along.abs(), FLATTEST).copysign(along));
        let inverse = Vec3::new(
            invert(direction.x),
            invert(direction.y),
            invert(direction.z),
        );
        let origin = wide::narrow(wide::sub(origin, self.top.center));
        let margin = SLACK * largest_magnitude(origin);
        let (near, far) = ((self.ray.near * length) as f32, (far * length) as f32);
        let (near, far) = (fma(-SLACK, near.abs(), near), fma(SLACK, far.abs(), far));
        slots.next(self.top, |bounds| {
            let low = (bounds.min - origin)
                .add_scalar(-margin)
                .component_mul(&inverse);
            let high = (bounds.max - origin)
                .add_scalar(margin)
                .component_mul(&inverse);
            let enter = max(
                max(min(low.x, high.x), min(low.y, high.y)),
                max(min(low.z, high.z), near),
            );
            let exit = min(
                min(max(low.x, high.x), max(low.y, high.y)),
                min(max(low.z, high.z), far),
            );
            if fma(-2.0 * SLACK, enter.abs(), enter) <= exit {
                enter
            } else {
                f32::INFINITY
            }
        })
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
        let slack = |t: f64| t.abs().min(f64::MAX) * (4.0 * f64::EPSILON);
        let sheared = ShearedRay::covering(&Ray {
            origin: local.origin,
            near: local.own_t(self.ray.near - slack(self.ray.near)),
            direction: local.direction,
            far: local.own_t(far + slack(far)),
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

    /// The hit that a filter of type `F` stops at, else the first that it keeps, else none.
    #[inline(always)]
    pub fn find<V: Variant, F: HitFilter + Default>(&self, observer: &mut impl Observer) -> Found {
        let mut best = Found::none(self.ray.far);
        let Some(mut slots) = self.slots() else {
            return best;
        };
        while let Some(slot) = self.next(&mut slots, best.t) {
            let instance = self.top.instances.get(slot);
            let (entered, accel) = (
                self.enter(slot, &instance, best.t),
                self.top.prototype(&instance).scene.accel,
            );
            let mut filter = InSlot {
                inner: F::default(),
                search: self,
                entered: &entered,
                content: V::CONTENT,
                slot,
                far: best.t,
            };
            let hit = Traversal::<V>::new(&accel, &entered.sheared).search(&mut filter, observer);
            if hit.is_some() && (entered.t(&hit) < best.t || slot < best.slot) {
                best = Found {
                    t: entered.t(&hit),
                    slot,
                    hit,
                };
                if !F::KEEPS {
                    break;
                }
            }
        }
        best
    }
}

/// Ignores the hits in a slot that lie outside the ray's limits or are skipped.
struct InSlot<'a, F> {
    inner: F,
    search: &'a RaySearch<'a>,
    entered: &'a Entered,
    content: Content,
    slot: u32,
    far: f64,
}

impl<F: HitFilter> HitFilter for InSlot<'_, F> {
    const KEEPS: bool = F::KEEPS;

    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        let t = self.entered.t(hit);
        if (t > self.search.ray.near) & (t <= self.far)
            && self.search.counts(self.slot, self.content, hit)
        {
            self.inner.filter(hit)
        } else {
            HitAction::Ignore
        }
    }
}
