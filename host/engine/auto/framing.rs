//! Filling in what a camera leaves open, so that the scene fills the picture.

use std::borrow::Cow;

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::aiming::{self, SURROUNDINGS, Sight, front};
use super::interior;
use super::survey::Survey;
use crate::accel::find_subject;
use crate::engine::camera::{Axes, CameraError, Frustum, View};
use crate::scene::{
    Analytic, Bounds, Camera, Geometry, Projection, Round, Scene, Sphere, each_analytic,
};

const DEFAULT_FOV: f64 = 40.0;
/// In a room the camera cannot step back.
const INDOOR_FOV: f64 = 60.0;
/// The share of the picture that an automatic view fills.
const FILL: f64 = 0.92;
/// Among so few particles, or shapes of a model, none is a stray that the view may leave out.
const FEW_SHAPES: usize = 7;

/// How far a frame's shapes reach towards each of five sides of the view, with and without its margin.
pub type Reach = [f64; 10];

/// The frames of a movie, which one view must suit.
#[derive(Clone, Copy, Default)]
pub struct Motion<'a> {
    /// Whether the scene turns about the up axis.
    pub is_turning: bool,
    /// Gives the most of each number that a measure gives for any frame, if shapes move.
    #[expect(clippy::type_complexity, reason = "it has one use")]
    pub over_frames: Option<&'a dyn Fn(&(dyn Fn(&Scene) -> Option<Reach> + Sync)) -> Option<Reach>>,
}

/// The shares of a picture's width and height that the shapes must leave free.
#[derive(Clone, Copy, Default)]
pub struct Margins {
    pub right: f64,
    pub top: f64,
}

/// The picture that a view is for.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: [u32; 2],
    pub margins: Margins,
    /// Whether a camera that is left open has parallel rays.
    pub is_for_paper: bool,
    /// Whether it looks at the side that tells most.
    pub is_free: bool,
}

impl Layout {
    /// Whether the direction of this camera is a named one.
    pub fn is_aimed(&self, camera: &Camera) -> bool {
        camera.from.is_none() && (camera.aim.is_given() || (self.is_free && camera.up.is_none()))
    }
}

/// The shapes that a view is fitted to, and the part of them that must be seen: the surroundings of
/// the scene's focus, or else the scene's own.
fn to_be_fitted(
    scene: &Scene,
    subject: impl FnOnce() -> Option<Bounds>,
) -> (Cow<'_, Geometry>, Option<Bounds>) {
    if scene.annotations.focus.is_empty() {
        return (Cow::Borrowed(&scene.geometry), to_be_seen(scene, subject));
    }
    let grown = |atom: &Sphere| Sphere {
        radius: SURROUNDINGS * atom.radius,
        ..*atom
    };
    let geometry = Geometry {
        spheres: scene.annotations.focus.iter().map(grown).collect(),
        ..Geometry::default()
    };
    let bounds = geometry.bounds();
    (Cow::Owned(geometry), bounds)
}

/// The least and the greatest depth of what a view is fitted to.
fn depths(survey: Survey, from: Point3<f64>, forward: Vector3<f64>) -> Option<[f64; 2]> {
    let (geometry, bounds) = to_be_fitted(survey.scene, || survey.subject());
    let [before, behind] = reach(&geometry, &bounds?, from, &[-forward, forward], None);
    Some([-before, behind])
}

/// The depths over which fog thickens. A thin subject that is seen face on stays clear.
pub fn depth_range(survey: Survey, frustum: &Frustum) -> [f64; 2] {
    let [near, far] = depths(survey, frustum.from, frustum.axes.forward).unwrap_or([0.0, 1.0]);
    let near = near.max(frustum.near);
    let thickness = (far - near)
        .max(frustum.height_at(near) / 2.0)
        .max(f64::from(f32::MIN_POSITIVE));
    // A focus stays clear, and what lies behind it fades.
    let [start, end] = if survey.scene.annotations.focus.is_empty() {
        [0.2, 1.0]
    } else {
        [0.7, 2.0]
    };
    [near + start * thickness, near + end * thickness]
}

/// The part of a scene that must be in view, given the `subject` that leaves out strays.
fn to_be_seen(scene: &Scene, subject: impl FnOnce() -> Option<Bounds>) -> Option<Bounds> {
    let geometry = &scene.geometry;
    let is_particles = scene.particles.is_some() && geometry.triangles.is_empty();
    // A cell, a cartoon or a surface is no stray, however large.
    let is_composed =
        scene.annotations.shows_cell || scene.particles.is_some_and(|it| it.added_triangles > 0);
    let is_few = (scene.conventions.is_model || is_particles)
        && geometry.triangles.len() + geometry.spheres.len() <= FEW_SHAPES;
    if is_few || (is_composed && scene.conventions.is_model) {
        geometry.bounds()
    } else {
        subject()
    }
}

/// The camera, completed for a picture. The view that suits the scene holds for a movie too, unless
/// some frame would leave the picture.
pub fn fit_view(
    survey: Survey,
    camera: &Camera,
    layout: Layout,
    motion: Motion,
) -> Result<View, CameraError> {
    let mut view = place(survey, camera, layout, motion)?;
    if let Some(zoom) = camera.zoom.filter(|&zoom| zoom != 1.0) {
        view.projection = match view.projection {
            Projection::Perspective { fov } => Projection::Perspective {
                fov: 2.0 * libm::atan(libm::tan(fov.to_radians() / 2.0) / zoom).to_degrees(),
            },
            Projection::Orthographic { height } => Projection::Orthographic {
                height: height.map(|height| height / zoom),
            },
        };
    }
    if !survey.scene.annotations.focus.is_empty() {
        let depths = depths(survey, view.from, view.frustum()?.axes.forward);
        view.near = depths
            .map(|[near, _]| near)
            .filter(|&near| near > 0.0)
            .or(view.near);
    }
    Ok(view)
}

fn place(
    survey: Survey,
    camera: &Camera,
    layout: Layout,
    Motion {
        is_turning,
        over_frames,
    }: Motion,
) -> Result<View, CameraError> {
    let (scene, size) = (survey.scene, layout.size);
    let (geometry, bounds) = to_be_fitted(scene, || survey.subject());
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
    let is_aimed = layout.is_aimed(camera);
    let (sight, up, vertical) = match camera.from {
        Some(from) => (target - from, up, up),
        None if is_aimed => {
            let Sight { forward, up: own } = aiming::sight(scene, camera.aim, up, layout.is_free);
            // From straight above, the scene still turns about its vertical.
            (
                forward,
                own,
                if Axes::new(forward, up).is_ok() {
                    own
                } else {
                    up
                },
            )
        }
        None => (three_quarter_view(up), up, up),
    };
    let spindle = vertical.try_normalize(0.0).filter(|_| is_turning);
    let up = match Axes::new(sight, up) {
        // Looking straight down or up shows a map, with x to the right.
        Err(CameraError::NoUp) if camera.up.is_none() => Vector3::x().cross(&sight.normalize()),
        _ => up,
    };
    let axes = Axes::new(sight, up)?;
    let projection =
        camera
            .projection
            .unwrap_or(match layout.is_for_paper && camera.from.is_none() {
                true => Projection::Orthographic { height: None },
                false => Projection::Perspective { fov: DEFAULT_FOV },
            });
    let view = View {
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
    // A molecule's surface is closed, but no room.
    let may_be_room =
        !is_turning && !is_aimed && scene.triangles_as_read() == scene.geometry.triangles.len();
    if may_be_room && let Some(view) = indoors(survey, camera, &bounds, view, aspect) {
        return Ok(view);
    }
    let whole_slope = match projection {
        Projection::Perspective { fov } => libm::tan(fov.to_radians() / 2.0),
        Projection::Orthographic { .. } => 0.0,
    };
    let slope = FILL * whole_slope;
    // The shares of the way from the middle to the right and the top edge that the shapes may take.
    let Margins { right, top } = layout.margins;
    let [to_right, to_top] = [right, top].map(|margin| 1.0 - 2.0 * margin);
    // The sides of the view: each is pushed in until it touches a shape.
    let sides = |slope: f64| {
        let (side, top) = (axes.forward * slope * aspect, axes.forward * slope);
        [
            axes.right - side * to_right,
            -axes.right - side,
            axes.up - top * to_top,
            -axes.up - top,
            -axes.forward,
        ]
    };
    let fit = |[right, left, above, below, nearest]: [f64; 5]| {
        let mut view = view;
        let may_shift = camera.at.is_none() && camera.from.is_none() && !is_turning;
        let (half_width, half_height) = match may_shift {
            true => (
                (right + left) / (1.0 + to_right),
                (above + below) / (1.0 + to_top),
            ),
            false => ((right / to_right).max(left), (above / to_top).max(below)),
        };
        let needed = half_height.max(half_width / aspect).max(1e-6 * width);
        if may_shift {
            let across = right - left + needed * aspect * (1.0 - to_right);
            view.at +=
                (axes.right * across + axes.up * (above - below + needed * (1.0 - to_top))) / 2.0;
        }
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
        view
    };
    let view = fit(reach(&geometry, &bounds, target, &sides(slope), spindle));

    let both = [sides(slope), sides(whole_slope)];
    let normals = both.as_flattened().try_into().expect("there are ten");
    let measure = |frame: &Scene| {
        let stand_in = frame.stand_in();
        let frame = stand_in.as_ref().unwrap_or(frame);
        let (geometry, bounds) = to_be_fitted(frame, || find_subject(&frame.geometry));
        Some(reach(&geometry, &bounds?, target, normals, spindle))
    };
    let Some([a, b, c, d, e, to_edges @ ..]) = over_frames.and_then(|over| over(&measure)) else {
        return Ok(view);
    };
    let half = match view.projection {
        Projection::Orthographic { height } => height.unwrap_or_default() / 2.0,
        Projection::Perspective { .. } => 0.0,
    };
    let margins = [
        half * aspect * to_right,
        half * aspect,
        half * to_top,
        half,
        0.0,
    ];
    let is_seen =
        |side: usize| to_edges[side] <= both[1][side].dot(&(view.from - target)) + margins[side];
    Ok(if (0..5).all(is_seen) {
        view
    } else {
        fit([a, b, c, d, e])
    })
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
