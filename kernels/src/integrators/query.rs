//! Answering batches of rays.

use bytemuck::Pod;

use crate::entry::Tracing;
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::shapes::Hit;
use crate::slice::{Slice, SliceMut};
use crate::trace::{AnyHit, Closest, HitFilter, Traversal, Variant, World};

/// Gives each ray an answer of type `A`.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Query<'a, A> {
    pub world: World<'a>,
    pub rays: Slice<'a, Ray>,
    pub answers: SliceMut<'a, A>,
}

/// Finds the closest hit of each ray. Its `w` is given as the ray's `t`, infinite for a miss.
pub type FindHits<'a> = Query<'a, Hit>;
/// Finds whether each ray hits anything, as 1 or 0.
pub type FindOcclusion<'a> = Query<'a, u8>;

/// What a query finds out about a ray.
pub trait Answer: Pod {
    type HitFilter: HitFilter;
    const FILTER: Self::HitFilter;
    /// What its rays are counted as.
    const KIND: RayKind;

    fn new(sheared: &ShearedRay, hit: Hit) -> Self;
}

impl Answer for Hit {
    type HitFilter = Closest;
    const FILTER: Closest = Closest;
    const KIND: RayKind = RayKind::Primary;

    #[inline(always)]
    fn new(sheared: &ShearedRay, hit: Hit) -> Self {
        Self {
            w: if hit.is_some() {
                sheared.t(hit.w)
            } else {
                f32::INFINITY
            },
            ..hit
        }
    }
}

impl Answer for u8 {
    type HitFilter = AnyHit;
    const FILTER: AnyHit = AnyHit;
    const KIND: RayKind = RayKind::Shadow;

    #[inline(always)]
    fn new(_line: &ShearedRay, hit: Hit) -> Self {
        hit.is_some().into()
    }
}

impl<A: Answer> Tracing for Query<'_, A> {
    fn world(&self) -> &World<'_> {
        &self.world
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer) {
        let ray = self.rays.get(index);
        observer.ray(A::KIND, &ray);
        let sheared = ShearedRay::new(&ray);
        let hit = Traversal::<V>::new(&self.world, &sheared).search(&mut { A::FILTER }, observer);
        observer.outcome(A::KIND, &hit);
        self.answers.set(index, A::new(&sheared, hit));
    }
}
