//! A job of one picture, or of one shard of it.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::checkpoint::{Checkpoint, Fingerprinter, Header, Search};
use super::error::{JobError, all_of, shown};
use super::job::{Job, while_opening};
use super::job_files::JobFiles;
use super::picture::{Pictures, Request, denoiser_for, note_of_checkpoint, picture_of, save};
use super::progress::Progress;
use super::report::Report;
use super::scheduler::{RenderResult, Scheduler};
use super::shard::Shard;
use super::warnings;
use crate::device::Device;
use crate::engine::Frame;
use crate::formats::image::{Stamp, read_label};
use crate::formats::write::unfinished_name;

pub fn render(
    job: &Job,
    open: impl FnOnce() -> Result<Vec<Arc<dyn Device>>, JobError> + Send,
    progress: &dyn Progress,
) -> Result<Report, JobError> {
    let start = Instant::now();
    job.claim_outputs(&[], &())?;
    let ((scene, overrides, load_time), devices) = while_opening(open, || {
        Ok((job.read_scene()?, job.read_overrides()?, start.elapsed()))
    })?;
    scene
        .source()
        .warnings
        .iter()
        .for_each(|warning| progress.warn(warning));
    let frame = Frame::new(&scene, &overrides)
        .map_err(|error| JobError::Failed(format!("{}: {error}", shown(&job.scene))))?;
    let (denoiser, frame) = (denoiser_for(&frame)?, Arc::new(frame));
    let (files, output) = job.claim_outputs(&scene.source().files, progress)?;
    warnings::of_idle_settings(job, &frame, &output, progress);

    let header = LazyCell::new(|| {
        let identity = Fingerprinter::default().identity(&frame);
        let inputs = [job.named_inputs(), scene.source().files.clone()].concat();
        Header::new(identity, job.shard.unwrap_or(Shard::WHOLE), inputs)
    });
    let header = || (*header).clone();
    let (mut checkpoint, earlier) =
        Search::new(job, &files, &output).open(&output, &header, progress)?;
    let scheduler = Scheduler::new(
        devices,
        job.build_options(false, frame.settings.expected_rays()),
    );
    let mut pictures = Pictures {
        job,
        scheduler,
        denoiser,
        progress,
    };
    let result = pictures.render(Request {
        frame: &frame,
        shard: job.shard,
        checkpoint: Some((&mut checkpoint, earlier)),
        header: &header,
        share: &|done| done,
    })?;
    let unfinished = Unfinished {
        output: &output,
        files: &files,
        stamp: &|| header().job.stamp_of_unfinished(),
    };
    if !result.is_finished {
        let frame = job.shard.is_none().then_some(&*frame);
        return Err(unfinished.save(frame, &result, (&mut checkpoint, &header)));
    }

    let mut channels = Vec::new();
    let write = || {
        if let Some(shard) = job.shard {
            let mut header = header();
            // AOVs take few samples, so the first shard traces all of them.
            if shard.index == 0 {
                (channels, header.guides) = pictures.aovs_of_part(&frame, &result)?;
            }
            return Ok(header.write(&output, &result.film.tiles, &channels)?);
        }
        channels = pictures.aovs(&frame, &result)?;
        let denoised = pictures.denoised(&frame, &result)?;
        let mut picture = picture_of(&frame, &result, &channels, None);
        picture.image = denoised.as_ref().unwrap_or(picture.image);
        Ok(picture.write(&output).map(|()| unfinished.remove())?)
    };
    let saved = save(write, &mut checkpoint, (&header, &result.film), progress);
    if job.shard.is_none() && result.is_empty {
        warnings::of_empty_picture(job, &frame, progress);
    } else if job.shard.is_none() {
        warnings::of_buried_camera(&frame, &result.image, progress);
    }

    let mut report = Report::new(output.clone(), load_time);
    report.add(&result);
    report.times.total = start.elapsed();
    all_of([saved, report.write_stats(job.stats.as_deref())])?;
    if job.check {
        pictures.check(&frame, &result, &channels)?;
    }
    Ok(report)
}

/// The picture so far of a render that was stopped. It never replaces a file that is anything else.
struct Unfinished<'a> {
    output: &'a Path,
    files: &'a JobFiles,
    stamp: &'a dyn Fn() -> Stamp,
}

impl Unfinished<'_> {
    fn is_ours(&self, path: &Path) -> bool {
        read_label(path).is_ok_and(|label| label.stamp.is_some_and(|stamp| stamp == (self.stamp)()))
    }

    /// Saves the checkpoint and, given a `frame`, the picture, and says how to go on.
    fn save(
        &self,
        frame: Option<&Frame>,
        result: &RenderResult,
        (checkpoint, header): (&mut Checkpoint, &dyn Fn() -> Header),
    ) -> JobError {
        let kept = checkpoint.write(header, &result.film);
        let mut message = checkpoint.saved_at().map_or(
            "too little was traced for a checkpoint".to_owned(),
            note_of_checkpoint,
        );
        let beside = unfinished_name(self.output);
        let path = match self.output.is_file() && !self.is_ours(self.output) {
            true => Some(beside.as_path()).filter(|path| !self.files.has(path)),
            false => Some(self.output),
        };
        let mut written = Ok(());
        // Quick tiles are in the picture, though not in the film.
        if let (Some(frame), Some(path), true) = (frame, path, result.rays > 0 || result.is_resumed)
        {
            written = picture_of(frame, result, &[], Some((self.stamp)()))
                .write(path)
                .map_err(JobError::from);
            message = format!("{} holds the picture so far; {message}", shown(path));
        }
        all_of([kept, written])
            .err()
            .unwrap_or(JobError::Interrupted(message))
    }

    /// Removes the one that lies beside the output, now that the picture is finished.
    fn remove(&self) {
        let beside = unfinished_name(self.output);
        if beside.is_file() && !self.files.has(&beside) && self.is_ours(&beside) {
            // One that stays does no harm.
            let _ = std::fs::remove_file(beside);
        }
    }
}
