//! XTC, the compressed trajectories of GROMACS: big-endian frames of varying size, in nanometres.

use super::xtc_packing::Packing;
use super::{Extent, damaged};
use crate::Result;
use crate::store::Store;

const MAGIC: i32 = 1995;
/// Marks a frame whose count of packed bytes has 64 bits.
const LARGE_MAGIC: i32 = 2023;
/// The magic number, the atoms, the step, the time, the box, and the atoms again.
const HEADER_BYTES: usize = 56;
/// With the precision, two corners and the first size of a small step.
const PACKED_HEADER_BYTES: usize = HEADER_BYTES + 32;
/// Up to this many atoms are stored as plain floats.
const MOST_PLAIN_ATOMS: usize = 9;
const ANGSTROMS_PER_NANOMETRE: f64 = 10.0;

fn word(bytes: &[u8], offset: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub fn is_start(bytes: &[u8]) -> bool {
    matches!(word(bytes, 0), Some(MAGIC | LARGE_MAGIC))
}

pub struct Layout {
    atoms: usize,
    /// Where each whole frame starts, and where the last one ends.
    offsets: Vec<u64>,
}

impl Layout {
    pub fn new(store: &Store, size: u64) -> Result<(Self, Extent)> {
        let (mut offsets, mut start, mut atoms) = (vec![0], 0, 0);
        while size - start >= HEADER_BYTES as u64 {
            let mut header = store.read(start..start + HEADER_BYTES as u64)?;
            let frame = offsets.len() - 1;
            let count = word(&header, 4).filter(|&count| {
                is_start(&header) && count > 0 && Some(count) == word(&header, HEADER_BYTES - 4)
            });
            let missing = || damaged(start, format!("expected the start of frame {frame}"));
            let count = count.ok_or_else(missing)? as usize;
            if frame > 0 && count != atoms {
                let cause = format!("frame {frame} has {count} atoms, but the first has {atoms}");
                return Err(damaged(start, cause));
            }
            atoms = count;
            if atoms > MOST_PLAIN_ATOMS {
                let end = size.min(start + data_start(&header) as u64);
                header.extend(store.read(start + HEADER_BYTES as u64..end)?);
            }
            match frame_bytes(&header, atoms) {
                Some(bytes) if bytes <= size - start => start += bytes,
                _ => break,
            }
            offsets.push(start);
        }
        let extent = Extent {
            atoms,
            frames: offsets.len() - 1,
            is_cut_short: start < size,
        };
        Ok((Self { atoms, offsets }, extent))
    }

    pub fn read(&self, store: &Store, frame: usize) -> Result<Vec<[f32; 3]>> {
        let start = self.offsets[frame];
        let bytes = store.read(start..self.offsets[frame + 1])?;
        let positions = match self.atoms <= MOST_PLAIN_ATOMS {
            true => Some(plain(&bytes[HEADER_BYTES..])),
            false => packed(&bytes, self.atoms),
        };
        let cause = || format!("the coordinates of frame {frame} cannot be unpacked");
        positions.ok_or_else(|| damaged(start, cause()))
    }
}

/// Where the packed coordinates start in a frame.
fn data_start(frame: &[u8]) -> usize {
    PACKED_HEADER_BYTES + if word(frame, 0) == Some(MAGIC) { 4 } else { 8 }
}

/// `None` if the header is cut short.
fn frame_bytes(header: &[u8], atoms: usize) -> Option<u64> {
    if atoms <= MOST_PLAIN_ATOMS {
        return Some((HEADER_BYTES + 12 * atoms) as u64);
    }
    let count = header.get(PACKED_HEADER_BYTES..data_start(header))?;
    let count = count
        .iter()
        .fold(0, |high, &low| high << 8 | u64::from(low));
    let padded = count.checked_next_multiple_of(4)?;
    padded.checked_add(data_start(header) as u64)
}

fn plain(bytes: &[u8]) -> Vec<[f32; 3]> {
    let length = |bytes| (f64::from(f32::from_be_bytes(bytes)) * ANGSTROMS_PER_NANOMETRE) as f32;
    let triples = bytes.as_chunks::<4>().0.as_chunks::<3>().0;
    triples.iter().map(|triple| triple.map(length)).collect()
}

fn packed(frame: &[u8], atoms: usize) -> Option<Vec<[f32; 3]>> {
    let field = |index: usize| word(frame, HEADER_BYTES + 4 * index);
    let steps_per_nanometre = f64::from(f32::from_bits(field(0)? as u32));
    let packing = Packing {
        least: [field(1)?, field(2)?, field(3)?].map(i64::from),
        most: [field(4)?, field(5)?, field(6)?].map(i64::from),
        small_bits: field(7)?.into(),
        step: ANGSTROMS_PER_NANOMETRE / steps_per_nanometre,
    };
    let has_precision = packing.step > 0.0 && packing.step.is_finite();
    has_precision.then_some(())?;
    packing.unpack(frame.get(data_start(frame)..)?, atoms)
}
