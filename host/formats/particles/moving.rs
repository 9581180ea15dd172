//! A structure whose positions come from a trajectory file.

use std::path::Path;
use std::sync::Arc;

use nalgebra::Point3;

use super::frames::LAST_FRAME_CUT;
use super::request::{Request, StructureReader};
use crate::molecule::Structure;
use crate::{LoadError, LoadOptions, Result, Trajectory};

pub struct MovingStructure {
    /// Without positions.
    structure: Structure,
    pub trajectory: Arc<Trajectory>,
}

impl MovingStructure {
    /// Joins the first frame of `text` and the trajectory at `path`.
    pub fn open(
        text: &[u8],
        reader: StructureReader,
        path: &Path,
        options: &LoadOptions,
    ) -> Result<Self> {
        let mut structure = reader(text, Request { frame: 0, options })?;
        let trajectory = Trajectory::open(path)?;
        let (own, moved) = (structure.positions.len(), trajectory.atoms());
        if own != moved {
            let cause = format!("it has {own} atoms, but {} has {moved}", path.display());
            let advice = "Give the structure that the trajectory was written from";
            return Err(LoadError::malformed(cause).advise(advice));
        }
        if trajectory.is_cut_short() {
            let warning = format!("{}: {LAST_FRAME_CUT}", path.display());
            structure.warnings.add_distinct(&warning);
        }
        (structure.positions, structure.frames) = (Vec::new(), trajectory.frames());
        Ok(Self {
            structure,
            trajectory: Arc::new(trajectory),
        })
    }

    pub fn has_volume(&self) -> bool {
        self.structure.volume.is_some()
    }

    pub fn at(&self, frame: usize) -> Result<Structure> {
        let frame = self.trajectory.read_frame(frame)?;
        let point = |position: [f32; 3]| Point3::from(position.map(f64::from));
        Ok(Structure {
            positions: frame.positions.into_iter().map(point).collect(),
            // A trajectory's box has no origin of its own.
            cell: match (frame.cell, self.structure.cell) {
                (Some(cell), Some(own)) => Some(cell.at(own.origin).repeating(own.is_periodic)),
                (cell, own) => cell.or(own),
            },
            time: frame.time,
            ..self.structure.clone()
        })
    }
}
