//! A movie in shards: what `submit` tells them, the parts that they write, and `merge`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::close;
use super::flags::Destination;
use super::shooting::Studio;
use crate::animation::Footage;
use crate::checkpoint::{
    Identity, Movie, frames_of_movie_part, movie_fingerprint, write_movie_part,
};
use crate::cli::console::counted;
use crate::cli::outputs::check_outputs;
use crate::cli::parts::Part;
use crate::cli::render::Args;
use crate::cli::{Failure, console};
use crate::formats::NumberedName;
use crate::formats::video::Video;
use crate::formats::write::write_atomically;
use crate::render::Shard;

/// The format of the frames that go into `output`.
fn frame_format(output: &Path) -> String {
    let extension = output.extension().filter(|_| !Video::is_named(output));
    extension.map_or("png".into(), |extension| {
        extension.to_string_lossy().to_lowercase()
    })
}

/// What tasks need besides the user's flags, since they do not see the name of the `output`.
pub fn task_flags(args: &Args, output: &Path) -> Result<Vec<OsString>, Failure> {
    if !args.is_movie() {
        return Ok(Vec::new());
    }
    if !Video::is_named(output) && NumberedName::of(output).is_none() {
        return Err(Failure::Usage(
            "frames need an -o such as frame.####.png or movie.mp4".into(),
        ));
    }
    let mut flags = vec![format!("--frame-format={}", frame_format(output)).into()];
    flags.extend(args.movie.frames.is_none().then(|| "--frames=all".into()));
    Ok(flags)
}

/// What all parts of a movie of these frames have in common.
pub(super) fn identity(
    studio: &mut Studio,
    footage: &Footage,
    all: &[usize],
) -> Result<Identity, Failure> {
    let mut identity = studio.identity(footage)?;
    let last = all[all.len() - 1].min(footage.frames() - 1);
    let last = (last > 0).then(|| footage.scene(last)).transpose()?;
    let cameras = all.iter().map(|&frame| studio.camera(frame));
    identity.fingerprint = movie_fingerprint(&identity.fingerprint, cameras, last.as_ref());
    identity.movie = Some(Movie {
        frames: all.iter().map(|&frame| frame as u32).collect(),
        fps: studio.args.movie.fps,
    });
    Ok(identity)
}

pub(super) fn write_part(
    part: &Path,
    studio: &mut Studio,
    footage: &Footage,
    destination: &Destination,
    [all, own]: [&[usize]; 2],
) -> Result<(), Failure> {
    let identity = identity(studio, footage, all)?;
    let file = |&frame: &usize| Some((frame as u32, destination.file(frame)?));
    let files = Vec::from_iter(own.iter().filter_map(file));
    let shard = studio.args.long.shard.unwrap_or(Shard::WHOLE);
    Ok(write_movie_part(part, shard, identity, &files)?)
}

/// Joins the frames of all shards into a video, or copies them to numbered names.
pub fn merge(parts: &[Part], movie: &Movie, output: &Path) -> Result<(), Failure> {
    let mut frames: Vec<(u32, PathBuf)> = Vec::new();
    for part in parts {
        frames.extend(frames_of_movie_part(part.path)?);
    }
    frames.sort();
    if !frames.iter().map(|(frame, _)| frame).eq(&movie.frames) {
        return Err(Failure::Job(
            "cannot merge: the parts do not hold each frame once".into(),
        ));
    }
    let name = NumberedName::of(output);
    if name.is_none() && !Video::is_named(output) {
        return Err(Failure::Usage(
            "the parts hold a movie, which needs an -o such as frame.####.png or movie.mp4".into(),
        ));
    }
    let format = frame_format(output);
    if let Some((_, file)) = frames.iter().find(|(_, file)| frame_format(file) != format) {
        let (file, output) = (console::path(file), console::path(output));
        return Err(Failure::Usage(format!(
            "{output} is made of {format} frames, but the shards saved {file}; their --frame-format chooses that"
        )));
    }
    check_outputs(parts.iter().map(|part| part.path), [output])?;
    let read = |file: &Path| {
        std::fs::read(file)
            .map_err(|error| Failure::Job(format!("cannot read {}: {error}", console::path(file))))
    };
    match name.filter(|_| !Video::is_named(output)) {
        Some(name) => {
            for (frame, file) in &frames {
                let bytes = read(file)?;
                write_atomically(&name.with(*frame as usize), |sink| sink.write_all(&bytes))?;
            }
        }
        None => {
            let mut video = Video::start(output, movie.fps)?;
            let outcome = frames
                .iter()
                .try_for_each(|(_, file)| Ok(video.push(&read(file)?)?));
            close(video, &outcome).and(outcome)?;
        }
    }
    let (frames, shards) = (
        counted(frames.len(), "frame"),
        counted(parts.len(), "shard"),
    );
    console::say(format_args!(
        "{}: {frames} from {shards}",
        console::path(output)
    ))
}
