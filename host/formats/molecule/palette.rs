//! Choosing how each layer is coloured.

use super::coloring::Coloring;
use super::layers::{Layer, Polymers};
use super::structure::{Numbers, Structure};
use crate::colormap::{ColorScale, range_of};
use crate::options::is_label;
use crate::text::{listing, quote};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result, Style};

/// The values at the ends of the colour scale, for each column that is coloured by.
pub type ColorRanges = Vec<(String, [f64; 2])>;

/// The range that is known for a column. If there is none, `own` becomes it.
pub fn shared_range(ranges: &mut ColorRanges, column: &str, own: [f64; 2]) -> [f64; 2] {
    let known = ranges.iter().find(|it| it.0 == column).map(|it| it.1);
    ranges.extend(known.is_none().then(|| (column.to_owned(), own)));
    known.unwrap_or(own)
}

pub struct Palette<'a> {
    pub structure: &'a Structure,
    pub polymers: &'a Polymers<'a>,
    pub layers: &'a [Layer],
    pub options: &'a LoadOptions,
    pub is_assembly: bool,
    /// The types of particle, in the order that they take their colours.
    pub type_names: &'a [String],
}

impl Palette<'_> {
    /// A column's range is taken from `ranges`, or else found and added there. The options' own wins over both.
    pub fn coloring(
        &self,
        layer: &Layer,
        ranges: &mut ColorRanges,
        warnings: &mut Warnings,
    ) -> Result<Coloring> {
        let structure = self.structure;
        let mut ignore = |lacks| warnings.add_distinct(&self.options.ignored("color_by", lacks));
        let Some(name) = layer
            .show
            .color_by
            .as_deref()
            .filter(|_| layer.show.color.is_none())
        else {
            return Ok(layer
                .show
                .color
                .map_or_else(|| self.usual(layer), Coloring::uniform));
        };
        Ok(match name.to_ascii_lowercase().as_str() {
            "chain" if !structure.chains.is_empty() => Coloring::by_chain(structure, &layer.atoms),
            "secondary" if !structure.residues.is_empty() => self.by_secondary(layer),
            _ if !is_label(name) => return self.by_column(name, layer, ranges),
            "chain" => {
                ignore("names no chains");
                self.as_read(layer)
            }
            _ if !structure.kinds.is_empty() => self.by_kind(layer),
            _ => {
                ignore("names no elements");
                self.as_read(layer)
            }
        })
    }

    fn usual(&self, layer: &Layer) -> Coloring {
        let structure = self.structure;
        let chain = |&atom: &u32| {
            Some(structure.residues[*structure.residue_of.get(atom as usize)? as usize].chain)
        };
        let first = layer.atoms.first().and_then(chain);
        match layer.show.style {
            Style::Cartoon | Style::Surface
                if layer.atoms.iter().any(|atom| chain(atom) != first) =>
            {
                Coloring::by_chain(structure, &layer.atoms)
            }
            Style::Cartoon => self.by_secondary(layer),
            Style::Surface if first.is_some() && structure.colors.is_empty() => {
                Coloring::first_distinct()
            }
            // From afar, the elements of a whole virus blend into one colour.
            _ if self.is_assembly && structure.chains.len() > 1 && self.layers.len() == 1 => {
                Coloring::by_chain(structure, &layer.atoms)
            }
            _ => self.as_read(layer),
        }
    }

    fn as_read(&self, layer: &Layer) -> Coloring {
        if !self.structure.colors.is_empty() {
            Coloring::own()
        } else if !self.structure.kinds.is_empty() {
            self.by_kind(layer)
        } else {
            Coloring::plain()
        }
    }

    fn by_kind(&self, layer: &Layer) -> Coloring {
        let has_host =
            (self.layers.iter()).any(|it| matches!(it.show.style, Style::Cartoon | Style::Surface));
        Coloring::by_kind(
            self.structure,
            &layer.atoms,
            self.type_names,
            has_host && self.layers.len() > 1,
        )
    }

    fn by_secondary(&self, layer: &Layer) -> Coloring {
        Coloring::by_secondary(self.structure, &layer.atoms, self.polymers.secondary())
    }

    fn by_column(&self, name: &str, layer: &Layer, ranges: &mut ColorRanges) -> Result<Coloring> {
        let (structure, options) = (self.structure, self.options);
        let has_residues = name.eq_ignore_ascii_case("residue") && !structure.residues.is_empty();
        let numbers = structure
            .numbers(name)
            .or(has_residues.then_some(Numbers::Residues(structure)));
        let numbers = numbers.ok_or_else(|| self.no_column(name))?;
        // All layers of one column share its scale.
        let is_alike =
            |it: &&Layer| it.show.color.is_none() && it.show.color_by.as_deref() == Some(name);
        let atoms = self.layers.iter().filter(is_alike).flat_map(|it| &it.atoms);
        let Some(own) = range_of(atoms.map(|&atom| numbers.at(atom as usize))) else {
            return if layer.atoms.is_empty() {
                Ok(Coloring::plain())
            } else {
                Err(self.no_column(name))
            };
        };
        let shared = shared_range(ranges, name, own);
        let is_scale_given = options.color_range.is_some() || options.colormap.is_some();
        if !structure.classes.is_empty()
            && name.eq_ignore_ascii_case("classification")
            && !is_scale_given
        {
            return Ok(Coloring::by_class(structure, &layer.atoms, numbers));
        }
        let scale = ColorScale::new(
            options.colormap.unwrap_or_default(),
            options.color_range.unwrap_or(shared),
        );
        Ok(Coloring::by_numbers(structure, name, numbers, &scale))
    }

    fn no_column(&self, name: &str) -> LoadError {
        no_column(name, self.structure.colorings())
    }
}

/// The error for colouring by a name that is not among the `choices`, or that has no finite values.
pub fn no_column<'a>(name: &str, choices: impl Iterator<Item = &'a str>) -> LoadError {
    let choices = listing(choices.filter(|choice| !choice.eq_ignore_ascii_case(name)));
    let cause = format!(
        "there is no column of numbers {} to colour by",
        quote(name.as_bytes())
    );
    LoadError::new(ErrorKind::Lacking, cause).advise(format!("The choices are {choices}"))
}
