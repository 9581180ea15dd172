//! What a caller can ask of the readers, and how messages name those choices.

pub mod selection;
mod values;

pub use self::selection::Selection;
pub use self::values::{BondLength, Show, Slice, Style, TypeElement};

use std::path::PathBuf;

use crate::{Colormap, ErrorKind, LoadError, Result};
use gridray_scene::{Preset, Scene};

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

/// How to read a file, and which of its particles to draw. docs/particles.md and docs/figures.md
/// describe each field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// The extension of the format to read the file in, whatever its name.
    pub format: Option<String>,
    /// The columns of a table that hold x, y, and perhaps z and then red, green and blue. Each is
    /// a name, or a number counted from 1.
    pub columns: Vec<String>,
    /// The frame or model, counted from 0.
    pub frame: Option<usize>,
    /// The seconds at which a glTF file's animation is held. Without them, it follows the frame.
    pub animation_time: Option<f64>,
    /// The name or the index of that animation; by default the first.
    pub animation: Option<String>,
    /// The frames of an animation in one second.
    pub fps: Option<f64>,
    /// The biological assembly to build; an empty name means the file's first.
    pub assembly: Option<String>,
    /// How atoms are drawn.
    pub style: Option<Style>,
    /// One radius for all particles.
    pub radius: Option<f64>,
    /// `element`, `chain`, `residue`, `secondary`, or the name of a numeric column.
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
    /// Defaults for the styles. It becomes the scene's preset too.
    pub preset: Option<Preset>,
    /// The particles to keep.
    pub select: Option<Selection>,
    /// Representations beside that of `style`. Without a `style`, they are the only ones.
    pub show: Vec<Show>,
    /// The elements of a simulation's types.
    pub types: Vec<TypeElement>,
    /// The longest bonds between some pairs of elements or types.
    pub bonds: Vec<BondLength>,
    /// The colours that a column's values run through.
    pub colormap: Option<Colormap>,
    /// Whether the edges of the cell are drawn.
    pub cell: Option<bool>,
    /// The copies along each edge of the cell, each at least 1.
    pub supercell: Option<[u32; 3]>,
    /// Whether atoms are moved into the cell; with `whole`, the middles of molecules.
    pub wrap: bool,
    /// Whether molecules that the cell's walls have cut are joined.
    pub whole: bool,
    /// The particles whose middle goes to that of the cell, or without a cell to the origin.
    pub center: Option<Selection>,
    /// The particles that are superposed on their places in the first frame.
    pub fit: Option<Selection>,
    /// The part of space whose particles are kept.
    pub slice: Option<Slice>,
    /// The values at which a volume is drawn; none chooses.
    pub iso: Vec<f64>,
    /// The particles that an automatic view closes in on.
    pub zoom_to: Option<Selection>,
    /// A DCD or XTC file that gives the positions, and the frames.
    pub trajectory: Option<PathBuf>,
    /// Folders outside its own from which a model may read textures, buffers and libraries.
    pub assets: Vec<PathBuf>,
    /// How errors and warnings spell these options.
    pub names: OptionNames,
}

impl LoadOptions {
    pub const DEFAULT_FPS: f64 = 30.0;

    /// The keys of a `[[model]]`.
    pub(crate) const KEYS: [&str; 31] = [
        "format",
        "columns",
        "frame",
        "animation_time",
        "animation",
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
        "preset",
        "select",
        "show",
        "types",
        "bond",
        "colormap",
        "cell",
        "supercell",
        "wrap",
        "whole",
        "center",
        "fit",
        "slice",
        "iso",
        "zoom_to",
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
            ("select", self.select.is_some()),
            ("show", !self.show.is_empty()),
            ("types", !self.types.is_empty()),
            ("bond", !self.bonds.is_empty()),
            ("colormap", self.colormap.is_some()),
            ("cell", self.cell == Some(true)),
            ("supercell", self.supercell.is_some()),
            ("wrap", self.wrap),
            ("whole", self.whole),
            ("center", self.center.is_some()),
            ("fit", self.fit.is_some()),
            ("slice", self.slice.is_some()),
            ("iso", !self.iso.is_empty()),
            ("zoom_to", self.zoom_to.is_some()),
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
        fn list<T>(own: Vec<T>, other: Vec<T>) -> Vec<T> {
            if own.is_empty() { other } else { own }
        }
        Self {
            // The scene file's format says nothing about those of its models.
            format: keys.format,
            columns: list(own.columns, keys.columns),
            frame: own.frame.or(keys.frame),
            animation_time: own.animation_time.or(keys.animation_time),
            animation: own.animation.or(keys.animation),
            fps: own.fps,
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
            preset: own.preset.or(keys.preset),
            select: own.select.or(keys.select),
            show: list(own.show, keys.show),
            types: list(own.types, keys.types),
            bonds: list(own.bonds, keys.bonds),
            colormap: own.colormap.or(keys.colormap),
            cell: own.cell.or(keys.cell),
            supercell: own.supercell.or(keys.supercell),
            wrap: own.wrap || keys.wrap,
            whole: own.whole || keys.whole,
            center: own.center.or(keys.center),
            fit: own.fit.or(keys.fit),
            slice: own.slice.or(keys.slice),
            iso: list(own.iso, keys.iso),
            zoom_to: own.zoom_to.or(keys.zoom_to),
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

    /// The numeric column that `color_by` names, which may be a coordinate.
    pub(crate) fn color_column(&self) -> Option<&str> {
        self.color_by.as_deref().filter(|name| !is_label(name))
    }

    /// The numeric columns that any representation is coloured by.
    fn color_columns(&self) -> impl Iterator<Item = &str> {
        let of_shows = self.show.iter().filter_map(|show| show.color_by.as_deref());
        (self.color_column().into_iter()).chain(of_shows.filter(|name| !is_label(name)))
    }

    /// The selections that decide what is drawn.
    fn filters(&self) -> impl Iterator<Item = &Selection> {
        (self.select.iter()).chain(self.show.iter().flat_map(|show| &show.select))
    }

    /// The columns that colours and selections read, each once. Coordinates are not among them.
    pub(crate) fn wanted_columns(&self) -> Vec<&str> {
        let others = [&self.center, &self.fit, &self.zoom_to]
            .into_iter()
            .flatten();
        let selected = self.filters().chain(others).flat_map(Selection::columns);
        let mut names: Vec<&str> = Vec::new();
        for name in self.color_columns().chain(selected) {
            if axis_named(name).is_none() && !names.iter().any(|it| it.eq_ignore_ascii_case(name)) {
                names.push(name);
            }
        }
        names
    }

    /// Whether the bonds that a file lists may be needed.
    pub(crate) fn wants_bonds(&self) -> bool {
        let mut styles = self
            .style
            .into_iter()
            .chain(self.show.iter().map(|it| it.style));
        self.whole || self.preset.is_some() || styles.any(Style::has_bonds)
    }

    /// Whether the atoms' positions have a say in which are drawn, or in the values of their colours.
    pub(crate) fn colors_follow_positions(&self) -> bool {
        self.color_columns().any(|name| axis_named(name).is_some())
            || self.filters().any(Selection::is_dynamic)
            || self.slice.is_some()
    }

    /// Whether nothing but a sphere's own centre follows from its atom's position.
    pub(crate) fn moves_only_spheres(&self) -> bool {
        let harmless = [
            "columns",
            "style",
            "radius",
            "color_by",
            "color_range",
            "colormap",
            "element",
            "chain",
            "residue",
            "hide_water",
            "trajectory",
            "select",
            "types",
        ];
        self.particle_keys().all(|key| harmless.contains(&key))
            && matches!(self.style, None | Some(Style::SpaceFilling))
            && self.preset.is_none()
            && !self.colors_follow_positions()
            && !self
                .color_columns()
                .any(|name| name.eq_ignore_ascii_case("secondary"))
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
        if scene.particles.is_none() && !(scene.geometry.is_empty() && scene.lights.is_empty()) {
            let ignored = |key| self.ignored(key, "has no atoms or points");
            // A mesh may be coloured by a property too.
            let is_colored = scene.annotations.color_range.is_some();
            let keys = self
                .particle_keys()
                .filter(|key| !(is_colored && key.starts_with("color")));
            scene.warnings.extend(keys.map(ignored));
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

/// Whether colouring by `name` goes by labels, not by numbers.
pub fn is_label(name: &str) -> bool {
    (["element", "type", "chain"].iter()).any(|label| name.eq_ignore_ascii_case(label))
}

/// The axis whose coordinate a column's name stands for.
pub fn axis_named(name: &str) -> Option<usize> {
    (["x", "y", "z"].iter()).position(|axis| name.eq_ignore_ascii_case(axis))
}

/// Fails unless `frame` is among a file's `frames`, of which there is at least one.
pub fn check_frame(frame: usize, frames: usize) -> Result<()> {
    if frame < frames {
        return Ok(());
    }
    let cause = format!("there is no frame {frame}: the last is {}", frames - 1);
    Err(LoadError::new(ErrorKind::Lacking, cause).advise("Frames count from 0"))
}
