//! Queries on rays that are in render space already.

use bytemuck::Pod;

use super::RayQuery;
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::shapes::Hit;
use crate::slice::{Slice, SliceMut};
use crate::trace::{Accel, AnyHit, Closest, HitFilter, Variant};

/// Gives each ray an answer of type `A`.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Query<'a, A> {
    pub accel: Accel<'a>,
    pub rays: Slice<'a, Ray>,
    pub answers: SliceMut<'a, A>,
}

/// Finds the closest hit of each ray. Its `w` is given as the ray's `t`, infinite for a miss.
pub type FindHits<'a> = Query<'a, Hit>;
/// Finds whether each ray hits anything, as 1 or 0.
pub type FindOcclusion<'a> = Query<'a, u8>;

/// What a query finds out about a ray.
pub trait Answer: Pod {
    type Filter: HitFilter + Default;
    /// What its rays are counted as.
    const KIND: RayKind;

    fn new(sheared: &ShearedRay, hit: Hit) -> Self;
}

impl Answer for Hit {
    type Filter = Closest;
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
    type Filter = AnyHit;
    const KIND: RayKind = RayKind::Shadow;

    #[inline(always)]
    fn new(_sheared: &ShearedRay, hit: Hit) -> Self {
        hit.is_some().into()
    }
}

impl<A: Answer> RayQuery for Query<'_, A> {
    type Filter = A::Filter;
    const KIND: RayKind = A::KIND;

    fn accel(&self) -> &Accel<'_> {
        &self.accel
    }

    #[inline(always)]
    fn start(&self, index: u32, observer: &mut impl Observer) -> (ShearedRay, A::Filter) {
        let ray = self.rays.get(index);
        observer.ray(A::KIND, &ray);
        (ShearedRay::new(&ray), A::Filter::default())
    }

    #[inline(always)]
    fn finish<V: Variant>(&self, index: u32, sheared: &ShearedRay, _: &A::Filter, hit: Hit) {
        self.answers.set(index, A::new(sheared, hit));
    }
}
