//! One frame of particles, as a file gives it.

use std::collections::HashMap;

use nalgebra::Point3;

use super::assembly::Assembly;
use super::elements::Element;
use crate::text::to_text;
use crate::warnings::Warnings;

/// The lists with an item for each particle are empty where the file has no such thing.
#[derive(Clone, Default)]
pub struct Structure {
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
    /// The bonds that the file lists, as indices of particles.
    pub bonds: Vec<[u32; 2]>,
    pub assemblies: Vec<Assembly>,
    pub frames: usize,
    pub warnings: Warnings,
}

/// An element, or a type of particle that is none.
#[derive(Clone)]
pub struct Kind {
    pub name: String,
    pub element: Option<Element>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Residue {
    /// Index into [`Structure::residue_names`].
    pub name: u32,
    pub number: Option<i64>,
    /// Index into [`Structure::chains`].
    pub chain: u32,
    /// Index into [`Structure::units`].
    pub unit: u32,
}

impl Structure {
    /// Puts the next particle in `residue`.
    pub fn push_residue(&mut self, residue: Residue) {
        if self.residues.last() != Some(&residue) {
            self.residues.push(residue);
        }
        self.residue_of.push(self.residues.len() as u32 - 1);
    }

    pub fn residue(&self, particle: usize) -> &Residue {
        &self.residues[self.residue_of[particle] as usize]
    }

    pub fn element(&self, particle: usize) -> Option<Element> {
        self.kinds[*self.kind_of.get(particle)? as usize].element
    }

    /// Names the kinds. `element` tells which element a name stands for.
    pub fn set_kinds(&mut self, names: Names, element: impl Fn(&str) -> Option<Element>) {
        let kind = |name: String| Kind {
            element: element(&name),
            name,
        };
        self.kinds = names.into_strings().into_iter().map(kind).collect();
    }
}

/// Numbers names in the order that they first appear.
#[derive(Default)]
pub struct Names<'a> {
    list: Vec<&'a [u8]>,
    indices: HashMap<&'a [u8], u32>,
    last: u32,
}

impl<'a> Names<'a> {
    #[inline]
    pub fn index(&mut self, name: &'a [u8]) -> u32 {
        // Most names repeat the one before, or are among the first few: both beat hashing.
        let is_same = |known: &&[u8]| known.len() == name.len() && known.iter().eq(name);
        if !self.list.get(self.last as usize).is_some_and(is_same) {
            self.last = match self.list.iter().take(8).position(is_same) {
                Some(index) => index as u32,
                None => *self.indices.entry(name).or_insert_with(|| {
                    self.list.push(name);
                    self.list.len() as u32 - 1
                }),
            };
        }
        self.last
    }

    pub fn into_strings(self) -> Vec<String> {
        self.list.iter().map(|name| to_text(name).into()).collect()
    }
}

/// The distinct ones among `names`, for a message.
pub fn listing<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 30;
    let mut shown = Vec::new();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        if !shown.contains(&name) {
            if shown.len() == MOST {
                shown.push("...");
                break;
            }
            shown.push(name);
        }
    }
    shown.join(", ")
}
