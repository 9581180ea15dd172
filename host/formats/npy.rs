//! NumPy's `.npy` format: reading files of rays, and the header of any array.
//!
//! `npyz` is not used for reading, because it allocates and multiplies whatever a header claims.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use gridray_scene::limits::MAX_FRAMES;
use gridray_scene::printable;
use rayon::prelude::*;

/// NumPy itself reads no header of more than 10,000 bytes.
const MOST_BYTES: u32 = 1 << 16;

struct Header {
    /// Such as `<f4`; `None` for an array of records.
    descr: Option<String>,
    is_fortran: bool,
    shape: Vec<usize>,
}

impl Header {
    /// Reads up to the data. `None` if this is no `.npy` file.
    fn read(file: &mut impl Read) -> Option<Self> {
        let mut start = [0; 8];
        file.read_exact(&mut start).ok()?;
        let mut length = [0; 4];
        let length_bytes = match start.strip_prefix(b"\x93NUMPY")? {
            [1, _] => 2,
            [2 | 3, _] => 4,
            _ => return None,
        };
        file.read_exact(&mut length[..length_bytes]).ok()?;
        let length = Some(u32::from_le_bytes(length)).filter(|&bytes| bytes <= MOST_BYTES)?;
        let mut text = vec![0; length as usize];
        file.read_exact(&mut text).ok()?;
        Self::parse(&String::from_utf8_lossy(&text))
    }

    /// From a Python dictionary, such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 6)}`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.replace('"', "'").replace(char::is_whitespace, "");
        let after = |key: &str| Some(text.split_once(&format!("'{key}':"))?.1);
        let quoted = |text: &str| Some(text.strip_prefix('\'')?.split_once('\'')?.0.to_owned());
        let sides = after("shape")?.strip_prefix('(')?.split_once(')')?.0;
        Some(Self {
            descr: quoted(after("descr")?),
            is_fortran: match after("fortran_order")?.split([',', '}']).next()? {
                "True" => true,
                "False" => false,
                _ => return None,
            },
            shape: sides
                .split_terminator(',')
                .map(|side| side.parse().ok())
                .collect::<Option<_>>()?,
        })
    }
}

/// The start of a file that holds an array of `shape`. `descr` is its type as Python text.
pub fn header(descr: &str, shape: &[usize], is_fortran: bool) -> Vec<u8> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    let sides = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    let (comma, order) = (
        if shape.len() == 1 { "," } else { "" },
        if is_fortran { "True" } else { "False" },
    );
    let fields =
        format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': ({sides}{comma})}}");
    // The data starts at a multiple of 64 bytes, after a newline.
    let length = (MAGIC.len() + 2 + fields.len() + 1).next_multiple_of(64) - MAGIC.len() - 2;
    let text = format!("{fields:<width$}\n", width = length - 1);
    [MAGIC, &(length as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// Why a ray file cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", printable(&path.to_string_lossy()))]
pub struct RayFileError {
    path: PathBuf,
    cause: String,
}

/// What the rows of a file are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Items {
    Rays,
    Points,
    /// The rows of matrices.
    Poses,
}

impl Items {
    /// Their name, the numbers that each may have, and the shapes that that makes.
    fn layout(self) -> (&'static str, RangeInclusive<usize>, &'static str) {
        match self {
            Self::Rays => (
                "rays",
                6..=8,
                "(N, 6), (N, 7) or (N, 8): origin, direction, then optional far and near limits",
            ),
            Self::Points => (
                "points",
                3..=4,
                "(N, 3) or (N, 4): the point, then an optional greatest distance",
            ),
            Self::Poses => ("matrices", 4..=4, "(N, 4, 4) or (N, 3, 4)"),
        }
    }
}

/// The first three rows of each matrix of a file.
pub fn read_poses(path: &Path) -> Result<Vec<[[f64; 4]; 3]>, RayFileError> {
    let mut file = RayFile::open(path, Items::Poses)?;
    let (count, rows) = match *file.shape() {
        [rows @ (3 | 4)] => (1, rows),
        [count @ ..=MAX_FRAMES, rows @ (3 | 4)] => (count, rows),
        _ => {
            let cause = format!(
                "matrices need the shape {}, with N at most {MAX_FRAMES}",
                Items::Poses.layout().2
            );
            return Err(RayFileError {
                path: file.path,
                cause,
            });
        }
    };
    let mut bytes = vec![0; count * rows * 4 * file.number_bytes];
    file.read(&mut bytes)?;
    let numbers = match file.is_f64() {
        true => Vec::from_iter(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes)),
        false => Vec::from_iter(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&own| f32::from_le_bytes(own).into()),
        ),
    };
    let place = |matrix: usize, row: usize| {
        if file.is_fortran() {
            row * count + matrix
        } else {
            matrix * rows + row
        }
    };
    Ok((0..count)
        .map(|matrix| std::array::from_fn(|row| numbers.as_chunks().0[place(matrix, row)]))
        .collect())
}

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

/// An open file or pipe of shape (..., 6), (..., 7) or (..., 8): origin, direction, far limit and near
/// limit. Points have the shape (..., 3) or (..., 4), where the last is the greatest distance.
pub struct RayFile {
    path: PathBuf,
    kind: Items,
    source: Box<dyn Source>,
    /// Without the last axis.
    shape: Vec<usize>,
    columns: usize,
    number_bytes: usize,
    is_big_endian: bool,
    /// For a file in Fortran's order, where its data starts.
    column_start: Option<u64>,
    next_ray: usize,
}

impl RayFile {
    pub fn open(path: &Path, kind: Items) -> Result<Self, RayFileError> {
        Self::read_header(path, kind).map_err(|cause| RayFileError {
            path: path.to_owned(),
            cause: cause.to_string(),
        })
    }

    fn read_header(path: &Path, kind: Items) -> Result<Self, Box<dyn std::error::Error>> {
        let mut file = File::open(path)?;
        let header = Header::read(&mut file).ok_or("not a .npy file; write it with numpy.save")?;
        let (items, allowed, layout) = kind.layout();
        let Some((&columns, shape)) = header
            .shape
            .split_last()
            .filter(|(columns, _)| allowed.contains(*columns))
        else {
            let sides = Vec::from_iter(header.shape.iter().map(usize::to_string)).join(", ");
            return Err(format!("the shape is ({sides}), but {items} need {layout}").into());
        };
        let (number_bytes, is_big_endian) = match header.descr.as_deref().unwrap_or("a record") {
            "<f4" => (4, false),
            ">f4" => (4, true),
            "<f8" => (8, false),
            ">f8" => (8, true),
            other => return Err(format!(
                "the type is {}, but {items} must be float32 or float64; convert them with astype",
                printable(other)
            )
            .into()),
        };
        let bytes = header
            .shape
            .iter()
            .try_fold(number_bytes, |bytes: usize, &side| bytes.checked_mul(side));
        let is_pipe = !file.metadata()?.is_file();
        let mut source: Box<dyn Source> = Box::new(file);
        // A ray's numbers lie far apart in Fortran's order, and a pipe cannot go back for them.
        if is_pipe && header.is_fortran {
            let mut all = Vec::new();
            source.read_to_end(&mut all)?;
            source = Box::new(Cursor::new(all));
        }
        let (mut start, mut present) = (0, u64::MAX);
        if !is_pipe || header.is_fortran {
            start = source.stream_position()?;
            present = source.seek(SeekFrom::End(0))?.saturating_sub(start);
            source.seek(SeekFrom::Start(start))?;
        }
        if bytes.is_none_or(|bytes| bytes as u64 > present) {
            let rays: f64 = shape.iter().map(|&side| side as f64).product();
            return Err(format!(
                "the file is cut short: it declares {rays} {items} but has {present} bytes of data"
            )
            .into());
        }
        Ok(Self {
            path: path.to_owned(),
            kind,
            source,
            shape: shape.to_vec(),
            columns,
            number_bytes,
            is_big_endian,
            column_start: header.is_fortran.then_some(start),
            next_ray: 0,
        })
    }

    /// The shape of the array of answers.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The numbers of one ray.
    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn is_f64(&self) -> bool {
        self.number_bytes == 8
    }

    /// Whether rays are read with the first axis of [`RayFile::shape`] varying fastest, and that
    /// makes a difference.
    pub fn is_fortran(&self) -> bool {
        self.column_start.is_some() && self.shape.len() > 1
    }

    /// Fills `bytes` with the next rays, one after another, as little-endian numbers.
    pub fn read(&mut self, bytes: &mut [u8]) -> Result<(), RayFileError> {
        self.read_rays(bytes).map_err(|error| RayFileError {
            path: self.path.clone(),
            cause: match error.kind() {
                io::ErrorKind::UnexpectedEof => {
                    let items = self.kind.layout().0;
                    format!(
                        "the file is cut short: it declares {} {items}",
                        self.count()
                    )
                }
                _ => error.to_string(),
            },
        })
    }

    fn read_rays(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        let (size, ray_bytes) = (self.number_bytes, self.number_bytes * self.columns);
        let count = bytes.len() / ray_bytes;
        if let Some(start) = self.column_start {
            let mut numbers = vec![0; count * size];
            for column in 0..self.columns {
                let first = column * self.count() + self.next_ray;
                self.source
                    .seek(SeekFrom::Start(start + (first * size) as u64))?;
                self.source.read_exact(&mut numbers)?;
                let rays = bytes
                    .par_chunks_mut(ray_bytes)
                    .zip(numbers.par_chunks(size));
                rays.for_each(|(ray, number)| ray[column * size..][..size].copy_from_slice(number));
            }
        } else {
            self.source.read_exact(bytes)?;
        }
        if self.is_big_endian {
            bytes.par_chunks_mut(size).for_each(<[u8]>::reverse);
        }
        self.next_ray += count;
        Ok(())
    }
}
