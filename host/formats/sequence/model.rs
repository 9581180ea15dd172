//! The frames of one file, or of one series of numbered files.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::Memory;
use crate::format::names_other_files;
use crate::particles::{self, CutFile};
use crate::{Format, numbered, run};
use crate::{LoadOptions, Result, Source, load_file, load_included};
use gridray_scene::Scene;

/// How many frames are searched for a column's first values that differ.
const MOST_FLAT_FRAMES: usize = 8;

pub struct Model {
    path: PathBuf,
    /// How many models of the scene were opened before it.
    pub number: usize,
    pub options: LoadOptions,
    pub frames: usize,
    pub memory: Memory,
    supply: Supply,
}

/// Where a frame comes from.
enum Supply {
    /// It is kept once it is wanted a second time, which a still scene never is.
    Still(Box<OnceLock<Scene>>),
    Files(Vec<PathBuf>),
    Cut(CutFile),
    /// The structure and the trajectory in the memory.
    Moving,
    /// The whole file, read again: its text is too irregular to cut.
    Whole,
}

impl Model {
    /// Also gives frame 0, if that was read in its final form.
    pub fn open(
        path: &Path,
        includers: &[PathBuf],
        options: &LoadOptions,
    ) -> Result<(Self, Option<Scene>)> {
        let model = |frames, memory, supply| Self {
            path: path.to_owned(),
            number: 0,
            options: options.clone(),
            frames,
            memory,
            supply,
        };
        let still = || model(1, Memory::default(), Supply::Still(Box::default()));
        if options.frame.is_some() {
            return Ok((
                still(),
                Some(load_included(path, includers, options, None)?),
            ));
        }
        if let Some(files) = numbered::files(path)? {
            let model = model(files.len(), Memory::for_frames(), Supply::Files(files));
            return model.settle(includers, None);
        }
        if options.trajectory.is_none()
            && let Some(file) = CutFile::open(path)?
        {
            let model = model(file.frames(), Memory::for_frames(), Supply::Cut(file));
            return model.settle(includers, None);
        }
        let memory = Memory::default();
        let scene = load_file(path, includers, &options.at(0), &memory, None)?;
        let supply = match memory.moving.get() {
            _ if scene.frames() == 1 => return Ok((still(), Some(scene))),
            Some(_) => Supply::Moving,
            None => Supply::Whole,
        };
        model(scene.frames(), memory, supply).settle(includers, Some(scene))
    }

    /// Reads the first frames, until the memory knows all that it is to know.
    fn settle(
        mut self,
        includers: &[PathBuf],
        first: Option<Scene>,
    ) -> Result<(Self, Option<Scene>)> {
        let mut scene = first.map_or_else(|| self.read(0, includers), Ok)?;
        let (mut frame, mut flat_frames) = (0, 0);
        while frame + 1 < self.frames && flat_frames < MOST_FLAT_FRAMES {
            if self.memory.has_flat_range() {
                flat_frames += 1;
            } else if scene.geometry.primitive_count() > 0 {
                break;
            }
            frame += 1;
            scene = self.read(frame, includers)?;
        }
        self.memory.seal();
        Ok((self, (frame == 0).then_some(scene)))
    }

    pub fn changing_files(&self) -> Vec<PathBuf> {
        // A frame that cannot be read is reported when its turn comes.
        let named_by = |(frame, file): (usize, &PathBuf)| {
            let scene = names_other_files(file).then(|| self.read(frame, &[]).ok());
            scene
                .flatten()
                .map_or_else(|| vec![file.clone()], |scene| scene.files)
        };
        match &self.supply {
            Supply::Still(_) => Vec::new(),
            Supply::Files(files) => files.iter().enumerate().flat_map(named_by).collect(),
            _ => vec![
                self.options
                    .trajectory
                    .as_ref()
                    .unwrap_or(&self.path)
                    .clone(),
            ],
        }
    }

    pub fn read(&self, frame: usize, includers: &[PathBuf]) -> Result<Scene> {
        let (path, memory) = (self.path.as_path(), &self.memory);
        let frame = frame.min(self.frames - 1);
        let (at_frame, at_first) = (self.options.at(frame), self.options.at(0));
        let source = Source {
            path,
            bytes: &[],
            includers,
            options: &at_frame,
            memory,
            context: None,
            named: &Default::default(),
        };
        match &self.supply {
            Supply::Still(kept) => match kept.get() {
                Some(scene) => Ok(scene.clone()),
                None => {
                    let scene = load_included(path, includers, &self.options, None)?;
                    Ok(kept.get_or_init(|| scene).clone())
                }
            },
            Supply::Files(files) => load_file(&files[frame], includers, &at_first, memory, None),
            Supply::Cut(file) => {
                let source = Source {
                    bytes: &file.text(frame)?,
                    options: &at_first,
                    ..source
                };
                run(Format::of(path)?, &source).map_err(|error| file.locate(frame, error))
            }
            Supply::Moving => {
                let format = Format {
                    read: particles::read_moving,
                    ..Format::of(path)?
                };
                run(format, &source)
            }
            Supply::Whole => load_file(path, includers, &at_frame, memory, None),
        }
    }
}
