//! The bonds of `_struct_conn`.

use std::collections::HashMap;

use super::{Table, text};
use crate::particles::structure::Structure;

/// An atom's unit, residue number, insertion code and name.
pub type AtomKey<'a> = [&'a [u8]; 4];

pub fn add(structure: &mut Structure, (category, rows): &Table, keys: &[AtomKey]) {
    let atoms: HashMap<_, _> = keys.iter().copied().zip(0..).collect();
    let find = |name: String| category.find(&name);
    let partners = [1, 2].map(|k| {
        let either =
            |first, second| find(format!("ptnr{k}_{first}")).or(find(format!("ptnr{k}_{second}")));
        [
            either("label_asym_id", "auth_asym_id"),
            either("auth_seq_id", "label_seq_id"),
            find(format!("pdbx_ptnr{k}_PDB_ins_code")),
            either("label_atom_id", "auth_atom_id"),
        ]
    });
    let symmetries = [1, 2].map(|k| find(format!("ptnr{k}_symmetry")));
    let kind = category.find("conn_type_id");
    for row in rows {
        let [first, second] = symmetries.map(|column| text(row, column));
        let leaves_the_unit = first != second && !first.is_empty() && !second.is_empty();
        if leaves_the_unit || matches!(text(row, kind), b"hydrog" | b"saltbr" | b"mismat") {
            continue;
        }
        match partners.map(|columns| atoms.get(&columns.map(|column| text(row, column)))) {
            [Some(&from), Some(&to)] => structure.bonds.push([from, to]),
            _ => structure
                .warnings
                .add("bonds of `_struct_conn` are ignored where they name no drawn atom"),
        }
    }
}
