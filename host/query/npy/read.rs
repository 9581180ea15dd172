//! Reading rays, a batch at a time.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use nalgebra::{Point3, Vector3};

use super::header::Header;
use crate::query::Ray;
use crate::scene::printable;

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
    is_fortran: bool,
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
        let header = Header::read(&mut file).ok_or("not a .npy file; write it with numpy.save")?;
        let (rows, columns) = match header.shape[..] {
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
        let descr = header.descr.as_deref().unwrap_or("a record");
        let (number_bytes, decode) = decoder(descr).ok_or_else(|| {
            format!(
                "the type is {}, but rays must be float32 or float64; convert them with astype",
                printable(descr)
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
        Ok(Self {
            path: path.to_owned(),
            file,
            rows,
            columns,
            is_fortran: header.is_fortran,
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
            let index = match self.is_fortran {
                false => row * self.columns + column,
                true => column * count + row,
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
        if !self.is_fortran || count == 0 {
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

fn decoder(descr: &str) -> Option<(usize, Decode)> {
    fn first<const COUNT: usize>(bytes: &[u8]) -> [u8; COUNT] {
        *bytes.first_chunk().expect("a whole number")
    }
    match descr {
        "<f4" => Some((4, |bytes| f32::from_le_bytes(first(bytes)).into())),
        ">f4" => Some((4, |bytes| f32::from_be_bytes(first(bytes)).into())),
        "<f8" => Some((8, |bytes| f64::from_le_bytes(first(bytes)))),
        ">f8" => Some((8, |bytes| f64::from_be_bytes(first(bytes)))),
        _ => None,
    }
}
