//! CIF: PDBx/mmCIF for macromolecules, and the core dictionary for crystals.

mod assemblies;
mod connections;
mod crystal;
mod symmetry;
mod syntax;

use std::collections::HashSet;

use nalgebra::Point3;

use self::connections::{AtomKey, KeyColumns};
use self::syntax::{Category, Parser, Table, number, text};
use super::frames::{FrameIndex, Scanner};
use super::request::Request;
use super::sites::{Site, Sites, column_name, secondary_record};
use crate::Result;
use crate::molecule::{AtomLabel, Cell, Interner, Secondary, SecondaryRecord, Setting, Structure};

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut parser = Parser::new(text)?;
    let (mut structure, mut keys) = (Structure::default(), Vec::new());
    let (mut bonds, mut parts, mut operators, mut other_atoms) = (None, None, None, None);
    let (mut cell, mut helices, mut strands) = (None, None, None);
    while let Some(category) = parser.category()? {
        let table = match category.name.as_str() {
            _ if structure.frames == 0 && crystal::has_sites(&category) => {
                return crystal::read(text, request);
            }
            "_atom_site" if structure.frames > 0 => {
                structure
                    .warnings
                    .add("only the first data block with atoms is drawn");
                break;
            }
            "_atom_site" => {
                structure = atoms(&category, &mut parser, request, &mut keys)?;
                continue;
            }
            "_struct_conn" if request.wants_bonds() => &mut bonds,
            "_cell" => &mut cell,
            "_struct_conf" => &mut helices,
            "_struct_sheet_range" => &mut strands,
            "_pdbx_struct_assembly_gen" => &mut parts,
            "_pdbx_struct_oper_list" => &mut operators,
            name if name.starts_with("_atom_site_") || name == "_chem_comp_atom" => {
                other_atoms = Some(category.place);
                continue;
            }
            _ => continue,
        };
        let rows = parser.rows()?;
        table.get_or_insert((category, rows));
    }
    if let Some(place) = other_atoms.filter(|_| structure.frames == 0) {
        let cause = "this CIF has neither the atoms of a macromolecule nor the fractional coordinates of a crystal";
        return Err(place.error(cause).advise("Convert it to SDF, XYZ or PDB"));
    }
    structure.cell = cell.as_ref().and_then(read_cell);
    structure.secondary = helices
        .iter()
        .chain(&strands)
        .flat_map(read_secondary)
        .collect();
    if let Some(table) = bonds {
        connections::add(&mut structure, &table, &keys);
    }
    if let (Some(parts), Some(operators)) = (parts, operators) {
        match assemblies::read(&parts, &operators) {
            Err(error) if request.wants_assembly() => return Err(error),
            assemblies => structure.assemblies = assemblies.unwrap_or_default(),
        }
    }
    Ok(structure)
}

fn read_cell((category, rows): &Table) -> Option<Cell> {
    let names = [
        "length_a",
        "length_b",
        "length_c",
        "angle_alpha",
        "angle_beta",
        "angle_gamma",
    ];
    let value = |name| number(rows.first()?[category.find(name)?]).try_number();
    let cell = Cell::from_parameters(names.map(|name| value(name).unwrap_or(0.0)))?;
    Some(cell.in_setting(Setting::Nominal))
}

/// `_struct_conf` lists helices, and in a predicted model also strands and turns.
fn read_secondary((category, rows): &Table) -> Vec<SecondaryRecord> {
    let either = |end: &str, name: &str| {
        ["auth", "label"]
            .iter()
            .find_map(|scheme| category.find(&format!("{end}_{scheme}_{name}")))
    };
    let (kind, chain) = (category.find("conf_type_id"), either("beg", "asym_id"));
    let ends = ["beg", "end"].map(|end| {
        (
            either(end, "seq_id"),
            category.find(&format!("pdbx_{end}_PDB_ins_code")),
        )
    });
    let record = |row: &Vec<_>| {
        let kind = match text(row, kind) {
            [b'H', b'E', b'L', b'X', ..] => Secondary::Helix,
            b"STRN" | b"" => Secondary::Strand,
            _ => return None,
        };
        let ends =
            ends.map(|(number, code)| (number.and_then(|it| row[it].integer()), text(row, code)));
        secondary_record(kind, text(row, chain), ends)
    };
    // Polyproline helices have no hydrogen bonds, and are drawn as coil.
    let drawn = rows.iter().filter(|row| text(row, kind) != b"HELX_LH_PP_P");
    drawn.filter_map(record).collect()
}

fn atoms<'a>(
    category: &Category,
    parser: &mut Parser<'a>,
    request: Request,
    keys: &mut Vec<AtomKey<'a>>,
) -> Result<Structure> {
    let [x, y, z] = ["Cartn_x", "Cartn_y", "Cartn_z"].map(|name| category.require(name));
    let (x, y, z) = (x?, y?, z?);
    let find = |name| category.find(name);
    let either = |first, second| find(first).or(find(second));
    // People know chains and residues by the authors' names, as PDB files have them.
    let chain = either("auth_asym_id", "label_asym_id");
    let numbers = [find("auth_seq_id"), find("label_seq_id")];
    let unit = either("label_asym_id", "auth_asym_id");
    let residue = either("label_comp_id", "auth_comp_id");
    let name = either("label_atom_id", "auth_atom_id");
    let (insertion, alternate) = (find("pdbx_PDB_ins_code"), find("label_alt_id"));
    let (symbol, model) = (find("type_symbol"), find("pdbx_PDB_model_num"));
    let (mut values, wanted) = request.columns(|name| match column_name(name).as_str() {
        "bfactor" => find("B_iso_or_equiv"),
        name => category.find(name),
    });
    let wants_bonds = request.wants_bonds();

    let key_columns = KeyColumns::of_atoms(category);

    let (mut structure, mut sites) = (Structure::default(), Sites::default());
    let (mut models, mut row) = (Interner::default(), Vec::new());
    while parser.row(&mut row)? {
        let frame = models.index(text(&row, model)) as usize;
        structure.frames = structure.frames.max(frame + 1);
        if frame != request.frame {
            continue;
        }
        let site = Site {
            label: AtomLabel {
                name: text(&row, name),
                residue: text(&row, residue),
                symbol: text(&row, symbol),
                is_aligned: false,
            },
            chain: text(&row, chain),
            unit: text(&row, unit),
            number: numbers.iter().find_map(|&column| row[column?].integer()),
            insertion: text(&row, insertion),
            alternate: text(&row, alternate),
        };
        let coordinate = |column: usize| number(row[column]).number("a coordinate");
        let position = Point3::new(coordinate(x)?, coordinate(y)?, coordinate(z)?);
        if sites.add(&mut structure, &site) {
            structure.positions.push(position);
            for (column, &place) in values.iter_mut().zip(&wanted) {
                column
                    .values
                    .push(number(row[place]).try_number().unwrap_or(f64::NAN));
            }
            if wants_bonds {
                keys.push(key_columns.key(&row));
            }
        }
    }
    sites.finish(&mut structure);
    structure.values = values;
    let known = [("occupancy", "occupancy"), ("bfactor", "B_iso_or_equiv")];
    let present = known.iter().filter(|(_, column)| find(column).is_some());
    structure.columns = present.map(|&(name, _)| name.to_owned()).collect();
    Ok(structure)
}

/// Finds the models only where each row of `_atom_site` is one line, and each model one run of rows.
pub fn index(scanner: &mut Scanner) -> FrameIndex {
    index_rows(scanner).unwrap_or_default()
}

fn index_rows(scanner: &mut Scanner) -> Option<FrameIndex> {
    let mut index = FrameIndex::default();
    let (mut columns, mut model_column) = (0, None);
    loop {
        scanner.advance().then_some(())?;
        match scanner
            .line()
            .bytes
            .trim_ascii()
            .strip_prefix(b"_atom_site.")
        {
            Some(name) if name.eq_ignore_ascii_case(b"pdbx_PDB_model_num") => {
                (model_column, columns) = (Some(columns), columns + 1);
            }
            Some(_) => columns += 1,
            None if columns > 0 => break,
            None => {}
        }
        scanner.copy_line(&mut index.head);
    }

    let (mut models, mut current, mut has_line) = (HashSet::new(), Vec::new(), true);
    while scanner.line().words().count() == columns {
        let model = scanner.line().words().nth(model_column?)?.bytes;
        if model != current {
            current = model.to_vec();
            models.insert(current.clone()).then_some(())?;
            index.marks.push(scanner.start);
        }
        has_line = scanner.advance();
    }
    index.marks.push(scanner.start);

    let (mut tail, mut has_ended) = (Vec::new(), false);
    while has_line {
        let line = scanner.line().bytes.trim_ascii();
        if !has_ended && !matches!(line, [] | [b'#', ..]) {
            let starts = [&b"_"[..], b"loop_", b"data_"];
            has_ended = starts.iter().any(|start| line.starts_with(start));
            has_ended.then_some(())?;
        }
        scanner.copy_line(&mut tail);
        has_line = scanner.advance();
    }
    index.shared.push((None, tail));
    Some(index)
}
