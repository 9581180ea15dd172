//! The header of a LAS file, and the records after it that say how to read its points.

use crate::range::{is_in_range, out_of_range};
use crate::text::to_text;
use crate::{LoadError, Place, Result, check_counts};

// The places of the header's fields.
const HEADER_SIZE: usize = 94;
const POINTS_START: usize = 96;
const RECORD_COUNT: usize = 100;
const FORMAT: usize = 104;
const POINT_SIZE: usize = 105;
pub const OLD_POINT_COUNT: usize = 107;
const SCALE: usize = 131;
const OFFSET: usize = 155;
const POINT_COUNT: usize = 247;
const LEAST_HEADER_BYTES: usize = 227;
const RECORD_HEADER_BYTES: usize = 54;
const EXTRA_FIELD_BYTES: usize = 192;

/// The bytes of a point in each format, before any extra ones.
const POINT_SIZES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

/// How a number is stored in a point.
#[derive(Clone, Copy)]
pub enum Storage {
    /// So many bytes.
    Unsigned(usize),
    Signed(usize),
    Float(usize),
    /// A shift and a mask within one byte.
    Bits(u8, u8),
}

/// A number that each point has.
#[derive(Clone, Copy)]
pub struct Field {
    start: usize,
    storage: Storage,
    scale: f64,
    offset: f64,
}

impl Field {
    fn new(start: usize, storage: Storage) -> Self {
        Self {
            start,
            storage,
            scale: 1.0,
            offset: 0.0,
        }
    }

    #[inline]
    pub fn read(&self, point: &[u8]) -> f64 {
        let bits = |size| unsigned(&point[self.start..][..size]);
        let stored = match self.storage {
            Storage::Unsigned(size) => bits(size) as f64,
            Storage::Signed(size) => {
                ((bits(size) << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64
            }
            Storage::Float(4) => f32::from_bits(bits(4) as u32).into(),
            Storage::Float(size) => f64::from_bits(bits(size)),
            Storage::Bits(shift, mask) => (point[self.start] >> shift & mask).into(),
        };
        stored * self.scale + self.offset
    }
}

/// A little-endian number of up to eight bytes.
#[inline]
pub fn unsigned(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

pub fn fault(byte: usize, cause: impl Into<String>) -> LoadError {
    LoadError::malformed(cause).at(Place::Byte(byte))
}

pub struct Header<'a> {
    pub count: usize,
    pub points_start: usize,
    pub format: usize,
    pub point_size: usize,
    /// Those of a point beyond what its format has.
    pub extra_bytes: usize,
    pub position: [Field; 3],
    /// By the names that laspy gives them.
    pub fields: Vec<(String, Field)>,
    /// LASzip's record and its place, if the points are compressed.
    pub compression: Option<(&'a [u8], usize)>,
}

impl<'a> Header<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(b"LASF") || bytes.len() < LEAST_HEADER_BYTES {
            return Err(fault(
                0,
                "this is no LAS or LAZ file: it does not start with a whole header and `LASF`",
            ));
        }
        let integer = |start: usize, size: usize| {
            unsigned(bytes.get(start..start + size).unwrap_or_default()) as usize
        };
        let (header_size, points_start) = (integer(HEADER_SIZE, 2), integer(POINTS_START, 4));
        let (format, point_size) = (integer(FORMAT, 1) & 0x3F, integer(POINT_SIZE, 2));
        let Some(&usual_size) = POINT_SIZES.get(format).filter(|&&size| size <= point_size) else {
            return Err(fault(
                FORMAT,
                format!("there is no point format {format} of {point_size} bytes"),
            ));
        };
        // Version 1.4 has a longer count, and may leave the old one 0.
        let count = match integer(POINT_COUNT, 8) {
            count if count > 0 && bytes[25] >= 4 && header_size >= POINT_COUNT + 8 => count,
            _ => integer(OLD_POINT_COUNT, 4),
        };
        check_counts([count, 0, 0, 0]).map_err(|error| error.at(Place::Byte(OLD_POINT_COUNT)))?;
        let position = [0, 1, 2].map(|axis| {
            let [scale, offset] =
                [SCALE, OFFSET].map(|start| f64::from_bits(integer(start + 8 * axis, 8) as u64));
            Field {
                scale,
                offset,
                ..Field::new(4 * axis, Storage::Signed(4))
            }
        });
        let reaches = position.map(|it| it.scale.abs() * f64::from(u32::MAX) + it.offset.abs());
        if let Some(&reach) = reaches.iter().find(|&&reach| !is_in_range(reach)) {
            return Err(fault(
                SCALE,
                out_of_range("the largest coordinate that the scale allows", reach),
            ));
        }

        let mut header = Self {
            count,
            points_start,
            format,
            point_size,
            extra_bytes: point_size - usual_size,
            position,
            fields: fields(format),
            compression: None,
        };
        let mut start = header_size;
        for _ in 0..integer(RECORD_COUNT, 4) {
            let body = start + RECORD_HEADER_BYTES;
            let Some(contents) = bytes.get(body..body + integer(start + 20, 2)) else {
                return Err(fault(
                    start,
                    "the file ends within the records before its points",
                ));
            };
            match (name(&bytes[start + 2..start + 18]), integer(start + 18, 2)) {
                (b"laszip encoded", 22204) if bytes[FORMAT] >= 0x80 => {
                    header.compression = Some((contents, body))
                }
                (b"LASF_Spec", 4) => header.add_extra_fields(contents, usual_size),
                _ => {}
            }
            start = body + contents.len();
        }
        if bytes[FORMAT] >= 0x80 && header.compression.is_none() {
            return Err(fault(
                FORMAT,
                "the points are compressed, but no record says how",
            ));
        }
        Ok(header)
    }

    pub fn field(&self, name: &str) -> Option<Field> {
        Some(
            self.fields
                .iter()
                .find(|it| it.0.eq_ignore_ascii_case(name))?
                .1,
        )
    }

    /// Adds the numbers that a file describes itself, which lie in each point from `start` on.
    fn add_extra_fields(&mut self, descriptions: &[u8], mut start: usize) {
        const SIZES: [usize; 10] = [1, 1, 2, 2, 4, 4, 8, 8, 4, 8];
        for description in descriptions.chunks_exact(EXTRA_FIELD_BYTES) {
            let (kind, options) = (usize::from(description[2]), description[3]);
            // Kind 0 is so many bytes of no meaning, and those above 10 are pairs and triples.
            let size = kind
                .checked_sub(1)
                .map_or(options.into(), |it| SIZES[it % 10] * (it / 10 + 1));
            let storage = match kind {
                1 | 3 | 5 | 7 => Some(Storage::Unsigned(size)),
                2 | 4 | 6 | 8 => Some(Storage::Signed(size)),
                9 | 10 => Some(Storage::Float(size)),
                _ => None,
            };
            if let Some(storage) = storage.filter(|_| start + size <= self.point_size) {
                let given = |bit: u8, at: usize| {
                    (options >> bit & 1 == 1)
                        .then(|| f64::from_bits(unsigned(&description[at..at + 8])))
                };
                let field = Field {
                    start,
                    storage,
                    scale: given(3, 112).unwrap_or(1.0),
                    offset: given(4, 136).unwrap_or(0.0),
                };
                self.fields
                    .push((to_text(name(&description[4..36])).into(), field));
            }
            start += size;
        }
    }
}

/// Text that is padded with zeros.
fn name(padded: &[u8]) -> &[u8] {
    padded.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn fields(format: usize) -> Vec<(String, Field)> {
    use Storage::{Bits, Float, Signed, Unsigned};
    let mut fields = vec![
        ("intensity", Field::new(12, Unsigned(2))),
        ("user_data", Field::new(17, Unsigned(1))),
    ];
    let names = [
        "classification",
        "return_number",
        "number_of_returns",
        "scan_angle",
        "point_source_id",
    ];
    fields.extend(
        names.into_iter().zip(match format {
            ..6 => [
                (15, Bits(0, 31)),
                (14, Bits(0, 7)),
                (14, Bits(3, 7)),
                (16, Signed(1)),
                (18, Unsigned(2)),
            ]
            .map(|(start, it)| Field::new(start, it)),
            _ => {
                let mut fields = [
                    (16, Unsigned(1)),
                    (14, Bits(0, 15)),
                    (14, Bits(4, 15)),
                    (18, Signed(2)),
                    (20, Unsigned(2)),
                ]
                .map(|(start, it)| Field::new(start, it));
                // The angle is in steps of 0.006°.
                fields[3].scale = 0.006;
                fields
            }
        }),
    );
    let (time, color) = match format {
        0 => (None, None),
        1 | 4 => (Some(20), None),
        2 => (None, Some(20)),
        3 | 5 => (Some(20), Some(28)),
        6 | 9 => (Some(22), None),
        _ => (Some(22), Some(30)),
    };
    fields.extend(time.map(|start| ("gps_time", Field::new(start, Float(8)))));
    let channels = ["red", "green", "blue", "nir"]
        .into_iter()
        .take(3 + usize::from(matches!(format, 8 | 10)));
    fields.extend(
        channels
            .enumerate()
            .filter_map(|(index, name)| Some((name, Field::new(color? + 2 * index, Unsigned(2))))),
    );
    fields
        .into_iter()
        .map(|(name, field)| (name.to_owned(), field))
        .collect()
}
