//! `gridray render` for more than a still picture: the loop over frames.

mod flags;
mod joining;
mod resuming;
mod shooting;

pub use flags::MovieArgs;
pub use joining::{merge, task_flags};

use std::path::Path;
use std::time::Instant;

use self::flags::Destination;
use self::shooting::{Exposed, Studio};
use super::outputs::check_outputs;
use super::render::Args;
use super::{Failure, console};
use crate::animation::{Footage, Lanes};

use crate::formats::image::{ImageFormat, Picture};
use crate::formats::video::Video;
use crate::render::Shard;
use crate::scene::Tone;

pub fn run(args: &Args, start: Instant) -> Result<(), Failure> {
    let (destination, output) = (Destination::of(args)?, args.output());
    check_outputs(args.inputs(), [&output].into_iter().chain(&args.stats))?;

    let ((footage, first, load_time), devices) = args.grid.open_during(&args.devices()?, || {
        let (footage, first) =
            Footage::open(args.scene(), &args.particles.options(), args.grid.options())?;
        Ok((footage, first, start.elapsed()))
    })?;
    let mut studio = Studio::new(args, &footage, first, devices)?;

    let all = wanted_frames(args, studio.length, &destination)?;
    let Shard { index, count } = args.long.shard.unwrap_or(Shard::WHOLE);
    let own = Vec::from_iter(
        all.iter()
            .copied()
            .skip(index as usize)
            .step_by(count as usize),
    );
    let due = match args.long.resume {
        true => resuming::frames_left(&mut studio, &footage, &destination, [&all, &own])?,
        false => own.clone(),
    };
    let files = Vec::from_iter(due.iter().filter_map(|&frame| destination.file(frame)));
    // The others would lie in the same folder as the first, and could not be an input.
    let to_check = files
        .iter()
        .enumerate()
        .filter(|(place, file)| *place == 0 || file.exists());
    let inputs = args.inputs().into_iter().chain(studio.first.files.clone());
    check_outputs(inputs, to_check.map(|(_, file)| file))?;

    shoot(&mut studio, &footage, &destination, &due)?;
    if let Destination::Part(part, _) = &destination {
        joining::write_part(part, &mut studio, &footage, &destination, [&all, &own])?;
    }
    studio.report(&output, load_time, start)
}

fn wanted_frames(
    args: &Args,
    length: usize,
    destination: &Destination,
) -> Result<Vec<usize>, Failure> {
    let frames = args
        .movie
        .frames
        .unwrap_or_default()
        .within(length)
        .map_err(|missing| {
            let (scene, last) = (console::path(args.scene()), length - 1);
            Failure::Job(format!(
                "{scene}: there is no frame {missing}: the last is {last}. Frames count from 0"
            ))
        })?;
    let frames = Vec::from_iter(frames);
    if frames.len() > 1 && matches!(destination, Destination::Picture(_)) {
        let count = frames.len();
        return Err(Failure::Usage(format!(
            "{count} frames need an -o such as frame.####.png or movie.mp4"
        )));
    }
    Ok(frames)
}

/// Reads, traces and saves the frames.
fn shoot(
    studio: &mut Studio,
    footage: &Footage,
    destination: &Destination,
    frames: &[usize],
) -> Result<(), Failure> {
    let (tone, [width, height]) = (Tone::of(&studio.first.settings), studio.size());
    let mut video = match destination {
        Destination::Video(path) => Some(Video::start(path, studio.args.movie.fps)?),
        _ => None,
    };
    let moment = |index: usize| frames[index].min(footage.frames() - 1);
    let has_moved = |index: usize| index == 0 || moment(index) != moment(index - 1);
    let mut progress = console::Progress::new("rendering", frames.len() as u64);
    let outcome = Lanes::new(
        footage.first.packed.shape_count,
        width as usize * height as usize,
    )
    .run(
        frames.len(),
        |index| {
            Ok(has_moved(index)
                .then(|| footage.read(moment(index)))
                .transpose()?)
        },
        |index, take| studio.expose(frames[index], take, destination.file(frames[index])),
        |exposed| develop(exposed, tone),
        |png| {
            progress.advance(1);
            Ok(video.as_mut().map_or(Ok(()), |video| video.push(&png))?)
        },
    );
    video
        .map_or(Ok(()), |video| close(video, &outcome))
        .and(outcome)
}

/// Saves a frame that has a file of its own, and gives any other as a PNG for the video.
fn develop(
    Exposed {
        traced,
        channels,
        file,
    }: Exposed,
    tone: Tone,
) -> Result<Vec<u8>, Failure> {
    let (image, alpha) = (&traced.rendered.image, traced.rendered.alpha.as_deref());
    let picture = Picture {
        image,
        alpha: alpha.filter(|_| file.is_some()),
        channels: &channels,
        tone,
    };
    let mut png = Vec::new();
    match file {
        Some(file) => picture.write(&file)?,
        None => picture.encode(ImageFormat::Png, &mut png)?,
    }
    traced.spent_checkpoint.remove();
    Ok(png)
}

/// Gives a video its name if all went well, and else says where its frames are.
fn close(video: Video, outcome: &Result<(), Failure>) -> Result<(), Failure> {
    if outcome.is_ok() {
        return Ok(video.finish()?);
    }
    if let Some(path) = video.abandon()?.as_deref().map(console::path) {
        console::note(format_args!("note: {path} holds the frames so far"));
    }
    Ok(())
}

fn in_frame(scene: &Path, frame: usize, cause: impl std::fmt::Display) -> Failure {
    Failure::Job(format!("{}, frame {frame}: {cause}", console::path(scene)))
}
