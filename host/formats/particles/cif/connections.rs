//! The bonds of `_struct_conn`.
//!
//! An atom has a chain and a residue number by the archive's `label` scheme, and others by the
//! authors'. Each is only ever compared with one of its own scheme.

use foldhash::HashMap;

use super::syntax::{Category, Table, text};
use crate::molecule::Structure;
use crate::particles::lines::Span;

/// The columns that identify an atom, in `_atom_site` and for partner `#` of `_struct_conn`.
const FIELDS: [(&str, &str); 8] = [
    ("label_asym_id", "ptnr#_label_asym_id"),
    ("auth_asym_id", "ptnr#_auth_asym_id"),
    ("label_seq_id", "ptnr#_label_seq_id"),
    ("auth_seq_id", "ptnr#_auth_seq_id"),
    ("label_atom_id", "ptnr#_label_atom_id"),
    ("auth_atom_id", "ptnr#_auth_atom_id"),
    ("pdbx_PDB_ins_code", "pdbx_ptnr#_PDB_ins_code"),
    ("label_comp_id", "ptnr#_label_comp_id"),
];
const LABEL_NUMBER: usize = 2;
const LABEL_NAME: usize = 4;
const AUTHORS_NAME: usize = 5;
const INSERTION: usize = 6;

/// An atom's value in each of the [`FIELDS`], or nothing.
pub type AtomKey<'a> = [&'a [u8]; FIELDS.len()];

/// Where the [`FIELDS`] are in a category.
#[derive(Clone, Copy)]
pub struct KeyColumns([Option<usize>; FIELDS.len()]);

impl KeyColumns {
    pub fn of_atoms(category: &Category) -> Self {
        Self(FIELDS.map(|(name, _)| category.find(name))).with_one_name()
    }

    fn of_partner(category: &Category, partner: &str) -> Self {
        Self(FIELDS.map(|(_, name)| category.find(&name.replace('#', partner)))).with_one_name()
    }

    /// The schemes name atoms alike, so one name is enough.
    fn with_one_name(mut self) -> Self {
        self.0[LABEL_NAME] = self.0[LABEL_NAME].or(self.0[AUTHORS_NAME].take());
        self
    }

    pub fn key<'a>(&self, row: &[Span<'a>]) -> AtomKey<'a> {
        self.0.map(|column| text(row, column))
    }
}

pub fn add<'a>(structure: &mut Structure, (category, rows): &Table<'a>, atoms: &[AtomKey<'a>]) {
    let is_known: [_; FIELDS.len()] =
        std::array::from_fn(|field| atoms.iter().any(|atom| !atom[field].is_empty()));
    // The atoms by their values in each set of fields that a partner gives.
    let mut indices = HashMap::default();
    let mut find = |partner: AtomKey<'a>| {
        let mut is_used: [_; FIELDS.len()] =
            std::array::from_fn(|field| is_known[field] && !partner[field].is_empty());
        // An author's number without a code is not the same number with one.
        is_used[INSERTION] |= !is_used[LABEL_NUMBER];
        let used = |key: AtomKey<'a>| -> AtomKey<'a> {
            std::array::from_fn(|field| if is_used[field] { key[field] } else { &[] })
        };
        let index = indices.entry(is_used).or_insert_with(|| {
            let mut index = HashMap::default();
            for (key, atom) in atoms.iter().zip(0..) {
                let entry = index.entry(used(*key));
                entry.and_modify(|atom| *atom = None).or_insert(Some(atom));
            }
            index
        });
        *index.get(&used(partner))?
    };
    let partners = ["1", "2"].map(|partner| KeyColumns::of_partner(category, partner));
    let symmetries = ["ptnr1_symmetry", "ptnr2_symmetry"].map(|name| category.find(name));
    let kind = category.find("conn_type_id");
    for row in rows {
        let [first, second] = symmetries.map(|column| text(row, column));
        let leaves_the_unit = first != second && !first.is_empty() && !second.is_empty();
        if leaves_the_unit || matches!(text(row, kind), b"hydrog" | b"saltbr" | b"mismat") {
            continue;
        }
        match partners.map(|columns| find(columns.key(row))) {
            [Some(from), Some(to)] => structure.bonds.push([from, to]),
            _ => structure.warnings.add(
                "bonds of `_struct_conn` are ignored where they name no drawn atom, or several",
            ),
        }
    }
}
