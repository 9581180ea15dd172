//! Reading a scene again for each frame of a movie, with only that frame of its files in memory.

mod model;
mod survey;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::model::ModelSequence;
use self::survey::survey;
use crate::format::Format;
use crate::load::Loader;
use crate::{ErrorKind, LoadError, LoadOptions, Result, Trajectory};
use gridray_scene::Scene;

/// For each path, a model for each set of options, with the number of models opened before it.
type Models = HashMap<PathBuf, Vec<(usize, Arc<ModelSequence>)>>;

/// A scene over time. Its frames can be read in any order and from any thread, with the same result.
pub struct SceneSequence {
    path: PathBuf,
    options: LoadOptions,
    models: Mutex<Models>,
}

impl SceneSequence {
    /// Opens a scene, and reads its first frame that has any shapes: the frame's number comes too.
    ///
    /// # Errors
    /// As for [`crate::load_with`].
    pub fn open(path: &Path, options: &LoadOptions) -> Result<(Self, usize, Scene)> {
        let sequence = Self {
            path: path.to_owned(),
            options: options.clone(),
            models: Mutex::default(),
        };
        let mut frame = 0;
        // The first reading opens every model, and so tells how many frames there are.
        while frame < sequence.frames() {
            let scene = sequence.read(frame)?;
            if !scene.geometry.is_empty() {
                return Ok((sequence, frame, scene));
            }
            frame += 1;
        }
        let cause = "no geometry: no frame has faces, shapes or points";
        Err(LoadError::new(ErrorKind::Empty, cause).in_file(path))
    }

    /// The frames of the longest model; at least 1.
    pub fn frames(&self) -> usize {
        let models = self.models();
        let frames = models.values().flatten().map(|(_, model)| model.frames);
        frames.max().unwrap_or(1)
    }

    /// The scene in one frame, which may have no shapes. A model that has ended stays as it was.
    ///
    /// # Errors
    /// That frame of a file cannot be read or is malformed.
    pub fn read(&self, frame: usize) -> Result<Scene> {
        let mut scene = self.load(frame, &self.path, &[], &self.options)?;
        scene.annotations.moment.frame = self.options.frame.unwrap_or(frame);
        Ok(scene)
    }

    /// Joins what `measure` gives for each frame, such as the box that a camera must see.
    ///
    /// This reads the frames, or evenly spaced ones of a large trajectory. The files alone decide
    /// which, so the result is the same in every shard. Frames that cannot be read do not count.
    pub fn survey<T: Send>(
        &self,
        measure: impl Fn(&Scene) -> Option<T> + Sync,
        join: fn(T, T) -> T,
    ) -> Option<T> {
        let measure = |frame| {
            let scene = self.read(frame).ok()?;
            let [particles, _] = scene.round_shapes_as_read();
            let shapes = scene.geometry.primitive_count().max(particles);
            Some((shapes, measure(&scene)?))
        };
        survey(self.frames(), measure, join)
    }

    /// Every file that the models with several frames come from or name, in an order that does not
    /// depend on where the files lie. Numbered files may each name others, so they are all read.
    pub fn changing_files(&self) -> Vec<PathBuf> {
        let mut models: Vec<_> = self.models().values().flatten().cloned().collect();
        models.sort_by_key(|&(number, _)| number);
        models
            .iter()
            .flat_map(|(_, model)| model.changing_files())
            .collect()
    }

    /// The trajectory, if the frames differ only in that each sphere lies where it puts the atom
    /// that is the sphere's `face`.
    pub fn sphere_centers(&self) -> Option<Arc<Trajectory>> {
        self.find(&self.path, &self.options)?.sphere_centers()
    }

    fn models(&self) -> MutexGuard<'_, Models> {
        self.models.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, path: &Path, options: &LoadOptions) -> Option<Arc<ModelSequence>> {
        let models = self.models();
        let mut models = models.get(path)?.iter().map(|(_, model)| model);
        models.find(|model| model.options == *options).cloned()
    }

    /// A scene file is read anew for each frame. Any other file is opened once, as a model.
    fn load(
        &self,
        frame: usize,
        path: &Path,
        includers: &[PathBuf],
        options: &LoadOptions,
    ) -> Result<Scene> {
        if Format::of(path, options).is_ok_and(Format::is_scene_file) && path.exists() {
            let loader = Loader {
                include: &|path, includers, options| self.load(frame, path, includers, options),
                allows_empty: true,
                ..Loader::new(includers, options)
            };
            return loader.file(path);
        }
        if let Some(model) = self.find(path, options) {
            return model.read(frame);
        }
        let (model, first) = ModelSequence::open(path, includers, options)?;
        let scene = match first.filter(|_| frame == 0) {
            Some(scene) => scene,
            None => model.read(frame)?,
        };
        let mut models = self.models();
        let number = models.values().map(Vec::len).sum();
        let models = models.entry(path.to_owned()).or_default();
        models.push((number, Arc::new(model)));
        Ok(scene)
    }
}
