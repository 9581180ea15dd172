//! One frame of particles.

use std::hash::Hash;

use foldhash::HashMap;
use nalgebra::Point3;

use super::assembly::Assembly;
use super::cell::Cell;
use super::elements::Element;
use crate::warnings::Warnings;

/// The lists with an item for each particle are empty where the source has no such thing.
#[derive(Clone, Default)]
pub struct Structure {
    /// Not finite for a point that has no position, as where a scanner saw nothing.
    pub positions: Vec<Point3<f64>>,
    /// For each particle, an index into `kinds`.
    pub kind_of: Vec<u32>,
    /// For each particle, an index into `residues`.
    pub residue_of: Vec<u32>,
    pub radii: Vec<f64>,
    /// In sRGB.
    pub colors: Vec<[u8; 3]>,
    /// The column that was asked for.
    pub values: Vec<f64>,

    pub kinds: Vec<Kind>,
    pub residues: Vec<Residue>,
    pub residue_names: Vec<String>,
    pub chains: Vec<String>,
    /// The names by which assemblies refer to groups of residues.
    pub units: Vec<String>,
    /// The columns that could have been asked for.
    pub columns: Vec<String>,
    /// The bonds that the source lists, as indices of particles.
    pub bonds: Vec<[u32; 2]>,
    pub cell: Option<Cell>,
    pub assemblies: Vec<Assembly>,
    /// How many frames the source has.
    pub frames: usize,
    /// Whether the source is a table, whose columns the options may choose.
    pub is_table: bool,
    pub warnings: Warnings,
}

/// An element, or a type of particle that is none.
#[derive(Clone)]
pub struct Kind {
    pub name: String,
    pub element: Option<Element>,
    /// Whether this is a massless site of a force field, which is no atom and is never drawn.
    pub is_virtual: bool,
}

#[derive(Clone, Copy)]
pub struct Residue {
    /// Index into [`Structure::residue_names`].
    pub name: u32,
    pub number: Option<i64>,
    /// The insertion code in upper case, or 0.
    pub insertion: u8,
    /// Index into [`Structure::chains`].
    pub chain: u32,
    /// Index into [`Structure::units`].
    pub unit: u32,
}

impl Structure {
    pub fn residue(&self, particle: usize) -> &Residue {
        &self.residues[self.residue_of[particle] as usize]
    }

    pub fn element(&self, particle: usize) -> Option<Element> {
        self.kinds[*self.kind_of.get(particle)? as usize].element
    }

    pub fn has_elements(&self) -> bool {
        self.kinds.iter().any(|kind| kind.element.is_some())
    }

    /// Gives the indices in `kind_of` their meaning. Kinds of the same name become one.
    pub fn set_kinds(&mut self, kinds: Vec<Kind>) {
        let (mut names, mut merged) = (Interner::default(), Vec::new());
        for kind in &kinds {
            merged.push(names.index((&kind.name, kind.is_virtual)));
            if names.values.len() > self.kinds.len() {
                self.kinds.push(kind.clone());
            }
        }
        if self.kinds.len() < kinds.len() {
            (self.kind_of.iter_mut()).for_each(|kind| *kind = merged[*kind as usize]);
        }
    }
}

/// Numbers values in the order that they first appear.
pub struct Interner<T> {
    pub values: Vec<T>,
    indices: HashMap<T, u32>,
    last: u32,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            values: Vec::new(),
            indices: HashMap::default(),
            last: 0,
        }
    }
}

impl<T: Copy + Eq + Hash> Interner<T> {
    #[inline]
    pub fn index(&mut self, value: T) -> u32 {
        // Most values repeat the one before.
        if self.values.get(self.last as usize) != Some(&value) {
            self.last = *self.indices.entry(value).or_insert_with(|| {
                self.values.push(value);
                self.values.len() as u32 - 1
            });
        }
        self.last
    }
}
