//! Finding the backbones of proteins and nucleic acids.

use super::residues::{is_amino_acid, is_nucleotide};
use super::structure::Structure;
use crate::elements::Element;

/// The longest steps from one residue's guide atom to the next one's, in ångströms.
const LONGEST_PEPTIDE_STEP: f64 = 4.5;
const LONGEST_NUCLEIC_STEP: f64 = 8.5;

/// An amino acid or a nucleotide, by the indices of its atoms.
#[derive(Clone, Copy)]
pub struct Monomer {
    pub residue: u32,
    /// The atom that the backbone is drawn through: Cα, or C4′ of the sugar.
    pub guide: u32,
    /// An amino acid's N, C and O.
    pub peptide: Option<[u32; 3]>,
    /// The atom of a base that faces its partner.
    pub base: Option<u32>,
    /// Whether its name is a known one. Any other counts for having a backbone's atoms.
    pub is_standard: bool,
}

/// An unbroken run of two or more monomers.
pub struct Backbone {
    pub is_nucleic: bool,
    pub monomers: Vec<Monomer>,
}

#[derive(Clone, Copy)]
enum Role {
    Alpha,
    Nitrogen,
    Carbon,
    Oxygen,
    Sugar,
    Phosphorus,
    N1,
    N3,
    N9,
}

fn role(name: &str) -> Option<Role> {
    Some(match name {
        // `BB` is the Martini force field's bead for the whole backbone.
        "CA" | "BB" => Role::Alpha,
        "N" => Role::Nitrogen,
        "C" => Role::Carbon,
        "O" | "O1" | "OT1" | "OC1" => Role::Oxygen,
        "C4'" | "C4*" => Role::Sugar,
        "P" => Role::Phosphorus,
        "N1" => Role::N1,
        "N3" => Role::N3,
        "N9" => Role::N9,
        _ => return None,
    })
}

/// The backbones, in the order of the residues.
pub fn backbones(structure: &Structure) -> Vec<Backbone> {
    let roles: Vec<_> = structure.names.iter().map(|name| role(name)).collect();
    let mut atoms = vec![[None; 9]; structure.residues.len()];
    for (atom, (&name, &residue)) in (0..).zip(structure.name_of.iter().zip(&structure.residue_of))
    {
        if let Some(role) = roles[name as usize] {
            let slot = &mut atoms[residue as usize][role as usize];
            // A side chain may have an `O1` too.
            if slot.is_none() || structure.names[name as usize] == "O" {
                *slot = Some(atom);
            }
        }
    }
    let names = structure.residue_names.iter();
    let known: Vec<_> = names
        .map(|name| [is_amino_acid(name), is_nucleotide(name)])
        .collect();

    let mut backbones: Vec<Backbone> = Vec::new();
    for (index, (residue, atoms)) in (0..).zip(structure.residues.iter().zip(atoms)) {
        let Some((monomer, is_nucleic)) =
            monomer(structure, index, atoms, known[residue.name as usize])
        else {
            continue;
        };
        let continues = |backbone: &&mut Backbone| {
            let last = &backbone.monomers[backbone.monomers.len() - 1];
            let [from, to] = [last.guide, monomer.guide].map(|it| structure.positions[it as usize]);
            let longest = if is_nucleic {
                LONGEST_NUCLEIC_STEP
            } else {
                LONGEST_PEPTIDE_STEP
            };
            backbone.is_nucleic == is_nucleic
                && structure.residues[last.residue as usize].chain == residue.chain
                && (0.1..=longest).contains(&(to - from).norm())
        };
        match backbones.last_mut().filter(continues) {
            Some(backbone) => backbone.monomers.push(monomer),
            None => backbones.push(Backbone {
                is_nucleic,
                monomers: vec![monomer],
            }),
        }
    }
    // Free nucleotides may lie side by side, as ligands.
    backbones.retain(|it| it.monomers.len() > 1 && it.monomers.iter().any(|it| it.is_standard));
    backbones
}

/// A residue's monomer, and whether that is a nucleotide.
fn monomer(
    structure: &Structure,
    residue: u32,
    atoms: [Option<u32>; 9],
    [is_amino_acid, is_nucleotide]: [bool; 2],
) -> Option<(Monomer, bool)> {
    let [
        alpha,
        nitrogen,
        carbon,
        oxygen,
        sugar,
        phosphorus,
        n1,
        n3,
        n9,
    ] = atoms;
    let is_carbon = |&atom: &u32| structure.element(atom as usize) == Some(Element::CARBON);
    let has_peptide = alpha.filter(is_carbon).and(nitrogen).and(carbon).is_some();
    let (guide, is_nucleic) = match alpha {
        Some(alpha) if is_amino_acid || has_peptide => (alpha, false),
        _ if is_nucleotide => (sugar.or(phosphorus)?, true),
        _ => (phosphorus.and(sugar)?, true),
    };
    let monomer = Monomer {
        residue,
        guide,
        peptide: (|| Some([nitrogen?, carbon?, oxygen?]))().filter(|_| !is_nucleic),
        // Only a purine has an N9.
        base: if n9.is_some() { n1 } else { n3 }.filter(|_| is_nucleic),
        is_standard: is_amino_acid || is_nucleotide,
    };
    Some((monomer, is_nucleic))
}
