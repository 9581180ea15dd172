//! XYZ and extended XYZ: frames of a count, a comment and a line for each atom.

use super::columns::{Columns, Role};
use super::frames::{self, Ending, FrameHeader, FrameIndex, Scanner};
use super::lines::{Lines, Span};
use super::request::Request;
use super::table;
use crate::Result;
use crate::molecule::{Cell, Labels, Structure};
use crate::text::to_text;

/// No real file comes near this, and it keeps a wrong count from taking memory.
const MOST_COLUMNS: usize = 100_000;

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut lines = Lines::new(text)
        .filled()
        .skip_while(|&line| is_between_frames(line));
    let Some(count) = lines.next().and_then(count) else {
        return table::read_xyz(text, request);
    };
    if let Some(atom) = lines.clone().take(2).find(|&line| is_tinker_atom(line)) {
        let error = atom.error("this is Tinker's XYZ format, with numbered atoms and their bonds");
        return Err(error.advise("Convert it with Tinker's xyzpdb, or with Open Babel as txyz"));
    }
    // Scanners and people leave the comment out.
    let is_point = |line: Span| line.words().count() >= 3 && line.words().all(is_number);
    let is_row = |line: Span| is_point(line) || is_atom(line);
    if lines.clone().take(2).all(is_row) && !has_blank_comment(text) && lines.count() == count {
        return table::read_xyz(text, request);
    }
    frames::read_counted(text, request, index, read_frame)
}

fn has_blank_comment(text: &[u8]) -> bool {
    let mut lines = Lines::new(text).skip_while(|&line| count(line).is_none());
    lines.nth(1).is_some_and(Span::is_blank)
}

pub fn index(scanner: &mut Scanner) -> FrameIndex {
    let is_cut = |line: Span, before: Span| {
        let tails = Vec::from_iter(before.words().map(frames::tail));
        let is_fixed = matches!(tails[..], [.., x, y, z] if x == y && y == z);
        frames::ends_early(line, before, is_fixed)
    };
    frames::index_counted(scanner, header, is_cut)
}

/// Moves to the next frame's comment.
fn header(scanner: &mut Scanner) -> std::result::Result<FrameHeader, Ending> {
    while scanner.advance_filled() {
        let line = scanner.line();
        if let Some(count) = count(line) {
            let (start, line) = (scanner.start, scanner.line_number());
            scanner.advance();
            return Ok(FrameHeader { start, count, line });
        } else if is_between_frames(line) {
            continue;
        } else if is_atom(line) {
            let error = line.error("this atom is one more than its frame declares");
            let error = error.advise("Correct the count on the frame's first line");
            return Err(Ending::Fault(scanner.locate(error)));
        }
        return Err(Ending::OtherText);
    }
    Err(Ending::Nothing)
}

/// ORCA parts frames by `>`, and ASE and AMS follow the atoms with the cell's edges.
fn is_between_frames(line: Span) -> bool {
    let first = line
        .words()
        .next()
        .map(|word| word.bytes.to_ascii_uppercase());
    matches!(
        first.as_deref(),
        Some([b'>' | b'#', ..] | [b'V', b'E', b'C', b'1'..=b'3'] | b"TV")
    )
}

fn read_frame(mut lines: Lines, request: Request) -> Result<Structure> {
    let count = lines.find_map(count).expect("the frame has a count");
    let comment = lines.next().unwrap_or(Span::of(&[]));
    let columns = match value_of(comment, "properties", |value| value.bytes.contains(&b':')) {
        Some(properties) => declared_columns(properties)?,
        None => plain_columns(comment, lines.clone().next_filled()),
    };
    let time = value_of(comment, "time", is_number).and_then(Span::try_number);
    Ok(Structure {
        cell: cell(comment),
        time: time.filter(|time| time.is_finite()),
        ..columns.read(lines.filled(), count, request)?
    })
}

/// The cell of an extended XYZ file, from `Lattice`, `Origin` and `pbc`.
fn cell(comment: Span) -> Option<Cell> {
    let words =
        |key| Some(value_of(comment, key, |_| true)?.split(|byte| byte <= b' ' || byte == b','));
    let numbers = |key| {
        words(key)?
            .map(|word| word.number("a length").ok())
            .collect::<Option<Vec<_>>>()
    };
    let cell = Cell::from_edges(numbers("lattice")?.as_chunks().0.try_into().ok()?)?;
    let origin = numbers("origin").and_then(|it| <[f64; 3]>::try_from(it).ok());
    let flags = words("pbc")
        .map(|words| Vec::from_iter(words.map(|it| !matches!(it.bytes[0], b'F' | b'f' | b'0'))));
    let is_periodic = flags.and_then(|it| it.try_into().ok()).unwrap_or([true; 3]);
    Some(
        cell.at(origin.unwrap_or_default().into())
            .repeating(is_periodic),
    )
}

fn is_atom(line: Span) -> bool {
    line.words()
        .skip(1)
        .take(3)
        .filter(|&word| is_number(word))
        .count()
        == 3
}

/// The number 1, a name, a position and a type.
fn is_tinker_atom(line: Span) -> bool {
    let words: Vec<_> = line.words().take(6).collect();
    matches!(words[..], [first, name, x, y, z, kind]
        if first.bytes == b"1" && !is_number(name) && [x, y, z].into_iter().all(is_number)
            && kind.integer().is_some())
}

fn is_number(word: Span) -> bool {
    word.try_number().is_some()
}

/// The number of atoms, if the line starts with that and holds no other number.
fn count(line: Span) -> Option<usize> {
    let mut words = line.words();
    let count = words.next()?.integer()?.try_into().ok()?;
    let is_numeric = |word: Span| {
        matches!(
            word.bytes[0],
            b'0'..=b'9' | b'-' | b'+' | b'.' | b',' | b';'
        )
    };
    (!words.next().is_some_and(is_numeric)).then_some(count)
}

/// The first value of a key that `fits`, in a comment line of `key=value` pairs.
fn value_of<'a>(comment: Span<'a>, wanted: &str, fits: fn(Span) -> bool) -> Option<Span<'a>> {
    let (mut rest, mut key, mut is_value) = (comment.columns(1, usize::MAX), &[][..], false);
    while !rest.bytes.is_empty() {
        let (token, length) = first_token(rest);
        if is_value && key.eq_ignore_ascii_case(wanted.as_bytes()) && fits(token) {
            return Some(token);
        }
        is_value = rest.bytes[0] == b'=';
        key = if is_value { key } else { token.bytes };
        rest = rest.columns(length + 1, usize::MAX);
    }
    None
}

/// A word, an equals sign or the text between quotes or brackets, and the bytes that it takes.
fn first_token(text: Span) -> (Span, usize) {
    let closer = match text.bytes[0] {
        b'{' => Some(b'}'),
        b'[' => Some(b']'),
        first => Some(first).filter(|first| matches!(first, b'"' | b'\'')),
    };
    let mut is_escaped = false;
    let closes = |&byte: &u8| {
        let was_escaped = is_escaped;
        is_escaped = byte == b'\\' && !was_escaped;
        Some(byte) == closer && !was_escaped
    };
    if let Some(length) = closer.and_then(|_| text.bytes[1..].iter().position(closes)) {
        return (text.columns(2, length + 1), length + 2);
    }
    let word = text
        .bytes
        .iter()
        .take_while(|&&byte| byte > b' ' && byte != b'=');
    let length = word.count().max(1);
    (text.columns(1, length), length)
}

/// An element and a position. Any further columns go by their numbers, from 1.
fn plain_columns(comment: Span, first: Option<Span>) -> Columns {
    let width = first.map_or(0, |line| line.words().count());
    let has_kind = width != 3 || !first.is_some_and(|line| line.words().all(is_number));
    let mut roles = Vec::from_iter(has_kind.then_some(Role::Kind));
    roles.extend([0, 1, 2].map(Role::Position));
    let extra = roles.len()..width;
    roles.extend(extra.clone().map(|_| Role::Unused));
    Columns {
        roles,
        names: extra.map(|k| ((k + 1).to_string(), k..k + 1)).collect(),
        // This is how LAMMPS signs its XYZ files.
        labels: match comment.bytes.trim_ascii().starts_with(b"Atoms. Timestep") {
            true => Labels::Types,
            false => Labels::Elements,
        },
    }
}

/// Reads `name:type:width` for each property.
fn declared_columns(properties: Span) -> Result<Columns> {
    let parts: Vec<_> = properties.split(|byte| byte == b':').collect();
    let malformed = || properties.unexpected("`Properties` as name:type:count, with `pos:R:3`");
    let (triples, []) = parts.as_chunks() else {
        return Err(malformed());
    };
    let mut columns = Columns::default();
    let (mut kind, mut kind_rank) = (None, 0);
    for [name, letter, width] in triples {
        let (name, start) = (to_text(name.bytes), columns.roles.len());
        let width = width
            .integer()
            .and_then(|width| usize::try_from(width).ok());
        let width = width.filter(|width| (1..=MOST_COLUMNS - start).contains(width));
        let width = width.ok_or_else(malformed)?;
        let (role, rank): (fn(usize) -> Role, _) = match (name.to_lowercase().as_str(), width) {
            ("pos" | "position" | "positions", 3) => (Role::Position, 0),
            ("color" | "colour", 3) => (Role::Color, 0),
            ("radius" | "radii", 1) => (|_| Role::Radius, 0),
            ("species" | "element" | "symbols", 1) => (|_| Role::Unused, 3),
            ("z" | "numbers", 1) => (|_| Role::Unused, 2),
            ("type", 1) => (|_| Role::Unused, 1),
            _ => (|_| Role::Unused, 0),
        };
        if role(0) != Role::Unused && columns.roles.contains(&role(0)) {
            return Err(malformed());
        }
        if rank > kind_rank {
            (kind, kind_rank) = (Some(start), rank);
        }
        columns.roles.extend((0..width).map(role));
        if matches!(letter.bytes, b"R" | b"I") {
            columns.names.push((name.to_string(), start..start + width));
            let part = |k| (format!("{name:.60}[{}]", k + 1), start + k..start + k + 1);
            columns
                .names
                .extend((0..width).filter(|_| width > 1).map(part));
        }
    }
    if let Some(kind) = kind {
        columns.roles[kind] = Role::Kind;
        if kind_rank == 1 {
            columns.labels = Labels::Types;
        }
    }
    match columns.roles.contains(&Role::Position(0)) {
        true => Ok(columns),
        false => Err(malformed()),
    }
}
