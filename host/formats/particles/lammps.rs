//! The text dumps of LAMMPS, in the styles `atom` and `custom`.

use nalgebra::{Matrix3, Vector3};

use super::columns::{Columns, Role};
use super::frames::{self, Ending, FrameHeader, FrameIndex, Scanner};
use super::lines::{Lines, Span};
use super::request::Request;
use crate::molecule::{Cell, Labels, Structure};
use crate::range::{out_of_range, stray_coordinate};
use crate::text::to_text;
use crate::{LoadError, Place, Result};
use gridray_scene::Transform;

/// The endings of the names of real coordinates, and of shares of the box. The first is the best.
const ENDINGS: [[&str; 2]; 2] = [["", "u"], ["s", "su"]];
const ADVICE: &str = "Write a text dump, with `dump atom` or `dump custom`";

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    frames::read_counted(text, request, index, read_frame)
}

pub fn index(scanner: &mut Scanner) -> FrameIndex {
    let mut is_first = true;
    let next = |scanner: &mut Scanner| header(scanner, std::mem::take(&mut is_first));
    // LAMMPS ends every line, so any shorter number is suspect.
    frames::index_counted(scanner, next, |line, before| {
        frames::ends_early(line, before, true)
    })
}

/// Moves to the next `ITEM: ATOMS`.
fn header(scanner: &mut Scanner, is_first: bool) -> std::result::Result<FrameHeader, Ending> {
    let (mut start, mut declared, mut is_count) = (None, None, false);
    let mut last_line = 0;
    while scanner.advance_filled() {
        let (line, fault) = (scanner.line(), |error| Ending::Fault(scanner.locate(error)));
        if is_comment(line) {
            continue;
        }
        last_line = scanner.line_number();
        let is_start = start.is_none();
        let start = *start.get_or_insert(scanner.start);
        let follows_count_item = std::mem::take(&mut is_count);
        match item(line) {
            None if scanner.lacks_line_end() && b"ITEM:".starts_with(line.bytes) => {}
            Some(item) if item.starts_with(b"ATOMS") => {
                let cause = "`ITEM: NUMBER OF ATOMS` must come before `ITEM: ATOMS`";
                let (count, line) = declared.ok_or_else(|| fault(line.error(cause)))?;
                return Ok(FrameHeader { start, count, line });
            }
            Some(item) if item.starts_with(b"NUMBER OF ENTRIES") => {
                let error =
                    line.error("this is a `dump local` of bonds or pairs, and has no atoms");
                return Err(fault(error.advise(ADVICE)));
            }
            Some(item) => is_count = item.starts_with(b"NUMBER OF ATOMS"),
            None if follows_count_item => {
                let missing = || fault(line.unexpected("the number of atoms"));
                declared = Some((count(line).ok_or_else(missing)?, last_line));
            }
            None if is_start && is_first => {
                return Err(fault(line.unexpected("`ITEM:`").advise(ADVICE)));
            }
            None if is_start => {
                let error = line.unexpected("`ITEM:` after the frame's last atom");
                return Err(fault(error.advise("Check `ITEM: NUMBER OF ATOMS`")));
            }
            None => {}
        }
    }
    let error = LoadError::malformed("the file ends before `ITEM: ATOMS`");
    Err(match start {
        Some(_) => Ending::CutShort(error.at(Place::Line(last_line))),
        None => Ending::Nothing,
    })
}

fn item(line: Span<'_>) -> Option<&[u8]> {
    Some(line.bytes.trim_ascii().strip_prefix(b"ITEM:")?.trim_ascii())
}

/// LAMMPS writes none, but users and their scripts add them between frames.
fn is_comment(line: Span) -> bool {
    line.bytes.trim_ascii_start().starts_with(b"#")
}

fn count(line: Span) -> Option<usize> {
    line.words().next()?.integer()?.try_into().ok()
}

/// Reads the frame that starts at `lines`, whose header [`index`] has checked.
fn read_frame(lines: Lines, request: Request) -> Result<Structure> {
    let mut lines = lines.filled();
    let (mut declared, mut bounds, mut times) = (None, None, [None; 2]);
    let header = loop {
        let line = lines.next().expect("the frame has `ITEM: ATOMS`");
        match item(line).unwrap_or_default() {
            item if item.starts_with(b"ATOMS") => break line,
            item @ (b"TIME" | b"TIMESTEP") => {
                let value = lines
                    .clone()
                    .next()
                    .and_then(|line| line.words().next()?.number("a time").ok());
                times[usize::from(item != b"TIME")] = value;
            }
            item if item.starts_with(b"BOX BOUNDS") => bounds = Some((line, lines.clone())),
            item if item.starts_with(b"NUMBER OF ATOMS") => {
                let line = lines.clone().find(|&line| !is_comment(line));
                declared = line.and_then(count).or(declared);
            }
            _ => {}
        }
    };
    let (columns, is_scaled) = columns(header)?;
    let mut structure = columns.read(lines, declared.unwrap_or(0), request)?;
    structure.time = times[0].or(times[1]);
    structure.cell = bounds.clone().and_then(|(title, lines)| {
        let Transform {
            linear,
            translation,
        } = cell(title, lines).ok()?;
        // The title ends in a pair of letters for each axis, of which `pp` is periodic.
        let flags = Vec::from_iter(
            title
                .words()
                .filter(|word| word.bytes.len() == 2 && b"pfsm".contains(&word.bytes[0])),
        );
        let is_periodic = [0, 1, 2].map(|axis| flags.get(axis).is_none_or(|it| it.bytes == b"pp"));
        Some(
            Cell::from_edges(linear.into())?
                .at(translation.into())
                .repeating(is_periodic),
        )
    });
    if is_scaled {
        let missing = || header.error("scaled coordinates need `ITEM: BOX BOUNDS`");
        let (title, lines) = bounds.ok_or_else(missing)?;
        let cell = cell(title, lines)?;
        for position in &mut structure.positions {
            *position = cell.point(position);
            if let Some(value) = stray_coordinate(position) {
                return Err(title.error(out_of_range("a coordinate", value)));
            }
        }
    }
    Ok(structure)
}

/// The columns after `ITEM: ATOMS`, and whether their coordinates are scaled.
fn columns(header: Span) -> Result<(Columns, bool)> {
    let words = header
        .words()
        .skip_while(|word| !word.bytes.ends_with(b"ATOMS"));
    let mut names: Vec<String> = words
        .skip(1)
        .map(|word| to_text(word.bytes).into())
        .collect();
    if names.is_empty() {
        // Old versions did not name the columns of `dump atom`.
        names = ["id", "type", "xs", "ys", "zs"].map(String::from).into();
    }
    let find = |wanted: &str| names.iter().position(|name| name == wanted);
    let axes = |endings: [&str; 2]| {
        ["x", "y", "z"].map(|axis| endings.iter().find_map(|end| find(&format!("{axis}{end}"))))
    };
    // A simulation in a plane may leave z out.
    let ([x, y, z], is_scaled) = match ENDINGS.map(axes) {
        [real @ [Some(_), Some(_), Some(_)], _] | [real @ [Some(_), Some(_), _], [.., None]] => {
            (real, false)
        }
        [_, scaled @ [Some(_), Some(_), Some(_)]]
        | [[.., None], scaled @ [Some(_), Some(_), _]] => (scaled, true),
        _ => return Err(no_coordinates(header)),
    };
    let (element, radius) = (find("element"), find("radius"));
    let mut roles = vec![Role::Unused; names.len()];
    for (column, role) in [
        (x, Role::Position(0)),
        (y, Role::Position(1)),
        (z, Role::Position(2)),
        (element.or(find("typelabel")).or(find("type")), Role::Kind),
        (radius, Role::Radius),
        (
            find("diameter").filter(|_| radius.is_none()),
            Role::Diameter,
        ),
    ] {
        column.inspect(|&column| roles[column] = role);
    }
    let numeric = names.into_iter().enumerate();
    let numeric = numeric.filter(|(_, name)| name != "element" && name != "typelabel");
    let columns = Columns {
        roles,
        names: numeric.map(|(k, name)| (name, k..k + 1)).collect(),
        labels: element.map_or(Labels::Types, |_| Labels::Elements),
    };
    Ok((columns, is_scaled))
}

fn no_coordinates(header: Span) -> LoadError {
    let error = header.error("the dump has no coordinates, or mixes scaled and real ones");
    error.advise("Dump the columns x y z, or xu, xs or xsu and their like")
}

/// The map from scaled coordinates to real ones.
fn cell<'a>(title: Span<'a>, mut lines: impl Iterator<Item = Span<'a>>) -> Result<Transform> {
    let has = |wanted: &[u8]| title.words().any(|word| word.bytes == wanted);
    let width = if has(b"abc") {
        4
    } else {
        2 + usize::from(has(b"xy"))
    };
    let mut rows = [[0.0; 4]; 3];
    for row in &mut rows {
        let line = lines.next().unwrap_or(title);
        let mut words = line.words();
        for number in &mut row[..width] {
            let missing = || line.unexpected(&format!("{width} numbers for the box"));
            *number = words
                .next()
                .ok_or_else(missing)?
                .number("a bound of the box")?;
        }
    }
    if has(b"abc") {
        return Ok(Transform {
            linear: Matrix3::from_fn(|axis, edge| rows[edge][axis]),
            translation: rows.map(|row| row[3]).into(),
        });
    }
    // The file gives the bounds of the tilted box, not its edges.
    let [
        [x_min, x_max, xy, _],
        [y_min, y_max, xz, _],
        [z_min, z_max, yz, _],
    ] = rows;
    let x_low = x_min - xy.min(0.0) - xz.min(0.0);
    let x_high = x_max - xy.max(0.0) - xz.max(0.0);
    let (y_low, y_high) = (y_min - yz.min(0.0), y_max - yz.max(0.0));
    Ok(Transform {
        linear: Matrix3::from_columns(&[
            Vector3::new(x_high - x_low, 0.0, 0.0),
            Vector3::new(xy, y_high - y_low, 0.0),
            Vector3::new(xz, yz, z_max - z_min),
        ]),
        translation: Vector3::new(x_low, y_low, z_min),
    })
}
