//! DCD, as CHARMM, NAMD, X-PLOR, LAMMPS and OpenMM write it: Fortran records, each between two
//! copies of its length.

use super::{Extent, damaged};
use crate::Result;
use crate::store::Store;

/// `CORD` and twenty numbers.
const HEADER_BYTES: u64 = 84;
/// The places among those numbers.
const FIXED_ATOMS: usize = 8;
const HAS_CELL: usize = 10;
const HAS_FOURTH_AXIS: usize = 11;
const CHARMM_VERSION: usize = 19;
/// Six doubles.
const CELL_BYTES: u64 = 48;

/// How the machine that wrote the file stores numbers.
#[derive(Clone, Copy)]
pub struct Style {
    is_big_endian: bool,
    /// The bytes of a record's length.
    marker: usize,
}

impl Style {
    /// Recognises the first bytes of a file.
    pub fn of(start: &[u8]) -> Option<Self> {
        let styles = [(false, 4), (true, 4), (false, 8), (true, 8)];
        let mut styles = styles.into_iter().map(|(is_big_endian, marker)| Self {
            is_big_endian,
            marker,
        });
        styles.find(|style| {
            start.get(style.marker..style.marker + 4) == Some(b"CORD")
                && style.length(start) == HEADER_BYTES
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

pub struct Layout {
    style: Style,
    atoms: u64,
    /// If some atoms are fixed, the indices of the others. Only they are in later frames.
    free: Option<Vec<u32>>,
    first_frame: u64,
    /// The bytes of a frame before its coordinates.
    cell: u64,
    axes: u64,
}

impl Layout {
    pub fn new(store: &Store, size: u64, style: Style) -> Result<(Self, Extent)> {
        let mut offset = 0;
        let mut record = |what: &str| {
            let start = offset;
            let cut = || damaged(start, format!("the file ends within {what}"));
            if size - start < style.framed(0) {
                return Err(cut());
            }
            let length = style.length(&store.read(start..start + style.marker as u64)?);
            if size - start < style.framed(length) {
                return Err(cut());
            }
            offset += style.framed(length);
            let words = style.words(style.contents(&store.read(start..offset)?, start)?);
            Ok((start, words))
        };
        let header = record("its header")?.1.split_off(1);
        record("its title")?;
        let (place, count) = record("the number of atoms")?;
        let fixed = header[FIXED_ATOMS];
        let atoms = match count[..] {
            [atoms] if atoms > 0 && atoms >= fixed => atoms,
            _ => return Err(damaged(place, "expected the number of atoms")),
        };
        let mut free = None;
        if fixed > 0 {
            let (place, numbers) = record("the list of free atoms")?;
            let is_atom = |number: &u32| (1..=atoms).contains(number);
            if numbers.len() != (atoms - fixed) as usize || !numbers.iter().all(is_atom) {
                return Err(damaged(place, "expected the list of free atoms"));
            }
            free = Some(numbers.iter().map(|number| number - 1).collect());
        }
        // X-PLOR has no version, and keeps its time step where CHARMM has the flags.
        let has = |flag: usize| u64::from(header[CHARMM_VERSION] != 0 && header[flag] != 0);
        let layout = Self {
            style,
            atoms: atoms.into(),
            free,
            first_frame: offset,
            cell: has(HAS_CELL) * style.framed(CELL_BYTES),
            axes: 3 + has(HAS_FOURTH_AXIS),
        };
        // The header's own count is out of date in the file of a run that was killed or resumed.
        let (later, each) = (size.checked_sub(layout.start(1)), layout.frame_bytes(1));
        let extent = Extent {
            atoms: atoms as usize,
            frames: later.map_or(0, |bytes| 1 + (bytes / each) as usize),
            is_cut_short: later.is_some_and(|bytes| bytes % each > 0),
        };
        Ok((layout, extent))
    }

    fn axis_bytes(&self, frame: usize) -> u64 {
        let free = self.free.as_ref().filter(|_| frame > 0);
        let atoms = free.map_or(self.atoms, |free| free.len() as u64);
        self.style.framed(4 * atoms)
    }

    fn frame_bytes(&self, frame: usize) -> u64 {
        self.cell + self.axes * self.axis_bytes(frame)
    }

    fn start(&self, frame: usize) -> u64 {
        let after_first = |later| self.frame_bytes(0) + later as u64 * self.frame_bytes(1);
        self.first_frame + frame.checked_sub(1).map_or(0, after_first)
    }

    pub fn read(&self, store: &Store, frame: usize) -> Result<Vec<[f32; 3]>> {
        let (start, each) = (self.start(frame) + self.cell, self.axis_bytes(frame));
        let bytes = store.read(start..start + 3 * each)?;
        let axis = |axis: u64| -> Result<&[[u8; 4]]> {
            let record = &bytes[(axis * each) as usize..][..each as usize];
            let contents = self.style.contents(record, start + axis * each)?;
            Ok(contents.as_chunks().0)
        };
        let number = |&bytes: &[u8; 4]| f32::from_bits(self.style.word(bytes));
        let triples = axis(0)?.iter().zip(axis(1)?).zip(axis(2)?);
        let stored = triples.map(|((x, y), z)| [number(x), number(y), number(z)]);
        let Some(free) = self.free.as_ref().filter(|_| frame > 0) else {
            return Ok(stored.collect());
        };
        let mut positions = self.read(store, 0)?;
        for (&atom, position) in free.iter().zip(stored) {
            positions[atom as usize] = position;
        }
        Ok(positions)
    }
}
