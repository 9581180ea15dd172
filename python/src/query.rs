//! What a query is asked about.

use gridray::{Axes, Field, Points, Rays, Sky, Views};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{ELEMENTS, Raw, RawValues};

pub fn field(name: &str) -> PyResult<Field> {
    name.parse()
        .map_err(|message| PyValueError::new_err(format!("fields: {message}")))
}

/// A field's type for rays of the type `rays`, its width, and whether it describes one hit.
#[pyfunction]
pub fn field_layout(name: &str, rays: usize) -> PyResult<(usize, usize, bool)> {
    let field = field(name)?;
    let element = ELEMENTS
        .iter()
        .position(|&element| element == field.element(ELEMENTS[rays]));
    Ok((
        element.expect("it is one of them"),
        field.width(),
        field.is_of_hit(),
    ))
}

#[pyclass(frozen)]
pub struct Sensor(pub gridray::Sensor<'static>);

#[pymethods]
impl Sensor {
    #[staticmethod]
    fn pinhole(
        matrix: [[f64; 3]; 3],
        each: Option<Raw>,
        size: [u32; 2],
        pixel_center: f64,
        distortion: Vec<f64>,
    ) -> Self {
        let [width, height] = size;
        let sensor = match each {
            Some(matrices) => gridray::Sensor::pinholes(matrices.array(), width, height),
            None => gridray::Sensor::pinhole(matrix, width, height),
        };
        Self(sensor.pixel_center(pixel_center).distortion(&distortion))
    }

    #[staticmethod]
    fn orthographic(extent: f64, size: [u32; 2]) -> Self {
        Self(gridray::Sensor::orthographic(extent, size[0], size[1]))
    }

    #[staticmethod]
    fn equirectangular(size: [u32; 2]) -> Self {
        Self(gridray::Sensor::equirectangular(size[0], size[1]))
    }

    #[staticmethod]
    fn lidar(directions: Raw) -> Self {
        Self(gridray::Sensor::lidar(directions.array()))
    }

    fn with_axes(&self, is_opengl: bool) -> Self {
        Self(self.0.clone().axes(if is_opengl {
            Axes::OpenGl
        } else {
            Axes::OpenCv
        }))
    }
}

pub enum Subject {
    Rays(Rays<'static>),
    Points(Points<'static>),
}

#[pyclass(frozen)]
pub struct Query(pub Subject);

/// Near, far, world and skip.
type Limits = (RawValues, RawValues, Option<RawValues>, Option<RawValues>);

fn of_rays(rays: Rays<'static>, (near, far, world, skip): Limits) -> Query {
    let mut rays = rays.near(near.0).far(far.0);
    if let Some(world) = world {
        rays = rays.world(world.0);
    }
    if let Some(skip) = skip {
        rays = rays.skip(skip.0);
    }
    Query(Subject::Rays(rays))
}

fn of_points(points: Points<'static>, (_, far, world, skip): Limits) -> Query {
    let mut points = points.max_distance(far.0);
    if let Some(world) = world {
        points = points.world(world.0);
    }
    if let Some(skip) = skip {
        points = points.skip(skip.0);
    }
    Query(Subject::Points(points))
}

#[pymethods]
impl Query {
    #[staticmethod]
    fn rays(origins: Raw, directions: Raw, is_coherent: bool, limits: Limits) -> Self {
        of_rays(
            Rays::new(origins.array(), directions.array()).coherent(is_coherent),
            limits,
        )
    }

    #[staticmethod]
    fn views(
        sensor: &Sensor,
        poses: Raw,
        is_inverted: bool,
        attach: Option<u32>,
        limits: Limits,
    ) -> Self {
        let views = Views::new(sensor.0.clone(), poses.array()).inverted(is_inverted);
        of_rays(attach.into_iter().fold(views, Views::attach).into(), limits)
    }

    #[staticmethod]
    fn points(points: Raw, limits: Limits) -> Self {
        of_points(Points::new(points.array()), limits)
    }

    #[staticmethod]
    fn patches(points: Raw, normals: Raw, sky: (Raw, RawValues, bool), limits: Limits) -> Self {
        let sky = Sky::new(sky.0.array()).weights(sky.1.0).cosine(sky.2);
        of_points(Points::under(sky, points.array(), normals.array()), limits)
    }
}
