//! The flags that say how a scene is read, and that choose and style its atoms and points.

use std::path::PathBuf;

use clap::ValueEnum;

use super::values;
use crate::formats::{
    BondLength, Colormap, LoadOptions, OptionNames, Selection, Show, Slice, Style, TypeElement,
};
use crate::scene::Preset;

#[derive(Clone, Copy, ValueEnum)]
enum StyleChoice {
    /// Spheres of the van der Waals radius
    SpaceFilling,
    /// Small spheres, joined by their bonds
    BallAndStick,
    /// The bonds alone
    Sticks,
    /// Helices, strands and coils, and nucleic acids
    Cartoon,
    /// The surface that a molecule of water can touch
    Surface,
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
    /// element, chain, residue, secondary, or a column of numbers such as bfactor, z or c_pe
    #[arg(long, value_name = "NAME")]
    color_by: Option<String>,
    /// That column's values at the ends of the colour scale [default: its least and greatest]
    #[arg(long, value_name = "LOW,HIGH",  value_parser = range, allow_hyphen_values = true)]
    color_range: Option<[f64; 2]>,
    /// The colours of that scale [default: viridis]
    #[arg(long, value_name = "NAME", value_parser = values::named(Colormap::NAMES))]
    colormap: Option<Colormap>,
    /// Draw only these particles, such as "protein and within 5 of resname HEM"
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    select: Option<Selection>,
    /// One more representation, such as "sticks,color=gold: resname HEM". The keys are color, color_by, alpha and radius
    #[arg(long, value_name = "STYLE[,KEY=VALUE]: EXPR")]
    show: Vec<Show>,
    /// The elements of numbered types, such as 1=Si,2=O
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    types: Vec<TypeElement>,
    /// The longest bond between two elements or types, such as Ti-O=2.2,Sr-Sr=0
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    bond: Vec<BondLength>,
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
    /// Keep the particles whose place along the normal is at most D, or those in a slab about that plane
    #[arg(long, value_name = "NX,NY,NZ,D[,WIDTH]", value_parser = slice, allow_hyphen_values = true)]
    slice: Option<Slice>,
    /// The values at which a volume is drawn [default: one that suits it]
    #[arg(long, value_name = "LEVEL[,LEVEL]", value_delimiter = ',', value_parser = values::number, allow_hyphen_values = true)]
    iso: Vec<f64>,
    /// Draw the edges of the cell
    #[arg(
        long,
        value_name = "BOOL",
        require_equals = true,
        hide_possible_values = true,
        help_heading = "Periodic systems"
    )]
    cell: Option<Option<bool>>,
    /// Repeat the system along the cell's edges
    #[arg(long, value_name = "A,B,C", value_parser = counts, help_heading = "Periodic systems")]
    supercell: Option<[u32; 3]>,
    /// Move atoms into the cell; with --whole, molecules
    #[arg(long, help_heading = "Periodic systems")]
    wrap: bool,
    /// Join the molecules that the cell's walls have cut
    #[arg(long, help_heading = "Periodic systems")]
    whole: bool,
    /// Move these particles to the middle of the cell
    #[arg(long, value_name = "EXPR", help_heading = "Periodic systems")]
    center: Option<Selection>,
    /// Superpose these particles on their places in the first frame
    #[arg(long, value_name = "EXPR", help_heading = "Periodic systems")]
    fit: Option<Selection>,
    /// paper: white, softly lit and outlined, with a legend, and with cartoons for polymers. Other flags override it
    #[arg(long, value_name = "NAME", value_parser = values::named(Preset::NAMES), help_heading = "Figures")]
    preset: Option<Preset>,
    /// Close in on these particles, and clip what stands in front of them
    #[arg(long, value_name = "EXPR", help_heading = "Figures")]
    zoom_to: Option<Selection>,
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
    /// Pose a glTF file's nodes, skins and morph targets at this time of its animation
    #[arg(long, value_name = "SECONDS", value_parser = values::non_negative, help_heading = "Reading")]
    animation_time: Option<f64>,
    /// That animation, by its name or its number from 0 [default: the first]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    animation: Option<String>,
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
            animation_time: self.animation_time,
            animation: self.animation.clone(),
            fps: None,
            assembly: self.assembly.clone().map(Option::unwrap_or_default),
            style: self.style.map(|style| match style {
                StyleChoice::SpaceFilling => Style::SpaceFilling,
                StyleChoice::BallAndStick => Style::BallAndStick,
                StyleChoice::Sticks => Style::Sticks,
                StyleChoice::Cartoon => Style::Cartoon,
                StyleChoice::Surface => Style::Surface,
            }),
            radius: self.radius,
            color_by: self.color_by.clone(),
            color_range: self.color_range,
            elements: self.element.clone(),
            chains: self.chain.clone(),
            residues: self.residue.clone(),
            hide_water: self.hide_water,
            preset: self.preset,
            select: self.select.clone(),
            show: self.show.clone(),
            types: self.types.clone(),
            bonds: self.bond.clone(),
            colormap: self.colormap,
            cell: values::switch(self.cell),
            supercell: self.supercell,
            wrap: self.wrap,
            whole: self.whole,
            center: self.center.clone(),
            fit: self.fit.clone(),
            slice: self.slice,
            iso: self.iso.clone(),
            zoom_to: self.zoom_to.clone(),
            trajectory: self.trajectory.clone(),
            assets: self.assets.clone(),
            names: OptionNames::Flags,
        }
    }
}

fn slice(text: &str) -> Result<Slice, String> {
    let numbers: Result<Vec<_>, _> = text.split(',').map(values::number).collect();
    Slice::new(&numbers.unwrap_or_default()).map_err(|what| format!("expected {what}"))
}

fn counts(text: &str) -> Result<[u32; 3], String> {
    let count = |part: &str| part.trim().parse().ok().filter(|&count| count > 0);
    let counts: Option<Vec<_>> = text.split([',', 'x']).map(count).collect();
    (counts.and_then(|counts| counts.try_into().ok()))
        .ok_or_else(|| "expected three whole numbers A,B,C from 1 up, such as 3,3,1".to_owned())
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
