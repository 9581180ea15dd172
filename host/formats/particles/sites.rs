//! What PDB, mmCIF and GRO share: each atom's place in its macromolecule, and the assemblies' operators.

use std::collections::HashMap;

use super::lines::Span;
use crate::Result;
use crate::molecule::{
    AtomLabel, Interner, Residue, Secondary, SecondaryRecord, Structure, kinds_of_atoms,
    rigid_motion,
};
use crate::text::to_text;
use gridray_scene::Transform;

/// Where an atom is in a macromolecule.
pub struct Site<'a> {
    pub label: AtomLabel<'a>,
    pub chain: &'a [u8],
    /// The name by which assemblies know the residue.
    pub unit: &'a [u8],
    pub number: Option<i64>,
    pub insertion: &'a [u8],
    /// The label of an alternate location, or nothing.
    pub alternate: &'a [u8],
}

/// A chain, a number and an insertion code.
type ResidueKey<'a> = (&'a [u8], Option<i64>, &'a [u8]);

/// Gathers the names of a macromolecule while its atoms are read.
#[derive(Default)]
pub struct Sites<'a> {
    labels: Interner<AtomLabel<'a>>,
    residues: Interner<&'a [u8]>,
    chains: Interner<&'a [u8]>,
    units: Interner<&'a [u8]>,
    /// The number, name, chain, unit and insertion code of the last atom's residue.
    residue_before: Option<(Option<i64>, [&'a [u8]; 4])>,
    first_alternates: HashMap<ResidueKey<'a>, &'a [u8]>,
}

impl<'a> Sites<'a> {
    /// Labels the next atom of `structure`, or returns false if it is to be left out. Of a
    /// residue's alternate locations only the first is kept.
    pub fn add(&mut self, structure: &mut Structure, site: &Site<'a>) -> bool {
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
        structure.kind_of.push(self.labels.index(site.label));
        // Comparing these few bytes in place is quicker than a call for each.
        let names = [site.label.residue, site.chain, site.unit, site.insertion];
        let is_same = |(a, b): (&&[u8], &&[u8])| a.len() == b.len() && a.iter().eq(*b);
        let before = self.residue_before.replace((site.number, names));
        if before.is_none_or(|it| it.0 != site.number || !names.iter().zip(&it.1).all(is_same)) {
            structure.residues.push(Residue {
                name: self.residues.index(site.label.residue),
                number: site.number,
                insertion: site.insertion.first().map_or(0, u8::to_ascii_uppercase),
                chain: self.chains.index(site.chain),
                unit: self.units.index(site.unit),
            });
        }
        structure
            .residue_of
            .push(structure.residues.len() as u32 - 1);
        true
    }

    pub fn finish(self, structure: &mut Structure) {
        let kinds = kinds_of_atoms(&self.labels.values, &mut structure.warnings);
        let mut names = Interner::default();
        let name_of = Vec::from_iter(self.labels.values.iter().map(|it| names.index(it.name)));
        structure.name_of = structure
            .kind_of
            .iter()
            .map(|&it| name_of[it as usize])
            .collect();
        structure.set_kinds(kinds);
        let strings = |names: Interner<&[u8]>| {
            Vec::from_iter(names.values.iter().map(|name| to_text(name).into_owned()))
        };
        structure.names = strings(names);
        structure.residue_names = strings(self.residues);
        structure.chains = strings(self.chains);
        structure.units = strings(self.units);
    }
}

/// A helix or a strand, from its chain, and the number and insertion code of its first and last residue.
pub fn secondary_record(
    kind: Secondary,
    chain: &[u8],
    ends: [(Option<i64>, &[u8]); 2],
) -> Option<SecondaryRecord> {
    let [first, last] =
        ends.map(|(number, code)| Some((number?, code.first().map_or(0, u8::to_ascii_uppercase))));
    Some(SecondaryRecord {
        kind,
        chain: to_text(chain).into(),
        first: first?,
        last: last?,
    })
}

/// The name that files give to a column that VMD calls `beta`.
pub fn column_name(name: &str) -> String {
    if name == "beta" {
        "bfactor".to_owned()
    } else {
        name.to_ascii_lowercase()
    }
}

/// The time that GROMACS writes into a title, as in `Protein in water t= 10.0 step= 5000`.
pub fn time_in_title(title: Span) -> Option<f64> {
    let words = title.split(|byte| byte <= b' ' || byte == b'=');
    let is_marked = memchr::memmem::find(title.bytes, b"t=").is_some();
    let time = words
        .skip_while(|word| word.bytes != b"t")
        .nth(1)?
        .try_number();
    time.filter(|time| is_marked && time.is_finite())
}

/// The motion of one copy in an assembly, from the `rows` of the matrix at `place`.
pub fn operator(rows: [[f64; 4]; 3], place: Span) -> Result<Transform> {
    rigid_motion(rows)
        .ok_or_else(|| place.error("this matrix of an assembly is not a rotation and a shift"))
}
