//! Point clouds, which are drawn as spheres.

use nalgebra::Point3;
use rayon::prelude::*;

use crate::scene::{Bounds, Geometry, Sphere};

/// The radius over the spacing. Neighbours overlap a little, so that a scan reads as a surface.
const RADIUS_PER_SPACING: f64 = 0.6;
/// How many points are asked for the distance to their nearest neighbour.
const SAMPLES: usize = 63;
/// How many points in a row share a bounding box in that search.
const CHUNK: usize = 1024;

/// Gives the spheres the radius that [`into_spheres`] would.
pub fn fit_radius(spheres: &mut [Sphere]) {
    let centers: Vec<_> = spheres.iter().map(|sphere| sphere.center).collect();
    let radius = RADIUS_PER_SPACING * spacing(&centers).unwrap_or(1.0);
    spheres.iter_mut().for_each(|sphere| sphere.radius = radius);
}

/// Turns the vertices of a file with no faces into the spheres of one object, with material 0.
pub fn into_spheres(geometry: &mut Geometry, name: String) {
    let points = std::mem::take(&mut geometry.positions);
    let radius = RADIUS_PER_SPACING * spacing(&points).unwrap_or(1.0);
    let sphere = |(face, &center)| Sphere {
        center,
        radius,
        material: 0,
        object: 0,
        face: face as u32,
    };
    *geometry = Geometry {
        spheres: points.par_iter().enumerate().map(sphere).collect(),
        sphere_colors: std::mem::take(&mut geometry.colors),
        objects: vec![name],
        ..Geometry::default()
    };
}

/// The median distance from a point to the nearest different one, which outliers do not move.
pub fn spacing(points: &[Point3<f64>]) -> Option<f64> {
    let boxes: Vec<_> = points
        .par_chunks(CHUNK)
        .filter_map(|chunk| {
            chunk
                .iter()
                .copied()
                .map(Bounds::of_point)
                .reduce(Bounds::union)
        })
        .collect();
    let samples = SAMPLES.min(points.len());
    let mut distances: Vec<_> = (0..samples)
        .into_par_iter()
        .map(|k| nearest_distance(points, &boxes, k * points.len() / samples))
        .filter(|distance| distance.is_finite())
        .collect();
    distances.sort_by(f64::total_cmp);
    distances.get(distances.len() / 2).copied()
}

/// Scanners write neighbours close together, so a search that starts at the point's own chunk can
/// skip most of the others by their boxes.
fn nearest_distance(points: &[Point3<f64>], boxes: &[Bounds], index: usize) -> f64 {
    let from = points[index];
    let mut nearest = f64::INFINITY;
    for chunk in (index / CHUNK..boxes.len()).chain(0..index / CHUNK) {
        if (from.sup(&boxes[chunk].min).inf(&boxes[chunk].max) - from).norm_squared() < nearest {
            for point in points[chunk * CHUNK..].iter().take(CHUNK) {
                let (x, y, z) = (point.x - from.x, point.y - from.y, point.z - from.z);
                let square = x * x + y * y + z * z;
                if square < nearest && square > 0.0 {
                    nearest = square;
                }
            }
        }
    }
    nearest.sqrt()
}
