//! Shapes that glow. One is chosen by its power, and then a point of it.

use core::f32::consts::PI;

use super::Illumination;
use crate::math::{Basis, Vec3, add_scaled, dot, fma, largest_magnitude, max, sin_cos, sqrt};
use crate::ray::Ray;
use crate::sampling::{Distribution1D, unit, warp};
use crate::scene_view::SceneView;
use crate::shading::Surface;
use crate::shapes::{Content, Hit, Primitive, Shapes, Sphere};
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
    pub fn sample(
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
        let surface = scene
            .surfaces
            .at(shapes, content, position, direction, &hit);
        let point = scene.point(content, &hit, position);
        let density = point.material.emitter_density
            * Self::area_per_steradian(shapes, content, &hit, &surface, origin);
        if !(f32::MIN_POSITIVE..f32::INFINITY).contains(&density) {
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
        if let Primitive::Sphere(index) = shapes.classify(content, hit.primitive()) {
            let sphere = shapes.spheres.get(index);
            if let Some(sine_squared) = seen_from_outside(&sphere, origin) {
                return 4.0
                    * PI
                    * sphere.radius
                    * sphere.radius
                    * warp::cap_density(cap_height(sine_squared));
            }
        }
        let way = surface.position - origin;
        let squared = dot(way, way);
        squared * sqrt(squared) / max(dot(way, surface.normal).abs(), f32::MIN_POSITIVE)
    }
}

/// An even point of a shape; of a sphere seen from outside, one in an even direction.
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
    let (center, axis, local) = match shapes.classify(content, hit.primitive()) {
        Primitive::Pair(index) => {
            let [a, b, c] = shapes.pair(index).triangle(hit.is_second_of_pair());
            [hit.u, hit.v] = warp::triangle(square);
            return (hit, add_scaled(add_scaled(a, b - a, hit.u), c - a, hit.v));
        }
        Primitive::Sphere(index) => {
            let sphere = shapes.spheres.get(index);
            let (axis, height) = match seen_from_outside(&sphere, origin) {
                Some(rim_squared) => {
                    // The law of sines turns the angle at `origin` into the angle at the centre.
                    let (rim, drop) = (sqrt(rim_squared), square[0] * cap_height(rim_squared));
                    let sine_squared = drop * (2.0 - drop);
                    let along = (1.0 - drop) * sqrt(max(1.0 - sine_squared / rim_squared, 0.0));
                    (
                        (origin - sphere.center) * (rim / sphere.radius),
                        max(1.0 - (sine_squared / rim + along), 0.0),
                    )
                }
                None => (Vec3::z(), 2.0 * square[0]),
            };
            (
                sphere.center,
                axis,
                warp::cap([1.0, square[1]], height) * sphere.radius,
            )
        }
        Primitive::Cone(index) => {
            let cone = shapes.cones.get(index);
            let height = cone.height
                * warp::ramp(
                    square[0],
                    cone.base_radius,
                    cone.radius_at(cone.height).abs(),
                );
            let (radius, (sin, cos)) = (cone.radius_at(height), sin_cos(square[1]));
            (
                cone.base,
                cone.axis,
                Vec3::new(radius * cos, radius * sin, height),
            )
        }
    };
    (hit, center + Basis::around(axis).to_scene(local))
}

/// The squared sine of the angle from a sphere's centre to its rim, if `origin` is clear of it.
#[inline(always)]
fn seen_from_outside(sphere: &Sphere, origin: Vec3) -> Option<f32> {
    let way = sphere.center - origin;
    let sine_squared = sphere.radius * sphere.radius / dot(way, way);
    (sine_squared < 0.999).then_some(sine_squared)
}

/// 1 minus the cosine, without cancellation.
#[inline(always)]
fn cap_height(sine_squared: f32) -> f32 {
    sine_squared / (1.0 + sqrt(1.0 - sine_squared))
}
