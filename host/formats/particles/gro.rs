//! GROMACS' GRO files: frames of a title, a count, atoms in fixed columns, and a box, in nanometres.

use nalgebra::Point3;

use super::frames::{self, Ending, FrameHeader, FrameIndex, Scanner};
use super::lines::{Lines, Span};
use super::request::Request;
use super::sites::{Site, Sites, time_in_title};
use crate::molecule::{AtomLabel, Cell, Structure};
use crate::{LoadError, Place, Result};

const ANGSTROMS_PER_NANOMETRE: f64 = 10.0;
/// The columns before the first number.
const LABELS: usize = 20;
/// What can be coloured by, with the range of the velocity's parts that makes its length.
const COLUMNS: [(&str, [usize; 2]); 4] = [
    ("vx", [0, 0]),
    ("vy", [1, 1]),
    ("vz", [2, 2]),
    ("velocity", [0, 2]),
];

pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    frames::read_counted(text, request, index, read_frame)
}

pub fn index(scanner: &mut Scanner) -> FrameIndex {
    let mut is_first = true;
    let next = |scanner: &mut Scanner| header(scanner, std::mem::take(&mut is_first));
    frames::index_counted(scanner, next, |line, before| {
        line.bytes.len() < before.bytes.len()
    })
}

/// Moves past the box of the frame before, to the next frame's count.
fn header(scanner: &mut Scanner, is_first: bool) -> std::result::Result<FrameHeader, Ending> {
    if !((is_first || scanner.advance_filled()) && scanner.advance()) {
        return Err(Ending::Nothing);
    }
    let (start, has_title) = (scanner.start, !scanner.line().is_blank());
    if !scanner.advance_filled() {
        let error = LoadError::malformed("the file ends before the number of atoms");
        let error = error.at(Place::Line(start.lines_before + 1));
        return Err(if has_title {
            Ending::CutShort(error)
        } else {
            Ending::Nothing
        });
    }
    match scanner.line().first_word().count("the number of atoms") {
        Ok(count) => Ok(FrameHeader {
            start,
            count,
            line: scanner.line_number(),
        }),
        Err(error) if is_first => Err(Ending::Fault(scanner.locate(error))),
        Err(_) => Err(Ending::OtherText),
    }
}

/// Reads the frame that starts at `lines`, whose header [`index`] has checked.
fn read_frame(mut lines: Lines, request: Request) -> Result<Structure> {
    let time = lines.next().and_then(time_in_title);
    let count = lines
        .require("the number of atoms")?
        .first_word()
        .count("the number of atoms")?;
    // The numbers may have any precision, which shows in the distance between their points.
    let first = lines
        .clone()
        .next_filled()
        .map_or(&[][..], |line| line.bytes);
    let mut points = (LABELS..first.len()).filter(|&at| first[at] == b'.');
    let width = points.next().zip(points.next()).map_or(8, |(x, y)| y - x);
    let has_velocities = first.trim_ascii_end().len() > LABELS + 5 * width;
    let columns = if has_velocities { &COLUMNS[..] } else { &[] };
    let (mut values, wanted) =
        request.columns(|name| Some(columns.iter().find(|it| it.0.eq_ignore_ascii_case(name))?.1));

    let (mut structure, mut sites) = (
        Structure {
            time,
            ..Structure::default()
        },
        Sites::default(),
    );
    for _ in 0..count {
        let line = lines.require("an atom")?;
        let field =
            |index: usize| line.columns(LABELS + index * width + 1, LABELS + (index + 1) * width);
        let coordinate = |axis| Ok(field(axis).number("a coordinate")? * ANGSTROMS_PER_NANOMETRE);
        structure
            .positions
            .push(Point3::new(coordinate(0)?, coordinate(1)?, coordinate(2)?));
        let label = AtomLabel {
            name: line.columns(11, 15).bytes,
            residue: line.columns(6, 10).bytes,
            symbol: &[],
            is_aligned: false,
        };
        let number = line.columns(1, 5).integer();
        sites.add(
            &mut structure,
            &Site {
                label,
                chain: &[],
                unit: &[],
                number,
                insertion: &[],
                alternate: &[],
            },
        );
        for (column, &[first, last]) in values.iter_mut().zip(&wanted) {
            let parts = (first..=last).map(|part| field(3 + part).try_number().unwrap_or(f64::NAN));
            column.values.extend(parts.reduce(libm::hypot));
        }
    }
    sites.finish(&mut structure);
    (structure.values, structure.columns) =
        (values, columns.iter().map(|it| it.0.to_owned()).collect());
    match lines.next_filled() {
        Some(line) => structure.cell = read_box(line)?,
        None => structure.warnings.add("the last frame has no box"),
    }
    Ok(structure)
}

/// The three lengths along the axes come first, and then perhaps the six parts across them.
fn read_box(line: Span) -> Result<Option<Cell>> {
    const WHAT: &str = "the 3 or 9 numbers of the box, after as many atoms as the frame declares";
    let numbers = match line.words().count() {
        ..=3 => line
            .numbers(WHAT)
            .map(|[x, y, z]| [x, y, z, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])?,
        _ => line.numbers(WHAT)?,
    };
    let [ax, by, cz, ay, az, bx, bz, cx, cy] = numbers.map(|it| it * ANGSTROMS_PER_NANOMETRE);
    Ok(Cell::from_edges([[ax, ay, az], [bx, by, bz], [cx, cy, cz]]))
}
