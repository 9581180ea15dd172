//! VASP's files: POSCAR and CONTCAR, the trajectory XDATCAR, and volumes such as CHGCAR.

use nalgebra::{Matrix3, Point3, Vector3};

use super::frames::{FrameIndex, LAST_FRAME_CUT, Scanner, cut_short, tail};
use super::lines::{Lines, Span};
use super::request::Request;
use super::voxels;
use crate::elements::Element;
use crate::molecule::{
    Cell, Kind, Labels, Setting, Structure, Volume, VolumeKind, kinds_of_labels,
};
use crate::range::{out_of_range, stray_coordinate};
use crate::warnings::Warnings;
use crate::{Result, check_counts};
use gridray_scene::Transform;

/// The lines before the coordinates.
struct Header<'a> {
    title: Span<'a>,
    /// The factor on each Cartesian coordinate.
    scale: Vector3<f64>,
    cell: Cell,
    /// Empty in the files of VASP 4.
    names: Vec<&'a [u8]>,
    /// The atoms of each species, and the line that gives them.
    counts: (Vec<usize>, Span<'a>),
}

/// A line without what follows `!` or `#`.
fn without_comment(line: Span) -> Span {
    let length = line.bytes.iter().position(|byte| b"!#".contains(byte));
    line.columns(1, length.unwrap_or(usize::MAX))
}

/// Each frame of a trajectory starts with `Direct configuration=`.
fn starts_frame(line: Span) -> bool {
    memchr::memmem::find(line.bytes, b"configuration=").is_some()
}

impl<'a> Header<'a> {
    fn read(lines: &mut Lines<'a>) -> Result<Self> {
        let title = lines.next().unwrap_or(Span::of(&[]));
        let line = lines.require("the scale")?;
        let factors = line
            .numbers::<3>("the scale")
            .or_else(|_| line.numbers::<1>("the scale").map(|[it]| [it; 3]))?;
        let mut edges = [[0.0; 3]; 3];
        for edge in &mut edges {
            *edge = lines
                .require("an edge of the cell")?
                .numbers("the three numbers of an edge of the cell")?;
        }
        let edges = Matrix3::from(edges);
        // A negative scale is the volume that the cell shall have.
        let scale = match factors {
            [volume, ..] if volume < 0.0 => {
                Vector3::repeat(libm::cbrt(-volume / edges.determinant().abs()))
            }
            factors => factors.into(),
        };
        let cell = Cell::from_edges((Matrix3::from_diagonal(&scale) * edges).into());
        let cell =
            cell.ok_or_else(|| line.error("this scale and the edges after it enclose no volume"))?;

        let (mut names, mut counts, mut line) = (Vec::new(), Vec::new(), line);
        // Long lists go on over several lines.
        while counts.len() < names.len().max(1) {
            line = without_comment(lines.require("the number of atoms of each species")?);
            if line.first_word().try_number().is_none() && counts.is_empty() {
                // A potential's name may follow the symbol, as in `Fe_pv/3b2a`.
                names.extend(
                    line.words()
                        .flat_map(|it| it.split(|byte| b"_/".contains(&byte)).next())
                        .map(|it| it.bytes),
                );
                continue;
            }
            let numbers = line
                .words()
                .enumerate()
                .take_while(|(index, word)| *index == 0 || word.try_number().is_some());
            for (_, word) in numbers {
                counts.push(word.count("the number of atoms of a species")?);
            }
        }
        if !names.is_empty() && names.len() != counts.len() {
            return Err(line.error(format!(
                "there are {} counts for {} species",
                counts.len(),
                names.len()
            )));
        }
        let header = Self {
            title,
            scale,
            cell,
            names,
            counts: (counts, line),
        };
        check_counts([header.atoms(), 0, 0, 0]).map_err(|error| line.locate(error))?;
        Ok(header)
    }

    fn atoms(&self) -> usize {
        self.counts
            .0
            .iter()
            .fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// Reads the line that says what the coordinates are, and the coordinates.
    fn read_frame(&self, lines: &mut Lines<'a>) -> Result<Structure> {
        const MODE: &str = "`Direct` or `Cartesian`";
        let letter = |line: Span| line.first_word().bytes[0].to_ascii_lowercase();
        let mut mode = lines.require(MODE)?;
        if letter(mode) == b's' {
            mode = lines.require(MODE)?;
        }
        let map = match letter(mode) {
            b'c' | b'k' => Matrix3::from_diagonal(&self.scale),
            b'a'..=b'z' => self.cell.edges,
            _ => return Err(mode.unexpected(MODE)),
        };
        let mut structure = Structure {
            frames: 1,
            ..Structure::default()
        };
        for (species, &count) in (0..).zip(&self.counts.0) {
            for _ in 0..count {
                let found = structure.positions.len();
                let line = lines
                    .next_filled()
                    .ok_or_else(|| self.counts.1.locate(cut_short(self.atoms(), found)))?;
                let position = map
                    * Point3::from(
                        without_comment(line).numbers("the three coordinates of an atom")?,
                    );
                if let Some(value) = stray_coordinate(&position) {
                    return Err(line.error(out_of_range("a coordinate", value)));
                }
                structure.positions.push(position);
                structure.kind_of.push(species);
            }
        }
        let kinds = self.kinds(&mut structure.warnings);
        structure.set_kinds(kinds);
        let setting = if starts_frame(mode) {
            Setting::Simulation
        } else {
            Setting::Crystal
        };
        structure.cell = Some(self.cell.in_setting(setting));
        Ok(structure)
    }

    /// VASP 4 keeps the species in another file, so people put them in the title.
    fn kinds(&self, warnings: &mut Warnings) -> Vec<Kind> {
        let count = self.counts.0.len();
        if !self.names.is_empty() {
            return kinds_of_labels(&self.names, Labels::Elements, warnings);
        }
        let words = self.title.split(|byte| !byte.is_ascii_alphanumeric());
        let elements = Vec::from_iter(words.filter_map(|word| formula(word.bytes)).flatten());
        let elements = Some(elements).filter(|all| all.len() == count);
        warnings.add(match elements {
            Some(_) => "the file names no species, so they are taken from its title",
            None => "the file names no species, so they are numbered as types from 1",
        });
        let kind = |index: usize| {
            let element = elements.as_ref().map(|all| all[index]);
            let name = element.map_or_else(|| (index + 1).to_string(), |it| it.symbol().to_owned());
            Kind {
                name,
                element,
                is_virtual: false,
            }
        };
        (0..count).map(kind).collect()
    }
}

/// The elements of a word such as `Cr2O3`, if it is a formula.
fn formula(word: &[u8]) -> Option<Vec<Element>> {
    let pieces = word.chunk_by(|_, next| next.is_ascii_lowercase());
    let symbols = pieces.filter(|piece| !matches!(piece, [b'0'..=b'9']));
    symbols
        .map(|it| Element::from_symbol(it).filter(|element| element.symbol().as_bytes() == it))
        .collect()
}

/// Reads a structure, or a frame of a trajectory. With a changing cell, each frame has its own header.
pub fn read(text: &[u8], request: Request) -> Result<Structure> {
    let mut lines = Lines::new(text);
    let mut header = Header::read(&mut lines)?;
    let is_trajectory = lines.clone().next_filled().is_some_and(starts_frame);
    let mut wanted = header.read_frame(&mut lines)?;
    // Velocities may follow a single structure.
    let mut frames = 1;
    while let Some(next) = lines.clone().next_filled().filter(|_| is_trajectory) {
        let mut read = || {
            if !starts_frame(next) {
                header = Header::read(&mut lines)?;
            }
            header.read_frame(&mut lines)
        };
        let frame = read();
        if lines.bytes_left() == 0 && (frame.is_err() || is_last_line_cut(text)) {
            wanted.warnings.add(LAST_FRAME_CUT);
            break;
        }
        let frame = frame?;
        if frames == request.frame {
            wanted = frame;
        }
        frames += 1;
    }
    Ok(Structure { frames, ..wanted })
}

/// Whether the text stops within a number, which then has fewer decimals than the first on its line.
fn is_last_line_cut(text: &[u8]) -> bool {
    let last = text
        .rsplit(|byte| b"\r\n".contains(byte))
        .map(Span::of)
        .next();
    last.is_some_and(|line| line.words().last().map(tail) < line.words().next().map(tail))
}

/// Reads the first volume after a structure: in a CHGCAR, the total density times the cell's volume.
pub fn read_volume(text: &[u8], _: Request) -> Result<Structure> {
    const SHAPE: &str = "the three numbers of points of the volume";
    let mut lines = Lines::new(text);
    let header = Header::read(&mut lines)?;
    let structure = header.read_frame(&mut lines)?;
    let line = lines.require(SHAPE)?;
    let sides = line
        .words()
        .map(|word| word.count(SHAPE))
        .collect::<Result<Vec<_>>>()?;
    let shape = <[usize; 3]>::try_from(sides)
        .ok()
        .filter(|shape| !shape.contains(&0));
    let shape = shape.ok_or_else(|| line.unexpected(SHAPE))?;
    let steps = Vector3::from(shape.map(|side| 1.0 / side as f64));
    let volume = Volume {
        values: voxels::read_text(lines, &shape, line)?.into(),
        to_scene: Transform {
            linear: header.cell.edges * Matrix3::from_diagonal(&steps),
            ..Transform::IDENTITY
        },
        kind: VolumeKind::Periodic,
        shape,
    };
    Ok(Structure {
        volume: Some(volume),
        ..structure
    })
}

/// Finds the frames of a trajectory whose headers have the usual seven lines, and whose last frame is whole.
pub fn index(scanner: &mut Scanner) -> FrameIndex {
    index_frames(scanner).unwrap_or_default()
}

fn index_frames(scanner: &mut Scanner) -> Option<FrameIndex> {
    const HEADER_LINES: usize = 7;
    let mut index = FrameIndex::default();
    for _ in 0..HEADER_LINES {
        scanner.advance().then_some(())?;
        scanner.copy_line(&mut index.head);
    }
    let atoms = Header::read(&mut Lines::new(&index.head)).ok()?.atoms();
    let mut has_one_cell = true;
    while scanner.advance() {
        index.marks.push(scanner.start);
        if !starts_frame(scanner.line()) {
            has_one_cell = false;
            (0..HEADER_LINES).all(|_| scanner.advance()).then_some(())?;
        } else if !has_one_cell {
            return None;
        }
        (starts_frame(scanner.line()) && (0..atoms).all(|_| scanner.advance_filled()))
            .then_some(())?;
        (!scanner.lacks_line_end()).then_some(())?;
    }
    index.marks.push(scanner.start);
    if !has_one_cell {
        (index.head, index.marks[0]) = Default::default();
    }
    Some(index)
}
