//! Casting a caller's rays. Moving them into render space and describing their hits are part of the
//! traversal kernel, so each ray is read once and nothing is stored in between.

use super::array::{BatchShape, Element, Position, StridedArray};
use super::space::{LocalRay, RenderSpace};
use super::{HitFields, RayQuery, ShapeSources};
use crate::math::opaque;
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::SceneView;
use crate::shapes::Hit;
use crate::slice::SliceMut;
use crate::trace::{Accel, AnyHit, Closest, HitAction, HitFilter, Variant};

/// Rays in the scene's coordinates: the points `origin + t * direction` with `near < t <= far`.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct RayArrays<'a> {
    pub origins: StridedArray<'a>,
    pub directions: StridedArray<'a>,
    pub near: StridedArray<'a>,
    pub far: StridedArray<'a>,
    pub shape: BatchShape,
    /// The place in the batch of the launch's first ray.
    pub first: u32,
}

/// Answers a caller's rays into `A`. Only with `SURFACE` can it write a hit's position, normals,
/// texture coordinates and colour, which takes more registers.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Cast<'a, A, const SURFACE: bool = false> {
    /// Only its geometry is needed, unless a field of the surface is asked for.
    pub scene: SceneView<'a>,
    pub sources: ShapeSources<'a>,
    pub space: RenderSpace,
    pub rays: RayArrays<'a>,
    pub answers: A,
    /// Whether the limits hold for `t` as an f64, and not for `t` rounded to f32.
    pub reports_f64: bool,
}

/// Finds the closest hit of each ray.
pub type CastHits<'a> = Cast<'a, HitFields<'a>>;
/// Finds the closest hit of each ray, and the surface there.
pub type CastSurfaces<'a> = Cast<'a, HitFields<'a>, true>;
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

impl<A, const SURFACE: bool> Cast<'_, A, SURFACE> {
    #[inline(always)]
    fn position(&self, index: u32) -> Position {
        self.rays.shape.position(self.rays.first + index)
    }

    #[inline(always)]
    fn local_ray(&self, position: &Position) -> LocalRay {
        let RayArrays {
            origins,
            directions,
            ..
        } = &self.rays;
        if (origins.element() == Element::F32) & (directions.element() == Element::F32)
            && let Some(ray) =
                (self.space).narrow_ray(origins.vector_as(position), directions.vector_as(position))
        {
            return ray;
        }
        (self.space).ray(origins.vector(position), directions.vector(position))
    }

    #[inline(always)]
    fn start_with<F: Default>(
        &self,
        index: u32,
        kind: RayKind,
        observer: &mut impl Observer,
    ) -> (ShearedRay, WithinLimits<F>) {
        let position = self.position(index);
        let local = self.local_ray(&position);
        let ray = Ray {
            origin: local.origin,
            near: local.last_up_to(self.rays.near.number(&position), self.reports_f64),
            direction: local.direction,
            far: local.last_up_to(self.rays.far.number(&position), self.reports_f64),
        };
        observer.ray(kind, &ray);
        let sheared = ShearedRay::covering(&ray);
        let filter = WithinLimits {
            inner: F::default(),
            near: ray.near,
            far: ray.far,
            origin_w: sheared.origin_w,
            t_per_w: sheared.t_per_w,
            is_rescaled: local.is_rescaled,
        };
        (sheared, filter)
    }
}

impl<'a, const SURFACE: bool> RayQuery for Cast<'a, HitFields<'a>, SURFACE> {
    type Filter = WithinLimits<Closest>;
    const KIND: RayKind = RayKind::Primary;

    fn accel(&self) -> &Accel<'_> {
        &self.scene.accel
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
        fields.write_shape(
            index,
            &self.scene.accel.shapes,
            &self.sources,
            V::CONTENT,
            &hit,
        );
        let own_t = sheared.t(hit.w);
        if !filter.is_rescaled & !SURFACE {
            return fields.write_t(index, own_t, own_t.into());
        }
        // Reading the ray again is cheaper than holding it in registers through the traversal.
        let ray = self.local_ray(&self.position(opaque(index)));
        let t = ray.caller_t(own_t);
        fields.write_t(index, t as f32, t);
        if !SURFACE {
            return;
        }
        fields.write_position(index, || self.space.to_scene(sheared.point(hit.w)));
        let hit = Hit { w: own_t, ..hit };
        let ray = Ray::new(ray.origin, ray.direction);
        fields.write_surface(index, &self.scene, &self.sources, V::CONTENT, &ray, &hit);
    }
}

impl RayQuery for CastOcclusion<'_> {
    type Filter = WithinLimits<AnyHit>;
    const KIND: RayKind = RayKind::Shadow;

    fn accel(&self) -> &Accel<'_> {
        &self.scene.accel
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
