//! Atoms and points apart from any file: a [`Structure`], what is selected from it, its bonds and
//! colours, and the shapes that represent it.

mod assembly;
mod bonds;
mod cell;
mod coloring;
mod elements;
mod labels;
mod representation;
mod residues;
mod roster;
mod selection;
mod structure;

pub use assembly::{Assembly, Part, rigid_motion};
pub use cell::Cell;
pub use elements::Element;
pub use labels::{AtomLabel, Labels, kinds_of_atoms, kinds_of_labels};
pub use representation::{Appearance, represent};
pub use residues::{is_among, is_polymer};
pub use structure::{Interner, Residue, Structure};
