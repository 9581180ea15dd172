//! Renders from file to file, as the program does them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Device, Error, ErrorKind, LoadOptions, RenderOptions, Result, check};
use crate::batch::{self, FrameRange, Progress, Shard};
use crate::scene::limits::MAX_FRAMES;

/// A picture or a movie, rendered from a scene's file to a file, on any number of devices.
///
/// Each method does what the flag of the same name does. A job never overwrites a file that its
/// scene names, saves a checkpoint every minute, and carries on from one of its own.
#[derive(Clone, Debug)]
#[must_use]
pub struct Job {
    inner: batch::Job,
    load: LoadOptions,
    options: RenderOptions,
}

/// What a [`Job`] has done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobSummary {
    /// The name that the picture, movie or part was saved under.
    pub output: PathBuf,
    /// The pictures that were rendered, which leaves out frames that were kept from before.
    pub frames: usize,
    /// The rays that were traced.
    pub rays: u64,
    /// The time from the start to the saved result.
    pub time: Duration,
}

impl Job {
    /// Renders `scene` to `output`: a picture, numbered pictures such as `frame.####.png`, a video, or
    /// a shard's `.part`.
    pub fn new(scene: impl Into<PathBuf>, output: impl Into<PathBuf>) -> Self {
        Self {
            inner: batch::Job {
                output: Some(output.into()),
                ..batch::Job::new(scene.into())
            },
            load: LoadOptions::new(),
            options: RenderOptions::new(),
        }
    }

    /// How the scene is read.
    pub fn load_options(self, load: LoadOptions) -> Self {
        Self { load, ..self }
    }

    /// The camera, the settings and the AOVs.
    pub fn render_options(self, options: RenderOptions) -> Self {
        Self { options, ..self }
    }

    /// Adds samples to each picture for this long, or until the options' `spp` is reached.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.inner.overrides.time_limit = Some(limit);
        self
    }

    /// Keeps the checkpoint here, also when the picture is done, so that it can get more samples.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>) -> Self {
        self.inner.checkpoint = Some(path.into());
        self
    }

    /// The time between checkpoints.
    pub fn checkpoint_interval(mut self, interval: Duration) -> Self {
        self.inner.checkpoint_interval = interval;
        self
    }

    /// Whether a movie keeps the frames that this job has already saved, and a still picture is
    /// refused if the checkpoint beside it is another job's.
    pub fn resume(mut self, resumes: bool) -> Self {
        self.inner.resume = resumes;
        self
    }

    /// Renders only part `index` of `count`, counted from 0, for [`Job::merge`].
    pub fn shard(mut self, index: u32, count: u32) -> Self {
        self.inner.shard = Some(Shard { index, count });
        self
    }

    /// Renders the frames from `first` to `last`, or without that to the movie's end.
    pub fn frames(mut self, first: usize, last: Option<usize>) -> Self {
        self.inner.frames = Some(FrameRange { first, last });
        self
    }

    /// Circles the scene once in so many frames.
    pub fn turntable(mut self, frames: u32) -> Self {
        self.inner.turntable = Some(Some(frames));
        self
    }

    /// The frames per second of a video, and of a glTF file's animation.
    pub fn fps(mut self, fps: f64) -> Self {
        self.inner.fps = Some(fps);
        self
    }

    /// Runs the job, with the same bits whichever `devices` share it. Pass `&()` to follow nothing.
    ///
    /// # Errors
    /// An option is out of range or does not go with the others, a file cannot be read or written,
    /// stored work belongs to another job, every device fails, or `progress` cancels it.
    pub fn run(&self, devices: &[Device], progress: &dyn Progress) -> Result<JobSummary> {
        check::that(!devices.is_empty(), "devices", "at least one", devices)?;
        let devices = devices.iter().map(|device| device.inner.clone()).collect();
        let report =
            batch::render(&self.checked()?, || Ok(devices), progress).map_err(Error::job)?;
        Ok(JobSummary {
            output: report.output,
            frames: report.frames,
            rays: report.rays,
            time: report.times.total,
        })
    }

    /// Joins the parts of all shards of one job, in any order, into its picture or movie. The
    /// picture is denoised if the shards' options asked for that.
    ///
    /// # Errors
    /// A part is missing, doubled, unfinished, damaged or from another job, the output cannot be
    /// written or is one of the job's inputs, or `progress` cancels the merge.
    pub fn merge(
        parts: &[impl AsRef<Path>],
        output: impl AsRef<Path>,
        progress: &dyn Progress,
    ) -> Result<()> {
        if parts.is_empty() {
            return Err(Error::new(
                ErrorKind::InvalidInput,
                "there are no parts to merge",
            ));
        }
        let parts: Vec<_> = parts.iter().map(|part| part.as_ref().to_owned()).collect();
        batch::merge(&parts, output.as_ref(), None, progress)
            .map(drop)
            .map_err(Error::job)
    }

    fn checked(&self) -> Result<batch::Job> {
        let mut job = self.inner.clone();
        let shard = job.shard.unwrap_or(Shard::WHOLE);
        check::that(
            shard.is_valid(),
            "a shard",
            "an index below a count of at most 2²⁰",
            (shard.index, shard.count),
        )?;
        let FrameRange { first, last } = job.frames.unwrap_or_default();
        check::that(
            last.is_none_or(|last| first <= last),
            "the last frame",
            "no earlier than the first",
            last,
        )?;
        let turn = job.turntable.flatten().unwrap_or(1);
        check::that(
            (1..=MAX_FRAMES).contains(&(turn as usize)),
            "a turntable's frames",
            &format!("from 1 to {MAX_FRAMES}"),
            turn,
        )?;
        check::positive("fps", job.fps.unwrap_or(1.0))?;
        let time_limit = job.overrides.time_limit;
        job.overrides = crate::engine::Overrides {
            time_limit,
            ..self.options.checked()?.clone()
        };
        (job.load, job.aovs) = (self.load.checked()?.clone(), self.options.aovs.clone());
        job.load.preset = job.load.preset.or(job.overrides.settings.figure.preset);
        job.load.fps = job.fps;
        Ok(job)
    }
}
