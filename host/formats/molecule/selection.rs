//! Choosing the particles to draw.

use super::query::Query;
use super::residues::{is_coarse_water, is_water};
use super::structure::{Kind, Residue, Structure};
use crate::text::{listing, quote};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result};

/// The indices of the particles that could be drawn, in order: all that have a position and are no
/// virtual site.
pub fn drawable(structure: &Structure) -> Vec<u32> {
    let has_virtual = structure.kinds.iter().any(|kind| kind.is_virtual);
    let is_virtual = |at: usize| structure.kinds[structure.kind_of[at] as usize].is_virtual;
    let mut all: Vec<_> = (0..structure.positions.len() as u32).collect();
    all.retain(|&at| {
        let position = &structure.positions[at as usize];
        (position.x + position.y + position.z).is_finite()
            && !(has_virtual && is_virtual(at as usize))
    });
    all
}

/// The particles that pass every selection of the options, in order.
pub fn select(query: &Query, options: &LoadOptions, warnings: &mut Warnings) -> Result<Vec<u32>> {
    let structure = query.structure;
    let mut particles = match &options.select {
        Some(selection) => query.particles(selection, &options.name("select"))?,
        None => query.drawable.to_vec(),
    };
    let Structure {
        kinds,
        residues,
        residue_names,
        chains,
        ..
    } = structure;
    let name_of = |residue: &Residue| &residue_names[residue.name as usize];
    let mut selector = Selector { options, warnings };

    let real = kinds.iter().filter(|kind| !kind.is_virtual);
    let symbols = real.map(|kind| kind.element.map_or(kind.name.as_str(), |e| e.symbol()));
    let is_kind = |term: &str, kind: &Kind| kind.is_named(term);
    if let Some(kept) = selector.pick("element", &options.elements, kinds, symbols, is_kind)? {
        particles.retain(|&at| kept[structure.kind_of[at as usize] as usize]);
    }
    let are_named = chains.iter().any(|chain| !chain.is_empty());
    let named = if are_named { &chains[..] } else { &[] };
    let is_chain = |term: &str, chain: &String| term == chain;
    if let Some(kept) = selector.pick("chain", &options.chains, named, chains, is_chain)? {
        particles.retain(|&at| kept[structure.residue(at as usize).chain as usize]);
    }
    let is_residue = |term: &str, residue: &Residue| {
        name_of(residue).eq_ignore_ascii_case(term) || residue.has_number(term)
    };
    let terms = &options.residues;
    if let Some(kept) = selector.pick("residue", terms, residues, residue_names, is_residue)? {
        particles.retain(|&at| kept[structure.residue_of[at as usize] as usize]);
    }
    if options.hide_water {
        let are_beads = !structure.has_elements();
        let water: Vec<_> = (residue_names.iter().map(String::as_bytes))
            .map(|name| is_water(name) || (are_beads && is_coarse_water(name)))
            .collect();
        if water.contains(&true) {
            particles.retain(|&at| !water[structure.residue(at as usize).name as usize]);
        } else {
            warnings.add_distinct(&options.ignored("hide_water", "names no residue as water"));
        }
    }
    let must_have_some = !(query.may_be_empty && options.colors_follow_positions());
    if particles.is_empty() && must_have_some {
        return Err(nothing_left());
    }
    if let Some(slice) = options.slice {
        particles.retain(|&at| slice.keeps(&structure.positions[at as usize]));
        if particles.is_empty() && must_have_some {
            let cause = format!("{} leaves no atom", options.name("slice"));
            let advice = "It keeps those with n·p ≤ D; `gridray info` prints their bounds";
            return Err(LoadError::new(ErrorKind::Lacking, cause).advise(advice));
        }
    }
    Ok(particles)
}

pub fn nothing_left() -> LoadError {
    let error = LoadError::new(ErrorKind::Lacking, "the selection matches no atom");
    error.advise("An atom is drawn only if it meets every condition, so drop one")
}

struct Selector<'a> {
    options: &'a LoadOptions,
    warnings: &'a mut Warnings,
}

impl Selector<'_> {
    /// For each of `items`, whether it matches any of `terms`; `None` keeps all. An error offers
    /// the `names`.
    fn pick<T>(
        &mut self,
        key: &str,
        terms: &[String],
        items: &[T],
        names: impl IntoIterator<Item: AsRef<str>>,
        matches: impl Fn(&str, &T) -> bool,
    ) -> Result<Option<Vec<bool>>> {
        if terms.is_empty() {
            return Ok(None);
        } else if items.is_empty() {
            let warning = self.options.ignored(key, &format!("names no {key}s"));
            self.warnings.add_distinct(&warning);
            return Ok(None);
        }
        let unmatched = terms
            .iter()
            .filter(|term| !items.iter().any(|item| matches(term.trim(), item)));
        let unmatched: Vec<_> = unmatched.map(|term| quote(term.as_bytes())).collect();
        if !unmatched.is_empty() {
            let option = self.options.name(key);
            let cause = format!("{option} {} matches no atom", unmatched.join(", "));
            if unmatched.len() == terms.len() {
                let advice = format!("The file's {key}s are {}", listing(names));
                return Err(LoadError::new(ErrorKind::Lacking, cause).advise(advice));
            }
            self.warnings.add_distinct(&cause);
        }
        let is_kept = |item| terms.iter().any(|term| matches(term.trim(), item));
        Ok(Some(items.iter().map(is_kept).collect()))
    }
}
