//! What PDB and mmCIF share: residue names, alternate locations, and elements from atom names.

use std::collections::HashMap;

use super::columns::warn_of_unknown_elements;
use super::elements::Element;
use super::structure::{Names, Residue, Structure};

const WATER: &str = "HOH DOD WAT H2O D2O SOL TIP TIP3 TIP4 TIP5 TP3 T3P T4P T5P SPC SPCE OPC";
const POLYMER: &str = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP \
    TYR VAL MSE SEC PYL A C G U DA DC DG DT";
/// Ions as the CHARMM force field names them.
const IONS: [(&[u8], &[u8]); 5] = [
    (b"SOD", b"Na"),
    (b"POT", b"K"),
    (b"CLA", b"Cl"),
    (b"CAL", b"Ca"),
    (b"CES", b"Cs"),
];

pub fn is_water(name: &str) -> bool {
    WATER
        .split(' ')
        .any(|water| water.eq_ignore_ascii_case(name))
}

/// Whether this is a standard amino acid or nucleotide.
pub fn is_polymer(name: &[u8]) -> bool {
    POLYMER.split(' ').any(|known| known.as_bytes() == name)
}

/// Guesses an element from an atom's name. `is_aligned` tells that the atom is a hetero atom whose
/// name starts where PDB puts two-letter symbols.
pub fn guess_element(name: &[u8], residue: &[u8], is_aligned: bool) -> Option<Element> {
    let letters = letters_of(name);
    let is_ion = letters.eq_ignore_ascii_case(letters_of(residue));
    if let Some((_, symbol)) = IONS.iter().find(|(ion, _)| is_ion && *ion == letters) {
        return Element::from_symbol(symbol);
    }
    let pair = letters.get(..2).filter(|pair| {
        // `CA`, `HG` and `NE` are usually carbon, hydrogen and nitrogen.
        (is_ion && letters.len() == 2)
            || pair[1].is_ascii_lowercase()
            || !b"HCNOPS".contains(&pair[0])
            || matches!(*pair, b"CL" | b"SE" | b"SI")
            || (is_aligned && name.len() < 4 && !is_polymer(residue))
    });
    pair.and_then(Element::from_symbol)
        .or_else(|| Element::from_symbol(letters.get(..1)?))
}

/// The letters that a name starts with, after any digits.
fn letters_of(name: &[u8]) -> &[u8] {
    let rest = &name[name.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    &rest[..rest
        .iter()
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count()]
}

/// Where an atom is in a macromolecule.
pub struct Site<'a> {
    pub chain: &'a [u8],
    /// The name by which assemblies know the residue.
    pub unit: &'a [u8],
    pub residue: &'a [u8],
    pub number: Option<i64>,
    pub insertion: &'a [u8],
    /// The label of an alternate location, or nothing.
    pub alternate: &'a [u8],
}

/// A chain, a number and an insertion code.
type ResidueKey<'a> = (&'a [u8], Option<i64>, &'a [u8]);

/// Gathers the names of a macromolecule while its atoms are read.
#[derive(Default)]
pub struct Labels<'a> {
    kinds: Names<'a>,
    residues: Names<'a>,
    chains: Names<'a>,
    units: Names<'a>,
    first_alternates: HashMap<ResidueKey<'a>, &'a [u8]>,
}

impl<'a> Labels<'a> {
    /// Labels the next atom of `structure`, or returns false if it is to be left out. Of a
    /// residue's alternate locations only the first is kept.
    pub fn add(&mut self, structure: &mut Structure, site: &Site<'a>, kind: &'a [u8]) -> bool {
        if !site.alternate.is_empty() {
            let first = self
                .first_alternates
                .entry((site.chain, site.number, site.insertion));
            if *first.or_insert(site.alternate) != site.alternate {
                structure
                    .warnings
                    .add("only the first of each residue's alternate locations is drawn");
                return false;
            }
        }
        structure.kind_of.push(self.kinds.index(kind));
        structure.push_residue(Residue {
            name: self.residues.index(site.residue),
            number: site.number,
            chain: self.chains.index(site.chain),
            unit: self.units.index(site.unit),
        });
        true
    }

    pub fn finish(self, structure: &mut Structure) {
        structure.set_kinds(self.kinds, |name| Element::from_symbol(name.as_bytes()));
        warn_of_unknown_elements(structure);
        structure.residue_names = self.residues.into_strings();
        structure.chains = self.chains.into_strings();
        structure.units = self.units.into_strings();
    }
}
