//! `gridray merge`.

use std::path::PathBuf;

use super::Failure;
use super::console::{self, Console};
use crate::batch::{self, Merged, counted, shown};

#[derive(clap::Args)]
pub struct Args {
    /// The .part file of every shard, in any order, or one checkpoint
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The picture: .png, .exr or .pfm. For a movie, with #### for the frame, or .mp4
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Whether a picture is denoised [default: as the shards were told]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    denoise: Option<bool>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let merged = batch::merge(&args.parts, &args.output, args.denoise, &Console::default())?;
    let what = match merged {
        Merged::Picture {
            size: [width, height],
            spp,
        } => format!("{width}x{height}, {spp} spp"),
        Merged::Movie { frames } => counted(frames, "frame"),
    };
    let (name, shards) = (shown(&args.output), counted(args.parts.len(), "shard"));
    console::summarize(
        [args.output.as_path()],
        format_args!("{name}: {what} from {shards}"),
    )
}
