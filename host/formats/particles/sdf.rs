//! MDL's molfiles, V2000 and V3000, and SDF files of several.

use std::borrow::Cow;

use foldhash::HashMap;
use nalgebra::Point3;

use super::frames::{FrameIndex, Mark, Scanner};
use super::lines::{Lines, Span};
use super::request::Request;
use crate::Result;
use crate::molecule::{Interner, Labels, Structure, kinds_of_labels};

/// Each molecule is a frame.
pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let marks = index(&mut Scanner::new(Cow::Borrowed(text), None)).marks;
    let frames = marks.len().saturating_sub(1);
    if request.frame >= frames {
        return Ok(Structure {
            frames,
            ..Structure::default()
        });
    }
    let [start, end] = [0, 1].map(|next| marks[request.frame + next].offset as usize);
    let mut lines = Lines::starting_at(&text[..end], start);
    // Copying and pasting often loses or adds blank lines above the counts.
    let is_counts = |line: Span| {
        [b"V2000", b"V3000"]
            .iter()
            .any(|it| line.bytes.trim_ascii_end().ends_with(*it))
    };
    for _ in 0..lines.clone().take(8).position(is_counts).unwrap_or(3) {
        lines.next();
    }
    let counts = lines.require("the counts of atoms and bonds")?;
    let mut molecule = Molecule::default();
    match counts.bytes.trim_ascii_end().ends_with(b"V3000") {
        true => molecule.read_v3000(lines)?,
        false => molecule.read_v2000(counts, lines)?,
    }
    let Molecule {
        mut structure,
        symbols,
        ..
    } = molecule;
    let kinds = kinds_of_labels(&symbols.values, Labels::Elements, &mut structure.warnings);
    structure.set_kinds(kinds);
    Ok(Structure {
        lists_all_bonds: !structure.bonds.is_empty(),
        frames,
        ..structure
    })
}

pub fn index(scanner: &mut Scanner) -> FrameIndex {
    let (mut marks, mut start, mut is_open) = (Vec::new(), Some(Mark::default()), false);
    while scanner.advance() {
        let (line, mark) = (scanner.line(), *start.get_or_insert(scanner.start));
        if line.bytes.starts_with(b"$$$$") {
            (start, is_open) = (None, false);
        } else if !is_open && !line.is_blank() {
            marks.push(mark);
            is_open = true;
        }
    }
    marks.extend((!marks.is_empty()).then_some(scanner.start));
    FrameIndex {
        marks,
        ..FrameIndex::default()
    }
}

#[derive(Default)]
struct Molecule<'a> {
    structure: Structure,
    symbols: Interner<&'a [u8]>,
    /// The index of the atom that has each number.
    atoms: HashMap<usize, u32>,
}

impl<'a> Molecule<'a> {
    fn add_atom(&mut self, number: usize, symbol: Span<'a>, [x, y, z]: [Span; 3]) -> Result<()> {
        let coordinate = |field: Span| field.number("a coordinate");
        self.atoms
            .insert(number, self.structure.positions.len() as u32);
        self.structure
            .positions
            .push(Point3::new(coordinate(x)?, coordinate(y)?, coordinate(z)?));
        self.structure
            .kind_of
            .push(self.symbols.index(symbol.bytes));
        Ok(())
    }

    fn add_bond(&mut self, [from, to]: [Span; 2]) -> Result<()> {
        const WHAT: &str = "the number of one of the atoms";
        let atom = |field: Span| {
            self.atoms
                .get(&field.count(WHAT)?)
                .copied()
                .ok_or_else(|| field.unexpected(WHAT))
        };
        let bond = [atom(from)?, atom(to)?];
        self.structure.bonds.push(bond);
        Ok(())
    }

    fn read_v2000(&mut self, counts: Span, mut lines: Lines<'a>) -> Result<()> {
        let atoms = counts.columns(1, 3).count("the number of atoms")?;
        let bonds = counts.columns(4, 6).count("the number of bonds")?;
        for number in 1..=atoms {
            let line = lines.require("the last atom")?;
            self.add_atom(
                number,
                line.columns(32, 34),
                [1, 11, 21].map(|first| line.columns(first, first + 9)),
            )?;
        }
        for _ in 0..bonds {
            let line = lines.require("the last bond")?;
            self.add_bond([line.columns(1, 3), line.columns(4, 6)])?;
        }
        Ok(())
    }

    fn read_v3000(&mut self, mut lines: Lines<'a>) -> Result<()> {
        let (mut block, mut words) = (&b""[..], Vec::new());
        loop {
            let line = lines.require("`M  V30 END CTAB`")?;
            words.extend(line.words().skip(2));
            // A dash at the end carries a record on to the next line.
            if words.pop_if(|last: &mut Span| last.bytes == b"-").is_some() {
                continue;
            }
            match (block, &std::mem::take(&mut words)[..]) {
                (_, [first, name]) if first.bytes == b"BEGIN" => block = name.bytes,
                (_, [first, name]) if first.bytes == b"END" && name.bytes == b"CTAB" => {
                    return Ok(());
                }
                (_, [first, _]) if first.bytes == b"END" => block = b"",
                (b"ATOM", &[number, symbol, x, y, z, ..]) => {
                    self.add_atom(number.count("an atom's number")?, symbol, [x, y, z])?
                }
                (b"BOND", &[_, _, from, to, ..]) => self.add_bond([from, to])?,
                (b"ATOM", _) => {
                    return Err(line.unexpected("an atom's number, symbol and position"));
                }
                (b"BOND", _) => return Err(line.unexpected("a bond's number, order and two atoms")),
                _ => {}
            }
        }
    }
}
