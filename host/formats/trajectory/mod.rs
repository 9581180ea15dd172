//! Binary trajectories: the positions of atoms in each frame, and nothing else about them.

mod dcd;
mod layout;
mod xtc;

use std::path::Path;

use self::layout::{Extent, Frame, Layout};
use crate::options::check_frame;
use crate::random_access::RandomAccessFile;
use crate::range::out_of_range;
use crate::{ErrorKind, LoadError, Result};
use gridray_scene::limits::MAX_COORDINATE;

/// An open DCD or XTC file. Frames are read one at a time, in any order and from any thread.
pub struct Trajectory {
    file: RandomAccessFile,
    layout: Box<dyn Layout>,
    extent: Extent,
}

impl Trajectory {
    /// Opens a file, gzipped or not. Its first bytes tell the format.
    ///
    /// # Errors
    /// It cannot be read, is in another format, is damaged, or has no whole frame.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(RandomAccessFile::open(path)?).map_err(|error| error.in_file(path))
    }

    /// Like [`Trajectory::open`] for contents in memory. `path` is for messages.
    ///
    /// # Errors
    /// As for [`Trajectory::open`].
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::new(RandomAccessFile::in_memory(path, bytes)).map_err(|error| error.in_file(path))
    }

    fn new(file: RandomAccessFile) -> Result<Self> {
        let size = file.measure()?;
        let start = file.read(0..size.min(12))?;
        let (layout, extent) = if let Some(dialect) = dcd::Dialect::of(&start) {
            dcd::open(&file, size, dialect)?
        } else if xtc::is_start(&start) {
            xtc::open(&file, size)?
        } else {
            let cause = "this is no DCD or XTC file of coordinates";
            return Err(LoadError::new(ErrorKind::UnknownFormat, cause).advise(
                "Convert it to one of these. An XYZ, PDB or LAMMPS trajectory is the scene itself",
            ));
        };
        if extent.frames == 0 {
            let error = LoadError::new(ErrorKind::Empty, "the file has no whole frame");
            return Err(error.advise("Check that it was saved completely"));
        }
        Ok(Self {
            file,
            layout,
            extent,
        })
    }

    /// The atoms in each frame.
    pub fn atoms(&self) -> usize {
        self.extent.atoms
    }

    /// The whole frames; at least 1.
    pub fn frames(&self) -> usize {
        self.extent.frames
    }

    /// Whether the file ends within a further frame, as that of a running simulation does.
    pub fn is_cut_short(&self) -> bool {
        self.extent.is_cut_short
    }

    /// Every atom's position, in ångströms.
    ///
    /// # Errors
    /// There is no such frame, it is damaged, or a coordinate is not finite.
    pub fn read(&self, frame: usize) -> Result<Vec<[f32; 3]>> {
        Ok(self.read_frame(frame)?.positions)
    }

    /// Like [`Trajectory::read`], with the frame's time in picoseconds, if the file tells.
    ///
    /// # Errors
    /// As for [`Trajectory::read`].
    pub fn read_with_time(&self, frame: usize) -> Result<(Vec<[f32; 3]>, Option<f64>)> {
        self.read_frame(frame).map(|it| (it.positions, it.time))
    }

    /// Like [`Trajectory::read`], with all that the frame holds.
    pub(crate) fn read_frame(&self, frame: usize) -> Result<Frame> {
        let read = || {
            check_frame(frame, self.frames())?;
            let Frame {
                positions,
                cell,
                time,
            } = self.layout.read(&self.file, frame)?;
            let is_sane = |value: &f32| value.abs() < MAX_COORDINATE as f32;
            match positions.as_flattened().iter().position(|x| !is_sane(x)) {
                None => Ok(Frame {
                    positions,
                    cell,
                    time: time.filter(|time| time.is_finite()),
                }),
                Some(at) => Err(LoadError::malformed(out_of_range(
                    &format!("a coordinate of atom {} in frame {frame}", at / 3 + 1),
                    positions[at / 3][at % 3].into(),
                ))),
            }
        };
        read().map_err(|error: LoadError| error.in_file(&self.file.path))
    }
}
