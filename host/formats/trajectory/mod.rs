//! Binary trajectories: the positions of atoms in each frame, and nothing else about them.

mod dcd;
mod xtc;
mod xtc_packing;

use std::path::Path;

use super::range::out_of_range;
use super::store::Store;
use super::{ErrorKind, LoadError, Place, Result};
use gridray_scene::limits::MAX_COORDINATE;

/// An open DCD or XTC file. Frames are read one at a time, in any order and from any thread.
pub struct Trajectory {
    store: Store,
    layout: Layout,
    extent: Extent,
}

enum Layout {
    Dcd(dcd::Layout),
    Xtc(xtc::Layout),
}

struct Extent {
    atoms: usize,
    frames: usize,
    /// Whether a part of a frame follows the whole ones.
    is_cut_short: bool,
}

impl Trajectory {
    /// Opens a file, gzipped or not. Its first bytes tell the format.
    ///
    /// # Errors
    /// It cannot be read, is in another format, is damaged, or has no whole frame.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Store::open(path)?).map_err(|error| error.in_file(path))
    }

    /// Like [`Trajectory::open`] for contents in memory. `path` is for messages.
    ///
    /// # Errors
    /// As for [`Trajectory::open`].
    pub fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        Self::new(Store::in_memory(path, bytes)).map_err(|error| error.in_file(path))
    }

    fn new(store: Store) -> Result<Self> {
        let size = store.measure()?;
        let start = store.read(0..size.min(12))?;
        let (layout, extent) = if let Some(style) = dcd::Style::of(&start) {
            let (layout, extent) = dcd::Layout::new(&store, size, style)?;
            (Layout::Dcd(layout), extent)
        } else if xtc::is_start(&start) {
            let (layout, extent) = xtc::Layout::new(&store, size)?;
            (Layout::Xtc(layout), extent)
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
            store,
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
        let read = || {
            super::particles::check_frame(frame, self.frames())?;
            let positions = match &self.layout {
                Layout::Dcd(layout) => layout.read(&self.store, frame),
                Layout::Xtc(layout) => layout.read(&self.store, frame),
            }?;
            let is_sane = |value: &f32| value.abs() < MAX_COORDINATE as f32;
            match positions.as_flattened().iter().position(|x| !is_sane(x)) {
                None => Ok(positions),
                Some(at) => Err(LoadError::malformed(out_of_range(
                    &format!("a coordinate of atom {} in frame {frame}", at / 3 + 1),
                    positions[at / 3][at % 3].into(),
                ))),
            }
        };
        read().map_err(|error: LoadError| error.in_file(&self.store.path))
    }
}

fn damaged(offset: u64, cause: impl Into<String>) -> LoadError {
    let error = LoadError::malformed(cause).at(Place::Byte(offset as usize));
    error.advise("The file is damaged; copy or write it again")
}
