//! Atoms, points and volumes apart from any file: a [`Structure`], how it is arranged and what is
//! selected from it, its bonds and colours, and the shapes that represent it.

mod arrange;
mod assembly;
mod balls;
mod bonds;
mod cartoon;
mod cell;
mod coloring;
mod isosurfaces;
mod labels;
mod layers;
mod neighbors;
mod palette;
mod periodic;
mod polymer;
mod query;
mod representation;
mod residues;
mod roster;
mod secondary;
mod selection;
mod structure;
mod surface;
mod volume;

pub use assembly::{Assembly, Part, rigid_motion};
pub use cell::{Cell, Setting};
pub use labels::{AtomLabel, Labels, kinds_of_atoms, kinds_of_labels};
pub use neighbors::PointTree;
pub use palette::{ColorRanges, no_column};
pub use representation::{Appearance, Purpose, fit_to, represent};
pub use residues::{is_among, is_polymer};
pub use structure::{Column, Interner, Kind, Residue, Secondary, SecondaryRecord, Structure};
pub use volume::{Volume, VolumeKind};
