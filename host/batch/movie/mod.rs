//! A job of many frames: a scene that changes, or a camera that moves.

mod camera_path;
mod destination;
mod geometry_sequence;
mod pipeline;
mod renderer;

pub use destination::{close_video, warn_of_other_frames};
pub use geometry_sequence::GeometrySequence;

use std::sync::Arc;
use std::time::Instant;

use self::destination::Destination;

use self::renderer::{Movie, SequenceRenderer};
use super::checkpoint::{Header, another_job, frames_of_part, write_movie_part};
use super::error::{JobError, counted, shown};
use super::job::{Job, while_opening};
use super::picture::{Pictures, denoiser_for};
use super::progress::Progress;
use super::report::Report;
use super::scheduler::Scheduler;
use super::shard::Shard;
use super::warnings;
use crate::device::Device;
use crate::formats::image::read_label;

pub fn render(
    job: &Job,
    open: impl FnOnce() -> Result<Vec<Arc<dyn Device>>, JobError> + Send,
    progress: &dyn Progress,
) -> Result<Report, JobError> {
    let start = Instant::now();
    job.claim_outputs(&[], &())?;
    let ((sequence, overrides, load_time), devices) = while_opening(open, || {
        let sequence = GeometrySequence::open(&job.scene, &job.load, job.grid)?;
        Ok((sequence, job.read_overrides()?, start.elapsed()))
    })?;
    let movie = Movie::new(job, &sequence, overrides)?;
    let denoiser = denoiser_for(&movie.first_frame)?;
    let changing_files = sequence.scenes.changing_files();
    let inputs = [&sequence.first.scene.source().files[..], &changing_files].concat();
    let (mut files, output) = job.claim_outputs(&inputs, progress)?;
    let destination = Destination::of(job, &output);

    let all = wanted_frames(job, movie.length, &destination)?;
    let shard = job.shard.unwrap_or(Shard::WHOLE);
    let own: Vec<_> = all
        .iter()
        .copied()
        .skip(shard.index as usize)
        .step_by(shard.count as usize)
        .collect();
    let mut frame_files = own
        .iter()
        .filter_map(|&frame| destination.file(frame))
        .filter(|file| *file != output);
    frame_files.try_for_each(|file| files.claim(&file))?;
    warnings::of_idle_settings(
        job,
        &movie.first_frame,
        &destination.file(0).unwrap_or(output.clone()),
        progress,
    );

    let part = match &destination {
        Destination::Part(..) => {
            let identity = movie.identity(&all, &changing_files)?;
            Some(Header::new(
                identity,
                shard,
                [job.named_inputs(), inputs].concat(),
            ))
        }
        _ => None,
    };
    let due = match job.resume {
        true => frames_left(job, &movie, &destination, part.as_ref(), &own)?,
        false => own.clone(),
    };
    let shapes_move = sequence.frames() > 1;
    let frames_of_a_grid = if shapes_move { 1 } else { due.len() as u64 };
    let rays = (movie.first_frame.settings.expected_rays())
        .map(|rays| rays.saturating_mul(frames_of_a_grid));
    let scheduler = Scheduler::new(devices, job.build_options(shapes_move, rays));
    let pictures = Pictures {
        job,
        scheduler,
        denoiser,
        progress,
    };
    let renderer = SequenceRenderer::new(
        &movie,
        pictures,
        &files,
        Report::new(output.clone(), load_time),
    );
    let mut report = renderer.run(&destination, &due)?;
    if report.frames < own.len() {
        progress.note(&format!(
            "kept {} from before",
            counted(own.len() - report.frames, "frame")
        ));
    }

    if let Some(header) = part {
        let frames: Vec<_> = own
            .iter()
            .filter_map(|&frame| Some((frame as u32, destination.file(frame)?)))
            .collect();
        write_movie_part(&output, header, &frames)?;
    }
    if let Destination::Numbered(series) = &destination {
        warn_of_other_frames(series, &all, Some(movie.stamp()), progress);
    }
    report.times.total = start.elapsed();
    report.write_stats(job.stats.as_deref())?;
    Ok(report)
}

fn wanted_frames(
    job: &Job,
    length: usize,
    destination: &Destination,
) -> Result<Vec<usize>, JobError> {
    let frames = job
        .frames
        .unwrap_or_default()
        .within(length)
        .map_err(|missing| {
            let (scene, last) = (shown(&job.scene), length - 1);
            JobError::Failed(format!(
                "{scene}: there is no frame {missing}: the last is {last}. Frames count from 0"
            ))
        })?;
    let frames = Vec::from_iter(frames);
    if frames.len() > 1 && matches!(destination, Destination::Picture(_)) {
        let count = frames.len();
        return Err(JobError::Usage(format!(
            "{count} frames need an output such as frame.####.png or movie.mp4"
        )));
    }
    Ok(frames)
}

/// Those of a resumed run's `own` frames that no finished part of this job vouches for. Each of them
/// is kept too if its own stamp is right, which shows only once it has been read.
///
/// Where no frame is this job's, and one plainly belongs to something else, resuming is a mistake
/// that would replace finished work.
fn frames_left(
    job: &Job,
    movie: &Movie,
    destination: &Destination,
    part: Option<&Header>,
    own: &[usize],
) -> Result<Vec<usize>, JobError> {
    let mut doubt = None;
    if let (Destination::Part(path, _), Some(now)) = (destination, part)
        && let Ok(earlier) = Header::read(path)
    {
        let frames = |header: &Header| header.job.movie.clone().map(|movie| movie.frames);
        if earlier.job.is_same_job(&now.job) {
            let vouched = frames_of_part(path).unwrap_or_default();
            let is_vouched = |frame: usize| {
                destination
                    .file(frame)
                    .is_some_and(|file| vouched.binary_search(&(frame as u32, file)).is_ok())
            };
            return Ok(own
                .iter()
                .copied()
                .filter(|&frame| !is_vouched(frame))
                .collect());
        } else if frames(&earlier) == frames(now) {
            doubt = Some(format!(
                "the frames of {} belong to {}",
                shown(path),
                another_job(&earlier.release)
            ));
        }
    }
    let [width, height] = movie.size();
    for file in own
        .iter()
        .filter_map(|&frame| destination.file(frame))
        .filter(|file| file.is_file())
    {
        match read_label(&file) {
            Ok(label) if label.stamp.is_some_and(|stamp| stamp.job == movie.stamp()) => {
                return Ok(own.to_vec());
            }
            Ok(label) if label.size == [width, height] => {}
            Ok(label) => {
                let [old_width, old_height] = label.size;
                doubt = doubt.or(Some(format!(
                    "{} has {old_width}x{old_height} pixels, not {width}x{height}",
                    shown(&file)
                )));
            }
            Err(error) => doubt = doubt.or(Some(error.to_string())),
        }
    }
    match doubt {
        Some(cause) => Err(JobError::Failed(format!(
            "{cause}. Nothing is changed; to start afresh, leave out {}",
            job.option("resume")
        ))),
        None => Ok(own.to_vec()),
    }
}
