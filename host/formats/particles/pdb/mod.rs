//! The Protein Data Bank's format of fixed columns.

mod biomt;

use std::collections::HashMap;

use nalgebra::Point3;

use super::frames::{Ending, FrameIndex, LAST_FRAME_CUT, Mark, Scanner, cut_short};
use super::lines::{Lines, Span};
use super::request::Request;
use super::sites::{Site, Sites, column_name, secondary_record, time_in_title};
use crate::Result;
use crate::molecule::{
    AtomLabel, Cell, Secondary, SecondaryRecord, Setting, Structure, is_among, is_polymer,
};

/// The numbers that can be coloured by, with their first and last columns.
const COLUMNS: [(&str, usize, usize); 2] = [("occupancy", 55, 60), ("bfactor", 61, 66)];
/// The names that force fields give to protonated and otherwise changed amino acids.
const LONG_RESIDUES: &str = "ARGN ASNH ASPH ASPP CYS1 CYS2 CYSD CYSH CYSP GLNH GLUH GLUP HIS1 HIS2 \
    HISA HISB HISD HISE HISH HISP LYSH LYSN SERP THRP TYRP";

/// Reads a file whose models are frames.
pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    read_models(text, request, false)
}

/// Reads a biological assembly as the PDB distributes it, whose models are copies that stand
/// together. Those of an NMR entry are still alternatives.
pub fn read_assembly(text: &[u8], request: Request) -> Result<Structure> {
    let is_nmr = Lines::new(text)
        .take_while(|line| !is_atom(line.columns(1, 6).bytes))
        .filter(|line| line.bytes.starts_with(b"EXPDTA"))
        .any(|line| line.words().any(|word| word.bytes.starts_with(b"NMR")));
    read_models(text, request, !is_nmr)
}

fn read_models(text: &[u8], request: Request, are_copies: bool) -> Result<Structure> {
    let (mut structure, mut sites) = (Structure::default(), Sites::default());
    let (mut models, mut site_reader) = (Models::default(), SiteReader::default());
    let (mut serials, mut connections, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
    let mut cell = None;
    let (mut values, wanted) =
        request.columns(|name| COLUMNS.iter().find(|it| it.0 == column_name(name)));
    let wants_bonds = request.wants_bonds();
    for line in Lines::new(text) {
        let record = line.columns(1, 6).bytes;
        if models.meet(line, record) {
            let frame = if are_copies { 0 } else { models.count - 1 };
            if frame != request.frame || !sites.add(&mut structure, &site_reader.read(line)) {
                continue;
            }
            let coordinate = |first| line.columns(first, first + 7).number("a coordinate");
            let position = Point3::new(coordinate(31)?, coordinate(39)?, coordinate(47)?);
            structure.positions.push(position);
            for (column, &&(_, first, last)) in values.iter_mut().zip(&wanted) {
                let value = line.columns(first, last).try_number();
                column.values.push(value.unwrap_or(f64::NAN));
            }
            if wants_bonds {
                serials.push((models.count, line.columns(7, 11).bytes));
            }
            continue;
        }
        match record {
            b"CONECT" if wants_bonds => connections.push((models.count, line)),
            b"CRYST1" if cell.is_none() || models.count <= request.frame => cell = Some(line),
            b"HELIX" | b"SHEET" => structure.secondary.extend(read_secondary(line)),
            b"TITLE" if models.count <= request.frame => structure.time = time_in_title(line),
            b"REMARK" if line.columns(7, 10).bytes == b"350" => remarks.push(line),
            _ => {}
        }
    }
    let is_cut = !are_copies && models.is_last_cut();
    structure.frames = if are_copies {
        models.count.min(1)
    } else {
        models.count - usize::from(is_cut)
    };
    if is_cut {
        structure.warnings.add(LAST_FRAME_CUT);
    }
    sites.finish(&mut structure);
    structure.columns = COLUMNS.map(|(name, ..)| name.to_owned()).into();
    (structure.cell, structure.values) = (cell.and_then(read_cell), values);
    connect(&mut structure, &serials, &connections);
    match biomt::assemblies(&remarks) {
        _ if are_copies => {}
        Err(error) if request.wants_assembly() => return Err(error),
        assemblies => structure.assemblies = assemblies.unwrap_or_default(),
    }
    Ok(structure)
}

/// A frame runs from the first `TITLE`, `CRYST1` or atom after the frame before.
pub fn index(scanner: &mut Scanner) -> FrameIndex {
    const SHARED: [&[u8]; 5] = [b"REMARK 350", b"CRYST1", b"CONECT", b"HELIX ", b"SHEET "];
    let mut index = FrameIndex {
        shared: SHARED.map(|record| (Some(record), Vec::new())).into(),
        ..FrameIndex::default()
    };
    // The frame in which each of those records first occurs.
    let mut homes = [None; SHARED.len()];
    let (mut models, mut start) = (Models::default(), Some(Mark::default()));
    while scanner.advance() {
        let line = scanner.line();
        let record = line.columns(1, 6).bytes;
        if models.meet(line, record) {
            if models.count > index.marks.len() {
                index.marks.push(start.unwrap_or(scanner.start));
            }
            start = None;
        } else if record == b"TITLE" {
            start.get_or_insert(scanner.start);
        } else if let Some(kind) = SHARED.iter().position(|name| line.bytes.starts_with(name)) {
            if record == b"CRYST1" {
                start.get_or_insert(scanner.start);
            }
            if *homes[kind].get_or_insert(models.count) == models.count {
                scanner.copy_line(&mut index.shared[kind].1);
            }
        }
    }
    if models.is_last_cut() {
        index.ending = Ending::CutShort(cut_short(models.before.0, models.last.0));
    } else {
        index.marks.push(scanner.start);
    }
    index
}

/// Counts the models, which `MODEL`, `ENDMDL` or `END` separate.
#[derive(Default)]
struct Models {
    count: usize,
    is_open: bool,
    /// The atoms of the latest model and the length of its last line, up to the end of z.
    last: (usize, usize),
    before: (usize, usize),
}

impl Models {
    /// Takes note of a line, and says whether it is an atom.
    #[inline]
    fn meet(&mut self, line: Span, record: &[u8]) -> bool {
        if !is_atom(record) {
            self.is_open &= !matches!(record, b"MODEL" | b"ENDMDL" | b"END");
            return false;
        }
        if !self.is_open {
            (self.count, self.is_open) = (self.count + 1, true);
            self.before = std::mem::take(&mut self.last);
        }
        self.last = (self.last.0 + 1, line.bytes.len().min(54));
        true
    }

    /// Whether the last model has no end, and is shorter than the one before.
    fn is_last_cut(&self) -> bool {
        self.is_open && self.last < self.before
    }
}

/// Long serial numbers run into the record's name.
#[inline]
fn is_atom(record: &[u8]) -> bool {
    matches!(
        record,
        b"HETATM" | b"ATOM" | [b'A', b'T', b'O', b'M', b' ' | b'0'..=b'9', ..]
    )
}

/// Column 21 is spare: simulations lengthen residue names into it, and large entries chains. The
/// atoms before tell which it is.
#[derive(Default)]
struct SiteReader<'a> {
    /// The chain and the residue number of the atom before.
    before: (&'a [u8], Option<i64>),
    long_chains: foldhash::HashSet<&'a [u8]>,
}

impl<'a> SiteReader<'a> {
    #[inline]
    fn read(&mut self, line: Span<'a>) -> Site<'a> {
        // Some programs let a fifth digit of the number take the insertion code's place.
        let number_end = 26 + usize::from(line.bytes.get(26).is_some_and(u8::is_ascii_digit));
        let number = residue_number(line.columns(23, number_end));
        let residue_end = 21 - usize::from(self.has_long_chain(line, number));
        let residue = line.columns(18, residue_end).bytes;
        let chain = line.columns(residue_end + 1, 22).bytes;
        self.before = (chain, number);
        let is_hetero = line.bytes[0] == b'H' || matches!(residue, b"" | b"MOL" | b"UNL");
        Site {
            label: AtomLabel {
                name: line.columns(13, 16).bytes,
                residue,
                // Old entries number their lines in these columns.
                symbol: Some(line.columns(77, 78).bytes)
                    .filter(|symbol| symbol.iter().all(u8::is_ascii_alphabetic))
                    .unwrap_or_default(),
                is_aligned: is_hetero && !line.columns(13, 13).is_blank(),
            },
            // A segment's name stands in for a missing chain.
            chain: if chain.is_empty() {
                line.columns(73, 76).bytes
            } else {
                chain
            },
            unit: chain,
            number,
            insertion: line.columns(number_end + 1, 27).bytes,
            alternate: line.columns(17, 17).bytes,
        }
    }

    #[inline]
    fn has_long_chain(&mut self, line: Span<'a>, number: Option<i64>) -> bool {
        let chain = line.columns(21, 22).bytes;
        if chain.len() < 2 {
            return false;
        } else if self.long_chains.contains(chain) {
            return true;
        }
        let step = number.zip(self.before.1).map(|(now, before)| now - before);
        let continues_chain = self.before.0 == &chain[1..] && matches!(step, Some(0 | 1));
        let short = line.columns(18, 20).bytes;
        !continues_chain
            && (is_polymer(short) || short == b"HOH")
            && !is_among(line.columns(18, 21).bytes, LONG_RESIDUES)
            && self.long_chains.insert(chain)
    }
}

/// After 9999 come `A000` to `ZZZZ` in base 36, and then `a000` to `zzzz`.
fn residue_number(field: Span) -> Option<i64> {
    const BLOCK: i64 = 36_i64.pow(3);
    field.integer().or_else(|| {
        let first = match field.bytes.first()? {
            b'A'..=b'Z' => 10_000,
            b'a'..=b'z' => 10_000 + 26 * BLOCK,
            _ => return None,
        };
        let number = i64::from_str_radix(str::from_utf8(field.bytes).ok()?, 36).ok()?;
        Some(first + number - 10 * BLOCK)
    })
}

fn read_cell(line: Span) -> Option<Cell> {
    let fields = [(7, 15), (16, 24), (25, 33), (34, 40), (41, 47), (48, 54)];
    let number = |(first, last)| line.columns(first, last).try_number();
    let cell = Cell::from_parameters(fields.map(|field| number(field).unwrap_or(0.0)))?;
    Some(cell.in_setting(Setting::Nominal))
}

fn read_secondary(line: Span) -> Option<SecondaryRecord> {
    let (kind, chain, first) = match line.bytes[0] {
        b'H' => (Secondary::Helix, 20, 22),
        _ => (Secondary::Strand, 22, 23),
    };
    let end = |start| {
        (
            residue_number(line.columns(start, start + 3)),
            line.columns(start + 4, start + 4).bytes,
        )
    };
    secondary_record(
        kind,
        line.columns(chain - 1, chain).bytes,
        [end(first), end(34)],
    )
}

/// Adds the bonds of CONECT records. Atoms and records come with the numbers of their models.
/// Serial numbers are compared as text, so any scheme works.
fn connect(structure: &mut Structure, serials: &[(usize, &[u8])], lines: &[(usize, Span)]) {
    let mut indices = 0..;
    for model in serials.chunk_by(|a, b| a.0 == b.0) {
        let mut atoms = HashMap::new();
        for (&(_, serial), index) in model.iter().zip(&mut indices) {
            (atoms.entry(serial))
                .and_modify(|atom| *atom = None)
                .or_insert(Some(index));
        }
        // A model either has records of its own, or shares the file's first ones.
        let groups = || lines.chunk_by(|a, b| a.0 == b.0);
        let own = groups().find(|group| group[0].0 == model[0].0);
        for (_, line) in own.or(groups().next()).unwrap_or_default() {
            let field =
                |first| Some(line.columns(first, first + 4).bytes).filter(|it| !it.is_empty());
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
}
