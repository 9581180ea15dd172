//! What each binary format tells of a file and of its frames.

use crate::molecule::Cell;
use crate::random_access::RandomAccessFile;
use crate::{LoadError, Place, Result};

/// Where the frames lie in a file, and how they are stored.
pub trait Layout: Send + Sync {
    /// `frame` is less than the extent's frames.
    fn read(&self, file: &RandomAccessFile, frame: usize) -> Result<Frame>;
}

pub struct Extent {
    pub atoms: usize,
    pub frames: usize,
    /// Whether a part of a frame follows the whole ones.
    pub is_cut_short: bool,
}

/// In ångströms.
pub struct Frame {
    pub positions: Vec<[f32; 3]>,
    pub cell: Option<Cell>,
    /// In picoseconds.
    pub time: Option<f64>,
}

pub fn damaged(offset: u64, cause: impl Into<String>) -> LoadError {
    let error = LoadError::malformed(cause).at(Place::Byte(offset as usize));
    error.advise("The file is damaged; copy or write it again")
}
