//! Choosing particles by element, chain and residue.

use super::elements::Element;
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

/// Keeps those of the `particles` that pass every selection of the options.
pub fn select(
    structure: &Structure,
    particles: &mut Vec<u32>,
    options: &LoadOptions,
    warnings: &mut Warnings,
) -> Result<()> {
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
        name_of(residue).eq_ignore_ascii_case(term) || has_number(term, residue)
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
    if particles.is_empty() {
        return Err(nothing_left());
    }
    Ok(())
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

/// A symbol means its element, so `Ca` does not match a carbon named `CA`, though `CA` does.
fn is_kind(term: &str, kind: &Kind) -> bool {
    match Element::from_symbol(term.as_bytes()) {
        Some(element) => kind.element == Some(element) || kind.name == term,
        None => kind.name.eq_ignore_ascii_case(term),
    }
}

/// Whether `term` is the residue's number, or a range such as `-3-20` that holds it. A number
/// without an insertion code takes in all codes.
fn has_number(term: &str, residue: &Residue) -> bool {
    let bound = |text: &str, default_code: u8| {
        let (number, code) = match text.as_bytes().last()? {
            code if code.is_ascii_alphabetic() => (&text[..text.len() - 1], *code),
            _ => (text, default_code),
        };
        Some((number.parse::<i64>().ok()?, code.to_ascii_uppercase()))
    };
    let dash = term.match_indices('-').find(|&(at, _)| at > 0);
    let (first, last) = dash.map_or((term, term), |(at, _)| (&term[..at], &term[at + 1..]));
    match (bound(first, 0), bound(last, u8::MAX), residue.number) {
        (Some(first), Some(last), Some(number)) => {
            (first..=last).contains(&(number, residue.insertion))
        }
        _ => false,
    }
}
