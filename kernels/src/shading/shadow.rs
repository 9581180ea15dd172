//! Shadows, also of surfaces that let light through.

use crate::math::{Vec3, largest_magnitude};
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::shapes::{Hit, Shapes};
use crate::trace::{Accel, HitAction, HitFilter, Traversal, Variant};

use super::Surface;

/// Says how much light passes through a surface.
pub trait Filter {
    /// A quick test for a surface that lets no light through anywhere.
    fn is_opaque(&self, hit: &Hit) -> bool;

    /// The share of light that passes any other surface. It is called for each in turn.
    fn passes(&mut self, sheared: &ShearedRay, hit: &Hit) -> Vec3;
}

/// The share of light that gets along a ray. Each surface on the way filters it once, in order,
/// however many cells it lies in.
#[inline(always)]
pub fn transmittance<V: Variant>(
    accel: &Accel,
    ray: &Ray,
    filter: &mut impl Filter,
    observer: &mut impl Observer,
) -> Vec3 {
    observer.ray(RayKind::Shadow, ray);
    let sheared = ShearedRay::new(ray);
    let mut traversal = Traversal::<V>::new(accel, &sheared);
    let mut next = NextSurface {
        shapes: &accel.shapes,
        filter,
        passed: Hit::none(f32::NEG_INFINITY),
    };
    let mut light = Vec3::repeat(1.0);
    loop {
        let hit = traversal.search(&mut next, observer);
        if hit.is_some() {
            let passes = if next.filter.is_opaque(&hit) {
                Vec3::zeros()
            } else {
                next.filter.passes(&sheared, &hit)
            };
            if largest_magnitude(passes) == 0.0
                || !is_same_crossing(&accel.shapes, &next.passed, &hit)
            {
                light.component_mul_assign(&passes);
            }
        }
        if !hit.is_some() || largest_magnitude(light) == 0.0 {
            observer.outcome(RayKind::Shadow, &hit);
            return light;
        }
        next.passed = hit;
    }
}

/// Stops at any opaque surface, and otherwise finds the first after `passed`.
struct NextSurface<'a, F> {
    shapes: &'a Shapes<'a>,
    filter: &'a mut F,
    passed: Hit,
}

impl<F: Filter> HitFilter for NextSurface<'_, F> {
    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        if self.filter.is_opaque(hit) {
            HitAction::Stop
        } else if self.shapes.comes_before(&self.passed, hit) {
            HitAction::Keep
        } else {
            HitAction::Ignore
        }
    }
}

/// A line exactly through an edge or corner hits every triangle there, but crosses the surface
/// only once.
#[inline(always)]
fn is_same_crossing(shapes: &Shapes, passed: &Hit, hit: &Hit) -> bool {
    let is_on_edge = |hit: &Hit| {
        hit.primitive() < shapes.first_sphere
            && (hit.u == 0.0 || hit.v == 0.0 || hit.u + hit.v >= 1.0 - 2.0 * f32::EPSILON)
    };
    is_on_edge(passed) && is_on_edge(hit) && {
        let magnitude = shapes.pair(hit.primitive()).bounds().magnitude();
        hit.w - passed.w <= Surface::CLEARANCE * magnitude
    }
}
