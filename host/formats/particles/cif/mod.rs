//! PDBx/mmCIF.

mod assemblies;
mod connections;
mod syntax;

use nalgebra::Point3;

use self::connections::AtomKey;
use self::syntax::{Category, Parser};
use super::Request;
use super::lines::Span;
use super::residues::{Labels, Site, guess_element};
use super::structure::{Names, Structure};
use crate::Result;

/// A category with all its rows.
type Table<'a> = (Category<'a>, Vec<Vec<Span<'a>>>);

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut parser = Parser::new(text)?;
    let (mut structure, mut keys) = (Structure::default(), Vec::new());
    let (mut bonds, mut parts, mut operators, mut other_atoms) = (None, None, None, None);
    while let Some(category) = parser.category()? {
        let table = match category.name.as_str() {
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
            "_struct_conn" if request.bonds => &mut bonds,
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
        let cause = "this CIF describes a small molecule or a crystal, and only mmCIF is read";
        return Err(place.error(cause).advise("Convert it to XYZ or PDB"));
    }
    if let Some(table) = bonds {
        connections::add(&mut structure, &table, &keys);
    }
    if let (Some(parts), Some(operators)) = (parts, operators) {
        match assemblies::read(&parts, &operators) {
            Err(error) if request.assembly => return Err(error),
            assemblies => structure.assemblies = assemblies.unwrap_or_default(),
        }
    }
    Ok(structure)
}

/// The value in a column that may be missing.
#[inline]
fn text<'a>(row: &[Span<'a>], column: Option<usize>) -> &'a [u8] {
    column.map_or(&[], |column| row[column].bytes)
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
    let number = either("auth_seq_id", "label_seq_id");
    let unit = either("label_asym_id", "auth_asym_id");
    let residue = either("label_comp_id", "auth_comp_id");
    let name = either("label_atom_id", "auth_atom_id");
    let (insertion, alternate) = (find("pdbx_PDB_ins_code"), find("label_alt_id"));
    let (symbol, model) = (find("type_symbol"), find("pdbx_PDB_model_num"));
    let column = request
        .column
        .and_then(|name| match name.eq_ignore_ascii_case("bfactor") {
            true => find("B_iso_or_equiv"),
            false => category.find(name),
        });

    let (mut structure, mut labels) = (Structure::default(), Labels::default());
    let (mut models, mut row) = (Names::default(), Vec::new());
    while parser.row(&mut row)? {
        let frame = models.index(text(&row, model)) as usize;
        structure.frames = structure.frames.max(frame + 1);
        if frame != request.frame {
            continue;
        }
        let site = Site {
            chain: text(&row, chain),
            unit: text(&row, unit),
            residue: text(&row, residue),
            number: number.and_then(|column| row[column].integer()),
            insertion: text(&row, insertion),
            alternate: text(&row, alternate),
        };
        let name = text(&row, name);
        let kind = match text(&row, symbol) {
            [] => guess_element(name, site.residue, false)
                .map_or(name, |element| element.symbol().as_bytes()),
            symbol => symbol,
        };
        let coordinate = |column: usize| row[column].number("a coordinate");
        let position = Point3::new(coordinate(x)?, coordinate(y)?, coordinate(z)?);
        if labels.add(&mut structure, &site, kind) {
            structure.positions.push(position);
            let value = column.map(|column| row[column].try_number().unwrap_or(f64::NAN));
            structure.values.extend(value);
            if request.bonds {
                keys.push([site.unit, text(&row, number), site.insertion, name]);
            }
        }
    }
    labels.finish(&mut structure);
    let known = [("occupancy", "occupancy"), ("bfactor", "B_iso_or_equiv")];
    let present = known.iter().filter(|(_, column)| find(column).is_some());
    structure.columns = present.map(|&(name, _)| name.to_owned()).collect();
    Ok(structure)
}
