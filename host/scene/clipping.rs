//! The clipping planes that a file gives its camera.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::polygon::area_vector;
use super::{Bounds, Camera, Geometry, Projection, Triangle};

/// How far to the side a wide picture reaches, over its depth or its half height.
const WIDEST: f64 = 4.0;

impl Camera {
    /// Sets `near` and `far`, but each only if it may cut a shape. Nearly every file has planes that
    /// cut nothing, and these must not make a picture count as another one.
    pub fn clip(&mut self, near: f64, far: f64, geometry: &Geometry) {
        let (Some(eye), Some(at)) = (self.from, self.at) else {
            return;
        };
        let forward = (at - eye).normalize();
        let reach = match self.projection {
            Some(Projection::Orthographic { height }) => {
                near + WIDEST * height.unwrap_or(f64::INFINITY) / 2.0
            }
            _ => WIDEST * near,
        };
        // A shape's least and greatest depth, and a lower bound on its distance from the eye.
        let cuts = |[least, most]: [f64; 2], distance: &dyn Fn() -> f64| {
            [least < near && most > 0.0 && distance() < reach, most > far]
        };
        let depths = |center: Point3<f64>, radius: f64| {
            let depth = forward.dot(&(center - eye));
            [depth - radius, depth + radius]
        };
        let triangles = geometry.triangles.par_iter().map(|triangle| {
            let [a, b, c] = triangle
                .corners
                .map(|corner| forward.dot(&(geometry.positions[corner as usize] - eye)));
            cuts([a.min(b).min(c), a.max(b).max(c)], &|| {
                least_distance(eye, triangle, &geometry.positions)
            })
        });
        let spheres = geometry.spheres.par_iter().map(|sphere| {
            cuts(depths(sphere.center, sphere.radius), &|| {
                ((sphere.center - eye).norm() - sphere.radius).abs()
            })
        });
        let cones = geometry.cones.par_iter().map(|cone| {
            let (base, apex) = (
                depths(cone.base, cone.base_radius),
                depths(cone.apex, cone.apex_radius),
            );
            cuts([base[0].min(apex[0]), base[1].max(apex[1])], &|| {
                distance_to_box(eye, &cone.bounds())
            })
        });
        let [is_near_cut, is_far_cut] = (triangles.chain(spheres).chain(cones))
            .reduce(|| [false; 2], |a, b| [a[0] | b[0], a[1] | b[1]]);
        self.near = (is_near_cut && near > 0.0).then_some(near);
        self.far = (is_far_cut && far > near.max(0.0)).then_some(far);
    }
}

fn distance_to_box(point: Point3<f64>, bounds: &Bounds) -> f64 {
    (bounds.min - point)
        .sup(&(point - bounds.max))
        .sup(&Vector3::zeros())
        .norm()
}

/// A triangle is no nearer than its bounds or its plane.
fn least_distance(point: Point3<f64>, triangle: &Triangle, positions: &[Point3<f64>]) -> f64 {
    let normal = area_vector(positions, triangle)
        .try_normalize(0.0)
        .unwrap_or_default();
    let to_plane = normal.dot(&(point - positions[triangle.corners[0] as usize]));
    distance_to_box(point, &triangle.bounds(positions)).max(to_plane.abs())
}
