//! `--resume` for a movie: which frames are there already, and whether they may stay.

use std::path::Path;

use super::flags::Destination;
use super::joining;
use super::shooting::Studio;
use crate::animation::Footage;
use crate::checkpoint::{Header, Identity};
use crate::cli::long::another_job;
use crate::cli::{Failure, console};

/// Those of this run's `own` frames that are yet to be rendered. It says how many are kept.
pub fn frames_left(
    studio: &mut Studio,
    footage: &Footage,
    destination: &Destination,
    [all, own]: [&[usize]; 2],
) -> Result<Vec<usize>, Failure> {
    let mut left = Vec::new();
    for &frame in own {
        match destination.file(frame).filter(|file| is_finished(file)) {
            Some(file) => check_size(&file, studio.size())?,
            None => left.push(frame),
        }
    }
    if left.len() == own.len() {
        return Ok(left);
    }
    if let Destination::Part(part, _) = destination
        && let Ok(earlier) = Header::read(part)
    {
        check_part(part, earlier, joining::identity(studio, footage, all)?)?;
    }
    console::note(format_args!(
        "note: keeping {} of this size from before; a picture does not tell which other settings made it",
        console::counted(own.len() - left.len(), "frame")
    ));
    Ok(left)
}

/// Files appear whole or not at all, but one with a checkpoint beside it is a picture so far.
fn is_finished(file: &Path) -> bool {
    file.is_file() && !file.with_added_extension("checkpoint").exists()
}

fn check_size(file: &Path, [width, height]: [u32; 2]) -> Result<(), Failure> {
    match crate::formats::image::measure(file) {
        Ok(size) if size == [width, height] => Ok(()),
        Ok([old_width, old_height]) => Err(refusal(format!(
            "{} has {old_width}x{old_height} pixels, not {width}x{height}",
            console::path(file)
        ))),
        Err(error) => Err(refusal(error.to_string())),
    }
}

/// A new part would vouch for the kept frames. Another range of frames has another fingerprint
/// whatever the settings, so then there is nothing to compare.
fn check_part(part: &Path, mut earlier: Header, mut now: Identity) -> Result<(), Failure> {
    let frames = |job: &mut Identity| job.movie.take().map(|movie| movie.frames);
    if frames(&mut earlier.job) == frames(&mut now) && earlier.job != now {
        let part = console::path(part);
        return Err(refusal(format!(
            "the frames of {part} belong to {}",
            another_job(&earlier.release)
        )));
    }
    Ok(())
}

fn refusal(cause: String) -> Failure {
    Failure::Job(format!(
        "{cause}. Nothing is changed; to start afresh, leave out --resume"
    ))
}
