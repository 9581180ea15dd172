//! The body of an XYZ or LAMMPS frame: a particle on each line, in named columns.

use std::ops::Range;

use nalgebra::Point3;

use super::elements::Element;
use super::lines::{Lines, Span};
use super::structure::{Names, Structure};
use crate::text::quote;
use crate::{LoadError, Result, reserve};

/// What a column is used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Unused,
    Kind,
    Position(usize),
    Radius,
    Diameter,
    /// A channel of sRGB, from 0 to 1.
    Color(usize),
}

#[derive(Default)]
pub struct Columns {
    pub roles: Vec<Role>,
    /// The columns that can be coloured by. Several at once stand for their vector's length.
    pub names: Vec<(String, Range<usize>)>,
    /// Whether a number in the [`Role::Kind`] column is a simulation's type, not an element.
    pub kinds_are_types: bool,
}

impl Columns {
    /// Reads `count` lines, which the caller has seen to be there.
    pub fn read(&self, mut lines: Lines, count: usize, column: Option<&str>) -> Result<Structure> {
        let wanted = column.and_then(|wanted| {
            let mut names = self.names.iter();
            names.find(|(name, _)| name.eq_ignore_ascii_case(wanted))
        });
        let wanted = wanted.map_or(0..0, |(_, range)| range.clone());
        let last_used = self.roles.iter().rposition(|&role| role != Role::Unused);
        let roles = &self.roles[..wanted.end.max(last_used.map_or(0, |last| last + 1))];
        let has_colors = roles.contains(&Role::Color(0));

        let (mut structure, mut kinds) = (Structure::default(), Names::default());
        reserve(&mut structure.positions, count, "particles")?;
        for line in std::iter::from_fn(|| lines.next_filled()).take(count) {
            let (mut position, mut color, mut value) = (Point3::origin(), [0; 3], 0.0);
            let mut words = line.words();
            for (index, &role) in roles.iter().enumerate() {
                let word = words.next().ok_or_else(|| too_short(line, roles.len()))?;
                match role {
                    Role::Unused => {}
                    Role::Kind => structure.kind_of.push(kinds.index(word.bytes)),
                    Role::Position(axis) => position[axis] = word.number("a coordinate")?,
                    Role::Radius => structure.radii.push(size(word)?),
                    Role::Diameter => structure.radii.push(size(word)? / 2.0),
                    Role::Color(channel) => {
                        color[channel] = (word.number("a colour")? * 255.0).round() as u8
                    }
                }
                if wanted.contains(&index) {
                    let number = word.any_number("a number to colour by")?;
                    value = if wanted.len() == 1 {
                        number
                    } else {
                        libm::hypot(value, number)
                    };
                }
            }
            structure.positions.push(position);
            structure.colors.extend(has_colors.then_some(color));
            structure
                .values
                .extend((!wanted.is_empty()).then_some(value));
        }

        structure.set_kinds(kinds, |label| match self.kinds_are_types {
            true => Element::from_symbol(label.as_bytes()),
            false => Element::from_label(label),
        });
        if !self.kinds_are_types {
            warn_of_unknown_elements(&mut structure);
        }
        structure.columns = self.names.iter().map(|(name, _)| name.clone()).collect();
        Ok(structure)
    }
}

pub fn warn_of_unknown_elements(structure: &mut Structure) {
    if let Some(kind) = structure.kinds.iter().find(|kind| kind.element.is_none()) {
        structure.warnings.add_distinct(&format!(
            "some atoms are of no known element and get a made-up size and colour, first {}",
            quote(kind.name.as_bytes())
        ));
    }
}

fn size(word: Span) -> Result<f64> {
    match word.number("a size")? {
        size if size >= 0.0 => Ok(size),
        _ => Err(word.unexpected("a size of 0 or more")),
    }
}

#[cold]
fn too_short(line: Span, needed: usize) -> LoadError {
    line.unexpected(&format!("{needed} columns"))
}

/// The error for a frame with fewer lines than `header` declares.
pub fn cut_short(header: Span, declared: usize, found: usize) -> LoadError {
    let cause = format!("the frame declares {declared} atoms, but the file ends after {found}");
    header
        .error(cause)
        .advise("Check that it was saved completely")
}

/// A simulation that is still running, or was killed, leaves such a frame.
pub const LAST_FRAME_CUT: &str = "the last frame is cut short, and is not counted";
