//! The closest hit of a ray among instances, or any hit.

use super::{Found, InstanceSearch, RaySearch, WideRay};
use crate::entry::{forget_parked, parked};
use crate::math::{max, min};
use crate::observer::Observer;
use crate::query::Parameter;
use crate::shapes::{Content, Hit};
use crate::trace::{HitAction, HitFilter, Variant, search_once};

/// All that a search keeps while it walks the grid of one slot.
#[derive(Clone, Copy)]
struct Progress {
    /// It ends at the best hit so far.
    ray: WideRay,
    best_hit: Hit,
    best_slot: u32,
    slots: InstanceSearch,
    slot: u32,
    /// What turns a `w` in that slot into the ray's `t`.
    parameter: Parameter,
    origin_w: f32,
    t_per_w: f32,
    /// Limits on `w` besides the ray's own.
    near: f32,
    far: f32,
}

impl RaySearch<'_> {
    /// The hit that a filter of type `F` stops at, else the first that it keeps, else none.
    #[inline(always)]
    pub fn find<V: Variant, F: HitFilter + Default>(&self, observer: &mut impl Observer) -> Found {
        let Some(mut slots) = self.slots() else {
            return Found::none(self.ray.far);
        };
        // Many rays meet no box, and so have nothing to park.
        let Some(slot) = self.next(&mut slots, self.ray.far) else {
            return Found::none(self.ray.far);
        };
        let start = Progress {
            ray: self.ray,
            best_hit: Hit::none(0.0),
            best_slot: u32::MAX,
            slots,
            slot,
            parameter: Parameter::SAME,
            origin_w: 0.0,
            t_per_w: 0.0,
            near: 0.0,
            far: 0.0,
        };
        parked(
            start,
            #[inline(always)]
            |progress| {
                loop {
                    let (hit, t) = self.search_slot::<V, F>(progress, observer);
                    if hit.is_some()
                        && (t < progress.ray.far) | (progress.slot < progress.best_slot)
                    {
                        (progress.ray.far, progress.best_hit, progress.best_slot) =
                            (t, hit, progress.slot);
                        if !F::KEEPS {
                            break;
                        }
                    }
                    let search = self.along(progress.ray);
                    match search.next(&mut progress.slots, progress.ray.far) {
                        Some(slot) => progress.slot = slot,
                        None => break,
                    }
                }
                Found {
                    t: progress.ray.far,
                    slot: progress.best_slot,
                    hit: progress.best_hit,
                }
            },
        )
    }

    /// A hit in the current slot within the ray's limits, and its `t`.
    ///
    /// The limits of the line there are a little wide. After a hit in that margin, which is rare, it is searched
    /// again within narrower ones. That keeps the exact limits out of the walk's registers.
    #[inline(always)]
    fn search_slot<V: Variant, F: HitFilter + Default>(
        &self,
        progress: &mut Progress,
        observer: &mut impl Observer,
    ) -> (Hit, f64) {
        (progress.near, progress.far) = (f32::NEG_INFINITY, f32::INFINITY);
        loop {
            let (slot, instance) = (progress.slot, self.top.instances.get(progress.slot));
            let entered = self
                .along(progress.ray)
                .enter(slot, &instance, progress.ray.far);
            let (mut line, accel) = (entered.sheared, &self.top.prototype(&instance).scene.accel);
            (line.near, line.far) = (max(line.near, progress.near), min(line.far, progress.far));
            (progress.parameter, progress.origin_w, progress.t_per_w) =
                (entered.local.parameter, line.origin_w, line.t_per_w);

            let mut filter = Unskipped {
                inner: F::default(),
                search: self,
                content: V::CONTENT,
                slot,
            };
            let hit = search_once::<V>(accel, &line, &mut filter, observer);
            forget_parked();

            let t = progress
                .parameter
                .caller_t((hit.w - progress.origin_w) * progress.t_per_w);
            if !hit.is_some() || (t > progress.ray.near) & (t <= progress.ray.far) {
                return (hit, t);
            } else if t > progress.ray.near {
                progress.far = hit.w.next_down();
            } else {
                progress.near = hit.w;
            }
        }
    }

    #[inline(always)]
    fn along(&self, ray: WideRay) -> Self {
        Self { ray, ..*self }
    }
}

/// Ignores the hits in a slot that are on the instance which the ray skips.
struct Unskipped<'a, F> {
    inner: F,
    search: &'a RaySearch<'a>,
    content: Content,
    slot: u32,
}

impl<F: HitFilter> HitFilter for Unskipped<'_, F> {
    const KEEPS: bool = F::KEEPS;

    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        if self.search.counts(self.slot, self.content, hit) {
            self.inner.filter(hit)
        } else {
            HitAction::Ignore
        }
    }
}
