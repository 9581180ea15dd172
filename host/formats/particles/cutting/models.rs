//! The models of PDB and mmCIF files, which share the records before and after them.

use std::collections::HashSet;

use super::{Cuts, Mark, Scanner};
use crate::particles::pdb::is_atom;

/// A frame runs up to the first atom of the next.
pub(super) fn pdb(scanner: &mut Scanner) -> Option<Cuts> {
    const SHARED: [&[u8]; 2] = [b"REMARK 350", b"CONECT"];
    let mut cuts = Cuts {
        shared: SHARED.map(|record| (Some(record), Vec::new())).into(),
        ..Cuts::default()
    };
    // The frame in which each of those records first occurs.
    let (mut homes, mut is_in_frame) = ([None; 2], false);
    while scanner.advance().is_some() {
        let record = scanner.span().columns(1, 6).bytes;
        if is_atom(record) {
            match cuts.marks.len() {
                _ if is_in_frame => {}
                0 => cuts.marks.push(Mark::default()),
                _ => cuts.marks.push(scanner.start),
            }
            is_in_frame = true;
        } else if matches!(record, b"MODEL" | b"ENDMDL" | b"END") {
            is_in_frame = false;
        } else if let Some(kind) = SHARED
            .iter()
            .position(|&name| scanner.line.starts_with(name))
            && *homes[kind].get_or_insert(cuts.marks.len()) == cuts.marks.len()
        {
            cuts.shared[kind].1.extend(&scanner.line);
        }
    }
    cuts.marks.push(scanner.end);
    Some(cuts)
}

/// Only where each row of `_atom_site` is one line, and each model one run of rows.
pub(super) fn cif(scanner: &mut Scanner) -> Option<Cuts> {
    let mut cuts = Cuts::default();
    let (mut columns, mut model_column) = (0, None);
    loop {
        scanner.advance()?;
        let line = scanner.line.trim_ascii();
        match line.strip_prefix(b"_atom_site.") {
            Some(name) if name.eq_ignore_ascii_case(b"pdbx_PDB_model_num") => {
                (model_column, columns) = (Some(columns), columns + 1);
            }
            Some(_) => columns += 1,
            None if columns > 0 => break,
            None => {}
        }
        cuts.head.extend(&scanner.line);
    }

    let (mut models, mut current) = (HashSet::new(), Vec::new());
    while scanner.span().words().count() == columns {
        let model = scanner.span().words().nth(model_column?)?.bytes;
        if model != current {
            current = model.to_vec();
            models.insert(current.clone()).then_some(())?;
            cuts.marks.push(scanner.start);
        }
        scanner.advance();
    }
    cuts.marks.push(scanner.start);

    let (mut tail, mut has_ended) = (Vec::new(), false);
    while !scanner.line.is_empty() {
        let line = scanner.line.trim_ascii();
        if !has_ended && !matches!(line, [] | [b'#', ..]) {
            has_ended = [&b"_"[..], b"loop_", b"data_"]
                .iter()
                .any(|start| line.starts_with(start));
            has_ended.then_some(())?;
        }
        tail.extend(&scanner.line);
        scanner.advance();
    }
    cuts.shared.push((None, tail));
    Some(cuts)
}
