//! What a reader of atoms or points is asked for.

use crate::molecule::Structure;
use crate::{LoadOptions, Result, Style};

/// Reads one frame from a file's text.
pub type StructureReader = fn(&[u8], Request) -> Result<Structure>;

/// A reader leaves out whatever the picture does not need.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A frame past the last gives no particles, but still the number of frames.
    pub frame: usize,
    pub options: &'a LoadOptions,
}

impl Request<'_> {
    /// Whether the values of the column `name` are wanted.
    pub fn wants_column(&self, name: &str) -> bool {
        (self.options.color_column()).is_some_and(|wanted| wanted.eq_ignore_ascii_case(name))
    }

    pub fn wants_bonds(&self) -> bool {
        self.options.style == Some(Style::BallAndStick)
    }

    pub fn wants_assembly(&self) -> bool {
        self.options.assembly.is_some()
    }
}
