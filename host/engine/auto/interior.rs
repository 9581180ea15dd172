//! Finding a view from within a model whose walls hide what it is about.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::walls::Walls;
use crate::engine::camera::Axes;
use crate::scene::{Bounds, Scene};

/// How many triangles stand for the model. Counting shapes, not area, favours the furniture.
const SAMPLES: usize = 256;
/// The outside of a room shows at most so many. That of a solid shows about a third.
const MOST_SEEN_OUTSIDE: usize = SAMPLES / 5;
/// Where an eye may stand along each level axis, and how high, as shares of the bounds.
const PLACES: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
const HEIGHTS: [f64; 3] = [0.2, 0.4, 0.6];

/// An eye and the point that it looks at, if the model is a room and `outside` is a line of sight
/// that shows little of it. `slopes` are half the picture's width and height, one unit from the eye.
pub fn view(
    scene: &Scene,
    walls: &Walls,
    bounds: &Bounds,
    outside: Vector3<f64>,
    up: Vector3<f64>,
    slopes: [f64; 2],
) -> Option<[Point3<f64>; 2]> {
    let samples = samples(scene);

    let way_out = outside.normalize() * (-2.0 * bounds.size().norm());
    let exposed = samples
        .iter()
        .filter(|&&sample| !walls.block(sample, way_out));
    let seen_outside = exposed.take(MOST_SEEN_OUTSIDE + 1).count();
    if seen_outside > MOST_SEEN_OUTSIDE || samples.is_empty() {
        return None;
    }

    let offsets = samples.iter().map(|sample| sample - bounds.center());
    let middle = bounds.center() + offsets.sum::<Vector3<f64>>() / samples.len() as f64;
    let rate = |eye: Point3<f64>| {
        // Half-way to level, so that walls stay nearly upright.
        let up = up.normalize();
        let at = middle + up * (up.dot(&(eye - middle)) / 2.0);
        let axes = Axes::new(at - eye, up).ok()?;
        let is_seen = |sample: &&Point3<f64>| {
            let way = *sample - eye;
            let depth = way.dot(&axes.forward);
            way.dot(&axes.right).abs() < slopes[0] * depth
                && way.dot(&axes.up).abs() < slopes[1] * depth
                && !walls.block(eye, way)
        };
        Some((samples.iter().filter(is_seen).count(), [eye, at]))
    };
    let mut views: Vec<_> = eyes(bounds, up).into_par_iter().filter_map(rate).collect();
    views.sort_by_key(|&(seen, _)| std::cmp::Reverse(seen));
    let better = views
        .into_iter()
        .take_while(|&(seen, _)| seen > 2 * seen_outside);
    better
        .map(|(_, view)| view)
        .find(|&[eye, _]| walls.shelter(eye, bounds) > 0.5)
}

/// The centres of triangles from all through the file.
fn samples(scene: &Scene) -> Vec<Point3<f64>> {
    let (triangles, positions) = (&scene.geometry.triangles, &scene.geometry.positions);
    let center = |k: usize| {
        let corners = triangles.get(k * triangles.len() / SAMPLES)?.corners;
        let [a, b, c] = corners.map(|corner| positions[corner as usize]);
        Some(a + ((b - a) + (c - a)) / 3.0)
    };
    (0..SAMPLES).filter_map(center).collect()
}

fn eyes(bounds: &Bounds, up: Vector3<f64>) -> Vec<Point3<f64>> {
    let vertical = up.iamax();
    let mut eyes = Vec::new();
    for height in HEIGHTS {
        for [along, across] in PLACES
            .into_iter()
            .flat_map(|along| PLACES.map(|across| [along, across]))
        {
            let mut shares = Vector3::zeros();
            shares[vertical] = if up[vertical] > 0.0 {
                height
            } else {
                1.0 - height
            };
            shares[(vertical + 1) % 3] = along;
            shares[(vertical + 2) % 3] = across;
            eyes.push(bounds.min + bounds.size().component_mul(&shares));
        }
    }
    eyes
}
