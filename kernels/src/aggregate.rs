//! What the integrators trace: the shapes of one grid, or instances of several.
//!
//! Rays and surfaces are in render space. Shapes belong to *parts*, each of which has a space of its
//! own, and a *slot* is one part in one place. With one grid there is one slot, and the spaces are the same.

use crate::lights::Emitters;
use crate::material::{Lookup, Point};
use crate::math::Vec3;
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::{SceneView, Sight};
use crate::shading::{Crossings, Filter, Medium, Surface, transmittance};
use crate::shapes::{Content, Hit};
use crate::trace::{Closest, Traversal, Variant};

/// Where a ray meets a shape, if its hit is some.
#[derive(Clone, Copy)]
pub struct Intersection {
    /// Its `w` is the ray's `t`.
    pub hit: Hit,
    pub slot: u32,
    /// In the part's space: the point, and the ray's direction at any length.
    pub position: Vec3,
    pub direction: Vec3,
}

impl Intersection {
    /// For a hit in the only grid, whose `w` is the ray's `t`.
    #[inline(always)]
    pub fn along(ray: &Ray, hit: Hit) -> Self {
        Self {
            hit,
            slot: 0,
            position: ray.origin + ray.direction * hit.w,
            direction: ray.direction,
        }
    }
}

/// A ray in the space of one part.
pub trait Line {
    fn sheared(&self) -> &ShearedRay;

    /// Whether a hit of that line lies within the ray's own limits.
    fn covers(&self, hit: &Hit) -> bool;

    fn intersection(&self, hit: &Hit) -> Intersection;
}

impl Line for ShearedRay {
    #[inline(always)]
    fn sheared(&self) -> &ShearedRay {
        self
    }

    #[inline(always)]
    fn covers(&self, _hit: &Hit) -> bool {
        true
    }

    #[inline(always)]
    fn intersection(&self, hit: &Hit) -> Intersection {
        Intersection {
            hit: Hit {
                w: self.t(hit.w),
                ..*hit
            },
            slot: 0,
            position: self.point(hit.w),
            direction: self.per_w(),
        }
    }
}

/// The map between render space and the space of one slot. The defaults are the identity.
pub trait Placement {
    #[inline(always)]
    fn point_to_part(&self, point: Vec3) -> Vec3 {
        point
    }

    /// A unit direction there, and the length there of a unit along it.
    #[inline(always)]
    fn direction_to_part(&self, unit: Vec3) -> (Vec3, f32) {
        (unit, 1.0)
    }

    #[inline(always)]
    fn direction_from_part(&self, unit: Vec3) -> Vec3 {
        unit
    }

    #[inline(always)]
    fn normal_from_part(&self, unit: Vec3) -> Vec3 {
        unit
    }

    #[inline(always)]
    fn surface_from_part(&self, surface: Surface) -> Surface {
        surface
    }

    /// What turns the density with which the part's emitters give a unit `direction` of render space into
    /// that with which all emitters do.
    #[inline(always)]
    fn emitter_factor(&self, _direction: Vec3) -> f32 {
        1.0
    }
}

impl Placement for () {}

pub trait Aggregate: Copy {
    const HAS_INSTANCES: bool;

    /// Whether a kernel of variant `V` can trace it.
    fn suits<V: Variant>(&self) -> bool;

    /// Any part, for the materials that all share.
    fn shared(&self) -> &SceneView<'_>;

    fn part(&self, slot: u32) -> &SceneView<'_>;

    fn placement(&self, slot: u32) -> impl Placement;

    /// The closest hit that a ray's `sight` stops at; without one, whatever its material and side.
    fn intersect<V: Variant, const FULL: bool>(
        &self,
        ray: (RayKind, &Ray),
        sight: Option<Sight>,
        observer: &mut impl Observer,
    ) -> Intersection;

    /// The share of light that gets along a shadow ray which starts in `medium`.
    fn transmittance<V: Variant>(
        &self,
        ray: (&Ray, Medium),
        filter: &impl Filter,
        observer: &mut impl Observer,
    ) -> Vec3;

    /// The surface at an intersection, for a ray of unit `direction`.
    #[inline(always)]
    fn surface_on(
        &self,
        content: Content,
        at: &Intersection,
        direction: Vec3,
        lookup: Lookup,
    ) -> (Surface, Point<'_>) {
        let placement = self.placement(at.slot);
        let (direction, stretch) = placement.direction_to_part(direction);
        let lookup = Lookup {
            width: lookup.width.map(|width| width * stretch),
            ..lookup
        };
        let (surface, mut point) =
            (self.part(at.slot)).surface_at(content, at.position, direction, &at.hit, lookup);
        point.coat_normal = placement.normal_from_part(point.coat_normal);
        (placement.surface_from_part(surface), point)
    }

    /// The same where only the hit is sure to be known, as in a wavefront.
    #[inline(always)]
    fn surface_along(
        &self,
        content: Content,
        (_ray, at): (&Ray, &Intersection),
        direction: Vec3,
        lookup: Lookup,
    ) -> (Surface, Point<'_>) {
        self.surface_on(content, at, direction, lookup)
    }

    /// What turns the `emitter_density` of a surface into the density of directions from `origin`.
    fn emitter_spread(
        &self,
        content: Content,
        at: &Intersection,
        surface: &Surface,
        origin: Vec3,
    ) -> f32;
}

impl Aggregate for SceneView<'_> {
    const HAS_INSTANCES: bool = false;

    fn suits<V: Variant>(&self) -> bool {
        self.accel.suits::<V>()
    }

    #[inline(always)]
    fn shared(&self) -> &SceneView<'_> {
        self
    }

    #[inline(always)]
    fn part(&self, _slot: u32) -> &SceneView<'_> {
        self
    }

    #[inline(always)]
    fn placement(&self, _slot: u32) -> impl Placement {}

    #[inline(always)]
    fn intersect<V: Variant, const FULL: bool>(
        &self,
        (kind, ray): (RayKind, &Ray),
        sight: Option<Sight>,
        observer: &mut impl Observer,
    ) -> Intersection {
        observer.ray(kind, ray);
        let sheared = ShearedRay::new(ray);
        let hit = match sight {
            Some(sight) => self.first_hit::<V, FULL>(&sheared, sight, observer),
            None => Traversal::<V>::new(&self.accel, &sheared).search(&mut Closest, observer),
        };
        observer.outcome(kind, &hit);
        sheared.intersection(&hit)
    }

    #[inline(always)]
    fn transmittance<V: Variant>(
        &self,
        (ray, medium): (&Ray, Medium),
        filter: &impl Filter,
        observer: &mut impl Observer,
    ) -> Vec3 {
        observer.ray(RayKind::Shadow, ray);
        let mut crossings = Crossings::new(ray, medium);
        let (light, hit) = transmittance::<V, _>(
            (self, &ShearedRay::new(ray)),
            filter,
            &mut crossings,
            observer,
        );
        observer.outcome(RayKind::Shadow, &hit);
        light
    }

    #[inline(always)]
    fn surface_along(
        &self,
        content: Content,
        (ray, at): (&Ray, &Intersection),
        direction: Vec3,
        lookup: Lookup,
    ) -> (Surface, Point<'_>) {
        self.surface(content, ray, direction, &at.hit, lookup)
    }

    #[inline(always)]
    fn emitter_spread(
        &self,
        content: Content,
        at: &Intersection,
        surface: &Surface,
        origin: Vec3,
    ) -> f32 {
        Emitters::area_per_steradian(&self.accel.shapes, content, &at.hit, surface, origin)
    }
}
