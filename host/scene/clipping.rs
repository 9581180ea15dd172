//! The clipping planes that a file gives its camera.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::polygon::area_vector;
use super::{Analytic, Bounds, Camera, Geometry, Projection, Triangle, each_analytic};

/// The diagonal over the height of a wide picture.
const DIAGONAL: f64 = 2.7;

impl Camera {
    /// Sets `near` and `far`, but each only if it may cut a shape. Nearly every file has planes that
    /// cut nothing, and these must not make a picture count as another one.
    pub fn clip(&mut self, near: f64, far: f64, geometry: &Geometry) {
        let (Some(eye), Some(at)) = (self.from, self.at) else {
            return;
        };
        let forward = (at - eye).normalize();
        let half_height = match self.projection {
            Some(Projection::Perspective { fov }) => near * libm::tan(fov.to_radians() / 2.0),
            Some(Projection::Orthographic {
                height: Some(height),
            }) => height / 2.0,
            _ => near,
        };
        // The distance from the eye to a corner of the picture in the near plane.
        let reach = libm::hypot(near, DIAGONAL * half_height);
        // A shape's least and greatest depth, and a lower bound on its distance from the eye.
        let cuts = |[least, most]: [f64; 2], distance: &dyn Fn() -> f64| {
            [least < near && most > 0.0 && distance() < reach, most > far]
        };
        let depths = |center: Point3<f64>, radius: f64| {
            let depth = forward.dot(&(center - eye));
            [depth - radius, depth + radius]
        };
        let vertex_depths: Vec<_> = (geometry.positions.par_iter())
            .map(|position| forward.dot(&(position - eye)))
            .collect();
        let are_between = vertex_depths
            .iter()
            .all(|depth| (near..=far).contains(depth));
        let triangles = if are_between {
            &[][..]
        } else {
            &geometry.triangles
        };
        let triangles = triangles.par_iter().map(|triangle| {
            let depth = |k: usize| vertex_depths[triangle.corners[k] as usize];
            let [a, b, c] = [depth(0), depth(1), depth(2)];
            cuts([a.min(b).min(c), a.max(b).max(c)], &|| {
                least_distance(eye, triangle, &geometry.positions)
            })
        });
        let either = |a: [bool; 2], b: [bool; 2]| [a[0] | b[0], a[1] | b[1]];
        let others = each_analytic!(|ref shapes = geometry| {
            let cuts = shapes.par_iter().map(|shape| {
                let parts = shape.hull().map(|part| depths(part.center, part.radius));
                let range = parts.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
                cuts(range.expect("a shape has a hull"), &|| distance_to_surface(eye, shape))
            });
            cuts.reduce(|| [false; 2], either)
        });
        let [is_near_cut, is_far_cut] = triangles.chain(others).reduce(|| [false; 2], either);
        self.near = (is_near_cut && near > 0.0).then_some(near);
        self.far = (is_far_cut && far > near.max(0.0)).then_some(far);
    }
}

/// It is exact for a ball, and else a lower bound.
fn distance_to_surface(point: Point3<f64>, shape: &impl Analytic) -> f64 {
    match Vec::from_iter(shape.hull())[..] {
        [ball] if ball.normal.is_none() => ((ball.center - point).norm() - ball.radius).abs(),
        _ => distance_to_box(point, &shape.bounds()),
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
