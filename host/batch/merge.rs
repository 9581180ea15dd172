//! Joining the parts that a job's shards have written.

use std::path::{Path, PathBuf};

use super::checkpoint::{Movie, Part, Saved, checksum_of_file, frames_of_part, gather_parts};
use super::error::{JobError, shown};
use super::job_files::JobFiles;
use super::movie::{close_video, warn_of_other_frames};
use super::progress::Progress;
use super::warnings;
use crate::denoise::{CHANNELS, Denoiser};
use crate::engine::{Framebuffer, Tally};
use crate::formats::NumberedName;
use crate::formats::image::{ImageFormat, Picture, read_label};
use crate::formats::video::Video;
use crate::formats::write::{unfinished_name, write_atomically};
use crate::scene::split_overlay;

/// What a merge has made.
pub enum Merged {
    Picture { size: [u32; 2], spp: u32 },
    Movie { frames: usize },
}

/// `paths` are the parts of all shards, in any order. `denoise` overrides what they ask for.
pub fn merge(
    paths: &[PathBuf],
    output: &Path,
    denoise: Option<bool>,
    progress: &dyn Progress,
) -> Result<Merged, JobError> {
    let parts = gather_parts(paths, progress)?;
    let job = &parts[0].header.job;
    let denoises = denoise.unwrap_or(job.denoise);
    match &job.movie {
        Some(_) if denoises != job.denoise => Err(JobError::Usage(
            "a movie's shards have finished its frames, so give --denoise to them".into(),
        )),
        Some(movie) => merge_movie(&parts, movie, output, progress),
        None => merge_picture(&parts, output, denoises, progress),
    }
}

/// Checks outputs against the parts, `others`, and the inputs of the job that the parts come from.
fn claim_all(parts: &[Part], others: &[&Path], outputs: &[PathBuf]) -> Result<(), JobError> {
    let inputs = parts.iter().flat_map(|part| {
        part.header
            .inputs
            .iter()
            .cloned()
            .chain([part.path.to_owned()])
    });
    let mut inputs: Vec<_> = inputs.chain(others.iter().map(PathBuf::from)).collect();
    // Where the parts have been moved away from the scene, its images are known by their contents.
    let images = &parts[0].header.images;
    let is_image = |output: &&PathBuf| {
        !images.is_empty()
            && output.is_file()
            && checksum_of_file(output).is_ok_and(|sum| images.contains(&sum))
    };
    inputs.extend(outputs.iter().filter(is_image).cloned());
    let mut files = JobFiles::reading(inputs);
    outputs.iter().try_for_each(|output| files.claim(output))
}

fn advance(progress: &dyn Progress, done: usize, all: usize) -> Result<(), JobError> {
    progress.advance("merging", done as f64 / all as f64);
    match progress.is_cancelled() {
        true => Err(JobError::Interrupted("the parts are as they were".into())),
        false => Ok(()),
    }
}

fn merge_picture(
    parts: &[Part],
    output: &Path,
    denoises: bool,
    progress: &dyn Progress,
) -> Result<Merged, JobError> {
    let format =
        ImageFormat::from_path(output).map_err(|error| JobError::Usage(error.to_string()))?;
    claim_all(parts, &[], &[output.to_owned()])?;
    let first = &parts[0].header;
    let (job, mut denoiser) = (&first.job, Denoiser::default());
    if denoises {
        let is_stored = |name: &&str| first.channels.iter().any(|stored| stored == name);
        if job.spd || !CHANNELS.as_flattened().iter().all(is_stored) {
            return Err(JobError::Usage(
                "the parts lack the albedo and the normal that the denoiser needs; run the shards again with --denoise, which keeps their samples".into(),
            ));
        }
        denoiser.load()?;
    }
    let mut framebuffer = Framebuffer::new(job.size, job.transparent || job.background.is_some())?;
    let (mut tally, mut channels) = (Tally::default(), Vec::new());
    for (done, part) in parts.iter().enumerate() {
        advance(progress, done, parts.len())?;
        let mut saved = Saved::read(part.path)?;
        if (&saved.header.job, &saved.header.tiles) != (&part.header.job, &part.header.tiles) {
            return Err(JobError::Failed(format!(
                "{} has changed during the merge",
                shown(part.path)
            )));
        }
        tally = tally.and(framebuffer.resolve(&saved.film, |_| true));
        channels.append(&mut saved.channels);
    }
    let (mut image, alpha) = framebuffer.finish(job.spd);
    if denoises {
        image = denoiser.denoise(&image, &channels, &|| progress.is_cancelled())?;
    }
    channels.retain(|channel| !first.guides.iter().any(|guide| guide == channel.name));
    let picture = Picture {
        alpha: alpha.as_deref(),
        channels: &channels,
        tone: job.tone(),
        background: job.background.map(Into::into),
        ..Picture::from(&image)
    };
    picture.write(output)?;
    if !tally.is_covered {
        progress.warn(warnings::EMPTY_PICTURE);
    }
    let (tiles, mut spp) = (parts[0].header.tiles.iter().copied(), job.spp);
    if let (Some(least), Some(most)) = (tiles.clone().min(), tiles.max())
        && parts.len() == 1
        && least < job.spp
    {
        let samples = if least == most {
            most.to_string()
        } else {
            format!("{least} to {most}")
        };
        let gaps = if least == 0 {
            ", and rows without any are black"
        } else {
            ""
        };
        progress.warn(&format!(
            "{} is unfinished: it has {samples} of {spp} samples per pixel{gaps}",
            shown(parts[0].path)
        ));
        spp = most;
    }
    let (layers, overlay) = split_overlay(&channels);
    if job.overlay.is_some() && overlay.is_none() {
        progress.warn(
            "a checkpoint holds no outlines, fog, legend or label; run its job again to add them",
        );
    }
    if !layers.is_empty() && format != ImageFormat::Exr {
        progress.warn("the parts hold layers, which only an EXR file has room for");
    }
    Ok(Merged::Picture {
        size: [image.width, image.height],
        spp,
    })
}

/// The extension of the frames that go into `output`.
pub fn frame_format(output: &Path) -> String {
    let extension = output.extension().filter(|_| !Video::is_named(output));
    extension.map_or("png".into(), |extension| {
        extension.to_string_lossy().to_lowercase()
    })
}

/// Joins the frames of all shards into a video, or copies them to numbered names.
fn merge_movie(
    parts: &[Part],
    movie: &Movie,
    output: &Path,
    progress: &dyn Progress,
) -> Result<Merged, JobError> {
    let mut frames: Vec<(u32, PathBuf)> = Vec::new();
    for part in parts {
        frames.extend(frames_of_part(part.path)?);
    }
    frames.sort();
    if !frames.iter().map(|(frame, _)| frame).eq(&movie.frames) {
        return Err(JobError::Failed(
            "cannot merge: the parts do not hold each frame once".into(),
        ));
    }
    let series = NumberedName::of(output).filter(|_| !Video::is_named(output));
    if series.is_none() && !Video::is_named(output) {
        return Err(JobError::Usage(
            "the parts hold a movie, which needs an output such as frame.####.png or movie.mp4"
                .into(),
        ));
    }
    let format = frame_format(output);
    if let Some((_, file)) = frames.iter().find(|(_, file)| frame_format(file) != format) {
        let (file, output) = (shown(file), shown(output));
        return Err(JobError::Usage(format!(
            "{output} is made of {format} frames, but the shards saved {file}; their --frame-format chooses that"
        )));
    }
    let numbers: Vec<_> = movie.frames.iter().map(|&frame| frame as usize).collect();
    let outputs = match &series {
        Some(series) => numbers.iter().map(|&frame| series.with(frame)).collect(),
        None => vec![output.to_owned(), unfinished_name(output)],
    };
    let sources: Vec<_> = frames.iter().map(|(_, file)| file.as_path()).collect();
    claim_all(parts, &sources, &outputs)?;

    let read = |done: usize| {
        advance(progress, done, sources.len())?;
        let file = sources[done];
        std::fs::read(file)
            .map_err(|error| JobError::Io(format!("cannot read {}: {error}", shown(file))))
    };
    if let Some(series) = &series {
        for (done, output) in outputs.iter().enumerate() {
            let bytes = read(done)?;
            write_atomically(output, |sink| sink.write_all(&bytes))?;
        }
        let stamp = outputs
            .first()
            .and_then(|first| read_label(first).ok()?.stamp);
        warn_of_other_frames(series, &numbers, stamp.map(|stamp| stamp.job), progress);
    } else {
        advance(progress, 0, 1)?;
        let mut video = Video::start(output, movie.fps, |warning| progress.warn(warning))?;
        let outcome = (0..sources.len()).try_for_each(|done| Ok(video.push(&read(done)?)?));
        close_video(video, outcome, progress)?;
    }
    Ok(Merged::Movie {
        frames: frames.len(),
    })
}
