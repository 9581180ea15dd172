//! Rendering many objects from many sides, into training data. docs/datasets.md describes the files.

mod cameras;
mod layers;
mod ledger;
mod object;
mod pipeline;
mod sources;
mod tracer;

pub use layers::Layer;
pub use object::Normalize;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use nalgebra::Vector3;
use rayon::prelude::*;

use self::cameras::Cameras;
use self::ledger::Ledger;
use self::object::Skies;
use super::error::{JobError, shown};
use super::job::while_opening;
use super::progress::Progress;
use super::shard::Shard;
use crate::accel::GridOptions;
use crate::denoise::Denoiser;
use crate::device::Device;
use crate::engine::Overrides;
use crate::formats::LoadOptions;
use crate::scene::{Camera, Projection};

/// docs/datasets.md describes the flag of each field's name.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// A folder, a list of paths, or one model.
    pub input: PathBuf,
    pub output: PathBuf,
    pub load: LoadOptions,
    pub grid: GridOptions,
    /// Of its camera, only the angle of view and the lens count, and `up`, which is that of the files.
    pub overrides: Overrides,
    pub environment: Option<PathBuf>,
    pub views: Option<u32>,
    pub distance: Option<f64>,
    pub elevation_range: Option<[f64; 2]>,
    pub cameras: Option<PathBuf>,
    pub normalize: Normalize,
    pub layers: Vec<Layer>,
    pub normals_in_camera: bool,
    pub depth_png: Option<f64>,
    pub keep_lights: bool,
    pub save_mesh: bool,
    pub shard: Option<Shard>,
    pub max_file_bytes: u64,
    /// The objects that each GPU works on at once.
    pub streams: u32,
}

/// What a run has done with its share of the objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatasetSummary {
    /// The objects that it rendered.
    pub done: usize,
    /// Those that an earlier run had finished.
    pub skipped: usize,
    /// Those whose error is in the report.
    pub failed: usize,
    /// The time that the streams of all devices spent on the pictures' samples.
    pub trace_time: Duration,
    /// The time of the whole run.
    pub time: Duration,
}

impl Dataset {
    pub const MAX_VIEWS: u32 = 100_000;
    pub const DEFAULT_STREAMS: u32 = 3;
    pub const DEFAULT_FILE_BYTES: u64 = 2_000_000_000;

    pub fn new(input: PathBuf, output: PathBuf) -> Self {
        Self {
            input,
            output,
            load: LoadOptions::default(),
            grid: GridOptions::default(),
            overrides: Overrides::default(),
            environment: None,
            views: None,
            distance: None,
            elevation_range: None,
            cameras: None,
            normalize: Normalize::Cube,
            layers: Vec::new(),
            normals_in_camera: false,
            depth_png: None,
            keep_lights: false,
            save_mesh: false,
            shard: None,
            max_file_bytes: Self::DEFAULT_FILE_BYTES,
            streams: Self::DEFAULT_STREAMS,
        }
    }

    /// Renders the objects that are not yet done. One that fails is reported, and does not end the run.
    pub fn run(
        &self,
        open: impl FnOnce() -> Result<Vec<Arc<dyn Device>>, JobError> + Send,
        progress: &dyn Progress,
    ) -> Result<DatasetSummary, JobError> {
        let start = Instant::now();
        let ((plan, all), devices) = while_opening(open, || self.plan())?;
        let ledger = Ledger::open(&plan, &all)?;
        let Shard { index, count } = self.shard.unwrap_or(Shard::WHOLE);
        let own = all
            .into_par_iter()
            .skip(index as usize)
            .step_by(count as usize);
        let found: Vec<_> = own
            .map(|source| (ledger.finished(&source), source))
            .collect();
        let due = ledger.start_report(found)?;
        pipeline::run(&plan, &ledger, &due, devices, progress)?;
        Ok(DatasetSummary {
            time: start.elapsed(),
            ..ledger.summary()
        })
    }

    /// Fails now as [`Dataset::run`] would before its first object, and changes nothing.
    pub fn check(&self) -> Result<(), JobError> {
        let (plan, all) = self.plan()?;
        Ledger::check(&plan, &all).map(drop)
    }

    /// The file of this run's report.
    pub fn report(&self) -> PathBuf {
        let name = self.shard.map_or("report.jsonl".to_owned(), |shard| {
            format!("report.{}.jsonl", shard.index)
        });
        self.output.join(name)
    }

    fn plan(&self) -> Result<(Plan<'_>, Vec<sources::Source>), JobError> {
        self.check_options()?;
        if self.overrides.settings.denoise == Some(true) {
            Denoiser::default().load()?;
        }
        let mut layers = self.layers.clone();
        layers.extend(
            self.depth_png
                .map(|_| Layer::Depth)
                .into_iter()
                .chain(self.normals_in_camera.then_some(Layer::Normal)),
        );
        layers.sort();
        layers.dedup();
        let plan = Plan {
            dataset: self,
            cameras: Cameras::new(self)?,
            skies: Skies::new(self)?,
            layers,
        };
        match sources::list(&self.input, &self.output, self.load.format.is_some())? {
            all if all.is_empty() => Err(JobError::Failed(format!(
                "{} has no models",
                shown(&self.input)
            ))),
            all => Ok((plan, all)),
        }
    }

    fn check_options(&self) -> Result<(), JobError> {
        let Camera {
            from,
            at,
            projection,
            aim,
            zoom,
            ..
        } = &self.overrides.camera;
        let shapes_views =
            self.views.is_some() || self.distance.is_some() || self.elevation_range.is_some();
        let name = |key| self.load.name(key);
        let problem = if from.or(*at).is_some()
            || aim.is_given()
            || zoom.is_some()
            || self.load.zoom_to.is_some()
            || self.overrides.lens_shift.is_some()
        {
            format!(
                "a dataset places its own cameras; give {} or {}",
                name("views"),
                name("cameras")
            )
        } else if let Some(Projection::Orthographic { .. }) = projection {
            format!(
                "transforms.json has no place for {} cameras",
                name("orthographic")
            )
        } else if self.cameras.is_some() && shapes_views {
            let [views, distance, range] = ["views", "distance", "elevation_range"].map(name);
            format!(
                "{} gives the views, so it cannot take {views}, {distance} or {range}",
                name("cameras")
            )
        } else if self.load.trajectory.is_some() {
            format!(
                "a {} is of one structure, and not of every object",
                name("trajectory")
            )
        } else {
            return Ok(());
        };
        Err(JobError::Usage(problem))
    }
}

/// A dataset with what its options name read.
struct Plan<'a> {
    dataset: &'a Dataset,
    cameras: Cameras,
    skies: Skies,
    /// Each once.
    layers: Vec<Layer>,
}

/// The files have Z up, as Blender does. Objects are rendered with Y up, as environment maps have it.
fn to_y_up(vector: Vector3<f64>) -> Vector3<f64> {
    Vector3::new(vector.x, vector.z, -vector.y)
}

fn to_z_up(vector: Vector3<f64>) -> Vector3<f64> {
    // Subtracting from zero gives no negative zero.
    Vector3::new(vector.x, 0.0 - vector.z, vector.y)
}
