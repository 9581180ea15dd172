//! The values of the options, and the text that flags, scene files and the library give them in.

use std::str::FromStr;

use nalgebra::{Point3, Vector3};

use super::selection::Selection;
use crate::colors::parse_color;
use crate::elements::Element;
use crate::text::{quote, suggest};
use gridray_scene::Color;
use gridray_scene::limits::MAX_COORDINATE;

/// How atoms are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Style {
    /// Spheres of the van der Waals radius.
    SpaceFilling,
    /// Small spheres, joined by their bonds.
    BallAndStick,
    /// The bonds alone, with round ends.
    Sticks,
    /// The helices, strands and coils of proteins, and the backbones and bases of nucleic acids.
    Cartoon,
    /// The surface that a molecule of water can touch.
    Surface,
}

impl Style {
    /// The name of each style, in flags and scene files.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 5] = [
        ("space-filling", Self::SpaceFilling),
        ("ball-and-stick", Self::BallAndStick),
        ("sticks", Self::Sticks),
        ("cartoon", Self::Cartoon),
        ("surface", Self::Surface),
    ];

    pub(crate) fn name(self) -> &'static str {
        let named = Self::NAMES.into_iter().find(|&(_, own)| own == self);
        named.expect("each style has a name").0
    }

    pub(crate) fn has_bonds(self) -> bool {
        matches!(self, Self::BallAndStick | Self::Sticks)
    }
}

/// One representation of some of a file's particles.
#[derive(Clone, Debug, PartialEq)]
pub struct Show {
    pub style: Style,
    /// `None` is all particles.
    pub select: Option<Selection>,
    /// One linear colour for all.
    pub color: Option<Color>,
    pub color_by: Option<String>,
    /// The share of rays that meet it.
    pub alpha: Option<f32>,
    pub radius: Option<f64>,
}

impl Show {
    /// The keys beside `style` and `select`.
    pub(crate) const KEYS: [&str; 4] = ["color", "color_by", "alpha", "radius"];

    pub(crate) fn new(style: Style) -> Self {
        Self {
            style,
            select: None,
            color: None,
            color_by: None,
            alpha: None,
            radius: None,
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let number = |what: &str, most: f64| {
            let fits = |&number: &f64| number > 0.0 && number <= most;
            let wrong = || format!("`{key}` must be {what}, not {}", quote(value.as_bytes()));
            value.parse().ok().filter(fits).ok_or_else(wrong)
        };
        match key.replace('-', "_").as_str() {
            "color" => self.color = Some(parse_color(value)?),
            "color_by" => self.color_by = Some(value.to_owned()),
            "alpha" => self.alpha = Some(number("above 0 and at most 1", 1.0)? as f32),
            "radius" => self.radius = Some(number("a number above 0", MAX_COORDINATE)?),
            _ => return Err(unknown(key, "key", &Self::KEYS)),
        }
        Ok(())
    }
}

fn unknown(word: &str, what: &str, known: &[&str]) -> String {
    let advice = suggest(word, known);
    format!("{} is no {what}. {advice}", quote(word.as_bytes()))
}

impl FromStr for Show {
    type Err = String;

    /// Reads `STYLE[,KEY=VALUE…][: SELECTION]`.
    fn from_str(text: &str) -> Result<Self, String> {
        let (head, select) = text.split_once(':').unzip();
        let mut pieces = head.unwrap_or(text).split(',').map(str::trim).peekable();
        let name = pieces.next().unwrap_or_default();
        let style = Style::NAMES
            .iter()
            .find(|it| it.0.eq_ignore_ascii_case(name));
        let Some(&(_, style)) = style else {
            let error = unknown(name, "style", &Style::NAMES.map(|(name, _)| name));
            return Err(match select {
                None if name.contains(' ') => {
                    "expected a colon, as in `sticks: resname HEM`".into()
                }
                _ => error,
            });
        };
        let mut show = Self::new(style);
        while let Some(piece) = pieces.next() {
            let missing = || format!("expected KEY=VALUE, found {}", quote(piece.as_bytes()));
            let (key, first) = piece.split_once('=').ok_or_else(missing)?;
            // A colour may have commas of its own.
            let rest = std::iter::from_fn(|| pieces.next_if(|piece| !piece.contains('=')));
            let value = Vec::from_iter([first.trim()].into_iter().chain(rest));
            show.set(key.trim(), &value.join(","))?;
        }
        // Blanks in place of the head let an error count characters from the start.
        let padded = |select| " ".repeat(head.map_or(0, |head| head.chars().count() + 1)) + select;
        show.select = select.map(|select| padded(select).parse()).transpose()?;
        Ok(show)
    }
}

/// The side of a plane, or the slab about it, in which particles are kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    normal: Vector3<f64>,
    offset: f64,
    width: Option<f64>,
}

impl Slice {
    /// From the three parts of a normal n, the value of n·p on the plane, and perhaps a width.
    ///
    /// # Errors
    /// Says what the numbers must be.
    pub fn new(numbers: &[f64]) -> Result<Self, &'static str> {
        match *numbers {
            [x, y, z, offset, ref width @ ..]
                if numbers.iter().all(|number| number.abs() <= MAX_COORDINATE)
                    && [x, y, z] != [0.0; 3]
                    && width.len() <= 1
                    && width.iter().all(|&width| width > 0.0) =>
            {
                Ok(Self {
                    normal: Vector3::new(x, y, z),
                    offset,
                    width: width.first().copied(),
                })
            }
            _ => Err("NX,NY,NZ,D or NX,NY,NZ,D,WIDTH, with a normal and a width that are not 0"),
        }
    }

    pub(crate) fn keeps(&self, point: &Point3<f64>) -> bool {
        let height = self.normal.dot(&point.coords) - self.offset;
        match self.width {
            Some(width) => height.abs() <= width / 2.0 * self.normal.norm(),
            None => height <= 0.0,
        }
    }
}

/// The longest bond between two elements or types. At 0 they are never bonded.
#[derive(Clone, Debug, PartialEq)]
pub struct BondLength {
    pub(crate) kinds: [String; 2],
    pub(crate) length: f64,
}

impl FromStr for BondLength {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (pair, length) = text.split_once('=')?;
            let kinds = <[_; 2]>::from(pair.split_once('-')?).map(|it| it.trim().to_owned());
            let length = length.trim().parse().ok()?;
            let is_sane = (0.0..=MAX_COORDINATE).contains(&length) && !kinds.contains(&"".into());
            is_sane.then_some(Self { kinds, length })
        };
        let found = || quote(text.as_bytes());
        read().ok_or_else(|| {
            format!(
                "expected a pair and a length, such as Ti-O=2.2, found {}",
                found()
            )
        })
    }
}

/// The element that a simulation's type stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeElement {
    pub(crate) name: String,
    pub(crate) element: Element,
}

impl FromStr for TypeElement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = quote(text.as_bytes());
        let (name, symbol) = (text.split_once('=')).ok_or_else(|| {
            format!("expected a type and its element, such as 1=Si, found {found}")
        })?;
        let element = Element::from_symbol(symbol.trim().as_bytes());
        Ok(Self {
            name: name.trim().to_owned(),
            element: element.ok_or_else(|| format!("{found} names no element"))?,
        })
    }
}
