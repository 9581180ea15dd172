//! A structure whose positions come from a trajectory file.

use std::path::Path;
use std::sync::Arc;

use nalgebra::Point3;

use super::columns::LAST_FRAME_CUT;
use super::structure::Structure;
use super::{LoadOptions, Style, draw, paint};
use crate::{LoadError, Result, Source, Trajectory};
use gridray_scene::Scene;

pub struct Moving {
    /// Without positions.
    structure: Structure,
    pub trajectory: Arc<Trajectory>,
}

impl Moving {
    pub(super) fn new(mut structure: Structure, path: &Path) -> Result<Self> {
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

    pub(super) fn at(&self, frame: usize) -> Result<Structure> {
        let point = |position: [f32; 3]| Point3::from(position.map(f64::from));
        Ok(Structure {
            positions: self
                .trajectory
                .read(frame)?
                .into_iter()
                .map(point)
                .collect(),
            ..self.structure.clone()
        })
    }
}

/// Draws a further frame of the structure in the source's memory.
pub fn read_moving(source: &Source) -> Result<Scene> {
    let moving = source.memory.moving.get().expect("an earlier frame");
    draw::scene(moving.at(source.options.frame.unwrap_or(0))?, source)
}

impl LoadOptions {
    /// The same options for one frame.
    pub(crate) fn at(&self, frame: usize) -> Self {
        Self {
            frame: Some(frame),
            ..self.clone()
        }
    }

    /// Whether nothing but a sphere's own centre follows from its atom's position.
    pub(crate) fn ignore_positions(&self) -> bool {
        let is_axis = |name: &str| {
            paint::AXES
                .iter()
                .any(|axis| name.eq_ignore_ascii_case(axis))
        };
        self.style != Some(Style::BallAndStick)
            && self.assembly.is_none()
            && !paint::column(self).is_some_and(is_axis)
    }
}

pub(super) fn needs_structure() -> LoadError {
    let error = LoadError::malformed("the points of a mesh file cannot follow a trajectory");
    error.advise("Give a PDB, mmCIF, XYZ or LAMMPS file as the structure")
}
