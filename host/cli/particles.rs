//! The flags that say how a scene is read, and that choose and style its atoms and points.

use std::path::PathBuf;

use clap::ValueEnum;

use super::values;
use crate::formats::{LoadOptions, OptionNames, Style};

#[derive(Clone, Copy, ValueEnum)]
enum StyleChoice {
    /// Spheres of the van der Waals radius
    SpaceFilling,
    /// Small spheres, joined by their bonds
    BallAndStick,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Atoms and points")]
pub struct ParticleArgs {
    /// A DCD or XTC file that moves the scene's atoms
    #[arg(long, value_name = "FILE")]
    pub trajectory: Option<PathBuf>,
    /// The frame or model to draw, counted from 0
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Build a biological assembly: the file's first, or the one named
    #[arg(long, value_name = "NAME", require_equals = true)]
    assembly: Option<Option<String>>,
    /// How atoms are drawn [default: space-filling]
    #[arg(long, value_enum)]
    style: Option<StyleChoice>,
    /// One radius for all particles
    #[arg(long, value_name = "R", value_parser = values::positive)]
    radius: Option<f64>,
    /// element, chain, or a column of numbers such as bfactor, z or c_pe
    #[arg(long, value_name = "NAME")]
    color_by: Option<String>,
    /// That column's values at the ends of the colour scale [default: its least and greatest]
    #[arg(long, value_name = "LOW,HIGH",  value_parser = range, allow_hyphen_values = true)]
    color_range: Option<[f64; 2]>,
    /// Draw only these elements or types, such as C,N,O
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    element: Vec<String>,
    /// Draw only these chains, such as A,B
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    chain: Vec<String>,
    /// Draw only these residues, by name, number or range, such as HEM,87,163A,10-20
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    residue: Vec<String>,
    /// Leave out water
    #[arg(long)]
    hide_water: bool,
    /// Read the scene in this format, whatever its name: an extension such as csv, pdb or dump
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    format: Option<String>,
    /// A table's columns for x,y[,z[,r,g,b]], by name or by number from 1
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        help_heading = "Reading"
    )]
    columns: Vec<String>,
    /// Let a model read textures, buffers and material libraries from this folder too
    #[arg(long, value_name = "DIR", help_heading = "Reading")]
    assets: Vec<PathBuf>,
}

impl ParticleArgs {
    pub fn options(&self) -> LoadOptions {
        LoadOptions {
            format: self.format.clone(),
            columns: self.columns.clone(),
            frame: self.frame,
            assembly: self.assembly.clone().map(Option::unwrap_or_default),
            style: self.style.map(|style| match style {
                StyleChoice::SpaceFilling => Style::SpaceFilling,
                StyleChoice::BallAndStick => Style::BallAndStick,
            }),
            radius: self.radius,
            color_by: self.color_by.clone(),
            color_range: self.color_range,
            elements: self.element.clone(),
            chains: self.chain.clone(),
            residues: self.residue.clone(),
            hide_water: self.hide_water,
            trajectory: self.trajectory.clone(),
            assets: self.assets.clone(),
            names: OptionNames::Flags,
        }
    }
}

fn range(text: &str) -> Result<[f64; 2], String> {
    let number = |part: &str| {
        part.trim()
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
    };
    let ends = text
        .split_once(',')
        .and_then(|(low, high)| Some([number(low)?, number(high)?]));
    ends.filter(|[low, high]| low != high)
        .ok_or_else(|| "expected two different numbers LOW,HIGH, such as 0,2.5".to_owned())
}
