//! Rays and hits in the scene file's coordinates, to and from those of the kernels.

use gridray_kernels::shapes::{Content, Primitive};
use gridray_kernels::{ray, shapes};
use nalgebra::{Point3, Vector3};

use crate::accel::{PackedGeometry, RenderSpace, power_of_two_below};
use crate::scene::Geometry;

/// The points `origin + t * direction` with `near < t <= far`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where `t` is zero.
    pub origin: Point3<f64>,
    /// Of any length.
    pub direction: Vector3<f64>,
    /// Hits up to this `t` are ignored.
    pub near: f64,
    /// Hits beyond this `t` are ignored.
    pub far: f64,
}

impl Ray {
    /// The ray from `origin` to infinity.
    pub fn new(origin: Point3<f64>, direction: Vector3<f64>) -> Self {
        Self {
            origin,
            direction,
            near: 0.0,
            far: f64::INFINITY,
        }
    }
}

/// Where a ray first meets a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The distance, in multiples of the ray's direction.
    pub t: f64,
    /// The number of the shape's object.
    pub object: u32,
    /// The shape's index in that object, before polygons are split.
    pub face: u32,
    /// The weight of a triangle's second corner; zero for other shapes.
    pub u: f32,
    /// The weight of a triangle's third corner; zero for other shapes.
    pub v: f32,
    /// The shape's own outward unit normal, whichever side was hit.
    pub normal: Vector3<f32>,
}

/// A ray in a scene's frame.
pub struct PackedRay {
    pub ray: ray::Ray,
    /// The original's `t` at this one's origin, and per unit of this one's.
    start: f64,
    stride: f64,
}

/// In a frame, the scene lies well within this distance of the origin.
const FAR_AWAY: f64 = 16.0;

impl PackedRay {
    pub fn new(original: &Ray, space: &RenderSpace) -> Self {
        let length = power_of_two_below(original.direction.amax());
        let (origin, direction) = (space.exact(original.origin), original.direction / length);
        // Rounding a far origin or its direction would move the ray by much more than rounding
        // its point nearest the scene does.
        let advance = if origin.amax() > FAR_AWAY {
            -origin.dot(&direction) / direction.norm_squared()
        } else {
            0.0
        };
        let stride = 1.0 / (length * space.scale);
        let ray = ray::Ray {
            origin: (origin + direction * advance).cast(),
            direction: direction.cast(),
            near: (original.near / stride - advance) as f32,
            far: (original.far / stride - advance) as f32,
        };
        Self {
            ray,
            start: advance * stride,
            stride,
        }
    }

    /// What the user wants to know of a kernel's answer, whose `w` is this ray's `t`.
    pub fn describe(
        &self,
        hit: &shapes::Hit,
        geometry: &Geometry,
        packed: &PackedGeometry,
    ) -> Option<Hit> {
        if !hit.is_some() {
            return None;
        }
        let direction = self.ray.direction.cast::<f64>();
        let position = self.ray.origin.cast::<f64>() + direction * f64::from(hit.w);
        let mut weights = [0.0; 3];
        let (object, face, normal) =
            match packed.shapes().classify(Content::Anything, hit.primitive()) {
                Primitive::Pair(_) => {
                    let source = packed.triangle_sources[hit.shape as usize];
                    let [first, second, third] = source.corners(hit.is_second_of_pair());
                    (weights[first], weights[second], weights[third]) =
                        ((1.0 - hit.u - hit.v).max(0.0), hit.u, hit.v);
                    let triangle = &geometry.triangles[source.triangle() as usize];
                    let [a, b, c] = triangle
                        .corners
                        .map(|index| geometry.positions[index as usize]);
                    (triangle.object, triangle.face, (b - a).cross(&(c - a)))
                }
                Primitive::Sphere(index) => {
                    let sphere = &geometry.spheres[index as usize];
                    (
                        sphere.object,
                        sphere.face,
                        position - packed.space.exact(sphere.center),
                    )
                }
                Primitive::Cone(index) => {
                    let cone = &geometry.cones[index as usize];
                    (
                        cone.object,
                        cone.face,
                        packed.cones[index as usize].normal(position.cast()).cast(),
                    )
                }
            };
        let normal = normal
            .try_normalize(0.0)
            .unwrap_or(-direction.normalize())
            .cast();
        let t = self.start + self.stride * f64::from(hit.w);
        Some(Hit {
            t,
            object,
            face,
            u: weights[1],
            v: weights[2],
            normal,
        })
    }
}
