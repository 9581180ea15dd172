//! Rendering one picture of a job, with its checkpoint, its AOVs and its check on the CPU.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::checkpoint::{Checkpoint, Header};
use super::error::JobError;
use super::job::Job;
use super::progress::Progress;
use super::scheduler::{Control, Monitor, RenderResult, Scheduler, Task};
use super::shard::Shard;
use crate::denoise::{DenoiseError, Denoiser};
use crate::device::{DeviceError, cpu};
use crate::engine::{Aov, Film, Frame};
use crate::formats::image::{Picture, Stamp};
use crate::scene::{Channel, Image, compare};

/// However short the interval, the pause after a checkpoint is this many times its writing.
const REST_FACTOR: u32 = 4;

/// The AOVs that the denoiser needs.
pub const GUIDES: [Aov; 2] = [Aov::Normal, Aov::Albedo];

/// What stays the same for all pictures of a job.
pub struct Pictures<'a> {
    pub job: &'a Job,
    pub scheduler: Scheduler,
    pub denoiser: Denoiser,
    pub progress: &'a dyn Progress,
}

/// One picture that is to be rendered.
pub struct Request<'a> {
    pub frame: &'a Arc<Frame>,
    /// The part of its tiles.
    pub shard: Option<Shard>,
    /// Where its sums are saved, and those to start from.
    pub checkpoint: Option<(&'a mut Checkpoint, Option<Film>)>,
    /// Its checkpoint's header, which is slow to make and seldom needed.
    pub header: &'a dyn Fn() -> Header,
    /// The share of the whole job that is done, given that of this picture.
    pub share: &'a dyn Fn(f64) -> f64,
}

impl Pictures<'_> {
    /// Renders until it is done or cancelled. Its checkpoint is written from time to time, but the
    /// last write is the caller's.
    pub fn render(&mut self, request: Request) -> Result<RenderResult, JobError> {
        let (checkpoint, earlier) = request.checkpoint.unzip();
        let task = Task {
            film: earlier
                .flatten()
                .unwrap_or_else(|| Film::new(request.frame.settings.size)),
            shard: request.shard.unwrap_or(Shard::WHOLE),
            keeps_sums: request.shard.is_some() || self.job.checkpoint.is_some(),
            counts: self.job.stats.is_some(),
        };
        let mut monitor = JobMonitor {
            job: self.job,
            progress: self.progress,
            stage: "rendering",
            share: request.share,
            due: checkpoint
                .as_ref()
                .and_then(|_| Instant::now().checked_add(self.job.checkpoint_interval)),
            checkpoint: checkpoint.map(|checkpoint| (checkpoint, request.header)),
        };
        Ok(self.scheduler.render(request.frame, task, &mut monitor)?)
    }

    /// The channels of the job's AOVs and of the figure's overlay.
    pub fn aovs(
        &mut self,
        frame: &Frame,
        result: &RenderResult,
    ) -> Result<Vec<Channel>, DeviceError> {
        self.scheduler.channels(frame, &self.job.aovs, result.spp)
    }

    /// The channels that the first shard stores, and the names of those that only guide the denoiser.
    pub fn aovs_of_part(
        &mut self,
        frame: &Frame,
        result: &RenderResult,
    ) -> Result<(Vec<Channel>, Vec<String>), DeviceError> {
        let is_added = |aov: &Aov| frame.settings.denoise && !self.job.aovs.contains(aov);
        let added: Vec<_> = GUIDES.into_iter().filter(is_added).collect();
        let guides = self.scheduler.aovs(frame, &added, result.spp)?;
        let names = guides.iter().map(|guide| guide.name.to_owned()).collect();
        let mut channels = self.aovs(frame, result)?;
        channels.extend(guides);
        Ok((channels, names))
    }

    /// The picture without its noise, if the frame asks for that.
    pub fn denoised(
        &mut self,
        frame: &Frame,
        result: &RenderResult,
    ) -> Result<Option<Image>, JobError> {
        if !frame.settings.denoise {
            return Ok(None);
        }
        let guides = self.scheduler.aovs(frame, &GUIDES, result.spp)?;
        self.progress.advance("denoising", 0.0);
        let is_cancelled = || self.progress.is_cancelled();
        Ok(Some(self.denoiser.denoise(
            &result.image,
            &guides,
            &is_cancelled,
        )?))
    }

    /// Builds and renders again on the CPU, and compares the pictures, the AOVs and all counts.
    pub fn check(
        &self,
        frame: &Frame,
        result: &RenderResult,
        aovs: &[Channel],
    ) -> Result<(), JobError> {
        let mut frame = frame.clone();
        (frame.settings.spp, frame.settings.time_limit) = (result.spp, None);
        let frame = Arc::new(frame);
        let mut scheduler = Scheduler::new(vec![cpu::open()], self.scheduler.options);
        let mut monitor = JobMonitor {
            job: self.job,
            progress: self.progress,
            stage: "checking",
            share: &|done| done,
            checkpoint: None,
            due: None,
        };
        let task = Task {
            counts: result.counters.is_some(),
            ..Task::whole(&frame)
        };
        let reference = scheduler.render(&frame, task, &mut monitor)?;
        if !reference.is_finished {
            return Err(JobError::Interrupted("the check did not finish".into()));
        }
        let difference = compare(&result.image, &reference.image);
        let [ours, theirs] = [result, &reference].map(|result| (result.rays, result.counters));
        let problem = if !difference.is_identical() {
            format!("against the CPU reference, {difference}")
        } else if result.alpha != reference.alpha
            || aovs != scheduler.channels(&frame, &self.job.aovs, result.spp)?
        {
            "the alpha channel or an AOV differs from the CPU reference".to_owned()
        } else if ours != theirs && !result.is_resumed {
            // A resumed render has counted only its own samples.
            format!("the GPU counted {ours:?}, but the CPU {theirs:?}")
        } else {
            return Ok(());
        };
        Err(JobError::Failed(format!("check failed: {problem}")))
    }
}

/// A denoiser that is known to work, if the frame needs one.
pub fn denoiser_for(frame: &Frame) -> Result<Denoiser, DenoiseError> {
    let mut denoiser = Denoiser::default();
    if frame.settings.denoise {
        denoiser.load()?;
    }
    Ok(denoiser)
}

/// A render as its file holds it.
pub fn picture_of<'a>(
    frame: &Frame,
    result: &'a RenderResult,
    channels: &'a [Channel],
    stamp: Option<Stamp>,
) -> Picture<'a> {
    Picture {
        image: &result.image,
        alpha: result.alpha.as_deref(),
        channels,
        tone: frame.settings.tone,
        background: frame.settings.background,
        stamp,
    }
}

/// Saves a finished picture with `write`, and then settles its checkpoint. Neither write is skipped
/// because the other failed, and if the picture could not be saved, its samples are.
pub fn save(
    write: impl FnOnce() -> Result<(), JobError>,
    checkpoint: &mut Checkpoint,
    (header, film): (&dyn Fn() -> Header, &Film),
    progress: &dyn Progress,
) -> Result<(), JobError> {
    let written = write();
    if written.is_ok() && !checkpoint.is_kept {
        checkpoint.remove(progress);
        return Ok(());
    }
    let kept = checkpoint.write(header, film);
    if let (Err(_), Ok(()), Some(path)) = (&written, &kept, checkpoint.saved_at()) {
        progress.note(&note_of_checkpoint(path));
    }
    super::error::all_of([written, kept])
}

pub fn note_of_checkpoint(path: &Path) -> String {
    format!(
        "running again carries on from {}",
        super::error::shown(path)
    )
}

struct JobMonitor<'a> {
    job: &'a Job,
    progress: &'a dyn Progress,
    stage: &'static str,
    share: &'a dyn Fn(f64) -> f64,
    checkpoint: Option<(&'a mut Checkpoint, &'a dyn Fn() -> Header)>,
    /// When the next checkpoint is.
    due: Option<Instant>,
}

impl Monitor for JobMonitor<'_> {
    fn control(&mut self, done: f64) -> Control {
        self.progress.advance(self.stage, (self.share)(done));
        if self.progress.is_cancelled() {
            Control::Stop
        } else if self.due.is_some_and(|due| Instant::now() >= due) {
            Control::Save
        } else {
            Control::Continue
        }
    }

    fn save(&mut self, film: &Film) {
        let Some((checkpoint, header)) = &mut self.checkpoint else {
            return;
        };
        let start = Instant::now();
        if let Err(error) = checkpoint.write(header, film) {
            self.progress.warn(&format!("no new checkpoint: {error}"));
        }
        let pause = self
            .job
            .checkpoint_interval
            .max(start.elapsed() * REST_FACTOR);
        self.due = Instant::now().checked_add(pause);
    }

    fn warn(&mut self, device: &str, error: &DeviceError) {
        self.progress.warn(&format!(
            "{device} failed, and the other devices take its tiles: {error}"
        ));
    }
}
