//! Answering batches of rays.

use crate::entry::Tracing;
use crate::observer::{Observer, RayKind};
use crate::ray::{Line, Ray};
use crate::shapes::Hit;
use crate::trace::{AnyHit, Closest, Traversal, Variant, World};
use crate::view::{Slots, View};

/// Finds the closest hit of each ray. Its `w` is given as the ray's `t`, infinite for a miss.
#[repr(C)]
pub struct FindHits<'a> {
    pub world: World<'a>,
    pub rays: View<'a, Ray>,
    pub hits: Slots<'a, Hit>,
}

impl Tracing for FindHits<'_> {
    fn world(&self) -> &World<'_> {
        &self.world
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer) {
        let ray = self.rays.get(index);
        observer.ray(RayKind::Eye, &ray);
        let line = Line::new(&ray);
        let hit = Traversal::<V>::new(&self.world, &line).search(&mut Closest, observer);
        observer.outcome(RayKind::Eye, &hit);
        let t = if hit.is_some() {
            line.t(hit.w)
        } else {
            f32::INFINITY
        };
        self.hits.set(index, Hit { w: t, ..hit });
    }
}

/// Finds whether each ray hits anything, as 1 or 0.
#[repr(C)]
pub struct FindOcclusion<'a> {
    pub world: World<'a>,
    pub rays: View<'a, Ray>,
    pub occluded: Slots<'a, u8>,
}

impl Tracing for FindOcclusion<'_> {
    fn world(&self) -> &World<'_> {
        &self.world
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer) {
        let ray = self.rays.get(index);
        observer.ray(RayKind::Shadow, &ray);
        let line = Line::new(&ray);
        let hit = Traversal::<V>::new(&self.world, &line).search(&mut AnyHit, observer);
        observer.outcome(RayKind::Shadow, &hit);
        self.occluded.set(index, u8::from(hit.is_some()));
    }
}
