//! Telling elements from the labels of atoms.
//!
//! A label alone is ambiguous: `CA` is calcium in a salt and a carbon in a protein, and `BB` is a
//! bead of a coarse-grained model. So the distinct labels of a frame are judged together, and a
//! warning says how they were read unless they are all element symbols.

use super::residues::{is_among, is_coarse_water, is_polymer, is_water};
use super::structure::Kind;
use crate::elements::Element;
use crate::text::{listing, quote, to_text};
use crate::warnings::Warnings;

/// Ions as the CHARMM force field names them.
const IONS: [(&str, &str); 9] = [
    ("LIT", "Li"),
    ("SOD", "Na"),
    ("POT", "K"),
    ("RUB", "Rb"),
    ("CES", "Cs"),
    ("BAR", "Ba"),
    ("CAL", "Ca"),
    ("CAD", "Cd"),
    ("CLA", "Cl"),
];
/// Beads of the Martini force field whose names no atom has.
const BEADS: &str = "BB BB1 BAS GL1 GL2 PO4 ROH";
/// Dummy atoms, ghost atoms and the like, which may stand among element symbols.
const PLACEHOLDERS: &str = "X XX Xx Bq BQ Du Q Tv TV";

/// What a column of labels is meant to hold.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Labels {
    /// Symbols or atomic numbers. Programs also write atom names there.
    #[default]
    Elements,
    /// The types of a simulation, which users may name after elements.
    Types,
}

/// What a macromolecule's file says about the element of an atom.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AtomLabel<'a> {
    pub name: &'a [u8],
    pub residue: &'a [u8],
    /// Empty if the file gives no element.
    pub symbol: &'a [u8],
    /// Whether this is a hetero atom whose name starts where PDB puts two-letter symbols.
    pub is_aligned: bool,
}

/// The kind for each of the distinct labels of a file that has no residues.
pub fn kinds_of_labels(names: &[&[u8]], labels: Labels, warnings: &mut Warnings) -> Vec<Kind> {
    let has = |label: &str| names.contains(&label.as_bytes());
    let is_neutral = |name: &[u8]| letters_of(name).is_empty() || is_among(name, PLACEHOLDERS);
    let symbols: Vec<_> = names.iter().map(|name| as_symbol(name, labels)).collect();
    let mut judged = names.iter().zip(&symbols);
    let is_backbone = has("N") && has("CA") && has("C");
    let are_symbols =
        !is_backbone && judged.all(|(name, symbol)| symbol.is_some() || is_neutral(name));

    let elements = if are_symbols {
        symbols
    } else {
        let has_chloride = has("CL") || has("Cl");
        let guess = |name: &&[u8]| as_atom_name(name, has_chloride);
        names.iter().map(guess).collect()
    };
    let is_virtual = |name: &[u8]| {
        labels == Labels::Elements
            && (is_among(name, "MW EPW Tv TV")
                || is_lone_pair(name)
                || (!are_symbols && is_among(name, "M OM") && (has("OW") || has("OH2")))
                || (name == b"M" && has("O") && has("H")))
    };
    let kind = |(name, element): (&&[u8], Option<Element>)| Kind {
        name: to_text(name).into(),
        element: element.filter(|_| !is_virtual(name)),
        is_virtual: is_virtual(name),
    };
    let kinds: Vec<_> = names.iter().zip(elements).map(kind).collect();

    let real = || kinds.iter().filter(|kind| !kind.is_virtual);
    let are_mostly_atoms =
        2 * real().filter(|kind| kind.element.is_some()).count() > real().count();
    let has_beads = names.iter().any(|name| is_among(name, BEADS));
    if !are_symbols && (labels == Labels::Types || has_beads || !are_mostly_atoms) {
        return as_types(names.iter().copied(), warnings);
    }
    if !are_symbols {
        let guesses = names.iter().copied().zip(&kinds).collect();
        warn_of_guesses("the labels are not all element symbols", guesses, warnings);
    }
    if labels == Labels::Elements {
        warn_of_oddities(&kinds, warnings);
    }
    kinds
}

/// The kind for each of the distinct labels of a macromolecule.
pub fn kinds_of_atoms(labels: &[AtomLabel], warnings: &mut Warnings) -> Vec<Kind> {
    let given = |label: &AtomLabel| Element::from_symbol(letters_of(label.symbol));
    // Programs that know no beads fill the element column with their first letters.
    let is_bead = |label: &AtomLabel| match given(label) {
        _ if is_polymer(label.residue) => is_among(label.name, "BB BB1 BAS SC1"),
        Some(_) => false,
        None => {
            is_among(label.name, BEADS) || (label.name == b"W" && is_coarse_water(label.residue))
        }
    };
    if labels.iter().any(is_bead) {
        return as_types(labels.iter().map(|label| label.name), warnings);
    }
    let kind = |label: &AtomLabel| {
        let is_virtual = match label.name {
            name if is_water(label.residue) => {
                matches!(name, [b'M' | b'E' | b'L', ..] | b"OM" | b"DOH2")
            }
            _ if given(label).is_some() => false,
            // GROMACS replaces the hydrogens of methyl and amino groups by such masses.
            [b'M', b'C' | b'N', ..] if is_polymer(label.residue) => true,
            name => is_lone_pair(name),
        };
        let element = given(label).or_else(|| guess_element(label));
        let element = element.filter(|_| !is_virtual);
        let symbol = element.map(Element::symbol);
        Kind {
            name: symbol.map_or_else(|| to_text(label.name).into(), String::from),
            element,
            is_virtual,
        }
    };
    let kinds: Vec<_> = labels.iter().map(kind).collect();
    let guesses = (labels.iter().zip(&kinds))
        .filter(|(label, _)| given(label).is_none())
        .map(|(label, kind)| (label.name, kind));
    warn_of_guesses("some atoms have no element", guesses.collect(), warnings);
    warn_of_oddities(&kinds, warnings);
    kinds
}

/// The element of an atomic number, or of a symbol with perhaps a number or a charge after it.
fn as_symbol(label: &[u8], labels: Labels) -> Option<Element> {
    let letters = letters_of(label);
    let element = match labels {
        Labels::Elements if letters.is_empty() => return Element::from_number(label),
        Labels::Elements if label.starts_with(letters) => Element::from_symbol(letters)?,
        // Force fields have types such as `ca` and `na`, in lower case.
        Labels::Types if label.first()?.is_ascii_uppercase() => Element::from_symbol(label)?,
        _ => return None,
    };
    // In another case, `OG` or `os` is an oxygen far more often than the element.
    let is_exact = element.symbol().as_bytes() == letters;
    let is_doubtful = element.is_synthetic() || is_among(letters, "os ho");
    (is_exact || !is_doubtful).then_some(element)
}

/// The element of an atom's name that comes without a residue.
fn as_atom_name(name: &[u8], has_chloride: bool) -> Option<Element> {
    let (letters, upper) = (letters_of(name), name.to_ascii_uppercase());
    let exact = Element::from_symbol(letters)
        .filter(|element| element.symbol().as_bytes() == letters && !element.is_synthetic());
    let is_ion = name.ends_with(b"+") || name.ends_with(b"-") || (name == b"NA" && has_chloride);
    match letters_of(&upper) {
        // Force fields write `Ho` for the hydrogen of a hydroxyl group.
        _ if exact.is_some() && !is_among(letters, "Ho Os") => exact,
        _ if is_ion => Element::from_symbol(letters),
        // Without a residue, the other names of ions are as likely those of carbons.
        ion if !matches!(ion, b"CAL" | b"CAD") && charmm_ion(ion).is_some() => charmm_ion(ion),
        b"CL" | b"SE" | b"SI" | b"CU" | b"NI" => Element::from_symbol(letters),
        // A word such as `solvent` is no atom's name.
        word if word.len() > 2 && word != letters => None,
        [first @ (b'H' | b'C' | b'N' | b'O' | b'P' | b'S'), ..] => Element::from_symbol(&[*first]),
        letters => Element::from_symbol(letters),
    }
}

/// The element of an atom's name within its residue.
fn guess_element(label: &AtomLabel) -> Option<Element> {
    let letters = letters_of(label.name);
    let is_ion = letters.eq_ignore_ascii_case(letters_of(label.residue)) || label.residue == b"ION";
    if let Some(ion) = charmm_ion(letters).filter(|_| is_ion) {
        return Some(ion);
    }
    let pair = letters.get(..2).filter(|pair| {
        // `CA`, `HG` and `NE` are usually carbon, hydrogen and nitrogen.
        (is_ion && letters.len() == 2)
            || pair[1].is_ascii_lowercase()
            || !b"HCNOPS".contains(&pair[0].to_ascii_uppercase())
            || matches!(*pair, b"CL" | b"SE" | b"SI")
            || (label.is_aligned && label.name.len() < 4 && !is_polymer(label.residue))
    });
    let is_force_field_type = |pair: &&[u8]| !is_ion && is_among(pair, "ca cd ce ho na nb os");
    (pair.filter(|pair| !is_force_field_type(pair)))
        .and_then(Element::from_symbol)
        .filter(|element| !element.is_synthetic())
        .or_else(|| Element::from_symbol(letters.get(..1)?))
}

fn charmm_ion(letters: &[u8]) -> Option<Element> {
    let (_, symbol) = IONS.iter().find(|(ion, _)| ion.as_bytes() == letters)?;
    Element::from_symbol(symbol.as_bytes())
}

/// CHARMM's lone pairs and Amber's extra points.
fn is_lone_pair(name: &[u8]) -> bool {
    matches!(name, [b'L' | b'E', b'P', ..])
}

/// The letters that a name starts with, after any digits.
fn letters_of(name: &[u8]) -> &[u8] {
    let rest = &name[name.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    let letters = rest.iter().take_while(|byte| byte.is_ascii_alphabetic());
    &rest[..letters.count()]
}

fn as_types<'a>(names: impl Iterator<Item = &'a [u8]>, warnings: &mut Warnings) -> Vec<Kind> {
    let kind = |name| Kind {
        name: to_text(name).into(),
        element: None,
        is_virtual: false,
    };
    let kinds: Vec<_> = names.map(kind).collect();
    warnings.add_distinct(&format!(
        "the labels are not all element symbols, so they are read as types of particle, \
        with made-up sizes and colours: {}",
        listing(kinds.iter().map(|kind| &kind.name))
    ));
    kinds
}

/// Lists the names that are not their element's symbol, first those that look like another's.
fn warn_of_guesses(reason: &str, mut guesses: Vec<(&[u8], &Kind)>, warnings: &mut Warnings) {
    const SHOWN: usize = 6;
    let looks_like = |name: &[u8]| Element::from_symbol(letters_of(name));
    guesses.retain(|(name, kind)| kind.element.is_some() && kind.element != looks_like(name));
    guesses.sort_by_key(|&(name, _)| (looks_like(name).is_none(), name));
    guesses.dedup_by_key(|(name, kind)| (*name, kind.element));
    let describe = |(name, kind): &(&[u8], &Kind)| {
        Some(format!("{} is {}", quote(name), kind.element?.symbol()))
    };
    let shown: Vec<_> = guesses.iter().take(SHOWN).filter_map(describe).collect();
    if !shown.is_empty() {
        let more = if guesses.len() > SHOWN { ", ..." } else { "" };
        warnings.add_distinct(&format!(
            "{reason}, so elements are taken from atom names: {}{more}",
            shown.join(", ")
        ));
    }
}

fn warn_of_oddities(kinds: &[Kind], warnings: &mut Warnings) {
    let name = |kind: &Kind| quote(kind.name.as_bytes());
    if let Some(kind) = kinds.iter().find(|kind| kind.is_virtual) {
        let first = name(kind);
        warnings.add_distinct(&format!("virtual sites are not drawn, first {first}"));
    }
    if let Some(kind) = (kinds.iter()).find(|kind| kind.element.is_none() && !kind.is_virtual) {
        warnings.add_distinct(&format!(
            "some atoms are of no known element and get a made-up size and colour, first {}",
            name(kind)
        ));
    }
}
