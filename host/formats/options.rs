//! What a caller can ask of the readers, and how messages name those choices.

use std::path::PathBuf;

use crate::{ErrorKind, LoadError, Result};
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

/// How errors and warnings spell an option.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum OptionNames {
    /// As in the library and in scene files: `color_by`.
    #[default]
    Keys,
    /// As on the command line: `--color-by`.
    Flags,
    /// As flags, apart from these, which are keys of a `[[model]]`.
    FlagsExcept(Vec<&'static str>),
}

/// How to read a file, and which of its particles to draw. docs/particles.md describes each field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// The extension of the format to read the file in, whatever its name.
    pub format: Option<String>,
    /// The columns of a table that hold x, y, and perhaps z and then red, green and blue. Each is
    /// a name, or a number counted from 1.
    pub columns: Vec<String>,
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
    /// Residue names, numbers such as `163A` or ranges such as `10-20` to keep; none keeps all.
    pub residues: Vec<String>,
    /// Whether water is left out.
    pub hide_water: bool,
    /// A DCD or XTC file that gives the positions, and the frames.
    pub trajectory: Option<PathBuf>,
    /// Folders outside its own from which a model may read textures, buffers and libraries.
    pub assets: Vec<PathBuf>,
    /// How errors and warnings spell these options.
    pub names: OptionNames,
}

impl LoadOptions {
    /// The keys of a `[[model]]`.
    pub(crate) const KEYS: [&str; 14] = [
        "format",
        "columns",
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

    /// The keys of the options that are set and apply to particles alone.
    pub(crate) fn particle_keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let keys = [
            ("columns", !self.columns.is_empty()),
            ("assembly", self.assembly.is_some()),
            ("style", self.style.is_some()),
            ("radius", self.radius.is_some()),
            ("color_by", self.color_by.is_some()),
            ("color_range", self.color_range.is_some()),
            ("element", !self.elements.is_empty()),
            ("chain", !self.chains.is_empty()),
            ("residue", !self.residues.is_empty()),
            ("hide_water", self.hide_water),
            ("trajectory", self.trajectory.is_some()),
        ];
        (keys.into_iter()).filter_map(|(key, is_set)| is_set.then_some(key))
    }

    /// The options for a model of a scene file that is read with these. The model's `keys` fill in
    /// what these leave open.
    pub(crate) fn for_model(&self, keys: &Self) -> Self {
        let mut as_keys = vec!["format"];
        let is_overridden = |key: &&str| self.particle_keys().any(|own| own == *key);
        as_keys.extend(keys.particle_keys().filter(|key| !is_overridden(key)));
        let (own, keys) = (self.clone(), keys.clone());
        let list = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        Self {
            // The scene file's format says nothing about those of its models.
            format: keys.format,
            columns: list(own.columns, keys.columns),
            frame: own.frame.or(keys.frame),
            assembly: own.assembly.or(keys.assembly),
            style: own.style.or(keys.style),
            radius: own.radius.or(keys.radius),
            // A range belongs to the column that it was given for.
            color_range: own
                .color_range
                .or(keys.color_range.filter(|_| own.color_by.is_none())),
            color_by: own.color_by.or(keys.color_by),
            elements: list(own.elements, keys.elements),
            chains: list(own.chains, keys.chains),
            residues: list(own.residues, keys.residues),
            hide_water: own.hide_water || keys.hide_water,
            trajectory: own.trajectory.or(keys.trajectory),
            assets: [own.assets, keys.assets].concat(),
            names: match own.names {
                OptionNames::Keys => OptionNames::Keys,
                OptionNames::Flags => OptionNames::FlagsExcept(as_keys),
                OptionNames::FlagsExcept(outer) => {
                    OptionNames::FlagsExcept([outer, as_keys].concat())
                }
            },
        }
    }

    /// The same options for one frame.
    pub(crate) fn at(&self, frame: usize) -> Self {
        Self {
            frame: Some(frame),
            ..self.clone()
        }
    }

    /// The numeric column to colour by, which may be a coordinate.
    pub(crate) fn color_column(&self) -> Option<&str> {
        let is_label = |name: &&str| {
            (["element", "type", "chain"].iter()).any(|label| name.eq_ignore_ascii_case(label))
        };
        self.color_by.as_deref().filter(|name| !is_label(name))
    }

    /// The axis whose coordinate to colour by.
    pub(crate) fn color_axis(&self) -> Option<usize> {
        let name = self.color_by.as_ref()?;
        (["x", "y", "z"].iter()).position(|axis| name.eq_ignore_ascii_case(axis))
    }

    /// An option as the user writes it.
    pub fn name(&self, key: &str) -> String {
        match &self.names {
            OptionNames::Keys => format!("`{key}`"),
            OptionNames::FlagsExcept(keys) if keys.contains(&key) => format!("`{key}`"),
            _ => format!("--{}", key.replace('_', "-")),
        }
    }

    /// The warning that an option does not apply, because the file `lacks` something.
    pub(crate) fn ignored(&self, key: &str, lacks: &str) -> String {
        format!("{} is ignored: the file {lacks}", self.name(key))
    }

    /// Fails if `scene` lacks the frame, and warns of options that it has no particles for.
    pub(crate) fn check_use(&self, scene: &mut Scene) -> Result<()> {
        check_frame(self.frame.unwrap_or(0), scene.frames())?;
        if scene.particles.is_none() && scene.geometry.primitive_count() + scene.lights.len() > 0 {
            let ignored = |key| self.ignored(key, "has no atoms or points");
            scene.warnings.extend(self.particle_keys().map(ignored));
        }
        Ok(())
    }

    /// The warning for a still picture of a file with several `frames`, unless one was chosen.
    pub(crate) fn unused_frames(&self, frames: usize) -> Option<String> {
        let movie = match self.names {
            OptionNames::Keys => "",
            _ => ", and --frames makes a movie",
        };
        let frame = self.name("frame");
        (frames > 1 && self.frame.is_none()).then(|| {
            format!("only the first of {frames} frames is drawn; {frame} picks another{movie}")
        })
    }
}

/// Fails unless `frame` is among a file's `frames`, of which there is at least one.
pub fn check_frame(frame: usize, frames: usize) -> Result<()> {
    if frame < frames {
        return Ok(());
    }
    let cause = format!("there is no frame {frame}: the last is {}", frames - 1);
    Err(LoadError::new(ErrorKind::Lacking, cause).advise("Frames count from 0"))
}
