//! The text dumps of LAMMPS, in the styles `atom` and `custom`.

use nalgebra::{Matrix3, Vector3};

use super::Request;
use super::columns::{Columns, LAST_FRAME_CUT, Role, cut_short};
use super::lines::{Lines, Span};
use super::structure::Structure;
use crate::range::{out_of_range, stray_coordinate};
use crate::text::to_text;
use crate::{LoadError, Result};
use gridray_scene::Transform;

/// The endings of the coordinate columns, best first, and whether they are shares of the box.
const COORDINATES: [(&str, bool); 4] = [("", false), ("u", false), ("s", true), ("su", true)];

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut lines = Lines::new(text);
    if let Some(first) = lines
        .clone()
        .next_filled()
        .filter(|&line| item(line).is_none())
    {
        let error = first.unexpected("`ITEM:`");
        return Err(error.advise("Write a text dump, with `dump atom` or `dump custom`"));
    }
    let (mut structure, mut frames) = (Structure::default(), 0);
    let (mut count, mut bounds, mut cut) = (None, None, None);
    while let Some(line) = lines.next_filled() {
        let Some(item) = item(line) else {
            continue;
        };
        cut = Some(line);
        if item.starts_with(b"NUMBER OF ATOMS") {
            count = lines.next_filled();
        } else if item.starts_with(b"BOX BOUNDS") {
            bounds = Some((line, lines.clone()));
        } else if item.starts_with(b"ATOMS") {
            let missing = || line.error("`ITEM: NUMBER OF ATOMS` must come before `ITEM: ATOMS`");
            let header = count.take().ok_or_else(missing)?.columns(1, usize::MAX);
            let count = header.integer().and_then(|count| count.try_into().ok());
            let count = count.ok_or_else(|| header.unexpected("the number of atoms"))?;
            let body = lines.clone();
            let found = lines.skip_filled(count);
            if found < count && frames == 0 {
                return Err(cut_short(header, count, found));
            } else if found < count {
                break;
            }
            check_frame_end(lines.clone())?;
            if frames == request.frame {
                structure = frame(line, body, count, bounds.clone(), request)?;
            }
            (frames, cut) = (frames + 1, None);
        }
    }
    match cut {
        Some(line) if frames == 0 => return Err(line.error("the file ends before `ITEM: ATOMS`")),
        Some(_) => structure.warnings.add(LAST_FRAME_CUT),
        None => {}
    }
    structure.frames = frames;
    Ok(structure)
}

pub fn item(line: Span<'_>) -> Option<&[u8]> {
    Some(line.bytes.trim_ascii().strip_prefix(b"ITEM:")?.trim_ascii())
}

fn check_frame_end(mut lines: Lines) -> Result<()> {
    match lines.next_filled() {
        Some(line) if item(line).is_none() && !b"ITEM:".starts_with(line.bytes) => {
            let error = line.unexpected("`ITEM:` after the frame's last atom");
            Err(error.advise("Check `ITEM: NUMBER OF ATOMS`"))
        }
        _ => Ok(()),
    }
}

fn frame(
    header: Span,
    body: Lines,
    count: usize,
    bounds: Option<(Span, Lines)>,
    request: Request,
) -> Result<Structure> {
    let (columns, is_scaled) = columns(header)?;
    let mut structure = columns.read(body, count, request.column)?;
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
    let coordinates = COORDINATES.iter().find_map(|&(ending, is_scaled)| {
        let [x, y, z] = ["x", "y", "z"].map(|axis| find(&format!("{axis}{ending}")));
        // A simulation in a plane may leave z out.
        Some(([Some(x?), Some(y?), z], is_scaled))
    });
    let ([x, y, z], is_scaled) = coordinates.ok_or_else(|| no_coordinates(header))?;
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
        kinds_are_types: element.is_none(),
    };
    Ok((columns, is_scaled))
}

fn no_coordinates(header: Span) -> LoadError {
    let error = header.error("the dump has no coordinates");
    error.advise("Dump the columns x y z, or xu, xs or xsu and their like")
}

/// The map from scaled coordinates to real ones.
fn cell(title: Span, mut lines: Lines) -> Result<Transform> {
    let has = |wanted: &[u8]| title.words().any(|word| word.bytes == wanted);
    let width = if has(b"abc") {
        4
    } else {
        2 + usize::from(has(b"xy"))
    };
    let mut rows = [[0.0; 4]; 3];
    for row in &mut rows {
        let line = lines.next_filled().unwrap_or(title);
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
