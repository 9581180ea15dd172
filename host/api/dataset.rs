//! Training data from many objects, as `gridray dataset` makes it.

use std::path::PathBuf;

use super::{Device, Error, LoadOptions, RenderOptions, Result, check};
use crate::batch::dataset::{self, DatasetSummary, Layer, Normalize};
use crate::batch::{Progress, Shard};

/// Views of each object of a folder or a list, with their cameras and layers.
///
/// Each method does what the flag of the same name does. A run skips the objects that are done, and goes on
/// past those that fail.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let (objects, renders) = (folder.path().join("objects"), folder.path().join("renders"));
/// # std::fs::create_dir(&objects)?;
/// # std::fs::write(objects.join("leaf.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")?;
/// use gridray::{Dataset, Device, Layer, RenderOptions};
///
/// let options = RenderOptions::new().size(32, 32).spp(4);
/// let dataset = Dataset::new(&objects, &renders).views(2).layers([Layer::Depth]);
/// assert_eq!(dataset.render_options(options).run(&Device::all(), &())?.done, 1);
/// assert!(renders.join("leaf/001_depth.exr").is_file());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Dataset {
    inner: dataset::Dataset,
    load: LoadOptions,
    options: RenderOptions,
}

impl Dataset {
    /// `input` is a folder of models, a list of their paths, or one model. `output` is a folder.
    pub fn new(input: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self {
            inner: dataset::Dataset::new(input.into(), output.into()),
            load: LoadOptions::new(),
            options: RenderOptions::new(),
        }
    }

    /// How each object is read.
    pub fn load_options(self, load: LoadOptions) -> Self {
        Self { load, ..self }
    }

    /// The size, the angle of view and the settings. Its `up` is the direction that is up in the files.
    pub fn render_options(self, options: RenderOptions) -> Self {
        Self { options, ..self }
    }

    /// So many cameras, spread evenly over a sphere; by default 24.
    pub fn views(mut self, count: u32) -> Self {
        self.inner.views = Some(count);
        self
    }

    /// That sphere's radius; by default 2.
    pub fn distance(mut self, distance: f64) -> Self {
        self.inner.distance = Some(distance);
        self
    }

    /// The degrees above the horizon between which those cameras lie.
    pub fn elevation_range(mut self, low: f64, high: f64) -> Self {
        self.inner.elevation_range = Some([low, high]);
        self
    }

    /// Takes the cameras of a `transforms.json`, or of an `.npy` file of camera-to-world matrices.
    pub fn cameras(mut self, path: impl Into<PathBuf>) -> Self {
        self.inner.cameras = Some(path.into());
        self
    }

    /// How each object is placed and scaled; by default into a cube.
    pub fn normalize(mut self, shape: Normalize) -> Self {
        self.inner.normalize = shape;
        self
    }

    /// The files that are written beside each view.
    pub fn layers(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        self.inner.layers = layers.into_iter().collect();
        self
    }

    /// Whether normals are in the camera's axes rather than the world's.
    pub fn normals_in_camera(mut self, are_local: bool) -> Self {
        self.inner.normals_in_camera = are_local;
        self
    }

    /// Writes depths as 16-bit PNG files, multiplied by `scale`.
    pub fn depth_png(mut self, scale: f64) -> Self {
        self.inner.depth_png = Some(scale);
        self
    }

    /// An environment map, or a folder from which each object takes one.
    pub fn environment(mut self, path: impl Into<PathBuf>) -> Self {
        self.inner.environment = Some(path.into());
        self
    }

    /// Whether each file's own lights shine.
    pub fn keep_lights(mut self, keeps: bool) -> Self {
        self.inner.keep_lights = keeps;
        self
    }

    /// Whether the normalised triangles are written too.
    pub fn save_mesh(mut self, saves: bool) -> Self {
        self.inner.save_mesh = saves;
        self
    }

    /// Renders only share `index` of `count` of the objects, counted from 0.
    pub fn shard(mut self, index: u32, count: u32) -> Self {
        self.inner.shard = Some(Shard { index, count });
        self
    }

    /// A model of more bytes fails without being read; by default 2 × 10⁹.
    pub fn max_file_size(mut self, bytes: u64) -> Self {
        self.inner.max_file_bytes = bytes;
        self
    }

    /// Runs it, with the same bits whichever `devices` share the objects. Pass `&()` to follow nothing.
    ///
    /// # Errors
    /// An option is out of range, the input has no models, the output holds other settings or cannot be
    /// written, every device fails, or `progress` cancels the run. An object that fails is no error.
    pub fn run(&self, devices: &[Device], progress: &dyn Progress) -> Result<DatasetSummary> {
        check::that(!devices.is_empty(), "devices", "at least one", devices)?;
        let devices = devices.iter().map(|device| device.inner.clone()).collect();
        self.checked()?
            .run(|| Ok(devices), progress)
            .map_err(Error::job)
    }

    fn checked(&self) -> Result<dataset::Dataset> {
        let mut own = self.inner.clone();
        let (views, most) = (own.views.unwrap_or(1), dataset::Dataset::MAX_VIEWS);
        check::that(
            (1..=most).contains(&views),
            "views",
            &format!("from 1 to {most}"),
            views,
        )?;
        check::positive("distance", own.distance.unwrap_or(1.0))?;
        check::positive("depth_png", own.depth_png.unwrap_or(1.0))?;
        let range @ [low, high] = own.elevation_range.unwrap_or_default();
        check::that(
            -90.0 <= low && low <= high && high <= 90.0,
            "elevation_range",
            "two rising angles from -90 to 90",
            range,
        )?;
        let shard = own.shard.unwrap_or(Shard::WHOLE);
        check::that(
            shard.is_valid(),
            "a shard",
            "an index below a count of at most 2²⁰",
            (shard.index, shard.count),
        )?;
        let (aovs, excluded) = (&self.options.aovs, &self.load.excluded);
        check::that(
            aovs.is_empty(),
            "a dataset's AOVs",
            "given as its layers",
            aovs,
        )?;
        let is_as_read = excluded.is_empty() && self.load.transform.is_none();
        check::that(
            is_as_read,
            "a dataset's objects",
            "neither moved nor cut by their load options",
            &self.load,
        )?;
        (own.load, own.overrides) = (
            self.load.checked()?.clone(),
            self.options.checked()?.clone(),
        );
        let figure = &mut own.overrides.settings.figure;
        own.load.preset = own.load.preset.or(figure.preset);
        figure.preset = own.load.preset;
        Ok(own)
    }
}
