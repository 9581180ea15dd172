//! Where a movie's frames go, and what lies there already.

use std::path::{Path, PathBuf};

use crate::batch::error::{JobError, shown};
use crate::batch::job::{Job, is_part};
use crate::batch::progress::Progress;
use crate::formats::NumberedName;
use crate::formats::image::read_label;
use crate::formats::video::Video;

pub enum Destination {
    Numbered(NumberedName),
    /// A picture with no number, for a single frame.
    Picture(PathBuf),
    Video(PathBuf),
    /// A shard's part, and the extension of the pictures beside it.
    Part(PathBuf, String),
}

impl Destination {
    pub fn of(job: &Job, output: &Path) -> Self {
        match NumberedName::of(output) {
            _ if is_part(output) => Self::Part(output.to_owned(), job.frame_format.clone()),
            _ if Video::is_named(output) => Self::Video(output.to_owned()),
            Some(name) => Self::Numbered(name),
            None => Self::Picture(output.to_owned()),
        }
    }

    /// A frame's own file, if it gets one.
    pub fn file(&self, frame: usize) -> Option<PathBuf> {
        match self {
            Self::Numbered(name) => Some(name.with(frame)),
            Self::Picture(path) => Some(path.clone()),
            Self::Video(_) => None,
            Self::Part(part, format) => Some(part.with_extension(format!("{frame:04}.{format}"))),
        }
    }
}

/// Gives a video its name if all went well, and else says where its frames are.
pub fn close_video(
    video: Video,
    outcome: Result<(), JobError>,
    progress: &dyn Progress,
) -> Result<(), JobError> {
    if outcome.is_ok() {
        return Ok(video.finish()?);
    }
    if let Some((path, frames)) = video.abandon()? {
        progress.note(&format!("{} holds the first {frames} frames", shown(&path)));
    }
    outcome
}

/// Names the files of a series that are none of the rising `frames`, and that another job made.
pub fn warn_of_other_frames(
    series: &NumberedName,
    frames: &[usize],
    job: Option<u32>,
    progress: &dyn Progress,
) {
    let is_other = |(number, file): &(usize, PathBuf)| {
        let is_this_jobs = || {
            job.is_some()
                && read_label(file).is_ok_and(|label| label.stamp.map(|stamp| stamp.job) == job)
        };
        (frames.binary_search(number).is_err() || *file != series.with(*number)) && !is_this_jobs()
    };
    let others: Vec<_> = series
        .numbered_files()
        .into_iter()
        .filter(is_other)
        .collect();
    let runs = others.chunk_by(|before, after| before.0 + 1 == after.0);
    let names: Vec<_> = runs
        .map(|run| match run {
            [(_, only)] => shown(only),
            _ => format!("{} to {}", shown(&run[0].1), shown(&run[run.len() - 1].1)),
        })
        .collect();
    if !names.is_empty() {
        progress.warn(&format!(
            "frames of another movie are left among this one's: {}",
            names.join(", ")
        ));
    }
}
