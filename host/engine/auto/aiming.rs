//! The line of sight of a named view.

use std::collections::BTreeSet;

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use crate::scene::{Aim, Geometry, Scene, Side, Sphere, sin_cos_degrees};

/// The principal axes come from about so many shapes.
const SAMPLES: usize = 1 << 16;
/// Two principal axes cannot be told apart if their variances are nearer than this ratio.
const ALIKE: f64 = 0.93;
/// The azimuth and the elevation from which a box shows three of its sides, and mostly its front.
const OBLIQUE: [f64; 2] = [20.0, 15.0];

/// The same from which land shows both its plan and its heights.
const AERIAL: [f64; 2] = [15.0, 40.0];
/// The directions that are tried for a view of a focus, and about the atoms that each is tried on.
const TRIALS: (usize, usize) = (200, 24);
/// A view that closes in on atoms takes in so many times their radius, to show what they touch.
pub const SURROUNDINGS: f64 = 3.0;

/// Where a camera looks.
pub struct Sight {
    pub forward: Vector3<f64>,
    /// The direction that is up in the picture.
    pub up: Vector3<f64>,
}

/// The side that a model faces: +Z when Y is up, and −Y when Z is up.
pub fn front(up: Vector3<f64>) -> Vector3<f64> {
    Vector3::x()
        .cross(&up)
        .try_normalize(1e-9)
        .unwrap_or(Vector3::z())
}

/// Without a side, the angles count from the front, or from the side that suits the scene if it
/// `is_free` to choose.
pub fn sight(scene: &Scene, aim: Aim, up: Vector3<f64>, is_free: bool) -> Sight {
    let up = up.try_normalize(0.0).unwrap_or(scene.conventions.up);
    let (level, cell) = (
        [front(up), up],
        scene
            .annotations
            .cell
            .filter(|_| scene.annotations.shows_cell),
    );
    let unless_given = |[azimuth, elevation]: [f64; 2]| {
        let unless = |given: Option<f64>, usual| if given.is_some() { 0.0 } else { usual };
        [
            unless(aim.azimuth, azimuth),
            unless(aim.elevation, elevation),
        ]
    };
    let ([front, up], [azimuth, elevation]) = match (aim.side, cell) {
        (None, _) if is_free && !scene.annotations.focus.is_empty() => {
            (clearest(scene, level).unwrap_or(level), [0.0; 2])
        }
        (None, Some([a, b, c])) if is_free => {
            let normal = a.cross(&b).normalize();
            let up = normal * normal.dot(&c).signum();
            ([a.normalize().cross(&up), up], unless_given(OBLIQUE))
        }
        (None, _) if scene.annotations.is_terrain => (level, unless_given(AERIAL)),
        (side, _) if side == Some(Side::Principal) || (side.is_none() && is_free) => {
            principal(scene, level).map_or((level, unless_given(OBLIQUE)), |axes| (axes, [0.0; 2]))
        }
        (Some(Side::Back), _) => (level, [180.0, 0.0]),
        (Some(Side::Left), _) => (level, [-90.0, 0.0]),
        (Some(Side::Right), _) => (level, [90.0, 0.0]),
        (Some(Side::Top), _) => (level, [0.0, 90.0]),
        (Some(Side::Bottom), _) => (level, [0.0, -90.0]),
        _ => (level, [0.0; 2]),
    };
    let (sin, cos) = sin_cos_degrees(azimuth + aim.azimuth.unwrap_or(0.0));
    let outwards = front * cos + up.cross(&front) * sin;
    let (sin, cos) = sin_cos_degrees(elevation + aim.elevation.unwrap_or(0.0));
    Sight {
        forward: -(outwards * cos + up * sin),
        up: if cos > 1e-6 {
            up
        } else {
            up * cos - outwards * sin
        },
    }
}

/// The direction towards the camera and the one that is up, or `None` if the shapes spread alike in
/// all directions. What they leave open is as near to the `usual` pair as it can be.
fn principal(scene: &Scene, usual @ [front, up]: [Vector3<f64>; 2]) -> Option<[Vector3<f64>; 2]> {
    let (mean, axes) = principal_axes(&samples(&scene.geometry))?;
    let right = up.cross(&front);
    let across = |axis: Vector3<f64>, choices: [Vector3<f64>; 2]| {
        let mut flattened = choices.into_iter().map(|it| it - axis * axis.dot(&it));
        flattened.find_map(|it| it.try_normalize(0.5))
    };
    let [(least, shortest), (middle, _), (most, longest)] = axes;
    let [outwards, along] = match [least / middle, middle / most].map(|ratio| ratio < ALIKE) {
        [true, true] => [shortest, longest],
        [true, false] => [shortest, across(shortest, [right, front])?],
        [false, true] => [across(longest, usual)?, longest],
        [false, false] => return None,
    };
    // Beside a cartoon or a surface, spheres are the ligands, which should be in front.
    let geometry = &scene.geometry;
    let has_host = scene.triangles_as_read() < geometry.triangles.len();
    let ligands = geometry.spheres.iter().filter(|_| has_host);
    let to_ligands: Vector3<f64> = ligands.map(|atom| atom.center - mean).sum();
    let wish = to_ligands
        .try_normalize(0.0)
        .filter(|it| it.dot(&outwards).abs() > 0.01);
    let outwards = towards(outwards, wish.unwrap_or(front + up + right * 0.1));
    Some([outwards, towards(outwards.cross(&along), up - front * 0.5)])
}

fn towards(axis: Vector3<f64>, wish: Vector3<f64>) -> Vector3<f64> {
    axis * axis.dot(&wish).signum()
}

/// A variance, and the direction in which points have it.
type Axis = (f64, Vector3<f64>);

/// The mean of weighted points, and their axes from the shortest up.
fn principal_axes(points: &[(Point3<f64>, f64)]) -> Option<(Point3<f64>, [Axis; 3])> {
    let (first, total) = (points.first()?.0, points.iter().map(|it| it.1).sum::<f64>());
    let shares = || {
        points
            .iter()
            .map(|&(point, weight)| (point, weight / total))
    };
    let mean = first
        + shares()
            .map(|(point, share)| (point - first) * share)
            .sum::<Vector3<f64>>();
    let spread: Matrix3<f64> = shares()
        .map(|(point, share)| (point - mean) * (point - mean).transpose() * share)
        .sum();
    let size = spread.amax().max(f64::MIN_POSITIVE);
    let eigen = Some(spread / size)
        .filter(|it| it.sum().is_finite())?
        .try_symmetric_eigen(f64::EPSILON, 1000)?;
    let mut axes = [0, 1, 2].map(|k| {
        (
            eigen.eigenvalues[k].max(1e-9) * size,
            eigen.eigenvectors.column(k).into_owned(),
        )
    });
    axes.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some((mean, axes))
}

/// Like [`principal`], for the side from which the scene's focus looks large and is least hidden.
fn clearest(scene: &Scene, [front, up]: [Vector3<f64>; 2]) -> Option<[Vector3<f64>; 2]> {
    let focus = &scene.annotations.focus;
    let (mean, axes) =
        principal_axes(&Vec::from_iter(focus.iter().map(|atom| (atom.center, 1.0))))?;
    let radius = focus.iter().map(|atom| atom.radius).fold(0.0, f64::max);
    let reach = focus
        .iter()
        .map(|atom| (atom.center - mean).norm())
        .fold(0.0, f64::max)
        + SURROUNDINGS * radius;

    // The cells of a lattice stand for the shapes that are not clipped, apart from the focus's own.
    let step = (radius / 2.0).max(reach / 16.0);
    let cell =
        |point: Point3<f64>| <[i32; 3]>::from((point - mean).map(|it| (it / step).round() as i32));
    let centers = scene.geometry.shapes().map(|shape| shape.bounds().center());
    let mut cells: BTreeSet<_> = centers
        .filter(|it| (it - mean).norm() < reach)
        .map(cell)
        .collect();
    for [x, y, z] in focus.iter().map(|atom| cell(atom.center)) {
        for k in 0..27 {
            cells.remove(&[x + k % 3 - 1, y + k / 3 % 3 - 1, z + k / 9 - 1]);
        }
    }
    let obstacles = Vec::from_iter(
        cells
            .into_iter()
            .map(|it| mean + Vector3::from(it).cast() * step),
    );

    let score = |outwards: Vector3<f64>| {
        let is_seen = |atom: &&Sphere| {
            let mut offsets = obstacles.iter().map(|it| it - atom.center);
            !offsets.any(|it| it.dot(&outwards) > 0.0 && it.cross(&outwards).norm() < 1.2 * step)
        };
        let seen = focus
            .iter()
            .step_by(focus.len().div_ceil(TRIALS.1))
            .filter(is_seen)
            .count();
        // This goes with the square of the outline's area, for an ellipsoid with these axes.
        let area: f64 = axes
            .iter()
            .map(|(variance, axis)| axis.dot(&outwards).powi(2) / (variance + step * step))
            .sum();
        (seen as f64 + 1.0).powi(4) * area
    };
    // A spiral from the shortest axis to its opposite covers the sphere evenly.
    let [pole, middle, longest] = axes.map(|it| towards(it.1, front));
    let direction = |trial: usize| {
        let height = 1.0 - 2.0 * trial as f64 / (TRIALS.0 - 1) as f64;
        let (sin, cos) = sin_cos_degrees(137.508 * trial as f64);
        pole * height + (middle * cos + longest * sin) * (1.0 - height * height).sqrt()
    };
    let scores = Vec::from_par_iter((0..TRIALS.0).into_par_iter().map(|it| score(direction(it))));
    let outwards = direction(
        (0..TRIALS.0)
            .rev()
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?,
    );
    let upwards = [longest, middle]
        .iter()
        .find_map(|it| outwards.cross(it).try_normalize(0.3))?;
    Some([outwards, towards(upwards, up - front * 0.5)])
}

/// The middles of evenly spaced shapes, each with about its area.
fn samples(geometry: &Geometry) -> Vec<(Point3<f64>, f64)> {
    let count = geometry.primitive_count();
    // An odd stride seldom falls in step with a mesh's rows.
    let bounds = (0..count)
        .step_by((count / SAMPLES) | 1)
        .map(|shape| geometry.shape(shape).bounds());
    bounds
        .map(|bounds| (bounds.center(), bounds.size().norm_squared()))
        .collect()
}
