//! Choices for reading a file, and its atoms and points.

use std::path::PathBuf;

use super::{Error, Result, check};
use crate::formats::{self, Style};
use crate::scene::Transform;

/// How [`Scene::load_with`](super::Scene::load_with) reads a file, and which of its atoms or points
/// it draws. Each method does what the flag of the same name does.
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
pub struct LoadOptions(formats::LoadOptions, pub(super) Edits);

/// What is done to a scene once it is read.
#[derive(Clone, Debug, Default)]
pub(super) struct Edits {
    pub transform: Option<Transform>,
    pub excluded: Vec<String>,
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
        let (options, transform) = formats::model_keys(toml).map_err(Error::keys)?;
        Ok(Self(
            options,
            Edits {
                transform,
                excluded: Vec::new(),
            },
        ))
    }

    /// Leaves out the objects and the materials of these names, in which `*` stands for any text. All
    /// others keep their numbers.
    pub fn exclude(mut self, names: impl IntoIterator<Item: ToString>) -> Self {
        self.1.excluded = strings(names);
        self
    }

    /// Reads the file in the format of this extension, such as `csv` or `pdb`, whatever its name.
    pub fn format(mut self, extension: &str) -> Self {
        self.0.format = Some(extension.to_owned());
        self
    }

    /// The columns of a table that hold x, y, and perhaps z and then red, green and blue. Each is
    /// a name, or a number counted from 1.
    pub fn columns(mut self, columns: impl IntoIterator<Item: ToString>) -> Self {
        self.0.columns = strings(columns);
        self
    }

    /// The frame or model, counted from 0.
    pub fn frame(mut self, frame: usize) -> Self {
        self.0.frame = Some(frame);
        self
    }

    /// A DCD or XTC file that gives the atoms' positions, and the frames.
    pub fn trajectory(mut self, path: impl Into<PathBuf>) -> Self {
        self.0.trajectory = Some(path.into());
        self
    }

    /// Builds the biological assembly of this name. An empty name means the file's first.
    pub fn assembly(mut self, name: &str) -> Self {
        self.0.assembly = Some(name.to_owned());
        self
    }

    /// How atoms are drawn.
    pub fn style(mut self, style: Style) -> Self {
        self.0.style = Some(style);
        self
    }

    /// One radius for all particles.
    pub fn radius(mut self, radius: f64) -> Self {
        self.0.radius = Some(radius);
        self
    }

    /// Colours by `element`, by `chain`, or by a column of numbers such as `bfactor`.
    pub fn color_by(mut self, name: &str) -> Self {
        self.0.color_by = Some(name.to_owned());
        self
    }

    /// That column's values at the two ends of the colour scale. By default they are its least and
    /// greatest, which change from frame to frame.
    pub fn color_range(mut self, low: f64, high: f64) -> Self {
        self.0.color_range = Some([low, high]);
        self
    }

    /// Draws only these elements, or these types of a simulation.
    pub fn element(mut self, elements: impl IntoIterator<Item: ToString>) -> Self {
        self.0.elements = strings(elements);
        self
    }

    /// Draws only these chains.
    pub fn chain(mut self, chains: impl IntoIterator<Item: ToString>) -> Self {
        self.0.chains = strings(chains);
        self
    }

    /// Draws only these residues, by name, number or range, such as `HEM`, `163A` or `10-20`.
    pub fn residue(mut self, residues: impl IntoIterator<Item: ToString>) -> Self {
        self.0.residues = strings(residues);
        self
    }

    /// Whether water is left out.
    pub fn hide_water(mut self, is_hidden: bool) -> Self {
        self.0.hide_water = is_hidden;
        self
    }

    /// Lets a model read textures, buffers and material libraries from this folder too. Without
    /// it, a model reads only from its own folder, and from a `textures` folder beside that.
    pub fn assets(mut self, folder: impl Into<PathBuf>) -> Self {
        self.0.assets.push(folder.into());
        self
    }

    pub(super) fn checked(&self) -> Result<&formats::LoadOptions> {
        if let Some(radius) = self.0.radius {
            check::positive("the radius", radius)?;
        }
        if let Some([low, high]) = self.0.color_range {
            let holds = low.is_finite() && high.is_finite() && low != high;
            check::that(
                holds,
                "the colour range",
                "two different numbers",
                [low, high],
            )?;
        }
        Ok(&self.0)
    }
}

fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
