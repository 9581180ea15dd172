//! A render from a scene's file to a picture, a movie or a shard's part: what is asked for, and
//! whether it goes together.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::error::{JobError, shown};
use super::job_files::JobFiles;
use super::progress::Progress;
use super::range::FrameRange;
use super::shard::Shard;
use crate::accel::{BuildOptions, GridOptions};
use crate::engine::{Aov, Overrides, PackedScene};
use crate::formats::image::ImageFormat;
use crate::formats::video::Video;
use crate::formats::write::unfinished_name;
use crate::formats::{self, LoadOptions, NumberedName, SceneSequence, load_panorama, stem};
use crate::scene::{Color, Environment};

/// docs/command-line.md describes the flag of each field's name.
#[derive(Clone, Debug)]
pub struct Job {
    pub scene: PathBuf,
    pub load: LoadOptions,
    pub grid: GridOptions,
    pub overrides: Overrides,
    /// An environment map, which takes the place of the one in `overrides`.
    pub environment: Option<PathBuf>,
    pub aovs: Vec<Aov>,
    pub output: Option<PathBuf>,
    pub stats: Option<PathBuf>,
    /// Whether the CPU renders each picture again, and must get the same bits.
    pub check: bool,
    pub shard: Option<Shard>,
    pub resume: bool,
    /// A checkpoint that is kept when the picture is done.
    pub checkpoint: Option<PathBuf>,
    pub checkpoint_interval: Duration,
    pub frames: Option<FrameRange>,
    /// A turntable, and the frames of one turn if they are given.
    pub turntable: Option<Option<u32>>,
    pub fps: Option<f64>,
    /// The extension of the frames that a movie's shard saves beside its part.
    pub frame_format: String,
}

/// Whether a name is that of a shard's output.
pub fn is_part(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("part"))
}

/// Runs `open` on another thread while this one runs `read`.
pub fn while_opening<T, D: Send>(
    open: impl FnOnce() -> Result<D, JobError> + Send,
    read: impl FnOnce() -> Result<T, JobError>,
) -> Result<(T, D), JobError> {
    std::thread::scope(|scope| {
        let opening = scope.spawn(open);
        let read = read();
        let opened = opening.join().expect("opening a device does not panic");
        Ok((read?, opened?))
    })
}

impl Job {
    pub const DEFAULT_FPS: f64 = LoadOptions::DEFAULT_FPS;

    pub fn new(scene: PathBuf) -> Self {
        Self {
            scene,
            load: LoadOptions::default(),
            grid: GridOptions::default(),
            overrides: Overrides::default(),
            environment: None,
            aovs: Vec::new(),
            output: None,
            stats: None,
            check: false,
            shard: None,
            resume: false,
            checkpoint: None,
            checkpoint_interval: Duration::from_secs(60),
            frames: None,
            turntable: None,
            fps: None,
            frame_format: "png".to_owned(),
        }
    }

    /// An option as the caller spells it.
    pub(super) fn option(&self, key: &str) -> String {
        self.load.name(key)
    }

    pub fn is_movie(&self) -> bool {
        let asks_for_movie = match &self.output {
            Some(output) => Video::is_named(output) || NumberedName::of(output).is_some(),
            None => NumberedName::of_input(&self.scene).is_some(),
        };
        asks_for_movie || self.frames.is_some() || self.turntable.is_some()
    }

    /// By default `<stem>.png` in the current folder, `<stem>.####.png` for a movie, and
    /// `<stem>.I-of-N.part` for a shard.
    pub fn output(&self) -> PathBuf {
        let stem = Path::new(stem(&self.scene));
        let extension = match self.shard {
            Some(Shard { index, count }) => format!("{index}-of-{count}.part"),
            None if self.is_movie() && NumberedName::of(stem).is_none() => "####.png".to_owned(),
            None => "png".to_owned(),
        };
        self.output
            .clone()
            .unwrap_or_else(|| stem.with_added_extension(extension))
    }

    /// The scene as a still picture shows it.
    pub fn read_scene(&self) -> Result<Arc<PackedScene>, JobError> {
        let scene = formats::load_with(&self.scene, &self.load)?;
        Ok(Arc::new(PackedScene::new(scene, self.grid)))
    }

    /// The overrides, with the environment map read.
    pub fn read_overrides(&self) -> Result<Overrides, JobError> {
        let image = self.environment.as_deref().map(load_panorama).transpose()?;
        let environment = image.map(|image| Environment {
            color: Color::repeat(1.0),
            image: Some(Arc::new(image)),
            ..Environment::default()
        });
        Ok(Overrides {
            environment: environment.or(self.overrides.environment.clone()),
            ..self.overrides.clone()
        })
    }

    pub(super) fn build_options(
        &self,
        keeps_scratch: bool,
        expected_rays: Option<u64>,
    ) -> BuildOptions {
        BuildOptions {
            keeps_scratch,
            sorts_references: self.stats.is_some(),
            expected_rays,
        }
    }

    /// The inputs that are known before anything is read.
    pub fn named_inputs(&self) -> Vec<PathBuf> {
        let series = NumberedName::of_input(&self.scene).map(|name| name.files());
        let mut inputs = series
            .filter(|files| !files.is_empty())
            .unwrap_or_else(|| vec![self.scene.clone()]);
        inputs.extend(
            self.load
                .trajectory
                .iter()
                .chain(&self.environment)
                .cloned(),
        );
        inputs
    }

    /// Checks the outputs that do not depend on the frames against the named inputs and `read`, and
    /// gives the output's name. A model's texture often has the default name, and then the picture
    /// takes another.
    pub(super) fn claim_outputs(
        &self,
        read: &[PathBuf],
        progress: &dyn Progress,
    ) -> Result<(JobFiles, PathBuf), JobError> {
        let mut files = JobFiles::reading(self.named_inputs().iter().chain(read));
        let mut output = self.output();
        let series = NumberedName::of(&output).filter(|_| self.is_movie());
        let is_taken = |path: &PathBuf| files.has(path);
        let texture = match &series {
            Some(series) => series
                .files()
                .into_iter()
                .chain([series.with(0)])
                .find(is_taken),
            None => Some(output.clone()).filter(is_taken),
        };
        if let (None, None, Some(texture)) = (&self.output, self.shard, texture) {
            output.set_extension("render.png");
            let [texture, output] = [&texture, &output].map(|path| shown(path));
            progress.note(&format!(
                "the scene names {texture}, so the picture goes to {output}"
            ));
        }
        let unfinished = Video::is_named(&output).then(|| unfinished_name(&output));
        let others = unfinished.iter().chain(&self.stats).chain(&self.checkpoint);
        [&output]
            .into_iter()
            .chain(others)
            .try_for_each(|path| files.claim(path))?;
        Ok((files, output))
    }

    /// The name under which the parts of this job's shards may be merged. Fails if that cannot be
    /// written, or would replace an input.
    pub fn merged_output(&self, progress: &dyn Progress) -> Result<PathBuf, JobError> {
        self.check_format(&self.output())?;
        let output = self.claim_outputs(&[], &())?.1;
        let existing =
            NumberedName::of(&output).map_or(vec![output.clone()], |series| series.files());
        if !existing.iter().any(|file| file.is_file()) {
            return Ok(output);
        }
        // Only reading the scene tells whether what is there is one of its textures.
        let (sequence, _, first) = SceneSequence::open(&self.scene, &self.load)?;
        let (files, chosen) =
            self.claim_outputs(&[first.files, sequence.changing_files()].concat(), progress)?;
        if chosen == output && !output.is_file() {
            let mut files = files;
            existing.iter().try_for_each(|frame| files.claim(frame))?;
        }
        Ok(chosen)
    }

    /// Fails if options do not go with each other, or with the output's name.
    pub(super) fn check_options(&self) -> Result<(), JobError> {
        let output = self.output();
        let (is_movie, is_part) = (self.is_movie(), is_part(&output));
        let [shard, checkpoint] = ["shard", "checkpoint"].map(|key| self.option(key));
        let problem = match self.shard {
            _ if is_movie && self.checkpoint.is_some() => {
                format!("each frame has its own checkpoint beside it, so a movie cannot take {checkpoint}")
            }
            None if is_part => format!("only a {shard} writes a .part file"),
            _ if Video::is_named(&output) && (self.shard.is_some() || self.resume) => format!(
                "a video is written in one go. To split or resume it, render with {shard} to .part files, even as shard 0/1, and then merge the parts"
            ),
            Some(_) if is_movie && !is_part && NumberedName::of(&output).is_none() => {
                "give a shard's output a name that has #### or ends in .part".to_owned()
            }
            Some(_) if is_movie && is_part => return self.check_format(&output.with_extension(&self.frame_format)),
            Some(_) if !is_movie && !is_part => {
                "a shard is no whole picture; give its output a name that ends in .part, and merge the parts".to_owned()
            }
            Some(_) if !is_movie && self.overrides.time_limit.is_some() => format!(
                "shards must have equally many samples, so {shard} takes {}, not {}",
                self.option("spp"),
                self.option("time_limit")
            ),
            Some(_) if !is_movie && self.check => {
                format!("{} compares whole pictures, so it cannot take {shard}", self.option("check"))
            }
            Some(_) if is_part => return Ok(()),
            _ => return self.check_format(&output),
        };
        Err(JobError::Usage(problem))
    }

    /// Fails if the output has no room for what is asked for, or ffmpeg is needed and missing.
    fn check_format(&self, output: &Path) -> Result<(), JobError> {
        let (has_aovs, is_transparent) = (
            !self.aovs.is_empty(),
            self.overrides.settings.transparent == Some(true),
        );
        let [layers, transparent] = ["layers", "transparent"].map(|key| self.option(key));
        let problem = match ImageFormat::from_path(output) {
            _ if Video::is_named(output) && (has_aovs || is_transparent) => {
                format!(
                    "a video holds no {layers} and cannot be {transparent}; give the output a name such as frame.####.exr"
                )
            }
            _ if Video::is_named(output) => return Ok(Video::check_ffmpeg(output)?),
            Err(error) => error.to_string(),
            Ok(ImageFormat::Png | ImageFormat::Pfm) if has_aovs => {
                format!("only an EXR file holds {layers}; give the output a name that ends in .exr")
            }
            Ok(ImageFormat::Pfm) if is_transparent => {
                format!(
                    "a PFM file cannot be {transparent}; give the output a name that ends in .png or .exr"
                )
            }
            Ok(_) => return Ok(()),
        };
        Err(JobError::Usage(problem))
    }
}
