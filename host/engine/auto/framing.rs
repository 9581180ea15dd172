//! Filling in what a camera leaves open, so that the scene fills the picture.

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::interior;
use super::survey::Survey;
use crate::engine::camera::{Axes, CameraError, View};
use crate::scene::{Analytic, Bounds, Camera, Geometry, Projection, Round, each_analytic};

const DEFAULT_FOV: f64 = 40.0;
/// In a room the camera cannot step back.
const INDOOR_FOV: f64 = 60.0;
/// The share of the picture that an automatic view fills.
const FILL: f64 = 0.92;
/// Among so few particles, or shapes of a model, none is a stray that the view may leave out.
const FEW_SHAPES: usize = 7;

/// The camera, completed for a picture of `size`. If `is_turning`, the shapes fit however they are
/// turned about the up axis.
pub fn fit_view(
    survey: Survey,
    camera: &Camera,
    size: [u32; 2],
    is_turning: bool,
) -> Result<View, CameraError> {
    let scene = survey.scene;
    let geometry = &scene.geometry;
    let is_particles = scene.particles.is_some() && geometry.triangles.is_empty();
    let is_few = (scene.conventions.is_model || is_particles)
        && geometry.triangles.len() + geometry.spheres.len() <= FEW_SHAPES;
    let bounds = match is_few {
        true => geometry.bounds(),
        false => survey.subject(),
    };
    let bounds = bounds.unwrap_or(Bounds::of_point(Point3::origin()));
    let center = bounds.center();
    let width = Some(bounds.size().max())
        .filter(|&width| width > 0.0)
        .unwrap_or(1.0);
    let target = match (camera.at, camera.from) {
        (Some(at), _) => at,
        (None, Some(from)) if from == center => from - front(scene.conventions.up) * width,
        (None, _) => center,
    };
    let up = camera.up.unwrap_or(scene.conventions.up);
    let spindle = up.try_normalize(0.0).filter(|_| is_turning);
    let sight = camera
        .from
        .map_or_else(|| three_quarter_view(up), |from| target - from);
    let up = match Axes::new(sight, up) {
        // Looking straight down or up shows a map, with x to the right.
        Err(CameraError::NoUp) if camera.up.is_none() => Vector3::x().cross(&sight.normalize()),
        _ => up,
    };
    let axes = Axes::new(sight, up)?;
    let projection = camera
        .projection
        .unwrap_or(Projection::Perspective { fov: DEFAULT_FOV });
    let mut view = View {
        from: camera.from.unwrap_or(target),
        at: target,
        up,
        projection,
        aperture: camera.aperture,
        focus: camera.focus,
        near: camera.near,
        far: camera.far,
    };
    let lacks_height = projection == Projection::Orthographic { height: None };
    if camera.from.is_some() && !lacks_height {
        return Ok(view);
    }

    let aspect = f64::from(size[0]) / f64::from(size[1]);
    if !is_turning && let Some(view) = indoors(survey, camera, &bounds, view, aspect) {
        return Ok(view);
    }
    let slope = match projection {
        Projection::Perspective { fov } => FILL * libm::tan(fov.to_radians() / 2.0),
        Projection::Orthographic { .. } => 0.0,
    };
    // The sides of the view: each is pushed in until it touches a shape.
    let (side, top) = (axes.forward * slope * aspect, axes.forward * slope);
    let normals = [
        axes.right - side,
        -axes.right - side,
        axes.up - top,
        -axes.up - top,
        -axes.forward,
    ];
    let [right, left, above, below, nearest] = reach(geometry, &bounds, target, &normals, spindle);
    let (half_width, half_height) = if camera.at.is_none() && camera.from.is_none() && !is_turning {
        view.at += (axes.right * (right - left) + axes.up * (above - below)) / 2.0;
        ((right + left) / 2.0, (above + below) / 2.0)
    } else {
        (right.max(left), above.max(below))
    };
    let needed = half_height.max(half_width / aspect).max(1e-6 * width);
    if lacks_height {
        let height = Some(rounded(2.0 * needed / FILL, needed));
        view.projection = Projection::Orthographic { height };
    }
    if camera.from.is_none() {
        let fitting = if slope > 0.0 { needed / slope } else { 0.0 };
        let distance = fitting.max(nearest + 0.1 * width).max(0.1 * width);
        let round = |point: Point3<f64>| point.map(|x| rounded(x, needed.min(distance)));
        view.from = round(view.at - axes.forward * distance);
        view.at = camera.at.unwrap_or(round(view.at));
    }
    Ok(view)
}

/// A view from within, if the scene is a model of a room and leaves the whole view open.
fn indoors(
    survey: Survey,
    camera: &Camera,
    bounds: &Bounds,
    outside: View,
    aspect: f64,
) -> Option<View> {
    let up = outside.up;
    let is_open = survey.scene.conventions.is_model && camera.from.is_none() && camera.at.is_none();
    let fov = match camera.projection {
        _ if !is_open => return None,
        Some(Projection::Orthographic { .. }) => return None,
        Some(Projection::Perspective { fov }) => fov,
        None => INDOOR_FOV,
    };
    let slope = libm::tan(fov.to_radians() / 2.0);
    let ends = interior::view(
        survey.scene,
        bounds,
        three_quarter_view(up),
        up,
        [slope * aspect, slope],
    )?;
    let distance = (ends[1] - ends[0]).norm();
    let [from, at] = ends.map(|point| point.map(|x| rounded(x, distance)));
    Some(View {
        from,
        at,
        projection: Projection::Perspective { fov },
        ..outside
    })
}

/// The side that a model faces: +Z when Y is up, and −Y when Z is up.
fn front(up: Vector3<f64>) -> Vector3<f64> {
    Vector3::x()
        .cross(&up)
        .try_normalize(1e-9)
        .unwrap_or(Vector3::z())
}

/// A line of sight from the front, the right and above.
fn three_quarter_view(up: Vector3<f64>) -> Vector3<f64> {
    let up = up.try_normalize(0.0).unwrap_or(Vector3::y());
    -(front(up) + up.cross(&front(up)) * 0.6 + up * 0.5)
}

/// `value` without the digits that are too fine to matter beside `scale`, for people to edit.
fn rounded(value: f64, scale: f64) -> f64 {
    let decimals = (3.0 - libm::log10(scale).floor()).clamp(0.0, 300.0) as usize;
    // Adding zero turns −0 into 0.
    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
}

/// For each normal, its greatest product with the way from `origin` to a shape within `bounds`.
/// With a `spindle`, also while the shapes turn about that axis through `origin`.
fn reach<const N: usize>(
    geometry: &Geometry,
    bounds: &Bounds,
    origin: Point3<f64>,
    normals: &[Vector3<f64>; N],
    spindle: Option<Vector3<f64>>,
) -> [f64; N] {
    let lengths = normals.map(|normal| normal.norm());
    let holds = |part: Bounds| bounds.union(part) == *bounds;
    let product = |normal: &Vector3<f64>, way: Vector3<f64>| match spindle {
        None => normal.dot(&way),
        Some(axis) => {
            normal.dot(&axis) * way.dot(&axis)
                + normal.cross(&axis).norm() * way.cross(&axis).norm()
        }
    };
    let ball = |center: Point3<f64>, radius: f64| -> [f64; N] {
        let way = center - origin;
        std::array::from_fn(|k| product(&normals[k], way) + radius * lengths[k])
    };
    let most = |a: [f64; N], b: [f64; N]| std::array::from_fn(|k| a[k].max(b[k]));

    let corners = geometry.triangles.par_iter().filter_map(|triangle| {
        let corners = triangle
            .corners
            .map(|corner| geometry.positions[corner as usize]);
        let is_within = corners.iter().all(|&corner| bounds.holds(corner));
        let [a, b, c] = corners.map(|corner| ball(corner, 0.0));
        is_within.then(|| most(most(a, b), c))
    });
    let round = |part: Round| match (part.normal, spindle) {
        (Some(axis), None) => std::array::from_fn(|k| {
            normals[k].dot(&(part.center - origin)) + part.radius * normals[k].cross(&axis).norm()
        }),
        _ => ball(part.center, part.radius),
    };
    let others = each_analytic!(|ref shapes = geometry| {
        let held = shapes.par_iter().filter(|shape| holds(shape.bounds()));
        held.filter_map(|shape| shape.hull().map(round).reduce(most)).reduce_with(most)
    });
    corners
        .chain(others.into_par_iter().flatten())
        .reduce_with(most)
        .unwrap_or(lengths)
}
