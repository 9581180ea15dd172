//! Answering batches of rays.

use bytemuck::Pod;

use crate::entry::Tracing;
use crate::observer::{Observer, RayKind};
use crate::ray::{Line, Ray};
use crate::shapes::Hit;
use crate::trace::{AnyHit, Closest, Judge, Traversal, Variant, World};
use crate::view::{Slots, View};

/// Gives each ray an answer of type `A`.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Query<'a, A> {
    pub world: World<'a>,
    pub rays: View<'a, Ray>,
    pub answers: Slots<'a, A>,
}

/// Finds the closest hit of each ray. Its `w` is given as the ray's `t`, infinite for a miss.
pub type FindHits<'a> = Query<'a, Hit>;
/// Finds whether each ray hits anything, as 1 or 0.
pub type FindOcclusion<'a> = Query<'a, u8>;

/// What a query finds out about a ray.
pub trait Answer: Pod {
    type Judge: Judge;
    const JUDGE: Self::Judge;
    /// What its rays are counted as.
    const KIND: RayKind;

    fn new(line: &Line, hit: Hit) -> Self;
}

impl Answer for Hit {
    type Judge = Closest;
    const JUDGE: Closest = Closest;
    const KIND: RayKind = RayKind::Eye;

    #[inline(always)]
    fn new(line: &Line, hit: Hit) -> Self {
        Self {
            w: if hit.is_some() {
                line.t(hit.w)
            } else {
                f32::INFINITY
            },
            ..hit
        }
    }
}

impl Answer for u8 {
    type Judge = AnyHit;
    const JUDGE: AnyHit = AnyHit;
    const KIND: RayKind = RayKind::Shadow;

    #[inline(always)]
    fn new(_line: &Line, hit: Hit) -> Self {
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
        let line = Line::new(&ray);
        let hit = Traversal::<V>::new(&self.world, &line).search(&mut { A::JUDGE }, observer);
        observer.outcome(A::KIND, &hit);
        self.answers.set(index, A::new(&line, hit));
    }
}
