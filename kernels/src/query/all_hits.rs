//! Counting and listing every place where a ray crosses a surface.

use super::instanced::write_found;
use super::{Field, HitFields, RaySource};
use crate::entry::Step;
use crate::instance::{Entered, Found, RaySearch, TopLevel};
use crate::shapes::{Content, Hit, Shapes};
use crate::trace::{CrossingSink, for_each_crossing};

#[repr(C)]
#[derive(DeviceLayout)]
pub struct CountHits<'a> {
    pub top: TopLevel<'a>,
    pub rays: RaySource<'a>,
    pub counts: Field<'a>,
}

/// One slot of one ray's search.
struct Visit<'a> {
    search: &'a RaySearch<'a>,
    slot: u32,
    entered: &'a Entered,
}

impl Visit<'_> {
    /// A crossing's `t`, if it lies between `near` and the ray's end and is not skipped.
    #[inline(always)]
    fn t(&self, hit: &Hit) -> Option<f64> {
        let (t, ray) = (self.entered.t(hit), &self.search.ray);
        ((t > ray.near) & (t <= ray.far) && self.search.counts(self.slot, Content::Anything, hit))
            .then_some(t)
    }
}

struct Counter<'a> {
    visit: Visit<'a>,
    count: u32,
}

impl CrossingSink for Counter<'_> {
    #[inline(always)]
    fn cross(&mut self, hit: Hit, _: bool) {
        self.count += u32::from(self.visit.t(&hit).is_some());
    }
}

impl Step for CountHits<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (index, mut count) = (self.rays.ray_of(thread), 0);
        let search = self.rays.search(&self.top, index);
        if let Some(mut slots) = search.slots() {
            while let Some(slot) = search.next(&mut slots, search.ray.far) {
                let instance = self.top.instances.get(slot);
                let (entered, accel) = (
                    search.enter(slot, &instance, search.ray.far),
                    self.top.prototype(&instance).scene.accel,
                );
                let mut counter = Counter {
                    visit: Visit {
                        search: &search,
                        slot,
                        entered: &entered,
                    },
                    count,
                };
                for_each_crossing(&accel, &entered.sheared, &mut counter);
                count = counter.count;
            }
        }
        self.counts.word(index, 0, count);
    }
}

/// Writes the first `most` crossings of each ray in order, and misses after the last. Each is found by a
/// search that starts at the one before, so nothing has to be stored or sorted.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct ListHits<'a> {
    pub top: TopLevel<'a>,
    pub rays: RaySource<'a>,
    pub answers: HitFields<'a>,
    pub most: u32,
}

#[derive(Clone, Copy)]
struct Crossing {
    found: Found,
    is_entering: bool,
}

impl Crossing {
    /// `shapes` are those of the slot, if both are in the same.
    #[inline(always)]
    fn comes_before(&self, other: &Self, shapes: &Shapes) -> bool {
        let (a, b) = (&self.found, &other.found);
        if (a.t != b.t) | (a.slot != b.slot) {
            (a.t < b.t) | ((a.t == b.t) & (a.slot < b.slot))
        } else if (a.hit.w != b.hit.w) | (a.hit.shape != b.hit.shape) {
            shapes.comes_before(&a.hit, &b.hit)
        } else {
            self.is_entering & !other.is_entering
        }
    }
}

/// Keeps the first crossing after `passed`.
struct Next<'a> {
    visit: Visit<'a>,
    shapes: &'a Shapes<'a>,
    passed: Crossing,
    best: Crossing,
}

impl CrossingSink for Next<'_> {
    #[inline(always)]
    fn cross(&mut self, hit: Hit, is_entering: bool) {
        if let Some(t) = self.visit.t(&hit) {
            let crossing = Crossing {
                found: Found {
                    t,
                    slot: self.visit.slot,
                    hit,
                },
                is_entering,
            };
            if self.passed.comes_before(&crossing, self.shapes)
                && crossing.comes_before(&self.best, self.shapes)
            {
                self.best = crossing;
            }
        }
    }

    #[inline(always)]
    fn far(&self) -> f32 {
        let Found { slot, hit, .. } = self.best.found;
        if slot == self.visit.slot {
            hit.w.next_up()
        } else {
            f32::INFINITY
        }
    }
}

impl Step for ListHits<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let index = self.rays.ray_of(thread);
        let mut search = self.rays.search(&self.top, index);
        let none = |t| Crossing {
            found: Found::none(t),
            is_entering: false,
        };
        let mut passed = none(f64::NEG_INFINITY);
        for row in index * self.most..(index + 1) * self.most {
            let mut best = none(search.ray.far);
            if let Some(mut slots) = search.slots() {
                while let Some(slot) = search.next(&mut slots, best.found.t) {
                    let instance = self.top.instances.get(slot);
                    let (entered, accel) = (
                        search.enter(slot, &instance, best.found.t),
                        self.top.prototype(&instance).scene.accel,
                    );
                    let visit = Visit {
                        search: &search,
                        slot,
                        entered: &entered,
                    };
                    let mut next = Next {
                        visit,
                        shapes: &accel.shapes,
                        passed,
                        best,
                    };
                    for_each_crossing(&accel, &entered.sheared, &mut next);
                    best = next.best;
                }
            }
            write_found::<true>(&self.answers, row, &search, Content::Anything, &best.found);
            // After the last crossing the ray is left with no length.
            search.ray.near = if best.found.hit.is_some() {
                best.found.t.next_down()
            } else {
                f64::INFINITY
            };
            passed = best;
        }
    }
}
