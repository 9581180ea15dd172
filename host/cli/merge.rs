//! `gridray merge`.

use std::path::PathBuf;

use super::outputs::check_outputs;
use super::parts::{self, Part};
use super::{Failure, console, movie, view};
use crate::checkpoint::Saved;
use crate::formats::image::{ImageFormat, Picture};
use crate::render::{Print, Tally};

#[derive(clap::Args)]
pub struct Args {
    /// The .part file of every shard, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// The picture: .png, .exr or .pfm. For a movie, with #### for the frame, or .mp4
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let parts = parts::gather(&args.parts)?;
    match &parts[0].header.job.movie {
        Some(frames) => movie::merge(&parts, frames, &args.output),
        None => merge_picture(args, &parts),
    }
}

fn merge_picture(args: &Args, parts: &[Part]) -> Result<(), Failure> {
    let format =
        ImageFormat::from_path(&args.output).map_err(|error| Failure::Usage(error.to_string()))?;
    check_outputs(parts.iter().map(|part| part.path), [&args.output])?;
    let job = &parts[0].header.job;
    let (mut print, mut tally, mut channels) = (
        Print::new(job.size, job.transparent)?,
        Tally::default(),
        Vec::new(),
    );
    for part in parts {
        let mut saved = Saved::read(part.path)?;
        if (&saved.header.job, &saved.header.tiles) != (job, &part.header.tiles) {
            return Err(Failure::Job(format!(
                "{} has changed during the merge",
                console::path(part.path)
            )));
        }
        tally = tally.and(print.develop(&saved.film, |_| true));
        channels.append(&mut saved.channels);
    }
    let rendered = print.finish(tally, job.spp, job.spd);
    Picture {
        image: &rendered.image,
        alpha: rendered.alpha.as_deref(),
        channels: &channels,
        tone: job.tone(),
    }
    .write(&args.output)?;
    view::warn_if_empty(&rendered);
    if !channels.is_empty() && format != ImageFormat::Exr {
        console::note("warning: the parts hold layers, which only an EXR file has room for");
    }
    console::say(format_args!(
        "{}: {}x{}, {} spp from {}",
        console::path(&args.output),
        rendered.image.width,
        rendered.image.height,
        job.spp,
        console::counted(parts.len(), "shard")
    ))
}
