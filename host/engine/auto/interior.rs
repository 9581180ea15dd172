//! Finding a view from within a model whose walls hide what it is about.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::walls::{Wall, Walls};
use crate::engine::camera::Axes;
use crate::scene::{Bounds, Scene};

/// How many triangles stand for the model. Counting shapes, not area, favours the furniture.
const SAMPLES: usize = 256;
/// The outside of a room shows at most so many. That of a solid shows about a third.
const MOST_SEEN_OUTSIDE: usize = SAMPLES / 5;
/// A mesh is fine if so many of its largest triangles have less than this share of its area.
const FEW_WALLS: usize = 512;
const MOST_AREA_OF_FEW: f64 = 0.3;
/// Surfaces within this share of the diagonal are the two sides of one wall.
const WALL_THICKNESS: f64 = 0.04;
/// How many of twice [`SAMPLES`] must be indoors on both sides for a room to be furnished.
const LEAST_FURNITURE: usize = 4;
/// Where an eye may stand along each level axis, and how high, as shares of the bounds.
const PLACES: [f64; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];
const HEIGHTS: [f64; 3] = [0.2, 0.4, 0.6];

/// An eye and the point that it looks at, if the model is a room and `outside` is a line of sight
/// that shows little of it. `slopes` are half the picture's width and height, one unit from the eye.
pub fn view(
    scene: &Scene,
    bounds: &Bounds,
    outside: Vector3<f64>,
    up: Vector3<f64>,
    slopes: [f64; 2],
) -> Option<[Point3<f64>; 2]> {
    let (walls, samples) = (Walls::largest(scene, bounds), samples(scene));
    let way_out = outside.normalize() * (-2.0 * bounds.size().norm());
    let exposed = samples
        .iter()
        .filter(|&&sample| !walls.block(sample, way_out));
    let seen_outside = exposed.take(MOST_SEEN_OUTSIDE + 1).count();
    if seen_outside <= MOST_SEEN_OUTSIDE
        && let Some(view) = best_view(&walls, &samples, 2 * seen_outside, bounds, up, slopes)
    {
        return Some(view);
    }

    // A scan spends most of its triangles on the walls, so their count says nothing.
    let is_fine = walls.share_of_area(FEW_WALLS) < MOST_AREA_OF_FEW;
    let walls = is_fine.then(|| Walls::simplified(scene, bounds))??;
    is_scanned_room(&walls, bounds, up).then(|| {
        let samples: Vec<_> = walls.samples(SAMPLES).iter().map(Wall::center).collect();
        best_view(&walls, &samples, 0, bounds, up, slopes)
    })?
}

/// Whether a surface has a flat floor and encloses much of its bounds, and either faces inwards or
/// has something standing in it. The scan of a solid, or of a vessel, does neither.
fn is_scanned_room(walls: &Walls, bounds: &Bounds, up: Vector3<f64>) -> bool {
    // The file may have another axis up than its format has.
    if !(0..3).any(|axis| has_flat_side(walls, bounds, axis)) {
        return false;
    }
    let diagonal = bounds.size().norm();
    let is_indoors = |point| walls.shelter(point, bounds) > 0.5;
    // In front of each sample and behind it: the point there, if a wall lies further on.
    let sides = |wall: &Wall| {
        [wall.normal(), -wall.normal()].map(|way| {
            let point = wall.center() + way * (WALL_THICKNESS * diagonal);
            walls.block(point, way * diagonal).then_some(point)
        })
    };
    let sides: Vec<_> = walls.samples(2 * SAMPLES).par_iter().map(sides).collect();
    let inward = sides
        .iter()
        .filter(|sides| matches!(sides, [Some(_), None]));
    let mut furniture = sides.iter().filter(|sides| matches!(**sides, [Some(front), Some(back)] if is_indoors(front) && is_indoors(back)));
    if inward.count() * 5 <= sides.len() * 3 && furniture.nth(LEAST_FURNITURE - 1).is_none() {
        return false;
    }
    let eyes = eyes(bounds, up);
    let third = eyes.len() / 3;
    eyes.into_iter()
        .filter(|&eye| is_indoors(eye))
        .nth(third)
        .is_some()
}

/// Whether 70% of the surface that is seen from the low end of an axis lies at one depth.
fn has_flat_side(walls: &Walls, bounds: &Bounds, axis: usize) -> bool {
    const SIDE: u32 = 12;
    /// What a floor may rise or fall by, over the diagonal.
    const UNEVENNESS: f64 = 0.03;
    let diagonal = bounds.size().norm();
    let depth = |ray: u32| {
        let mut shares = Vector3::zeros();
        shares[(axis + 1) % 3] = (f64::from(ray % SIDE) + 0.5) / f64::from(SIDE);
        shares[(axis + 2) % 3] = (f64::from(ray / SIDE) + 0.5) / f64::from(SIDE);
        let way = Vector3::ith(axis, diagonal);
        let origin = bounds.min + bounds.size().component_mul(&shares) - way;
        Some(2.0 * walls.first_hit(origin, way * 2.0)?)
    };
    let mut depths: Vec<_> = (0..SIDE * SIDE).into_par_iter().filter_map(depth).collect();
    depths.sort_by(f64::total_cmp);
    let mut most = depths.windows(depths.len() * 7 / 10 + 1);
    most.any(|run| run[run.len() - 1] - run[0] < 2.0 * UNEVENNESS)
}

/// The view from indoors that shows the most samples, if that is more than `least`.
fn best_view(
    walls: &Walls,
    samples: &[Point3<f64>],
    least: usize,
    bounds: &Bounds,
    up: Vector3<f64>,
    slopes: [f64; 2],
) -> Option<[Point3<f64>; 2]> {
    if samples.is_empty() {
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
    let better = views.into_iter().take_while(|&(seen, _)| seen > least);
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
