//! `gridray compare`.

use std::path::PathBuf;

use super::{Failure, console, values};
use crate::scene::compare;

#[derive(clap::Args)]
pub struct Args {
    /// A picture: .png, .exr or .pfm
    a: PathBuf,
    /// The picture to compare it with
    b: PathBuf,
    /// Succeed if no channel of any pixel differs by more than this, in linear units
    #[arg(long, value_name = "T", value_parser = values::non_negative)]
    tolerance: Option<f64>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let difference = compare(
        &crate::formats::image::read(&args.a)?,
        &crate::formats::image::read(&args.b)?,
    );
    console::say(&difference)?;
    match args.tolerance {
        None if !difference.is_identical() => Err(Failure::Job("the pictures differ".into())),
        Some(tolerance) if !difference.is_within(tolerance) => Err(Failure::Job(format!(
            "the pictures differ by more than {tolerance}"
        ))),
        _ => Ok(()),
    }
}
