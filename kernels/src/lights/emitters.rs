//! Shapes that glow. One is chosen by its power, and then a point of it.

use bytemuck::{Pod, Zeroable};

use super::Illumination;
use crate::aggregate::{Aggregate, Placement};
use crate::material::Slots;
use crate::math::{Vec3, add_scaled, dot, fma, largest_magnitude, max, sqrt};
use crate::ray::Ray;
use crate::sampling::{Distribution1D, unit, warp};
use crate::scene_view::slots_if;
use crate::shading::Surface;
use crate::shapes::{Analytic, Content, Hit, Shapes, match_primitive};
use crate::slice::Slice;

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Emitters<'a> {
    /// Their shape numbers, part after part.
    pub shapes: Slice<'a, u32>,
    /// For each part, a [`Distribution1D`] over their areas times their materials' `emitter_density`.
    pub ends: Slice<'a, u32>,
    /// Among instances, the slots that glow, and a distribution over their power.
    pub slots: Slice<'a, EmissiveSlot>,
    pub slot_ends: Slice<'a, u32>,
}

/// A slot, and the run of emitters that its part has.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct EmissiveSlot {
    pub slot: u32,
    pub first: u32,
    pub len: u32,
}

impl Emitters<'_> {
    /// There must be an emitter. The last argument is three fractions of 2³². The first picks the slot, and
    /// the second picks the shape too, so that samples are stratified across all of them.
    #[inline(always)]
    pub fn sample<const FULL: bool, A: Aggregate>(
        &self,
        scene: &A,
        content: Content,
        from: &Surface,
        [which, u, v]: [u32; 3],
    ) -> Illumination {
        let EmissiveSlot { slot, first, len } = match A::HAS_INSTANCES {
            true => (self.slots).get(Distribution1D::whole(self.slot_ends).pick(which).index),
            false => EmissiveSlot {
                slot: 0,
                first: 0,
                len: self.ends.len(),
            },
        };
        let (part, placement) = (scene.part(slot), scene.placement(slot));
        let (shapes, origin) = (&part.accel.shapes, placement.point_to_part(from.above()));
        let pick = Distribution1D {
            ends: self.ends,
            first,
            len,
        }
        .pick(u);
        let (shape, square) = (self.shapes.get(first + pick.index), [pick.rest, unit(v)]);
        let (hit, position) = choose_point(shapes, content, shape, origin, square);
        let distance_squared = dot(position - origin, position - origin);
        let direction = (position - origin) * (1.0 / sqrt(distance_squared));
        let surface = part.bare_surface(content, position, direction, &hit);
        let slots = slots_if(FULL, Slots::EMISSION.with(Slots::ALPHA));
        let point = part.point(content, &hit, position, slots);
        let density = point.material.emitter_density
            * Self::area_per_steradian(shapes, content, &hit, &surface, origin)
            * placement.emitter_factor(placement.direction_from_part(direction));
        if !(f32::MIN_POSITIVE..f32::INFINITY).contains(&density)
            || part.is_hidden(content, &hit, false, || direction)
        {
            return Illumination::dark(from);
        }
        let (surface, origin) = (placement.surface_from_part(surface), from.above());
        // The ray's end is rounded at the size of its origin too.
        let clearance = fma(
            Surface::CLEARANCE,
            largest_magnitude(origin),
            surface.clearance,
        );
        let target = add_scaled(surface.position, surface.normal, clearance);
        Illumination {
            direction: placement.direction_from_part(direction),
            irradiance: point.emission(surface.is_entering) * (point.coverage() / density),
            density,
            shadow_ray: Ray {
                far: 1.0,
                ..Ray::new(origin, target - origin)
            },
        }
    }

    /// What turns a material's `emitter_density` into the density of directions from `origin`.
    #[inline(always)]
    pub fn area_per_steradian(
        shapes: &Shapes,
        content: Content,
        hit: &Hit,
        surface: &Surface,
        origin: Vec3,
    ) -> f32 {
        let own = match_primitive!(shapes, shapes.classify(content, hit.primitive()),
            Pair(_) => None,
            Analytic(shape) => shape.area_times_pdf(origin),
        );
        if let Some(area_times_pdf) = own {
            return area_times_pdf;
        }
        let way = surface.position - origin;
        let squared = dot(way, way);
        squared * sqrt(squared) / max(dot(way, surface.normal).abs(), f32::MIN_POSITIVE)
    }
}

/// A point of a shape for lighting `origin`.
#[inline(always)]
fn choose_point(
    shapes: &Shapes,
    content: Content,
    shape: u32,
    origin: Vec3,
    square: [f32; 2],
) -> (Hit, Vec3) {
    let mut hit = Hit {
        shape,
        ..Hit::none(0.0)
    };
    let position = match_primitive!(shapes, shapes.classify(content, hit.primitive()),
        Pair(index) => {
            let [a, b, c] = shapes.pair(index).triangle(hit.is_second_of_pair());
            [hit.u, hit.v] = warp::triangle(square);
            add_scaled(add_scaled(a, b - a, hit.u), c - a, hit.v)
        },
        Analytic(shape) => shape.sample(origin, square),
    );
    (hit, position)
}
