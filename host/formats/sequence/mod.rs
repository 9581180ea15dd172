//! Reading a scene again for each frame of a movie, with only that frame of its files in memory.

mod memory;
mod model;

pub(super) use memory::Memory;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::model::Model;
use super::{ErrorKind, LoadError, LoadOptions, Result, Trajectory, extension, load_file};
use gridray_scene::Scene;

type Models = HashMap<PathBuf, Vec<Arc<Model>>>;

/// A scene over time. Its frames can be read in any order and from any thread, with the same result.
pub struct SceneSequence {
    path: PathBuf,
    options: LoadOptions,
    /// One for each set of options that a file is drawn with.
    models: Mutex<Models>,
}

/// The frame of a sequence that is being read.
#[derive(Clone, Copy)]
pub(super) struct FrameContext<'a> {
    sequence: &'a SceneSequence,
    frame: usize,
}

impl SceneSequence {
    /// Opens a scene, and reads its first frame that has any shapes: the frame's number comes too.
    ///
    /// # Errors
    /// As for [`super::load_with`].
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
            if scene.geometry.primitive_count() > 0 {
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
        let frames = models.values().flatten().map(|model| model.frames);
        frames.max().unwrap_or(1)
    }

    /// The scene in one frame, which may have no shapes. A model that has ended stays as it was.
    ///
    /// # Errors
    /// That frame of a file cannot be read or is malformed.
    pub fn read(&self, frame: usize) -> Result<Scene> {
        FrameContext {
            sequence: self,
            frame,
        }
        .load(&self.path, &[], &self.options)
    }

    /// Every file that the models with several frames come from or name, in an order that does not
    /// depend on where the files lie. Numbered files may each name others, so they are all read.
    pub fn changing_files(&self) -> Vec<PathBuf> {
        let mut models: Vec<_> = self.models().values().flatten().cloned().collect();
        models.sort_by_key(|model| model.number);
        models
            .iter()
            .flat_map(|model| model.changing_files())
            .collect()
    }

    /// The trajectory, if the frames differ only in that each sphere lies where it puts the atom
    /// that is the sphere's `face`.
    pub fn sphere_centers(&self) -> Option<Arc<Trajectory>> {
        let model = self.find(&self.path, &self.options)?;
        let moving = model.memory.moving.get()?;
        (model.frames > 1 && self.options.ignore_positions())
            .then(|| Arc::clone(&moving.trajectory))
    }

    fn models(&self) -> MutexGuard<'_, Models> {
        self.models.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, path: &Path, options: &LoadOptions) -> Option<Arc<Model>> {
        let models = self.models();
        let mut models = models.get(path)?.iter();
        models.find(|model| model.options == *options).cloned()
    }
}

impl FrameContext<'_> {
    pub fn load(self, path: &Path, includers: &[PathBuf], options: &LoadOptions) -> Result<Scene> {
        if extension(path).eq_ignore_ascii_case("toml") && path.exists() {
            return load_file(path, includers, options, &Memory::for_frames(), Some(self));
        }
        if let Some(model) = self.sequence.find(path, options) {
            return model.read(self.frame, includers);
        }
        let (mut model, first) = Model::open(path, includers, options)?;
        let scene = match first.filter(|_| self.frame == 0) {
            Some(scene) => scene,
            None => model.read(self.frame, includers)?,
        };
        let mut models = self.sequence.models();
        model.number = models.values().map(Vec::len).sum();
        let models = models.entry(path.to_owned()).or_default();
        models.push(Arc::new(model));
        Ok(scene)
    }
}
