//! What a user can ask of a file of particles.

use std::path::PathBuf;

use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, Result, Source};
use gridray_scene::Scene;

/// How atoms are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Spheres of the van der Waals radius.
    SpaceFilling,
    /// Small spheres, joined by their bonds.
    BallAndStick,
}

impl Style {
    /// The name of each style, in flags and scene files.
    pub(crate) const NAMES: [(&str, Self); 2] = [
        ("space-filling", Self::SpaceFilling),
        ("ball-and-stick", Self::BallAndStick),
    ];
}

/// Which particles of a file to draw, and how. docs/particles.md describes each field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// The frame or model, counted from 0.
    pub frame: Option<usize>,
    /// The biological assembly to build; an empty name means the file's first.
    pub assembly: Option<String>,
    /// How atoms are drawn.
    pub style: Option<Style>,
    /// One radius for all particles.
    pub radius: Option<f64>,
    /// `element`, `chain`, or the name of a numeric column.
    pub color_by: Option<String>,
    /// The values of that column at the two ends of the colour scale.
    pub color_range: Option<[f64; 2]>,
    /// Element symbols or type numbers to keep; none keeps all.
    pub elements: Vec<String>,
    /// Chains to keep; none keeps all.
    pub chains: Vec<String>,
    /// Residue names, numbers or ranges such as `10-20` to keep; none keeps all.
    pub residues: Vec<String>,
    /// Whether water is left out.
    pub hide_water: bool,
    /// A DCD or XTC file that gives the positions, and the frames.
    pub trajectory: Option<PathBuf>,
    /// Folders outside its own from which a model may read textures, buffers and libraries.
    pub assets: Vec<PathBuf>,
}

impl LoadOptions {
    /// The keys of a `[[model]]`, in the order of the fields.
    pub(crate) const KEYS: [&str; 12] = [
        "frame",
        "assembly",
        "style",
        "radius",
        "color_by",
        "color_range",
        "element",
        "chain",
        "residue",
        "hide_water",
        "trajectory",
        "assets",
    ];

    /// An option as the caller spells it.
    pub fn spell(&self, key: &str) -> String {
        name(key, true)
    }

    /// These options, with `other` filling in what they leave open.
    pub(crate) fn or(&self, other: &Self) -> Self {
        let (own, other) = (self.clone(), other.clone());
        let list = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        Self {
            frame: own.frame.or(other.frame),
            assembly: own.assembly.or(other.assembly),
            style: own.style.or(other.style),
            radius: own.radius.or(other.radius),
            // A range belongs to the column that it was given for.
            color_range: own
                .color_range
                .or(other.color_range.filter(|_| own.color_by.is_none())),
            color_by: own.color_by.or(other.color_by),
            elements: list(own.elements, other.elements),
            chains: list(own.chains, other.chains),
            residues: list(own.residues, other.residues),
            hide_water: own.hide_water || other.hide_water,
            trajectory: own.trajectory.or(other.trajectory),
            assets: [own.assets, other.assets].concat(),
        }
    }

    /// Fails if `scene` lacks the frame, and warns of options that it has no particles for.
    pub(crate) fn check_use(&self, scene: &mut Scene, are_flags: bool) -> Result<()> {
        check_frame(self.frame.unwrap_or(0), scene.frames())?;
        let given = [
            false,
            self.assembly.is_some(),
            self.style.is_some(),
            self.radius.is_some(),
            self.color_by.is_some(),
            self.color_range.is_some(),
            !self.elements.is_empty(),
            !self.chains.is_empty(),
            !self.residues.is_empty(),
            self.hide_water,
            self.trajectory.is_some(),
        ];
        if scene.particles.is_none() && scene.geometry.primitive_count() + scene.lights.len() > 0 {
            let keys = Self::KEYS.iter().zip(given).filter(|(_, given)| *given);
            scene.warnings.extend(
                keys.map(|(key, _)| ignored(&name(key, are_flags), "has no atoms or points")),
            );
        }
        Ok(())
    }
}

impl Source<'_> {
    /// An option as the user writes it: a flag, or a key of a `[[model]]`.
    pub(crate) fn option_name(&self, key: &str) -> String {
        name(key, self.includers.is_empty())
    }

    /// Says that an option does not apply, because the file `lacks` something.
    pub(super) fn ignore_option(&self, key: &str, lacks: &str, warnings: &mut Warnings) {
        warnings.add_distinct(&ignored(&self.option_name(key), lacks));
    }
}

fn name(key: &str, is_flag: bool) -> String {
    if is_flag {
        format!("--{}", key.replace('_', "-"))
    } else {
        format!("`{key}`")
    }
}

fn ignored(name: &str, lacks: &str) -> String {
    format!("{name} is ignored: the file {lacks}")
}

pub fn only_first_frame(frames: usize, is_flag: bool) -> String {
    let name = name("frame", is_flag);
    format!(
        "only the first of {frames} frames is drawn; {name} picks another, and --frames makes a movie"
    )
}

pub fn check_frame(frame: usize, frames: usize) -> Result<()> {
    if frame < frames {
        return Ok(());
    }
    let cause = format!("there is no frame {frame}: the last is {}", frames - 1);
    Err(LoadError::new(ErrorKind::Lacking, cause).advise("Frames count from 0"))
}
