//! Shadows, also of surfaces that let light through.

use super::{Crossings, Surface};
use crate::aggregate::{Intersection, Line};
use crate::math::{Vec3, largest_magnitude};
use crate::observer::Observer;
use crate::scene_view::SceneView;
use crate::shapes::{Hit, Shapes};
use crate::trace::{HitAction, HitFilter, Traversal, Variant, test_primitives};

/// Says how much light passes through a surface.
pub trait Filter {
    /// Whether it knows of absorbing media.
    const ABSORBS: bool;

    /// A quick test for a surface that lets no light through anywhere.
    fn is_opaque(&self, part: &SceneView, hit: &Hit) -> bool;

    /// The share of light that passes any other surface. It is called for each in turn.
    fn passes(&self, at: &Intersection, crossings: &mut Crossings) -> Vec3;
}

/// The share of light that gets along a line through one part, and the hit that blocks it. Each surface on
/// the way filters it once, in order, however many cells it lies in.
#[inline(always)]
pub fn transmittance<V: Variant, F: Filter>(
    (part, line): (&SceneView, &impl Line),
    filter: &F,
    crossings: &mut Crossings,
    observer: &mut impl Observer,
) -> (Vec3, Hit) {
    let mut next = NextSurface {
        part,
        line,
        filter,
        passed: Hit::none(f32::NEG_INFINITY),
    };
    if let Some(guess) = observer.likely_blocker() {
        let shapes = &part.accel.shapes;
        let guesses = guess..shapes.primitive_count().min(guess + 1);
        let hit = test_primitives(shapes, guesses, line.sheared(), &mut next);
        if hit.is_some() && filter.is_opaque(part, &hit) {
            return (Vec3::zeros(), hit);
        }
    }
    let mut traversal = Traversal::<V>::new(&part.accel, line.sheared());
    let mut light = Vec3::repeat(1.0);
    loop {
        let hit = traversal.search(&mut next, observer);
        if hit.is_some() {
            let passes = if filter.is_opaque(part, &hit) {
                Vec3::zeros()
            } else {
                filter.passes(&line.intersection(&hit), crossings)
            };
            if largest_magnitude(passes) == 0.0
                || !is_same_crossing(&part.accel.shapes, &next.passed, &hit)
            {
                light.component_mul_assign(&passes);
            }
        } else if F::ABSORBS {
            light.component_mul_assign(&crossings.rest(&part.appearance.materials));
        }
        if !hit.is_some() || largest_magnitude(light) == 0.0 {
            return (light, hit);
        }
        next.passed = hit;
    }
}

/// Stops at any opaque surface, and otherwise finds the first after `passed`.
struct NextSurface<'a, L, F> {
    part: &'a SceneView<'a>,
    line: &'a L,
    filter: &'a F,
    passed: Hit,
}

impl<L: Line, F: Filter> HitFilter for NextSurface<'_, L, F> {
    #[inline(always)]
    fn filter(&mut self, hit: &Hit) -> HitAction {
        if !self.line.covers(hit) {
            HitAction::Ignore
        } else if self.filter.is_opaque(self.part, hit) {
            HitAction::Stop
        } else if self.part.accel.shapes.comes_before(&self.passed, hit) {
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
