//! `gridray.dataset`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gridray::{Dataset, LoadOptions, Progress, RenderOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::device::Device;
use crate::keys::to_toml;
use crate::work::{pool, raise, run};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    views: Option<u32>,
    distance: Option<f64>,
    elevation_range: Option<[f64; 2]>,
    cameras: Option<PathBuf>,
    normalize: String,
    layers: Vec<String>,
    normals_in_camera: bool,
    depth_png: Option<f64>,
    environment: Option<PathBuf>,
    keep_lights: bool,
    save_mesh: bool,
    shard: Option<[u32; 2]>,
}

struct Interrupt(AtomicBool);

impl Progress for Interrupt {
    fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Gives the objects that are done, skipped and failed. Without `devices`, it takes all.
#[pyfunction]
pub fn dataset(
    py: Python,
    paths: (PathBuf, PathBuf),
    options: Options,
    keys: (Bound<PyDict>, Bound<PyDict>),
    devices: Option<Vec<PyRef<Device>>>,
) -> PyResult<(usize, usize, usize)> {
    let layers = options.layers.iter().map(|name| name.parse());
    let mut own = Dataset::new(paths.0, paths.1)
        .load_options(LoadOptions::from_keys(&to_toml(&keys.0)?).map_err(raise)?)
        .render_options(RenderOptions::from_keys(&to_toml(&keys.1)?).map_err(raise)?)
        .normalize(options.normalize.parse().map_err(PyValueError::new_err)?)
        .layers(
            layers
                .collect::<Result<Vec<_>, String>>()
                .map_err(PyValueError::new_err)?,
        )
        .normals_in_camera(options.normals_in_camera)
        .keep_lights(options.keep_lights)
        .save_mesh(options.save_mesh);
    own = options.views.into_iter().fold(own, Dataset::views);
    own = options.distance.into_iter().fold(own, Dataset::distance);
    own = (options.elevation_range.into_iter())
        .fold(own, |own, [low, high]| own.elevation_range(low, high));
    own = options.cameras.into_iter().fold(own, Dataset::cameras);
    own = options.depth_png.into_iter().fold(own, Dataset::depth_png);
    own = options
        .environment
        .into_iter()
        .fold(own, Dataset::environment);
    own = (options.shard.into_iter()).fold(own, |own, [index, count]| own.shard(index, count));
    let devices = devices.map(|all| {
        all.iter()
            .map(|it| it.get().cloned())
            .collect::<PyResult<Vec<_>>>()
    });
    let (devices, pool, interrupt) = (devices.transpose()?, pool(py)?, Interrupt(false.into()));
    let work = || own.run(&devices.unwrap_or_else(gridray::Device::all), &interrupt);
    let summary = py.detach(|| run(pool, &interrupt.0, work))?;
    Ok((summary.done, summary.skipped, summary.failed))
}
