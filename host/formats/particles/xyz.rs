//! XYZ and extended XYZ: frames of a count, a comment and a line for each atom.

use super::columns::{Columns, LAST_FRAME_CUT, Role, cut_short};
use super::lines::{Lines, Span};
use super::structure::Structure;
use super::{Request, cloud};
use crate::Result;
use crate::text::to_text;

/// No real file comes near this, and it keeps a wrong count from taking memory.
const MOST_COLUMNS: usize = 100_000;

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut lines = Lines::new(text);
    if is_cloud(lines.clone()) {
        return cloud::read(text, request);
    }
    let (mut structure, mut frames, mut warning) = (Structure::default(), 0, None);
    while let Some(header) = lines.next_filled() {
        let Some(count) = count(header) else {
            if header.words().count() >= 4 && header.words().skip(1).take(3).all(is_number) {
                let error = header.error("this atom is one more than its frame declares");
                return Err(error.advise("Correct the count on the frame's first line"));
            }
            warning = Some("the text after the last frame is ignored");
            break;
        };
        let comment = lines.next().unwrap_or(header);
        let body = lines.clone();
        let found = lines.skip_filled(count);
        if found < count && frames == 0 {
            return Err(cut_short(header, count, found));
        } else if found < count {
            warning = Some(LAST_FRAME_CUT);
            break;
        }
        if frames == request.frame {
            let columns = match properties(comment) {
                Some(properties) => declared_columns(properties)?,
                None => plain_columns(comment, body.clone().next_filled()),
            };
            structure = columns.read(body, count, request.column)?;
        }
        frames += 1;
    }
    structure.frames = frames;
    warning.inspect(|warning| structure.warnings.add(warning));
    Ok(structure)
}

fn is_number(word: Span) -> bool {
    word.try_number().is_some()
}

/// The number of atoms, if the line starts with that and holds no other number.
pub fn count(line: Span) -> Option<usize> {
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

/// Scanners use the same extension, with no count line or with no comment after it.
fn is_cloud(mut lines: Lines) -> bool {
    let Some(count) = lines.next_filled().and_then(count) else {
        return true;
    };
    let is_point = |line: Span| line.words().count() >= 3 && line.words().all(is_number);
    lines.clone().take(2).all(is_point) && lines.skip_filled(usize::MAX) == count
}

/// The value of `Properties=` in a comment line.
fn properties(comment: Span) -> Option<Span> {
    let mut words = comment.split(|byte| byte <= b' ' || matches!(byte, b'=' | b'"' | b'\''));
    let mut is_key = false;
    words.find(|word| {
        let follows_key =
            std::mem::replace(&mut is_key, word.bytes.eq_ignore_ascii_case(b"properties"));
        follows_key && word.bytes.contains(&b':')
    })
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
        kinds_are_types: comment.bytes.trim_ascii().starts_with(b"Atoms. Timestep"),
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
        columns.kinds_are_types = kind_rank == 1;
    }
    match columns.roles.contains(&Role::Position(0)) {
        true => Ok(columns),
        false => Err(malformed()),
    }
}
