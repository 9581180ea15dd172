//! XTC, the compressed trajectories of GROMACS: big-endian frames of varying size, in nanometres.
//!
//! A packed atom is three whole numbers within the frame's bounds, and
//! may be followed by a run of atoms that are each a small step from the one before.

use super::layout::{Extent, Frame, Layout, damaged};
use crate::Result;
use crate::molecule::Cell;
use crate::random_access::RandomAccessFile;

const MAGIC: i32 = 1995;
/// Marks a frame whose count of packed bytes has 64 bits.
const LARGE_MAGIC: i32 = 2023;
/// The magic number, the atoms, the step, the time, the box, and the atoms again.
const HEADER_BYTES: usize = 56;
const TIME_OFFSET: usize = 12;
const BOX_OFFSET: usize = 16;
/// With the precision, two corners and the first size of a small step.
const PACKED_HEADER_BYTES: usize = HEADER_BYTES + 32;
/// Up to this many atoms are stored as plain floats.
const MOST_PLAIN_ATOMS: usize = 9;
const ANGSTROMS_PER_NANOMETRE: f64 = 10.0;
/// The fewest bits that a small step has.
const FEWEST_SMALL_BITS: i64 = 9;
/// For each number of bits from there on, the values that a step can take along one axis. They are
/// about the cube roots of the powers of two, with slips that are now part of the format.
const SMALL_SIZES: [u32; 64] = [
    8, 10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 101, 128, 161, 203, 256, 322, 406, 512, 645, 812,
    1024, 1290, 1625, 2048, 2580, 3250, 4096, 5060, 6501, 8192, 10321, 13003, 16384, 20642, 26007,
    32768, 41285, 52015, 65536, 82570, 104031, 131072, 165140, 208063, 262144, 330280, 416127,
    524287, 660561, 832255, 1048576, 1321122, 1664510, 2097152, 2642245, 3329021, 4194304, 5284491,
    6658042, 8388607, 10568983, 13316085, 16777216,
];
/// With more values than this along any axis, the three are stored apart.
const LARGEST_JOINED_SIZE: u64 = 0xFF_FFFF;

fn word(bytes: &[u8], offset: usize) -> Option<i32> {
    Some(i32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}

pub fn is_start(bytes: &[u8]) -> bool {
    matches!(word(bytes, 0), Some(MAGIC | LARGE_MAGIC))
}

struct Xtc {
    atoms: usize,
    /// Where each whole frame starts, and where the last one ends.
    offsets: Vec<u64>,
}

pub fn open(file: &RandomAccessFile, size: u64) -> Result<(Box<dyn Layout>, Extent)> {
    let (mut offsets, mut start, mut atoms) = (vec![0], 0, 0);
    while size - start >= HEADER_BYTES as u64 {
        let mut header = file.read(start..start + HEADER_BYTES as u64)?;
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
            header.extend(file.read(start + HEADER_BYTES as u64..end)?);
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
    Ok((Box::new(Xtc { atoms, offsets }), extent))
}

impl Layout for Xtc {
    fn read(&self, file: &RandomAccessFile, frame: usize) -> Result<Frame> {
        let start = self.offsets[frame];
        let bytes = file.read(start..self.offsets[frame + 1])?;
        let positions = match self.atoms <= MOST_PLAIN_ATOMS {
            true => Some(plain(&bytes[HEADER_BYTES..])),
            false => packed(&bytes, self.atoms),
        };
        let cause = || format!("the coordinates of frame {frame} cannot be unpacked");
        let edges = plain(&bytes[BOX_OFFSET..HEADER_BYTES]);
        Ok(Frame {
            positions: positions.ok_or_else(|| damaged(start, cause()))?,
            cell: Cell::from_edges([0, 1, 2].map(|edge| edges[edge].map(f64::from))),
            time: word(&bytes, TIME_OFFSET).map(|bits| f32::from_bits(bits as u32).into()),
        })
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

/// What a frame's header says.
struct Packing {
    least: [i64; 3],
    most: [i64; 3],
    small_bits: i64,
    /// The length that 1 stands for.
    step: f64,
}

impl Packing {
    /// `None` if the bytes do not hold exactly `atoms` within the bounds.
    fn unpack(&self, bytes: &[u8], atoms: usize) -> Option<Vec<[f32; 3]>> {
        let size = |axis: usize| u64::try_from(self.most[axis] - self.least[axis]).ok();
        let sizes = [size(0)? + 1, size(1)? + 1, size(2)? + 1];
        let are_joined = sizes.iter().all(|&size| size <= LARGEST_JOINED_SIZE);
        let joined_bits = sizes.map(u128::from).iter().product::<u128>().ilog2() + 1;

        let mut bits = Bits::new(bytes);
        let mut positions = Vec::with_capacity(atoms.min(8 * bytes.len()));
        let (mut run, mut small_bits) = (0, self.small_bits);
        while positions.len() < atoms {
            let offsets = if are_joined {
                bits.triple(joined_bits, sizes)?
            } else {
                let mut alone = |axis: usize| bits.take(sizes[axis].ilog2() + 1).map(|x| x as i64);
                [alone(0)?, alone(1)?, alone(2)?]
            };
            let mut atom: [i64; 3] = std::array::from_fn(|axis| self.least[axis] + offsets[axis]);
            let first = positions.len();
            positions.push(self.position(atom)?);

            // Without the flag, the run is as long as the last one.
            let mut change = 0;
            if bits.take(1)? == 1 {
                let code = bits.take(5)? as i64;
                (run, change) = (code / 3, code % 3 - 1);
            }
            for _ in 0..run {
                let size =
                    *SMALL_SIZES.get(usize::try_from(small_bits - FEWEST_SMALL_BITS).ok()?)?;
                let steps = bits.triple(small_bits as u32, [size.into(); 3])?;
                atom = std::array::from_fn(|axis| atom[axis] + steps[axis] - i64::from(size / 2));
                positions.push(self.position(atom)?);
            }
            if run > 0 {
                // A water's oxygen is stored between its hydrogens, which makes both steps short.
                positions.swap(first, first + 1);
            }
            small_bits += change;
        }
        (positions.len() == atoms).then_some(positions)
    }

    #[inline]
    fn position(&self, atom: [i64; 3]) -> Option<[f32; 3]> {
        let is_within = |axis: usize| (self.least[axis]..=self.most[axis]).contains(&atom[axis]);
        (0..3)
            .all(is_within)
            .then(|| atom.map(|steps| (steps as f64 * self.step) as f32))
    }
}

/// A stream of bits, each byte's highest first.
struct Bits<'a> {
    bytes: std::slice::Iter<'a, u8>,
    held: u64,
    held_count: u32,
}

impl<'a> Bits<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes: bytes.iter(),
            held: 0,
            held_count: 0,
        }
    }

    /// A number of at most 56 bits.
    #[inline]
    fn take(&mut self, count: u32) -> Option<u64> {
        while self.held_count < count {
            self.held = self.held << 8 | u64::from(*self.bytes.next()?);
            self.held_count += 8;
        }
        self.held_count -= count;
        Some(self.held >> self.held_count & ((1 << count) - 1))
    }

    /// The three digits, in the bases `sizes`, of a number that is stored lowest byte first.
    #[inline]
    fn triple(&mut self, count: u32, sizes: [u64; 3]) -> Option<[i64; 3]> {
        let mut number = 0;
        for shift in (0..count).step_by(8) {
            number |= u128::from(self.take((count - shift).min(8))?) << shift;
        }
        let [_, middle, last] = sizes.map(u128::from);
        let rest = number / last;
        Some([rest / middle, rest % middle, number % last].map(|digit| digit as i64))
    }
}
