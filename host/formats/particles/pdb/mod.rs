//! The Protein Data Bank's format of fixed columns.

mod biomt;

use std::collections::HashMap;

use nalgebra::Point3;

use super::Request;
use super::elements::Element;
use super::lines::{Lines, Span};
use super::residues::{Labels, Site, guess_element, is_polymer};
use super::structure::Structure;
use crate::Result;

/// The numbers that can be coloured by, with their first and last columns.
const COLUMNS: [(&str, usize, usize); 2] = [("occupancy", 55, 60), ("bfactor", 61, 66)];

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut structure = Structure::default();
    let mut labels = Labels::default();
    let (mut serials, mut connections, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
    let column = COLUMNS.iter().find(|(name, ..)| {
        request
            .column
            .is_some_and(|wanted| wanted.eq_ignore_ascii_case(name))
    });
    let mut is_in_frame = false;
    for line in Lines::new(text) {
        match line.columns(1, 6).bytes {
            record if is_atom(record) => {
                structure.frames += usize::from(!is_in_frame);
                is_in_frame = true;
                if structure.frames - 1 != request.frame {
                    continue;
                }
                let site = site(line);
                if !labels.add(&mut structure, &site, kind(line, site.residue)) {
                    continue;
                }
                let coordinate = |first| line.columns(first, first + 7).number("a coordinate");
                let position = Point3::new(coordinate(31)?, coordinate(39)?, coordinate(47)?);
                structure.positions.push(position);
                if let Some(&(_, first, last)) = column {
                    let value = line.columns(first, last).try_number();
                    structure.values.push(value.unwrap_or(f64::NAN));
                }
                if request.bonds {
                    serials.push(line.columns(7, 11).bytes);
                }
            }
            b"MODEL" | b"ENDMDL" | b"END" => is_in_frame = false,
            b"CONECT" if request.bonds => connections.push((structure.frames, line)),
            b"REMARK" if line.columns(7, 10).bytes == b"350" => remarks.push(line),
            _ => {}
        }
    }
    labels.finish(&mut structure);
    structure.columns = COLUMNS.map(|(name, ..)| name.to_owned()).into();
    // Frames either have bonds of their own, or share those of the file.
    if connections
        .iter()
        .any(|(frames, _)| frames.checked_sub(1) == Some(request.frame))
    {
        connections.retain(|(frames, _)| frames.checked_sub(1) == Some(request.frame));
    }
    connect(
        &mut structure,
        &serials,
        connections.iter().map(|&(_, line)| line),
    );
    match biomt::assemblies(&remarks) {
        Err(error) if request.assembly => return Err(error),
        assemblies => structure.assemblies = assemblies.unwrap_or_default(),
    }
    Ok(structure)
}

/// Long serial numbers run into the record's name.
#[inline]
pub fn is_atom(record: &[u8]) -> bool {
    matches!(
        record,
        b"HETATM" | b"ATOM" | [b'A', b'T', b'O', b'M', b' ' | b'0'..=b'9', ..]
    )
}

fn site(line: Span) -> Site {
    // Column 21 is spare: simulations lengthen residue names into it, and large entries chains.
    let short = line.columns(18, 20).bytes;
    let has_long_chain = !line.columns(21, 21).is_blank() && (is_polymer(short) || short == b"HOH");
    let (residue, chain) = match has_long_chain {
        true => (short, line.columns(21, 22).bytes),
        false => (line.columns(18, 21).bytes, line.columns(22, 22).bytes),
    };
    let segment = || line.columns(73, 76).bytes;
    Site {
        chain: if chain.is_empty() { segment() } else { chain },
        unit: chain,
        residue,
        number: residue_number(line.columns(23, 26)),
        insertion: line.columns(27, 27).bytes,
        alternate: line.columns(17, 17).bytes,
    }
}

/// After 9999 come `A000` to `ZZZZ`, in base 36.
fn residue_number(field: Span) -> Option<i64> {
    field.integer().or_else(|| {
        field
            .bytes
            .first()
            .filter(|first| first.is_ascii_uppercase())?;
        let number = i64::from_str_radix(str::from_utf8(field.bytes).ok()?, 36).ok()?;
        Some(number - 10 * 36_i64.pow(3) + 10_000)
    })
}

/// The element's symbol, or failing that the atom's name.
fn kind<'a>(line: Span<'a>, residue: &[u8]) -> &'a [u8] {
    let name = line.columns(13, 16).bytes;
    let element = Element::from_symbol(line.columns(77, 78).bytes).or_else(|| {
        let is_hetero = line.bytes[0] == b'H' || matches!(residue, b"" | b"MOL" | b"UNL");
        guess_element(name, residue, is_hetero && !line.columns(13, 13).is_blank())
    });
    element.map_or(name, |element| element.symbol().as_bytes())
}

/// Adds the bonds of CONECT records. Serial numbers are compared as text, so any scheme works.
fn connect<'a>(
    structure: &mut Structure,
    serials: &[&[u8]],
    lines: impl Iterator<Item = Span<'a>>,
) {
    let mut atoms = HashMap::new();
    for (&serial, index) in serials.iter().zip(0..) {
        atoms
            .entry(serial)
            .and_modify(|atom| *atom = None)
            .or_insert(Some(index));
    }
    for line in lines {
        let field =
            |first| Some(line.columns(first, first + 4).bytes).filter(|field| !field.is_empty());
        let from = field(7).and_then(|serial| atoms.get(serial));
        for to in [12, 17, 22, 27].into_iter().filter_map(field) {
            match (from, atoms.get(to)) {
                (Some(&Some(from)), Some(&Some(to))) => structure.bonds.push([from, to]),
                _ => structure.warnings.add(
                    "CONECT records are ignored where a serial number names no drawn atom, or several",
                ),
            }
        }
    }
}
