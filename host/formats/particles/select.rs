//! Choosing particles by element, chain and residue.

use super::elements::Element;
use super::residues::is_water;
use super::structure::{Kind, Residue, Structure, listing};
use crate::text::quote;
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, Result, Source};

/// The indices of the particles that pass every selection, in order.
pub fn select(structure: &Structure, source: &Source, warnings: &mut Warnings) -> Result<Vec<u32>> {
    let Structure {
        kinds,
        residues,
        residue_names,
        chains,
        ..
    } = structure;
    let options = source.options;
    let mut selector = Selector { source, warnings };
    let symbols = kinds
        .iter()
        .map(|kind| kind.element.map_or(kind.name.as_str(), |e| e.symbol()));
    let kinds = selector.pick("element", &options.elements, kinds, symbols, is_kind)?;
    let named_chains = if chains.iter().all(String::is_empty) {
        &[]
    } else {
        &chains[..]
    };
    let names = chains.iter().map(String::as_str);
    let chains = selector.pick(
        "chain",
        &options.chains,
        named_chains,
        names,
        |term, chain| term == chain,
    )?;
    let names = residue_names.iter().map(String::as_str);
    let mut kept = selector.pick(
        "residue",
        &options.residues,
        residues,
        names,
        |term, residue| {
            residue_names[residue.name as usize].eq_ignore_ascii_case(term)
                || has_number(term, residue)
        },
    )?;
    if options.hide_water {
        let water: Vec<_> = residue_names.iter().map(|name| is_water(name)).collect();
        if !water.contains(&true) {
            source.ignore_option("hide_water", "names no residue as water", warnings);
        } else {
            let kept = kept.get_or_insert_with(|| vec![true; residues.len()]);
            for (kept, residue) in kept.iter_mut().zip(residues) {
                *kept &= !water[residue.name as usize];
            }
        }
    }

    let passes = |&particle: &u32| {
        let at = particle as usize;
        kinds
            .as_ref()
            .is_none_or(|kinds| kinds[structure.kind_of[at] as usize])
            && chains
                .as_ref()
                .is_none_or(|chains| chains[structure.residue(at).chain as usize])
            && kept
                .as_ref()
                .is_none_or(|kept| kept[structure.residue_of[at] as usize])
    };
    let selected: Vec<_> = (0..structure.positions.len() as u32)
        .filter(passes)
        .collect();
    if selected.is_empty() {
        return Err(nothing_left());
    }
    Ok(selected)
}

pub fn nothing_left() -> LoadError {
    let error = LoadError::new(ErrorKind::Lacking, "the selection matches no atom");
    error.advise("An atom is drawn only if it meets every condition, so drop one")
}

struct Selector<'a> {
    source: &'a Source<'a>,
    warnings: &'a mut Warnings,
}

impl Selector<'_> {
    /// For each of `items`, whether it matches any of `terms`; `None` keeps all.
    fn pick<'n, T>(
        &mut self,
        key: &str,
        terms: &[String],
        items: &[T],
        names: impl Iterator<Item = &'n str>,
        matches: impl Fn(&str, &T) -> bool,
    ) -> Result<Option<Vec<bool>>> {
        if terms.is_empty() {
            return Ok(None);
        } else if items.is_empty() {
            self.source
                .ignore_option(key, &format!("names no {key}s"), self.warnings);
            return Ok(None);
        }
        let unmatched = terms
            .iter()
            .filter(|term| !items.iter().any(|item| matches(term.trim(), item)));
        let unmatched: Vec<_> = unmatched.map(|term| quote(term.as_bytes())).collect();
        if !unmatched.is_empty() {
            let cause = format!(
                "{} {} matches no atom",
                self.source.option_name(key),
                unmatched.join(", ")
            );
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

fn is_kind(term: &str, kind: &Kind) -> bool {
    kind.name.eq_ignore_ascii_case(term)
        || (kind.element.is_some() && kind.element == Element::from_symbol(term.as_bytes()))
}

/// Whether `term` is the residue's number, or a range such as `-3-20` that holds it.
fn has_number(term: &str, residue: &Residue) -> bool {
    let dash = term.match_indices('-').find(|&(at, _)| at > 0);
    let (first, last) = dash.map_or((term, term), |(at, _)| (&term[..at], &term[at + 1..]));
    match (first.parse(), last.parse(), residue.number) {
        (Ok(first), Ok(last), Some(number)) => (first..=last).contains(&number),
        _ => false,
    }
}
