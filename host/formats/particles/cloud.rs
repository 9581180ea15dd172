//! Point clouds as text: a point on each line, perhaps with a colour and further numbers.

use nalgebra::Point3;

use super::Request;
use super::columns::{Columns, Role, cut_short};
use super::lines::{Lines, Span};
use super::structure::Structure;
use crate::Result;
use crate::text::{has_decimal_comma, to_text};

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut lines = Lines::new(text);
    let (mut title, mut count) = (None, None);
    let first = loop {
        let Some(line) = lines.clone().next_filled() else {
            return Ok(Structure::default());
        };
        match line.columns(1, usize::MAX).integer() {
            Some(declared) => count = Some((line, declared as usize)),
            None if is_comment(line) => title = Some(line),
            None if is_atom(line) => return atoms(lines, request),
            None if starts_with_number(line) => break line,
            None if title.is_none_or(is_comment) => title = Some(line),
            None => return Err(line.unexpected("a point, as x y z")),
        }
        lines.next_filled();
    };

    // Commas separate only where nothing else does; else they are decimal commas, and an error.
    let has_commas = !first.bytes.contains(&b';')
        && first
            .split(|byte| byte == b',')
            .all(|field| field.words().count() <= 1);
    let is_separator = move |byte| byte <= b' ' || byte == b';' || (has_commas && byte == b',');
    let width = first.split(is_separator).count().max(3);
    let names = names(title, width);
    let find = |wanted: &str| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(wanted))
    };
    let triple = |wanted: [&str; 3]| Some([find(wanted[0])?, find(wanted[1])?, find(wanted[2])?]);
    let axes = triple(["x", "y", "z"]).unwrap_or([0, 1, 2]);
    let axis_of: Vec<_> = (0..width)
        .map(|k| axes.iter().position(|&axis| axis == k))
        .collect();
    let wanted = request.column.and_then(find);

    let mut structure = Structure::default();
    // The columns other than the coordinates, which stay empty.
    let mut extras = vec![Vec::new(); width];
    for line in lines.filter(|&line| !line.is_blank() && !is_comment(line)) {
        if count.is_some()
            && line.words().nth(1).is_none()
            && line.columns(1, 20).integer().is_some()
        {
            // A PTS file has a count before each scan.
            continue;
        }
        let (mut words, mut position) = (line.split(is_separator), Point3::origin());
        for (column, axis) in axis_of.iter().enumerate() {
            let word = words.next();
            let word = word.ok_or_else(|| line.unexpected(&format!("{width} numbers")))?;
            match *axis {
                Some(axis) => position[axis] = word.number("a coordinate")?,
                None if wanted == Some(column) => {
                    let value = word.any_number("a number to colour by")?;
                    structure.values.push(value);
                    extras[column].push(value as f32);
                }
                None => extras[column].push(extra(word)?),
            }
        }
        if words.next().is_some_and(|word| word.bytes[0] != b'#') {
            return Err(line.unexpected(&format!("{width} numbers, as for the first point")));
        }
        structure.positions.push(position);
    }
    if let Some((line, count)) = count.filter(|&(_, count)| count > structure.positions.len()) {
        return Err(cut_short(line, count, structure.positions.len()));
    }

    let named = [
        ["r", "g", "b"],
        ["red", "green", "blue"],
        ["rf", "gf", "bf"],
    ];
    let channels = match find("x") {
        Some(_) => named.into_iter().find_map(triple),
        None => guess_channels(&extras, count.is_some()),
    };
    if let Some(channels) = channels {
        structure.colors = colors(channels.map(|column| extras[column].as_slice()));
    }
    let is_extra = |column: &usize| !axes.contains(column);
    structure.columns = (0..width)
        .filter(is_extra)
        .map(|k| names[k].clone())
        .collect();
    if (0..width).filter(is_extra).count()
        > channels.map_or(0, |_| 3) + usize::from(wanted.is_some())
    {
        structure
            .warnings
            .add("columns other than the position and the colour are ignored");
    }
    structure.frames = 1;
    Ok(structure)
}

fn is_comment(line: Span) -> bool {
    matches!(
        line.bytes.trim_ascii_start(),
        [b'#' | b'%', ..] | [b'/', b'/', ..]
    )
}

fn starts_with_number(line: Span) -> bool {
    let mut words = line.split(|byte| byte <= b' ' || matches!(byte, b',' | b';'));
    words.next().is_some_and(|word| word.try_number().is_some())
}

fn is_atom(line: Span) -> bool {
    let numbers = line
        .words()
        .skip(1)
        .take(3)
        .filter(|&word| starts_with_number(word));
    !starts_with_number(line) && numbers.count() == 3
}

/// Atoms pasted from a paper or a program's output, with no count before them.
fn atoms(lines: Lines, request: Request) -> Result<Structure> {
    let columns = Columns {
        roles: [Role::Kind]
            .into_iter()
            .chain([0, 1, 2].map(Role::Position))
            .collect(),
        ..Columns::default()
    };
    let count = lines.clone().skip_filled(usize::MAX);
    Ok(Structure {
        frames: 1,
        ..columns.read(lines, count, request.column)?
    })
}

/// A column that may hold a label instead of a number.
#[inline]
fn extra(word: Span) -> Result<f32> {
    match word.try_number() {
        Some(number) => Ok(number as f32),
        None if has_decimal_comma(word.bytes) => Err(word.unexpected("a number")),
        None => Ok(f32::NAN),
    }
}

/// The names in a title such as `//X,Y,Z,Intensity`, or else the columns' numbers.
fn names(title: Option<Span>, width: usize) -> Vec<String> {
    let names = title.and_then(|title| {
        let has_marks = title.bytes.iter().any(|byte| b",;\t".contains(byte));
        let words = title.split(|byte| b",;\t".contains(&byte) || (!has_marks && byte == b' '));
        let name = |word: Span| {
            to_text(word.bytes)
                .trim_matches([' ', '/', '#', '%', '"'])
                .to_owned()
        };
        let names: Vec<_> = words.map(name).filter(|name| !name.is_empty()).collect();
        (names.len() == width).then_some(names)
    });
    names.unwrap_or_else(|| (1..=width).map(|number| number.to_string()).collect())
}

/// Finds three unnamed columns that hold colours, and not normals.
fn guess_channels(extras: &[Vec<f32>], has_count: bool) -> Option<[usize; 3]> {
    let is_bytes = |columns: &[Vec<f32>]| {
        let mut values = columns.iter().flatten();
        values.clone().any(|&value| value > 1.0)
            && values.all(|&value| f32::from(value as u8) == value)
    };
    let is_shares = |columns: &[Vec<f32>]| {
        let square = |row: usize| {
            columns
                .iter()
                .map(|column| column[row] * column[row])
                .sum::<f32>()
        };
        columns
            .iter()
            .flatten()
            .all(|value| (0.0..=1.0).contains(value))
            && (0..columns[0].len())
                .any(|row| (square(row) - 1.0).abs() > 0.05 && square(row) > 0.0)
    };
    // PTS, which has a count, puts an intensity before the colour.
    let starts = if has_count { [4, 3, 6] } else { [3, 4, 6] };
    let find = |test: &dyn Fn(&[Vec<f32>]) -> bool| {
        starts
            .into_iter()
            .find(|&start| extras.get(start..start + 3).is_some_and(test))
    };
    let start = find(&is_bytes).or_else(|| find(&is_shares))?;
    Some([start, start + 1, start + 2])
}

/// Channels may run to 1, 255 or 65,535.
fn colors([red, green, blue]: [&[f32]; 3]) -> Vec<[u8; 3]> {
    let most = red
        .iter()
        .chain(green)
        .chain(blue)
        .copied()
        .fold(0.0, f32::max);
    let full = [1.0, 255.0].into_iter().find(|&full| most <= full);
    let scale = 255.0 / full.unwrap_or(65_535.0);
    let color =
        |((r, g), b): ((&f32, &f32), &f32)| [r, g, b].map(|value| (value * scale + 0.5) as u8);
    red.iter().zip(green).zip(blue).map(color).collect()
}
