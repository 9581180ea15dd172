//! The flags of a movie, and where its frames go.

use std::path::{Path, PathBuf};

use clap::value_parser;

use crate::animation::FrameRange;
use crate::cli::long::is_part;
use crate::cli::render::Args;
use crate::cli::{Failure, values};
use crate::formats::video::Video;
use crate::formats::{NumberedName, stem};
use crate::scene::limits::MAX_FRAMES;

#[derive(clap::Args)]
#[command(next_help_heading = "Movies")]
pub struct MovieArgs {
    /// The frames to render, counted from 0 and with B; also A.., one number, or all
    #[arg(long, value_name = "A..B")]
    pub frames: Option<FrameRange>,
    /// Circle the scene once in N frames [default: the movie's length, or 120]
    #[arg(long, value_name = "N", require_equals = true, value_parser = value_parser!(u32).range(1..=MAX_FRAMES as i64))]
    pub turntable: Option<Option<u32>>,
    /// The frames per second of a video
    #[arg(long, value_name = "N", value_parser = values::positive, default_value = "30")]
    pub fps: f64,
    /// The format of the frames that a shard saves beside its .part file
    #[arg(long, value_name = "FORMAT", value_parser = ["png", "exr", "pfm"], default_value = "png", hide_short_help = true)]
    frame_format: String,
}

pub enum Destination {
    Numbered(NumberedName),
    /// A picture with no number, for a single frame.
    Picture(PathBuf),
    Video(PathBuf),
    /// A shard's part, and the extension of the pictures beside it.
    Part(PathBuf, String),
}

impl Args {
    pub(in crate::cli) fn is_movie(&self) -> bool {
        let asks_for_movie = match &self.output {
            Some(output) => Video::is_named(output) || NumberedName::of(output).is_some(),
            None => NumberedName::of_input(self.scene()).is_some(),
        };
        asks_for_movie || self.movie.frames.is_some() || self.movie.turntable.is_some()
    }

    /// What follows the scene's stem in the default output.
    pub(in crate::cli) fn default_extension(&self) -> &'static str {
        let is_numbered = NumberedName::of(Path::new(stem(self.scene()))).is_some();
        if self.is_movie() && !is_numbered {
            "####.png"
        } else {
            "png"
        }
    }

    /// Fails if the output has no room for what is asked for, or ffmpeg is needed and missing.
    pub(in crate::cli) fn check_movie_format(&self, output: &Path) -> Result<(), Failure> {
        if !Video::is_named(output) {
            return self.check_format(output);
        }
        if self.layers.is_some() || self.overrides.transparent {
            let problem = "a video holds no --layers and cannot be --transparent; give -o a name such as frame.####.exr";
            return Err(Failure::Usage(problem.into()));
        }
        Ok(Video::check_ffmpeg(output)?)
    }
}

impl Destination {
    pub fn of(args: &Args) -> Result<Self, Failure> {
        let (output, long) = (args.output(), &args.long);
        let destination = match NumberedName::of(&output) {
            _ if is_part(&output) => Self::Part(output.clone(), args.movie.frame_format.clone()),
            _ if Video::is_named(&output) => Self::Video(output.clone()),
            Some(name) => Self::Numbered(name),
            None => Self::Picture(output.clone()),
        };
        let problem = match destination {
            _ if long.checkpoint.is_some() => {
                "each frame has its own checkpoint beside it, so a movie cannot take --checkpoint"
            }
            Self::Part(..) if long.shard.is_none() => "only a --shard writes a .part file",
            Self::Video(_) if long.shard.is_some() || long.resume => {
                "a video is written in one go. To split or resume it, render with --shard I/N -o I.part, even --shard 0/1, and then `gridray merge` the parts"
            }
            Self::Picture(_) if long.shard.is_some() => {
                "give a shard's -o a name that has #### or ends in .part"
            }
            _ => {
                args.check_movie_format(&destination.file(0).unwrap_or(output))?;
                return Ok(destination);
            }
        };
        Err(Failure::Usage(problem.into()))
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
