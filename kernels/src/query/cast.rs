//! Casting a caller's rays. Moving them into render space and describing their hits are part of the
//! traversal kernel, so each ray is read once and nothing is stored in between.

use super::{HitFields, LocalRay, RayQuery, RaySource, RenderSpace, ShapeIds, ShapeSources};
use crate::math::{opaque, wide};
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::SceneView;
use crate::shapes::Hit;
use crate::slice::{Slice, SliceMut};
use crate::trace::{Accel, AnyHit, Closest, HitAction, HitFilter, Variant};

/// Answers a caller's rays into `A`. Only with `SURFACE` can it write a hit's position, normals,
/// texture coordinates and colour, which takes more registers. `SENSOR` says whether a sensor makes the rays.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Cast<'a, A, const SURFACE: bool = false, const SENSOR: bool = false> {
    /// Only its geometry is needed, unless a field of the surface is asked for.
    pub scene: SceneView<'a>,
    pub sources: ShapeSources<'a>,
    pub space: RenderSpace,
    /// The label of each instance; empty if all are 0.
    pub labels: Slice<'a, u32>,
    /// Their `world` and `skip` are not read.
    pub rays: RaySource<'a>,
    pub answers: A,
}

/// Finds the closest hit of each ray.
pub type CastHits<'a> = Cast<'a, HitFields<'a>>;
/// Finds the closest hit of each ray, and the surface there.
pub type CastSurfaces<'a> = Cast<'a, HitFields<'a>, true>;
/// The same two for a sensor.
pub type SensorHits<'a> = Cast<'a, HitFields<'a>, false, true>;
pub type SensorSurfaces<'a> = Cast<'a, HitFields<'a>, true, true>;
/// Finds whether each ray hits anything, as 1 or 0.
pub type CastOcclusion<'a> = Cast<'a, SliceMut<'a, u8>>;

/// Ignores hits whose `t` lies outside a ray's limits. The traversal's own limits on `w` are
/// rounded, so they only cull.
#[derive(Default)]
pub struct WithinLimits<F> {
    inner: F,
    near: f32,
    far: f32,
    origin_w: f32,
    t_per_w: f32,
    is_rescaled: bool,
}

impl<F: HitFilter> HitFilter for WithinLimits<F> {
    const KEEPS: bool = F::KEEPS;

    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        let t = (hit.w - self.origin_w) * self.t_per_w;
        if (t > self.near) & (t <= self.far) {
            self.inner.filter(hit)
        } else {
            HitAction::Ignore
        }
    }
}

impl<A, const SURFACE: bool, const SENSOR: bool> Cast<'_, A, SURFACE, SENSOR> {
    /// A ray in render space, and whether its parameter there is other than the caller's.
    #[inline(always)]
    fn local_ray(&self, index: u32) -> (Ray, bool) {
        if !SENSOR && self.rays.is_plain {
            let ray = self.rays.plain_ray(index);
            if let Some(LocalRay {
                origin, direction, ..
            }) = self.space.narrow_ray(ray.origin, ray.direction)
            {
                return (
                    Ray {
                        origin,
                        direction,
                        ..ray
                    },
                    false,
                );
            }
        }
        let place = self.rays.place_if(SENSOR, index);
        let (local, position) = (self.rays.local_ray(&place, &self.space), place.position);
        let ray = Ray {
            origin: local.origin,
            near: local.last_up_to(self.rays.near.number(&position), self.rays.reports_f64),
            direction: local.direction,
            far: local.last_up_to(self.rays.far.number(&position), self.rays.reports_f64),
        };
        (ray, local.is_rescaled)
    }

    #[inline(always)]
    fn start_with<F: Default>(
        &self,
        index: u32,
        kind: RayKind,
        observer: &mut impl Observer,
    ) -> (ShearedRay, WithinLimits<F>) {
        let (ray, is_rescaled) = self.local_ray(index);
        observer.ray(kind, &ray);
        let sheared = ShearedRay::covering(&ray);
        let filter = WithinLimits {
            inner: F::default(),
            near: ray.near,
            far: ray.far,
            origin_w: sheared.origin_w,
            t_per_w: sheared.t_per_w,
            is_rescaled,
        };
        (sheared, filter)
    }
}

impl<'a, const SURFACE: bool, const SENSOR: bool> RayQuery
    for Cast<'a, HitFields<'a>, SURFACE, SENSOR>
{
    type Filter = WithinLimits<Closest>;
    const KIND: RayKind = RayKind::Primary;

    fn accel(&self) -> &Accel<'_> {
        &self.scene.accel
    }

    #[inline(always)]
    fn ray_of(&self, thread: u32) -> u32 {
        self.rays.ray_of(thread)
    }

    #[inline(always)]
    fn start(&self, index: u32, observer: &mut impl Observer) -> (ShearedRay, Self::Filter) {
        self.start_with(index, Self::KIND, observer)
    }

    #[inline(always)]
    fn finish<V: Variant>(
        &self,
        index: u32,
        sheared: &ShearedRay,
        filter: &Self::Filter,
        hit: Hit,
    ) {
        let fields = &self.answers;
        if !hit.is_some() {
            return fields.write_miss::<SURFACE>(index);
        }
        let numbering = (&ShapeIds::ZERO, &self.labels);
        fields.write_shape(
            index,
            (&self.scene.accel.shapes, &self.sources),
            numbering,
            V::CONTENT,
            &hit,
        );
        let own_t = sheared.t(hit.w);
        let write_depth = |t: f64| {
            if SENSOR {
                fields.write_depth(index, t, || self.rays.depth_and_range(opaque(index)))
            }
        };
        if !filter.is_rescaled & !SURFACE {
            fields.write_t(index, own_t, own_t.into());
            return write_depth(own_t.into());
        }
        // Reading the ray again is cheaper than holding it in registers through the traversal.
        let ray = self
            .rays
            .local_ray(&self.rays.place_if(SENSOR, opaque(index)), &self.space);
        let t = ray.parameter.caller_t(own_t);
        fields.write_t(index, t as f32, t);
        write_depth(t);
        if SURFACE {
            fields.write_position(index, || {
                self.space.to_scene(wide::widen(sheared.point(hit.w)))
            });
            let (ray, hit) = (Ray::new(ray.origin, ray.direction), Hit { w: own_t, ..hit });
            fields.write_surface(
                index,
                (&self.scene, &self.sources),
                V::CONTENT,
                (&ray, &hit),
                |normal| normal,
            );
        }
    }
}

impl RayQuery for CastOcclusion<'_> {
    type Filter = WithinLimits<AnyHit>;
    const KIND: RayKind = RayKind::Shadow;

    fn accel(&self) -> &Accel<'_> {
        &self.scene.accel
    }

    #[inline(always)]
    fn ray_of(&self, thread: u32) -> u32 {
        self.rays.ray_of(thread)
    }

    #[inline(always)]
    fn start(&self, index: u32, observer: &mut impl Observer) -> (ShearedRay, Self::Filter) {
        self.start_with(index, Self::KIND, observer)
    }

    #[inline(always)]
    fn finish<V: Variant>(&self, index: u32, _: &ShearedRay, _: &Self::Filter, hit: Hit) {
        self.answers.set(index, hit.is_some().into());
    }
}
