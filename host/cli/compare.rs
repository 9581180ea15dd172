//! `gridray compare`.

use std::path::PathBuf;

use super::{Failure, console, values};
use crate::scene::{Difference, compare};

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
    console::say(describe(&difference))?;
    match args.tolerance {
        None if !difference.is_identical() => Err(Failure::Job("the pictures differ".into())),
        Some(tolerance) if !difference.is_within(tolerance) => Err(Failure::Job(format!(
            "the pictures differ by more than {tolerance}"
        ))),
        _ => Ok(()),
    }
}

pub fn describe(difference: &Difference) -> String {
    let Difference {
        differing_pixels,
        max_abs,
        rmse,
        ..
    } = *difference;
    match (difference.size_mismatch, difference.first) {
        (Some([[a_width, a_height], [b_width, b_height]]), _) => {
            format!("the sizes differ: {a_width}x{a_height} and {b_width}x{b_height}")
        }
        (None, Some([x, y])) => format!(
            "{differing_pixels} pixel{}, the first at {x},{y}; largest difference {max_abs:.3e}, RMSE {rmse:.3e}",
            if differing_pixels == 1 {
                " differs"
            } else {
                "s differ"
            }
        ),
        (None, None) => "identical".to_owned(),
    }
}
