//! Ray and hit files in NumPy's `.npy` format.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use nalgebra::{Point3, Vector3};
use npyz::{DType, NpyHeader, Order};

use super::{Hit, Ray};
use crate::formats::printable;

/// Why a ray file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", printable(&path.to_string_lossy()))]
pub struct RayFileError {
    path: PathBuf,
    cause: String,
}

/// Turns the bytes of one number into its value.
type Decode = fn(&[u8]) -> f64;

/// An open file of shape (N, 6), (N, 7) or (N, 8): origin, direction, far limit, near limit.
pub struct RayFile {
    path: PathBuf,
    file: File,
    rows: u64,
    columns: usize,
    order: Order,
    number_bytes: usize,
    decode: Decode,
    data_start: u64,
    next_row: u64,
}

impl RayFile {
    pub fn open(path: &Path) -> Result<Self, RayFileError> {
        Self::read_header(path).map_err(|cause| RayFileError {
            path: path.to_owned(),
            cause,
        })
    }

    fn read_header(path: &Path) -> Result<Self, String> {
        let mut file = File::open(path).map_err(|error| error.to_string())?;
        if has_uncountable_shape(&mut file).map_err(|error| error.to_string())? {
            return Err("the file is cut short: no file could hold the shape it declares".into());
        }
        let header = NpyHeader::from_reader(&mut file).map_err(|error| {
            format!(
                "not a .npy file ({}); write it with numpy.save",
                printable(&error.to_string())
            )
        })?;
        let (rows, columns) = match *header.shape() {
            [rows, columns @ 6..=8] => (rows, columns as usize),
            ref shape => {
                let sides: Vec<String> = shape.iter().map(u64::to_string).collect();
                return Err(format!(
                    "the shape is ({}), but rays need (N, 6), (N, 7) or (N, 8): origin, direction, \
                     then optional far and near limits",
                    sides.join(", ")
                ));
            }
        };
        let (number_bytes, decode) = decoder(&header.dtype()).ok_or_else(|| {
            format!(
                "the type is {}, but rays must be float32 or float64; convert them with astype",
                printable(&header.dtype().descr())
            )
        })?;
        let data_start = file.stream_position().map_err(|error| error.to_string())?;
        let present = file
            .metadata()
            .map_err(|error| error.to_string())?
            .len()
            .saturating_sub(data_start);
        if u128::from(present) < u128::from(rows) * (columns * number_bytes) as u128 {
            return Err(format!(
                "the file is cut short: it declares {rows} rays but has {present} bytes of data"
            ));
        }
        let (path, order) = (path.to_owned(), header.order());
        Ok(Self {
            path,
            file,
            rows,
            columns,
            order,
            number_bytes,
            decode,
            data_start,
            next_row: 0,
        })
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Up to `most` further rays; none at the end.
    pub fn read(&mut self, most: usize) -> Result<Vec<Ray>, RayFileError> {
        let count = (self.rows - self.next_row).min(most as u64) as usize;
        let bytes = self.read_rows(count).map_err(|error| RayFileError {
            path: self.path.clone(),
            cause: error.to_string(),
        })?;
        self.next_row += count as u64;
        let number = |row: usize, column: usize| {
            let index = match self.order {
                Order::C => row * self.columns + column,
                Order::Fortran => column * count + row,
            };
            (self.decode)(&bytes[index * self.number_bytes..])
        };
        let ray = |row| Ray {
            origin: Point3::from(Vector3::from_fn(|axis, _| number(row, axis))),
            direction: Vector3::from_fn(|axis, _| number(row, 3 + axis)),
            far: if self.columns > 6 {
                number(row, 6)
            } else {
                f64::INFINITY
            },
            near: if self.columns > 7 {
                number(row, 7)
            } else {
                0.0
            },
        };
        Ok((0..count).map(ray).collect())
    }

    /// The bytes of the next rows, in the file's order.
    fn read_rows(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count * self.columns * self.number_bytes];
        if self.order == Order::C || count == 0 {
            self.file.read_exact(&mut bytes)?;
            return Ok(bytes);
        }
        for (column, bytes) in (0..).zip(bytes.chunks_mut(count * self.number_bytes)) {
            let first = column * self.rows + self.next_row;
            self.file.seek(SeekFrom::Start(
                self.data_start + first * self.number_bytes as u64,
            ))?;
            self.file.read_exact(bytes)?;
        }
        Ok(bytes)
    }
}

/// npyz multiplies the sides of the shape unchecked, which panics in a debug build.
fn has_uncountable_shape(file: &mut File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(1 << 16).read_to_end(&mut start)?;
    file.rewind()?;
    let text = String::from_utf8_lossy(&start);
    let after_key = text.split_once("shape").unwrap_or_default().1;
    let shape = after_key.split_once(')').unwrap_or_default().0;
    let count = shape
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|side| side.parse::<u64>().ok())
        .try_fold(1u64, |count, side| count.checked_mul(side.max(1)));
    Ok(count.is_none())
}

fn decoder(dtype: &DType) -> Option<(usize, Decode)> {
    fn first<const COUNT: usize>(bytes: &[u8]) -> [u8; COUNT] {
        *bytes.first_chunk().expect("a whole number")
    }
    let DType::Plain(name) = dtype else {
        return None;
    };
    match name.to_string().as_str() {
        "<f4" => Some((4, |bytes| f32::from_le_bytes(first(bytes)).into())),
        ">f4" => Some((4, |bytes| f32::from_be_bytes(first(bytes)).into())),
        "<f8" => Some((8, |bytes| f64::from_le_bytes(first(bytes)))),
        ">f8" => Some((8, |bytes| f64::from_be_bytes(first(bytes)))),
        _ => None,
    }
}

/// A row of an array that is written.
pub trait Record {
    /// Its NumPy type, and the rest of the array's shape after the number of rows.
    const DESCR: &str;
    const ROW_SHAPE: &str = "";

    fn append_to(&self, bytes: &mut Vec<u8>);
}

impl Record for bool {
    const DESCR: &str = "'|b1'";

    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }
}

impl Record for Option<Hit> {
    const DESCR: &str = "[('t', '<f4'), ('object', '<u4'), ('face', '<u4'), ('u', '<f4'), ('v', '<f4'), ('normal', '<f4', (3,))]";

    fn append_to(&self, bytes: &mut Vec<u8>) {
        let miss = Hit {
            t: f64::INFINITY,
            object: u32::MAX,
            face: u32::MAX,
            u: 0.0,
            v: 0.0,
            normal: Vector3::zeros(),
        };
        let Hit {
            t,
            object,
            face,
            u,
            v,
            normal,
        } = self.unwrap_or(miss);
        let [t, u, v, x, y, z] = [t as f32, u, v, normal.x, normal.y, normal.z].map(f32::to_bits);
        bytes.extend_from_slice(
            [t, object, face, u, v, x, y, z]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
    }
}

impl Record for Ray {
    const DESCR: &str = "'<f4'";
    const ROW_SHAPE: &str = " 8";

    fn append_to(&self, bytes: &mut Vec<u8>) {
        let numbers = self
            .origin
            .iter()
            .chain(&self.direction)
            .chain([&self.far, &self.near]);
        bytes.extend(numbers.flat_map(|&number| (number as f32).to_le_bytes()));
    }
}

/// Starts an array of `rows` records.
pub fn write_header<R: Record>(sink: &mut dyn Write, rows: u64) -> io::Result<()> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let fields = format!(
        "{{'descr': {}, 'fortran_order': False, 'shape': ({rows},{})}}",
        R::DESCR,
        R::ROW_SHAPE
    );
    // The data starts at a multiple of 64 bytes, after a newline.
    let length = (MAGIC.len() + 2 + fields.len() + 1).next_multiple_of(64) - MAGIC.len() - 2;
    sink.write_all(MAGIC)?;
    sink.write_all(&(length as u16).to_le_bytes())?;
    writeln!(sink, "{fields:<width$}", width = length - 1)
}

pub fn write_records<R: Record>(sink: &mut dyn Write, records: &[R]) -> io::Result<()> {
    let mut bytes = Vec::new();
    for record in records {
        record.append_to(&mut bytes);
    }
    sink.write_all(&bytes)
}
