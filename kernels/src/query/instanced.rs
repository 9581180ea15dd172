//! Casting a caller's rays at instances.

use super::{HitFields, RaySource};
use crate::entry::Tracing;
use crate::instance::{Found, RaySearch, TopLevel};
use crate::math::{opaque, wide};
use crate::observer::{Observer, RayKind};
use crate::ray::Ray;
use crate::shapes::{Content, Hit};
use crate::slice::SliceMut;
use crate::trace::{AnyHit, Closest, Variant};

/// What [`super::Cast`] is for one level. An instance that stands where its prototype does gives the same bits.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct InstancedCast<'a, A, const SURFACE: bool = false> {
    pub top: TopLevel<'a>,
    pub rays: RaySource<'a>,
    pub answers: A,
}

pub type InstancedHits<'a> = InstancedCast<'a, HitFields<'a>>;
pub type InstancedSurfaces<'a> = InstancedCast<'a, HitFields<'a>, true>;
pub type InstancedOcclusion<'a> = InstancedCast<'a, SliceMut<'a, u8>>;

#[inline(always)]
fn observed(search: &RaySearch, kind: RayKind, observer: &mut impl Observer) {
    observer.ray(
        kind,
        &Ray::new(
            wide::narrow(search.ray.origin),
            wide::narrow(search.ray.direction),
        ),
    );
}

impl<'a, const SURFACE: bool> Tracing for InstancedCast<'a, HitFields<'a>, SURFACE> {
    fn suits<V: Variant>(&self) -> bool {
        self.top.suits::<V>()
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let index = self.rays.ray_of(thread);
        let search = self.rays.search(&self.top, index);
        observed(&search, RayKind::Primary, observer);
        let found = search.find::<V, Closest>(observer);
        observer.outcome(RayKind::Primary, &found.hit);
        write_found::<SURFACE>(&self.answers, index, &search, V::CONTENT, &found);
        if found.hit.is_some() {
            self.answers
                .write_depth(index, found.t, || self.rays.depth_and_range(opaque(index)));
        }
    }
}

impl Tracing for InstancedOcclusion<'_> {
    fn suits<V: Variant>(&self) -> bool {
        self.top.suits::<V>()
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let index = self.rays.ray_of(thread);
        let search = self.rays.search(&self.top, index);
        observed(&search, RayKind::Shadow, observer);
        let hit = search.find::<V, AnyHit>(observer).hit;
        observer.outcome(RayKind::Shadow, &hit);
        self.answers.set(index, hit.is_some().into());
    }
}

/// Writes row `index` of the fields.
#[inline(always)]
pub(super) fn write_found<const SURFACE: bool>(
    fields: &HitFields,
    index: u32,
    search: &RaySearch,
    content: Content,
    &Found { t, slot, hit }: &Found,
) {
    if !hit.is_some() {
        return fields.write_miss::<SURFACE>(index);
    }
    let top = search.top;
    fields.write_t(index, t as f32, t);
    fields.write_shape_of_slot(index, top, slot, content, &hit);
    if SURFACE {
        let instance = top.instances.get(slot);
        let entered = search.enter(slot, &instance, t);
        fields.write_position(index, || {
            top.scene_point(slot, wide::widen(entered.sheared.point(hit.w)))
        });
        let (ray, hit) = (
            Ray::new(entered.local.origin, entered.local.direction),
            Hit {
                w: entered.sheared.t(hit.w),
                ..hit
            },
        );
        let (scene, sources) = (top.scene(slot), &top.prototype(&instance).sources);
        fields.write_surface(index, (&scene, sources), content, (&ray, &hit), |normal| {
            instance.scene_normal(normal)
        });
    }
}
