//! The line of sight of a named view.

use nalgebra::{Matrix3, Point3, Vector3};

use crate::scene::{Aim, Geometry, Scene, Side, sin_cos_degrees};

/// The principal axes come from about so many shapes.
const SAMPLES: usize = 1 << 16;
/// Two principal axes cannot be told apart if their variances are nearer than this ratio.
const ALIKE: f64 = 0.93;
/// The azimuth and the elevation from which a box shows three of its sides, and mostly its front.
const OBLIQUE: [f64; 2] = [20.0, 15.0];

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

/// Without a side, the angles count from the front, or for a paper from the side that suits the scene.
pub fn sight(scene: &Scene, aim: Aim, up: Vector3<f64>, is_for_paper: bool) -> Sight {
    let up = up.try_normalize(0.0).unwrap_or(scene.conventions.up);
    let (level, cell) = (
        [front(up), up],
        scene
            .annotations
            .cell
            .filter(|_| scene.annotations.shows_cell),
    );
    let ([front, up], [azimuth, elevation]) = match (aim.side, cell) {
        (None, Some([a, b, c])) if is_for_paper => {
            let normal = a.cross(&b).normalize();
            let up = normal * normal.dot(&c).signum();
            (
                [a.normalize().cross(&up), up],
                if aim.is_given() { [0.0; 2] } else { OBLIQUE },
            )
        }
        (side, _) if side == Some(Side::Principal) || (side.is_none() && is_for_paper) => {
            principal(scene, level).map_or((level, OBLIQUE), |axes| (axes, [0.0; 2]))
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
    let (shapes, focus) = (samples(&scene.geometry), &scene.annotations.focus);
    let of_focus = Vec::from_iter(focus.iter().map(|atom| (atom.center, 1.0)));
    let points = if focus.len() > 2 { &of_focus } else { &shapes };
    let (first, total) = (points.first()?.0, points.iter().map(|it| it.1).sum::<f64>());
    let mean = first
        + points
            .iter()
            .map(|(point, weight)| (point - first) * (weight / total))
            .sum::<Vector3<f64>>();
    let spread: Matrix3<f64> = points
        .iter()
        .map(|(point, weight)| (point - mean) * (point - mean).transpose() * (weight / total))
        .sum();
    let eigen = Some(spread / spread.amax())
        .filter(|it| it.sum().is_finite())?
        .try_symmetric_eigen(f64::EPSILON, 1000)?;
    let mut axes = [0, 1, 2].map(|k| {
        (
            eigen.eigenvalues[k].max(1e-9),
            eigen.eigenvectors.column(k).into_owned(),
        )
    });
    axes.sort_by(|a, b| a.0.total_cmp(&b.0));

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
    let towards = |axis: Vector3<f64>, wish: Vector3<f64>| axis * axis.dot(&wish).signum();
    let mut outwards = towards(outwards, front + up + right * 0.1);
    if !focus.is_empty() {
        // A site is seen from the side on which less stands before it.
        let reach = of_focus
            .iter()
            .map(|it| (it.0 - mean).norm())
            .fold(0.0, f64::max);
        let in_line = shapes
            .iter()
            .filter(|it| (it.0 - mean).cross(&outwards).norm() < 1.5 * reach);
        let before: f64 = in_line
            .map(|(point, weight)| weight * (point - mean).dot(&outwards).signum())
            .sum();
        outwards = if before > 0.0 { -outwards } else { outwards };
    }
    Some([outwards, towards(outwards.cross(&along), up - front * 0.5)])
}

/// The middles of evenly spaced shapes, each with about its area.
fn samples(geometry: &Geometry) -> Vec<(Point3<f64>, f64)> {
    let count = geometry.primitive_count();
    // An odd stride seldom falls in step with a mesh's rows.
    let bounds = (0..count)
        .step_by(count / SAMPLES | 1)
        .map(|shape| geometry.shape(shape).bounds());
    bounds
        .map(|bounds| (bounds.center(), bounds.size().norm_squared()))
        .collect()
}
