//! Choices for reading a file, and its atoms and points.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use super::{Error, ErrorKind, Result, check};
use crate::formats::{self, Colormap, Slice, Style};
use crate::scene::{Preset, Transform, printable};

/// How [`Scene::load_with`](super::Scene::load_with) reads a file, and which of its atoms or points
/// it draws. Each method does what the flag of the same name does. Text and numbers are checked when
/// they are used.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("survey.dat");
/// std::fs::write(&path, "a,b,c\n1,2,3\n")?;
/// let options = gridray::LoadOptions::new().format("csv").columns(["c", "b", "a"]);
/// let scene = gridray::Scene::load_with(&path, &options.radius(0.5).chain(["A"]))?;
/// assert_eq!(scene.bounds().unwrap()[1].x, 3.5);
/// assert_eq!(scene.warnings(), ["`chain` is ignored: the file names no chains"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct LoadOptions {
    reading: formats::LoadOptions,
    pub(super) transform: Option<Transform>,
    pub(super) excluded: Vec<String>,
    /// What is wrong with the first argument that could not be read.
    fault: Option<String>,
}

impl LoadOptions {
    /// The first frame, with each atom a sphere of its element's colour and radius.
    pub fn new() -> Self {
        Self::default()
    }

    /// The options that these keys of a scene file's `[[model]]` give, such as `style = "sticks"` or
    /// `scale = 0.001`.
    ///
    /// # Errors
    /// A key is unknown, or its value is wrong.
    pub fn from_keys(toml: &str) -> Result<Self> {
        let (reading, transform) = formats::model_keys(toml).map_err(Error::keys)?;
        Ok(Self {
            reading,
            transform,
            ..Self::default()
        })
    }

    /// Leaves out the objects and the materials of these names, in which `*` stands for any text. All
    /// others keep their numbers.
    pub fn exclude(mut self, names: impl IntoIterator<Item: ToString>) -> Self {
        self.excluded = strings(names);
        self
    }

    /// Reads the file in the format of this extension, such as `csv` or `pdb`, whatever its name.
    pub fn format(mut self, extension: &str) -> Self {
        self.reading.format = Some(extension.to_owned());
        self
    }

    /// The columns of a table that hold x, y, and perhaps z and then red, green and blue. Each is
    /// a name, or a number counted from 1.
    pub fn columns(mut self, columns: impl IntoIterator<Item: ToString>) -> Self {
        self.reading.columns = strings(columns);
        self
    }

    /// The frame or model, counted from 0.
    pub fn frame(mut self, frame: usize) -> Self {
        self.reading.frame = Some(frame);
        self
    }

    /// Poses a glTF file at so many seconds of its animation.
    pub fn animation_time(mut self, seconds: f64) -> Self {
        self.reading.animation_time = Some(seconds);
        self
    }

    /// That animation, by its name or its number from 0; by default the first.
    pub fn animation(mut self, name: impl ToString) -> Self {
        self.reading.animation = Some(name.to_string());
        self
    }

    /// A DCD or XTC file that gives the atoms' positions, and the frames.
    pub fn trajectory(mut self, path: impl Into<PathBuf>) -> Self {
        self.reading.trajectory = Some(path.into());
        self
    }

    /// Builds the biological assembly of this name. An empty name means the file's first.
    pub fn assembly(mut self, name: &str) -> Self {
        self.reading.assembly = Some(name.to_owned());
        self
    }

    /// How atoms are drawn.
    pub fn style(mut self, style: Style) -> Self {
        self.reading.style = Some(style);
        self
    }

    /// One radius for all particles.
    pub fn radius(mut self, radius: f64) -> Self {
        self.reading.radius = Some(radius);
        self
    }

    /// Colours by `element`, `chain`, `residue` or `secondary`, or by a column of numbers such as `bfactor`.
    pub fn color_by(mut self, name: &str) -> Self {
        self.reading.color_by = Some(name.to_owned());
        self
    }

    /// That column's values at the two ends of the colour scale. By default they are its least and
    /// greatest, which change from frame to frame.
    pub fn color_range(mut self, low: f64, high: f64) -> Self {
        self.reading.color_range = Some([low, high]);
        self
    }

    /// Draws only these elements, or these types of a simulation.
    pub fn element(mut self, elements: impl IntoIterator<Item: ToString>) -> Self {
        self.reading.elements = strings(elements);
        self
    }

    /// Draws only these chains.
    pub fn chain(mut self, chains: impl IntoIterator<Item: ToString>) -> Self {
        self.reading.chains = strings(chains);
        self
    }

    /// Draws only these residues, by name, number or range, such as `HEM`, `163A` or `10-20`.
    pub fn residue(mut self, residues: impl IntoIterator<Item: ToString>) -> Self {
        self.reading.residues = strings(residues);
        self
    }

    /// Whether water is left out.
    pub fn hide_water(mut self, is_hidden: bool) -> Self {
        self.reading.hide_water = is_hidden;
        self
    }

    /// Defaults for the styles, and for how the scene is rendered.
    pub fn preset(mut self, preset: Preset) -> Self {
        self.reading.preset = Some(preset);
        self
    }

    /// Draws only the particles of a selection, such as `protein and within 5 of resname HEM`.
    pub fn select(mut self, selection: &str) -> Self {
        self.reading.select = self.parse("select", selection);
        self
    }

    /// Adds a representation, such as `sticks,color=gold: resname HEM`.
    pub fn show(mut self, representation: &str) -> Self {
        let show = self.parse("show", representation);
        self.reading.show.extend(show);
        self
    }

    /// Gives the types of a simulation their elements, as in `[(1, "Si"), (2, "O")]`.
    pub fn types(mut self, types: impl IntoIterator<Item = (impl Display, impl Display)>) -> Self {
        let read = |(name, element)| self.parse("types", &format!("{name}={element}"));
        self.reading.types = types.into_iter().filter_map(read).collect();
        self
    }

    /// Sets the longest bond between two elements or types. At 0 they are never bonded.
    pub fn bond(mut self, one: &str, other: &str, length: f64) -> Self {
        let bond = self.parse("bond", &format!("{one}-{other}={length}"));
        self.reading.bonds.extend(bond);
        self
    }

    /// The colours that a column's values run through.
    pub fn colormap(mut self, colormap: Colormap) -> Self {
        self.reading.colormap = Some(colormap);
        self
    }

    /// Whether the edges of the cell are drawn.
    pub fn cell(mut self, is_drawn: bool) -> Self {
        self.reading.cell = Some(is_drawn);
        self
    }

    /// Repeats the system so many times along each edge of its cell.
    pub fn supercell(mut self, counts: [u32; 3]) -> Self {
        self.reading.supercell = Some(counts);
        self
    }

    /// Whether atoms are moved into the cell.
    pub fn wrap(mut self, wraps: bool) -> Self {
        self.reading.wrap = wraps;
        self
    }

    /// Whether molecules that the cell's walls have cut are joined.
    pub fn whole(mut self, joins: bool) -> Self {
        self.reading.whole = joins;
        self
    }

    /// Moves a selection to the middle of the cell, or without a cell to the origin.
    pub fn center(mut self, selection: &str) -> Self {
        self.reading.center = self.parse("center", selection);
        self
    }

    /// Superposes a selection on its place in the first frame.
    pub fn fit(mut self, selection: &str) -> Self {
        self.reading.fit = self.parse("fit", selection);
        self
    }

    /// Keeps the particles whose product with `normal` is at most `offset`, or with a `width` those
    /// in a slab about that plane.
    pub fn slice(mut self, normal: [f64; 3], offset: f64, width: Option<f64>) -> Self {
        let numbers = Vec::from_iter(normal.into_iter().chain([offset]).chain(width));
        self.reading.slice = self.accept(
            "slice",
            Slice::new(&numbers).map_err(|what| format!("expected {what}")),
        );
        self
    }

    /// The values at which a volume is drawn.
    pub fn iso(mut self, levels: impl IntoIterator<Item = f64>) -> Self {
        self.reading.iso = levels.into_iter().collect();
        self
    }

    /// Has an automatic view close in on a selection, and clip what stands in front of it.
    pub fn zoom_to(mut self, selection: &str) -> Self {
        self.reading.zoom_to = self.parse("zoom_to", selection);
        self
    }

    /// Lets a model read textures, buffers and material libraries from this folder too. Without
    /// it, a model reads only from its own folder, and from a `textures` folder beside that.
    pub fn assets(mut self, folder: impl Into<PathBuf>) -> Self {
        self.reading.assets.push(folder.into());
        self
    }

    fn parse<T: FromStr<Err = String>>(&mut self, option: &str, text: &str) -> Option<T> {
        self.accept(option, text.parse())
    }

    fn accept<T>(&mut self, option: &str, value: std::result::Result<T, String>) -> Option<T> {
        let note = |cause| _ = self.fault.get_or_insert(format!("in `{option}`: {cause}"));
        value.map_err(note).ok()
    }

    pub(super) fn checked(&self) -> Result<&formats::LoadOptions> {
        if let Some(cause) = &self.fault {
            return Err(Error::new(ErrorKind::InvalidInput, printable(cause)));
        }
        check::length(
            "the animation's time",
            self.reading.animation_time.unwrap_or(0.0),
        )?;
        let counts = self.reading.supercell.unwrap_or([1; 3]);
        check::that(
            !counts.contains(&0),
            "a supercell",
            "at least 1 along each edge",
            counts,
        )?;
        if let Some(radius) = self.reading.radius {
            check::positive("the radius", radius)?;
        }
        if let Some([low, high]) = self.reading.color_range {
            let holds = low.is_finite() && high.is_finite() && low != high;
            check::that(
                holds,
                "the colour range",
                "two different numbers",
                [low, high],
            )?;
        }
        Ok(&self.reading)
    }
}

fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
