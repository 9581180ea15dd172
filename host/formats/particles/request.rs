//! What a reader of atoms or points is asked for.

use crate::molecule::{Column, Structure};
use crate::{LoadOptions, Result};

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
    /// An empty column for each wanted name that `find` knows, and what `find` gives for each.
    pub fn columns<T>(&self, find: impl Fn(&str) -> Option<T>) -> (Vec<Column>, Vec<T>) {
        let column = |name: &str| Column {
            name: name.to_owned(),
            values: Vec::new(),
        };
        let names = self.options.wanted_columns().into_iter();
        names
            .filter_map(|name| Some((column(name), find(name)?)))
            .unzip()
    }

    pub fn wants_bonds(&self) -> bool {
        self.options.wants_bonds()
    }

    pub fn wants_assembly(&self) -> bool {
        self.options.assembly.is_some()
    }
}
