//! The frames of one file, or of one series of numbered files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::survey::survey;
use crate::format::{Format, Reader};
use crate::load::{Loader, load_still};
use crate::molecule::{Appearance, ColorRanges};
use crate::particles::{IndexedFile, MovingStructure};
use crate::{LoadOptions, Result, Style, Trajectory, colormap, files, numbered, text};
use gridray_scene::Scene;

/// One model of a scene over time.
pub struct ModelSequence {
    path: PathBuf,
    /// The files that included this one when it was opened.
    includers: Vec<PathBuf>,
    pub options: LoadOptions,
    pub frames: usize,
    source: FrameSource,
    appearance: Appearance,
}

enum FrameSource {
    /// It is kept once it is wanted a second time, which a still scene never is.
    Still(Box<OnceLock<Scene>>),
    NumberedFiles(Vec<PathBuf>),
    Indexed(IndexedFile),
    Trajectory(Box<MovingStructure>),
    /// The whole file is read again, because its text is too irregular for an index.
    WholeFile,
}

impl ModelSequence {
    /// Also gives frame 0, if that was read in its final form.
    pub fn open(
        path: &Path,
        includers: &[PathBuf],
        options: &LoadOptions,
    ) -> Result<(Self, Option<Scene>)> {
        let mut model = Self {
            path: path.to_owned(),
            includers: includers.to_owned(),
            options: options.clone(),
            frames: 1,
            source: FrameSource::Still(Box::default()),
            appearance: Appearance::default(),
        };
        if options.frame.is_some() {
            return Ok((model, Some(load_still(path, includers, options)?)));
        }
        (model.frames, model.source) = match FrameSource::open(path, options)? {
            Some(found) => found,
            None => match load_still(path, includers, &options.at(0))? {
                scene if scene.frames() == 1 => return Ok((model, Some(scene))),
                scene => (scene.frames(), FrameSource::WholeFile),
            },
        };
        let first = model.fit_appearance()?;
        Ok((model, first))
    }

    /// Takes the sizes and the types' colours from the first frame that has any shapes, and fits the
    /// colour range to all frames. Gives frame 0 if it needs no second reading.
    fn fit_appearance(&mut self) -> Result<Option<Scene>> {
        let mut first = None;
        for frame in 0..self.frames {
            let scene;
            self.appearance.keep_only_reference();
            (scene, self.appearance) =
                self.read_with(frame, &self.options, self.appearance.clone())?;
            let has_shapes = !scene.geometry.is_empty();
            first = first.or(Some(scene));
            if has_shapes {
                break;
            }
        }
        self.appearance.type_names.get_or_insert_default();
        // A trajectory changes no column but the coordinates.
        let is_constant = matches!(self.source, FrameSource::Trajectory(_))
            && !self.options.colors_follow_positions();
        if is_constant
            || self.options.color_range.is_some()
            || self.appearance.color_ranges.is_empty()
        {
            return Ok(first);
        }
        drop(first);
        let own = std::mem::take(&mut self.appearance.color_ranges);
        // Spheres are the quickest to make, and stand for the same atoms as any style but a cartoon.
        let plain = LoadOptions {
            style: (self.options.style).map(|it| {
                if it == Style::Cartoon {
                    it
                } else {
                    Style::SpaceFilling
                }
            }),
            assembly: None,
            ..self.options.clone()
        };
        // A frame that cannot be read is reported when its turn comes.
        let measure = |frame| {
            let (scene, seen) = self
                .read_with(frame, &plain, self.appearance.clone())
                .ok()?;
            let size = scene.round_shapes_as_read()[0].max(scene.geometry.positions.len());
            Some((size, seen.color_ranges))
        };
        self.appearance.color_ranges =
            join(own, survey(self.frames, measure, join).unwrap_or_default());
        Ok(None)
    }

    /// The trajectory, if nothing but a sphere's own centre follows from its atom's position.
    pub fn sphere_centers(&self) -> Option<Arc<Trajectory>> {
        let FrameSource::Trajectory(moving) = &self.source else {
            return None;
        };
        let only_spheres_move = self.options.moves_only_spheres() && !moving.has_volume();
        (self.frames > 1 && only_spheres_move).then(|| Arc::clone(&moving.trajectory))
    }

    pub fn changing_files(&self) -> Vec<PathBuf> {
        // A frame that cannot be read is reported when its turn comes.
        let named_by = |(frame, file): (usize, &PathBuf)| {
            let format = Format::of(file, &self.options).ok();
            let scene = (format.filter(|format| format.names_other_files))
                .and_then(|_| self.read(frame).ok());
            scene.map_or_else(|| vec![file.clone()], |scene| scene.files)
        };
        match &self.source {
            FrameSource::NumberedFiles(files) => {
                files.iter().enumerate().flat_map(named_by).collect()
            }
            _ if self.frames == 1 => Vec::new(),
            _ => vec![(self.options.trajectory.as_ref().unwrap_or(&self.path)).clone()],
        }
    }

    /// After its last frame, a model stays as it was.
    pub fn read(&self, frame: usize) -> Result<Scene> {
        let frame = frame.min(self.frames - 1);
        let (scene, _) = self.read_with(frame, &self.options, self.appearance.clone())?;
        Ok(scene)
    }

    /// Also gives the appearance back, with what it left open filled in by this frame.
    fn read_with(
        &self,
        frame: usize,
        options: &LoadOptions,
        appearance: Appearance,
    ) -> Result<(Scene, Appearance)> {
        let is_whole = matches!(self.source, FrameSource::WholeFile);
        let at_frame = options.at(if is_whole { frame } else { 0 });
        let loader = Loader {
            appearance: Mutex::new(appearance),
            allows_empty: true,
            ..Loader::new(&self.includers, &at_frame)
        };
        let scene = match &self.source {
            FrameSource::Still(kept) => match kept.get() {
                Some(scene) => scene.clone(),
                None => {
                    let scene = load_still(&self.path, &self.includers, options)?;
                    kept.get_or_init(|| scene).clone()
                }
            },
            FrameSource::NumberedFiles(files) => loader.file(&files[frame])?,
            FrameSource::Indexed(file) => {
                let mut scene = file.read(frame, |text| loader.bytes(&self.path, text))?;
                let warning = file.warning().map(String::from);
                let warning = warning.filter(|it| !scene.warnings.contains(it));
                scene.warnings.extend(warning);
                scene
            }
            FrameSource::Trajectory(moving) => loader.run(&self.path, &[], |source| {
                source.represent(moving.at(frame)?)
            })?,
            FrameSource::WholeFile => loader.file(&self.path)?,
        };
        let appearance = loader.appearance.into_inner();
        Ok((scene, appearance.expect("the frame was drawn")))
    }
}

impl FrameSource {
    /// The number of frames and their source, if each can be read without the others.
    fn open(path: &Path, options: &LoadOptions) -> Result<Option<(usize, Self)>> {
        if let Some(files) = numbered::files(path)? {
            return Ok(Some((files.len(), Self::NumberedFiles(files))));
        }
        files::check_readable(path)?;
        let format = Format::of(path, options)?;
        Ok(match (&options.trajectory, format.reader, format.indexer) {
            (Some(trajectory), Reader::Structure(read), _) => {
                let bytes = files::read(path)?;
                let moving =
                    MovingStructure::open(&text::decode(&bytes), read, trajectory, options)
                        .map_err(|error| error.in_file(path))?;
                let frames = moving.trajectory.frames();
                Some((frames, Self::Trajectory(Box::new(moving))))
            }
            (None, _, Some(indexer)) => {
                IndexedFile::open(path, indexer)?.map(|file| (file.frames(), Self::Indexed(file)))
            }
            _ => None,
        })
    }
}

/// The ranges that hold both sets, column by column.
fn join(mut all: ColorRanges, more: ColorRanges) -> ColorRanges {
    for (name, range) in more {
        match all.iter_mut().find(|it| it.0 == name) {
            Some((_, known)) => *known = colormap::union(*known, range),
            None => all.push((name, range)),
        }
    }
    all
}
