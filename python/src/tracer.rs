//! Meshes, tracers and their pictures.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use gridray::nalgebra::Matrix4;
use gridray::{
    Aov, Error, HitsMut, LoadOptions, Location, Material, Origin, Placement, Poses, RenderOptions,
    Scene,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};

use crate::arrays::{Raw, RawValues, bytes};
use crate::device::Device;
use crate::keys::to_toml;
use crate::query::{Query, Sensor, Subject, field};
use crate::work::{self, finish, finish_or_abandon, raise};

type Bytes<'py> = Bound<'py, PyByteArray>;

/// An object's name, its node, its copies and the faces of each.
type Object = (String, Option<u32>, u32);

fn matrix(rows: [[f64; 4]; 4]) -> Matrix4<f64> {
    Matrix4::from(rows).transpose()
}

#[pyclass(frozen)]
pub struct Mesh {
    inner: gridray::Mesh,
    device: Device,
}

#[pymethods]
impl Mesh {
    #[new]
    fn new(
        py: Python,
        device: &Device,
        vertices: Raw,
        faces: Raw,
        is_deformable: bool,
        stream: Option<usize>,
    ) -> PyResult<Self> {
        let stream = device.stream(stream)?;
        let inner = finish(py, || {
            gridray::Mesh::new(vertices.array(), faces.array(), &stream)
        })?;
        Ok(Self {
            inner: inner.deformable(is_deformable),
            device: device.clone(),
        })
    }

    #[staticmethod]
    fn spheres(
        py: Python,
        device: &Device,
        centers: Raw,
        radii: RawValues,
        colors: Option<Raw>,
        stream: Option<usize>,
    ) -> PyResult<Self> {
        let stream = device.stream(stream)?;
        let inner = finish(py, || {
            gridray::Mesh::spheres(
                centers.array(),
                radii.0,
                colors.as_ref().map(Raw::array),
                &stream,
            )
        })?;
        Ok(Self {
            inner,
            device: device.clone(),
        })
    }

    /// Its `vertices`, `triangles`, `radii` or `colors`.
    fn read<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bytes<'py>> {
        self.device.get()?;
        Ok(match name {
            "vertices" => bytes(py, &finish(py, || self.inner.vertices())?),
            "triangles" => bytes(py, &finish(py, || self.inner.triangles())?),
            "radii" => bytes(py, &finish(py, || self.inner.radii())?),
            _ => bytes(py, &finish(py, || self.inner.colors())?),
        })
    }
}

#[pyclass(frozen)]
pub struct Tracer {
    inner: Mutex<gridray::Tracer>,
    device: Device,

    #[pyo3(get)]
    objects: Vec<Object>,
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Tracer {
    /// Calls the tracer without the GIL. Work that only queues launches stays on the caller's thread,
    /// which is quicker, and lets a CUDA graph see it.
    fn call<T: Send>(
        &self,
        py: Python,
        only_queues: bool,
        call: impl FnOnce(&mut gridray::Tracer) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        self.device.get()?;
        let pool = (!only_queues).then(|| work::pool(py)).transpose()?;
        py.detach(|| {
            let tracer = &mut *self.inner.lock().unwrap_or_else(PoisonError::into_inner);
            match pool {
                Some(pool) => work::run(pool, &tracer.interrupt(), || call(tracer)),
                None => call(tracer).map_err(raise),
            }
        })
    }
}

#[pymethods]
impl Tracer {
    /// `file` is a path, the keys of a model, and the names to exclude.
    #[new]
    fn new(
        py: Python,
        device: &Device,
        worlds: u32,
        file: Option<(PathBuf, Bound<PyDict>, Vec<String>)>,
    ) -> PyResult<Self> {
        let options = |keys| LoadOptions::from_keys(&to_toml(keys)?).map_err(raise);
        let file = file
            .as_ref()
            .map(|(path, keys, excluded)| {
                PyResult::Ok((path.clone(), options(keys)?.exclude(excluded)))
            })
            .transpose()?;
        let own = device.get()?.clone();
        let tracer = finish_or_abandon(py, move || {
            let scene = file.map_or(Ok(Scene::new()), |(path, options)| {
                Scene::load_with(path, &options)
            })?;
            gridray::Tracer::with_worlds(&own, scene, worlds)
        })?;
        let object = |(index, name): (usize, &String)| {
            let Origin { node, copies, .. } = tracer.scene().object_origin(index);
            (name.clone(), node, copies.map_or(1, |(copies, _)| copies))
        };
        let objects = tracer
            .scene()
            .object_names()
            .iter()
            .enumerate()
            .map(object)
            .collect();
        let warnings = tracer.scene().warnings().to_vec();
        Ok(Self {
            inner: Mutex::new(tracer),
            device: device.clone(),
            objects,
            warnings,
        })
    }

    fn add(
        &self,
        py: Python,
        mesh: &Mesh,
        place: ([[f64; 4]; 4], bool, Option<Vec<u32>>, i32),
        material: Option<Bound<PyDict>>,
    ) -> PyResult<u32> {
        let (pose, is_moving, worlds, label) = place;
        let mut placement = worlds.into_iter().fold(
            Placement::new()
                .pose(matrix(pose))
                .moving(is_moving)
                .label(label),
            Placement::worlds,
        );
        if let Some(keys) = material {
            let keys = to_toml(&keys)?;
            placement = placement.material(finish(py, || Material::from_keys(&keys))?);
        }
        mesh.device.get()?;
        self.call(py, true, |tracer| tracer.add(&mesh.inner, &placement))
    }

    fn build(&self, py: Python) -> PyResult<()> {
        self.call(py, false, gridray::Tracer::build)
    }

    fn set_poses(
        &self,
        py: Python,
        places: Raw,
        turns: Option<(Raw, bool)>,
        stream: Option<usize>,
    ) -> PyResult<()> {
        let (places, stream) = (places.array(), self.device.stream(stream)?);
        let only_queues = places.location() != Location::Host;
        let poses = match turns {
            None => Poses::Matrices(places),
            Some((turns, false)) => Poses::Wxyz(places, turns.array()),
            Some((turns, true)) => Poses::Xyzw(places, turns.array()),
        };
        self.call(py, only_queues, |tracer| tracer.set_poses(poses, &stream))
    }

    fn set_vertices(
        &self,
        py: Python,
        mesh: &Mesh,
        vertices: Raw,
        stream: Option<usize>,
    ) -> PyResult<()> {
        let (vertices, stream) = (vertices.array(), self.device.stream(stream)?);
        self.call(py, vertices.location() != Location::Host, |tracer| {
            tracer.set_vertices(&mesh.inner, vertices, &stream)
        })
    }

    /// The shape of a query's answers.
    fn shape(&self, py: Python, query: &Query, is_on_gpu: bool) -> PyResult<Vec<usize>> {
        self.call(py, is_on_gpu, |tracer| match &query.0 {
            Subject::Rays(rays) => tracer.shape_of(rays),
            Subject::Points(points) => tracer.shape_of_points(points),
        })
    }

    /// `misses` are the `t` of a miss, and the length of a list of all hits.
    fn answer(
        &self,
        py: Python,
        query: &Query,
        outputs: Vec<(String, Raw)>,
        misses: (f32, Option<u32>),
        is_on_gpu: bool,
        stream: Option<usize>,
    ) -> PyResult<()> {
        let (mut hits, stream) = (
            misses
                .1
                .into_iter()
                .fold(HitsMut::new().miss(misses.0), HitsMut::all),
            self.device.stream(stream)?,
        );
        for (name, output) in outputs {
            hits = hits.with(field(&name)?, output.array_mut());
        }
        self.call(py, is_on_gpu, |tracer| match &query.0 {
            Subject::Rays(rays) => tracer.intersect(rays, hits, &stream),
            Subject::Points(points) => tracer.query_points(points, hits, &stream),
        })
    }

    fn render(
        &self,
        py: Python,
        keys: Bound<PyDict>,
        view: Option<(PyRef<Sensor>, [[f64; 4]; 4])>,
        world: u32,
        aovs: Vec<String>,
    ) -> PyResult<Image> {
        let aovs = aovs.iter().map(|name| {
            name.parse()
                .map_err(|message| PyValueError::new_err(format!("aovs: {message}")))
        });
        let (keys, aovs) = (to_toml(&keys)?, aovs.collect::<PyResult<Vec<Aov>>>()?);
        let view = view.map(|(sensor, pose)| (sensor.0.clone(), matrix(pose)));
        let render = |tracer: &mut gridray::Tracer| {
            let options = RenderOptions::from_keys(&keys)?.world(world).aovs(aovs);
            tracer.render(&view.iter().try_fold(options, |options, (sensor, pose)| {
                options.sensor(sensor, pose)
            })?)
        };
        self.call(py, false, render).map(Image)
    }

    fn poses<'py>(&self, py: Python<'py>) -> PyResult<Bytes<'py>> {
        let poses = self.call(py, false, gridray::Tracer::poses)?;
        Ok(bytes(
            py,
            &Vec::from_iter(
                poses
                    .iter()
                    .map(|pose| <[[f64; 4]; 4]>::from(pose.transpose())),
            ),
        ))
    }

    fn vertices<'py>(&self, py: Python<'py>, mesh: &Mesh) -> PyResult<Bytes<'py>> {
        Ok(bytes(
            py,
            &self
                .call(py, false, |tracer| tracer.vertices(&mesh.inner))?
                .unwrap_or_default(),
        ))
    }

    fn bounds(&self, py: Python) -> PyResult<Option<[[f64; 3]; 2]>> {
        Ok(self
            .call(py, false, gridray::Tracer::bounds)?
            .map(|corners| corners.map(Into::into)))
    }

    fn is_closed(&self, py: Python) -> PyResult<bool> {
        self.call(py, false, gridray::Tracer::is_closed)
    }

    fn device_bytes(&self, py: Python) -> PyResult<u64> {
        self.call(py, false, |tracer| {
            tracer.build().map(|()| tracer.device_bytes())
        })
    }

    /// What to tell of float32 rays, if they are too coarse where the scene lies.
    fn precision_warning(&self, py: Python) -> PyResult<Option<String>> {
        self.call(py, false, |tracer| Ok(tracer.precision_warning()))
    }
}

#[pyclass(frozen)]
pub struct Image(gridray::Image);

#[pymethods]
impl Image {
    #[getter]
    fn shape(&self) -> (u32, u32) {
        (self.0.height(), self.0.width())
    }

    fn pixels<'py>(&self, py: Python<'py>) -> Bytes<'py> {
        bytes(py, self.0.pixels())
    }

    fn alpha<'py>(&self, py: Python<'py>) -> Option<Bytes<'py>> {
        self.0.alpha().map(|alpha| bytes(py, alpha))
    }

    /// The name of each channel, whether it holds ids, and its values.
    fn channels<'py>(&self, py: Python<'py>) -> Vec<(&str, bool, Bytes<'py>)> {
        let channel = |name| match self.0.ids(name) {
            Some(ids) => (name, true, bytes(py, ids)),
            None => (
                name,
                false,
                bytes(py, self.0.channel(name).unwrap_or_default()),
            ),
        };
        self.0.channel_names().map(channel).collect()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        finish(py, || self.0.save(path))
    }
}
