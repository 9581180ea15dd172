//! Shapes that glow. One is chosen by its power, and then a point of it.

use super::Illumination;
use crate::material::Slots;
use crate::math::{Vec3, add_scaled, dot, fma, largest_magnitude, max, sqrt};
use crate::ray::Ray;
use crate::sampling::{Distribution1D, unit, warp};
use crate::scene_view::{SceneView, slots_if};
use crate::shading::Surface;
use crate::shapes::{Analytic, Content, Hit, Shapes, match_primitive};
use crate::slice::Slice;

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Emitters<'a> {
    /// Their shape numbers.
    pub shapes: Slice<'a, u32>,
    /// A [`Distribution1D`] over their areas times their materials' `emitter_density`.
    pub ends: Slice<'a, u32>,
}

impl Emitters<'_> {
    /// There must be an emitter. The last argument is two fractions of 2³²; the first picks
    /// the shape too, so that samples are stratified across all of them.
    #[inline(always)]
    pub fn sample<const FULL: bool>(
        &self,
        scene: &SceneView,
        content: Content,
        from: &Surface,
        [u, v]: [u32; 2],
    ) -> Illumination {
        let (shapes, origin) = (&scene.accel.shapes, from.above());
        let pick = Distribution1D::whole(self.ends).pick(u);
        let (shape, square) = (self.shapes.get(pick.index), [pick.rest, unit(v)]);
        let (hit, position) = choose_point(shapes, content, shape, origin, square);
        let distance_squared = dot(position - origin, position - origin);
        let direction = (position - origin) * (1.0 / sqrt(distance_squared));
        let surface = scene.bare_surface(content, position, direction, &hit);
        let slots = slots_if(FULL, Slots::EMISSION.with(Slots::ALPHA));
        let point = scene.point(content, &hit, position, slots);
        let density = point.material.emitter_density
            * Self::area_per_steradian(shapes, content, &hit, &surface, origin);
        if !(f32::MIN_POSITIVE..f32::INFINITY).contains(&density)
            || scene.is_hidden(content, &hit, false, || direction)
        {
            return Illumination::dark(from);
        }
        // The ray's end is rounded at the size of its origin too.
        let clearance = fma(
            Surface::CLEARANCE,
            largest_magnitude(origin),
            surface.clearance,
        );
        let target = add_scaled(position, surface.normal, clearance);
        Illumination {
            direction,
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
