//! DCD, as CHARMM, NAMD, X-PLOR, LAMMPS and OpenMM write it: Fortran records, each between two
//! copies of its length.

use super::layout::{Extent, Frame, Layout, damaged};
use crate::Result;
use crate::molecule::Cell;
use crate::random_access::RandomAccessFile;

/// `CORD` and twenty numbers.
const HEADER_BYTES: u64 = 84;
/// The places among those numbers.
const FIXED_ATOMS: usize = 8;
const FIRST_STEP: usize = 1;
const STEPS_PER_FRAME: usize = 2;
const TIME_STEP: usize = 9;
const HAS_CELL: usize = 10;
const HAS_FOURTH_AXIS: usize = 11;
const CHARMM_VERSION: usize = 19;
/// CHARMM's unit of time.
const PICOSECONDS_PER_AKMA: f64 = 0.048_888_21;
/// Six doubles.
const CELL_BYTES: u64 = 48;
const TITLE_LINE_BYTES: u64 = 80;

/// How the machine that wrote the file stores numbers.
#[derive(Clone, Copy)]
pub struct Dialect {
    is_big_endian: bool,
    /// The bytes of a record's length.
    marker: usize,
}

impl Dialect {
    /// Recognises the first bytes of a file.
    pub fn of(start: &[u8]) -> Option<Self> {
        let dialects = [(false, 4), (true, 4), (false, 8), (true, 8)];
        let mut dialects = dialects.into_iter().map(|(is_big_endian, marker)| Self {
            is_big_endian,
            marker,
        });
        dialects.find(|dialect| {
            start.get(dialect.marker..dialect.marker + 4) == Some(b"CORD")
                && dialect.length(start) == HEADER_BYTES
        })
    }

    #[inline]
    fn word(self, bytes: [u8; 4]) -> u32 {
        match self.is_big_endian {
            true => u32::from_be_bytes(bytes),
            false => u32::from_le_bytes(bytes),
        }
    }

    fn words(self, bytes: &[u8]) -> Vec<u32> {
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| self.word(word)).collect()
    }

    /// The marker that `bytes` start with.
    fn length(self, bytes: &[u8]) -> u64 {
        let (bytes, push) = (&bytes[..self.marker], |high, &low| {
            high << 8 | u64::from(low)
        });
        match self.is_big_endian {
            true => bytes.iter().fold(0, push),
            false => bytes.iter().rfold(0, push),
        }
    }

    /// The size of a record with its markers.
    fn framed(self, length: u64) -> u64 {
        length.saturating_add(2 * self.marker as u64)
    }

    /// The contents of the record that is all of `bytes`, which start at `offset` in the file.
    fn contents(self, bytes: &[u8], offset: u64) -> Result<&[u8]> {
        let (contents, end) = bytes[self.marker..].split_at(bytes.len() - 2 * self.marker);
        if [self.length(bytes), self.length(end)] != [contents.len() as u64; 2] {
            let cause = format!("expected a record of {} bytes", contents.len());
            return Err(damaged(offset, cause));
        }
        Ok(contents)
    }
}

struct Dcd {
    dialect: Dialect,
    atoms: u64,
    /// If some atoms are fixed, the indices of the others. Only they are in later frames.
    free: Option<Vec<u32>>,
    first_frame: u64,
    /// The bytes of a frame before its coordinates.
    cell: u64,
    axes: u64,
    /// The time of the first frame and that between two, in picoseconds.
    clock: Option<[f64; 2]>,
}

pub fn open(
    file: &RandomAccessFile,
    size: u64,
    dialect: Dialect,
) -> Result<(Box<dyn Layout>, Extent)> {
    let record = |start: u64, what: &str| {
        let cut = || damaged(start, format!("the file ends within {what}"));
        if size.saturating_sub(start) < dialect.framed(0) {
            return Err(cut());
        }
        let length = dialect.length(&file.read(start..start + dialect.marker as u64)?);
        if size - start < dialect.framed(length) {
            return Err(cut());
        }
        let end = start + dialect.framed(length);
        let words = dialect.words(dialect.contents(&file.read(start..end)?, start)?);
        Ok((words, end))
    };
    let (header, title) = record(0, "its header")?;
    let header = &header[1..];
    let after_title = |place| Ok((place, record(place, "the number of atoms")?));
    // Some writers give the title's record one length however many lines it has.
    let by_lines = || {
        let start = title + dialect.marker as u64;
        let lines = dialect.words(&file.read(start..start + 4).ok()?)[0];
        after_title(title + dialect.framed(4 + TITLE_LINE_BYTES * u64::from(lines))).ok()
    };
    let (place, (count, mut offset)) = record(title, "its title")
        .and_then(|(_, end)| after_title(end))
        .or_else(|error| by_lines().ok_or(error))?;
    let fixed = header[FIXED_ATOMS];
    let atoms = match count[..] {
        [atoms] if atoms > 0 && atoms >= fixed => atoms,
        _ => return Err(damaged(place, "expected the number of atoms")),
    };
    let mut free = None;
    if fixed > 0 {
        let (numbers, end) = record(offset, "the list of free atoms")?;
        let is_atom = |number: &u32| (1..=atoms).contains(number);
        if numbers.len() != (atoms - fixed) as usize || !numbers.iter().all(is_atom) {
            return Err(damaged(offset, "expected the list of free atoms"));
        }
        free = Some(numbers.iter().map(|number| number - 1).collect());
        offset = end;
    }
    // X-PLOR has no version, and keeps its time step where CHARMM has the flags.
    let has = |flag: usize| u64::from(header[CHARMM_VERSION] != 0 && header[flag] != 0);
    let step = f64::from(f32::from_bits(header[TIME_STEP])) * PICOSECONDS_PER_AKMA;
    let layout = Dcd {
        clock: (has(TIME_STEP) > 0)
            .then(|| [FIRST_STEP, STEPS_PER_FRAME].map(|it| f64::from(header[it]) * step)),
        dialect,
        atoms: atoms.into(),
        free,
        first_frame: offset,
        cell: has(HAS_CELL) * dialect.framed(CELL_BYTES),
        axes: 3 + has(HAS_FOURTH_AXIS),
    };
    // The header's own count is out of date in the file of a run that was killed or resumed.
    let (later, each) = (size.checked_sub(layout.start(1)), layout.frame_bytes(1));
    let extent = Extent {
        atoms: atoms as usize,
        frames: later.map_or(0, |bytes| 1 + (bytes / each) as usize),
        is_cut_short: later.is_some_and(|bytes| bytes % each > 0),
    };
    Ok((Box::new(layout), extent))
}

impl Dcd {
    fn axis_bytes(&self, frame: usize) -> u64 {
        let free = self.free.as_ref().filter(|_| frame > 0);
        let atoms = free.map_or(self.atoms, |free| free.len() as u64);
        self.dialect.framed(4 * atoms)
    }

    fn frame_bytes(&self, frame: usize) -> u64 {
        self.cell + self.axes * self.axis_bytes(frame)
    }

    fn start(&self, frame: usize) -> u64 {
        let after_first = |later| self.frame_bytes(0) + later as u64 * self.frame_bytes(1);
        self.first_frame + frame.checked_sub(1).map_or(0, after_first)
    }

    /// The record holds a, γ, b, β, α and c, with the angles as cosines or in degrees. Newer CHARMM
    /// versions store the lower half of a symmetric matrix of edges there.
    fn unit_cell(&self, record: &[u8]) -> Option<Cell> {
        let number = |&bytes: &[u8; 8]| match self.dialect.is_big_endian {
            true => f64::from_be_bytes(bytes),
            false => f64::from_le_bytes(bytes),
        };
        let numbers = record
            .get(self.dialect.marker..)?
            .as_chunks()
            .0
            .first_chunk()?;
        let [a, gamma, b, beta, alpha, c] = numbers.each_ref().map(number);
        let mut angles = [alpha, beta, gamma];
        if angles.iter().all(|cosine| cosine.abs() <= 1.0) {
            angles = angles.map(|cosine| libm::acos(cosine).to_degrees());
        } else if angles.iter().any(|&degrees| degrees < 30.0) {
            return Cell::from_edges([[a, gamma, beta], [gamma, b, alpha], [beta, alpha, c]]);
        }
        Cell::from_parameters([a, b, c, angles[0], angles[1], angles[2]])
    }
}

impl Layout for Dcd {
    fn read(&self, file: &RandomAccessFile, frame: usize) -> Result<Frame> {
        let (start, each) = (self.start(frame) + self.cell, self.axis_bytes(frame));
        let bytes = file.read(start - self.cell..start + 3 * each)?;
        let (cell, bytes) = bytes.split_at(self.cell as usize);
        let cell = self.unit_cell(cell);
        let time = self.clock.map(|[first, each]| first + frame as f64 * each);
        let axis = |axis: u64| -> Result<&[[u8; 4]]> {
            let record = &bytes[(axis * each) as usize..][..each as usize];
            let contents = self.dialect.contents(record, start + axis * each)?;
            Ok(contents.as_chunks().0)
        };
        let number = |&bytes: &[u8; 4]| f32::from_bits(self.dialect.word(bytes));
        let triples = axis(0)?.iter().zip(axis(1)?).zip(axis(2)?);
        let stored = triples.map(|((x, y), z)| [number(x), number(y), number(z)]);
        let Some(free) = self.free.as_ref().filter(|_| frame > 0) else {
            let positions = stored.collect();
            return Ok(Frame {
                positions,
                cell,
                time,
            });
        };
        let mut positions = self.read(file, 0)?.positions;
        for (&atom, position) in free.iter().zip(stored) {
            positions[atom as usize] = position;
        }
        Ok(Frame {
            positions,
            cell,
            time,
        })
    }
}
