//! One frame of particles.

use std::hash::Hash;

use foldhash::HashMap;
use nalgebra::{Point3, Vector3};

use super::assembly::Assembly;
use super::cell::{Cell, Setting};
use super::residues::ResidueClass;
use super::volume::Volume;
use crate::elements::Element;
use crate::options::axis_named;
use crate::text::quote;
use crate::warnings::Warnings;
use crate::{LoadOptions, Result, reserve};
use gridray_scene::Transform;

/// The lists with an item for each particle are empty where the source has no such thing.
#[derive(Clone, Default)]
pub struct Structure {
    /// Not finite for a point that has no position, as where a scanner saw nothing.
    pub positions: Vec<Point3<f64>>,
    /// For each particle, an index into `kinds`.
    pub kind_of: Vec<u32>,
    /// For each particle, an index into `residues`.
    pub residue_of: Vec<u32>,
    /// For each particle, an index into `names`.
    pub name_of: Vec<u32>,
    /// For each particle, its index as read, once there are copies of some.
    pub sources: Vec<u32>,
    pub radii: Vec<f64>,
    /// In sRGB.
    pub colors: Vec<[u8; 3]>,
    /// Those of the columns that were asked for which the source has.
    pub values: Vec<Column>,

    pub kinds: Vec<Kind>,
    /// The names of atoms within their residues.
    pub names: Vec<String>,
    pub residues: Vec<Residue>,
    pub residue_names: Vec<String>,
    pub chains: Vec<String>,
    /// The names by which assemblies refer to groups of residues.
    pub units: Vec<String>,
    /// The columns that could have been asked for.
    pub columns: Vec<String>,
    /// The bonds that the source lists, as indices of particles.
    pub bonds: Vec<[u32; 2]>,
    /// Whether those are all that there are, so that none are sought by distance.
    pub lists_all_bonds: bool,
    /// The helices and strands that the source lists.
    pub secondary: Vec<SecondaryRecord>,
    /// The name and sRGB colour of each number in the column `classification`.
    pub classes: &'static [(&'static str, u32)],
    pub cell: Option<Cell>,
    pub volume: Option<Volume>,
    /// In the source's own unit.
    pub time: Option<f64>,
    pub assemblies: Vec<Assembly>,
    /// How many frames the source has.
    pub frames: usize,
    /// Whether the source is a table, whose columns the options may choose.
    pub is_table: bool,
    /// Whether the particles are the vertices of a mesh format, whose reader keeps their colours.
    pub is_mesh: bool,
    pub warnings: Warnings,
}

/// A number for each particle.
#[derive(Clone)]
pub struct Column {
    /// As the options spell it.
    pub name: String,
    pub values: Vec<f64>,
}

/// A number for each particle, wherever the structure keeps it.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    Column(&'a [f64]),
    Axis(&'a [Point3<f64>], usize),
    Residues(&'a Structure),
}

impl Numbers<'_> {
    #[inline]
    pub fn at(self, particle: usize) -> f64 {
        match self {
            Self::Column(values) => values[particle],
            Self::Axis(positions, axis) => positions[particle][axis],
            Self::Residues(structure) => structure
                .residue(particle)
                .number
                .map_or(f64::NAN, |it| it as f64),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Secondary {
    #[default]
    Coil,
    Helix,
    Strand,
}

/// A run of residues, by the number and the insertion code of each end.
#[derive(Clone)]
pub struct SecondaryRecord {
    pub kind: Secondary,
    pub chain: String,
    pub first: (i64, u8),
    pub last: (i64, u8),
}

/// An element, or a type of particle that is none.
#[derive(Clone)]
pub struct Kind {
    pub name: String,
    pub element: Option<Element>,
    /// Whether this is a massless site of a force field, which is no atom and is never drawn.
    pub is_virtual: bool,
}

impl Kind {
    /// A symbol means its element, so `Ca` does not match a carbon named `CA`, though `CA` does.
    pub fn is_named(&self, term: &str) -> bool {
        match Element::from_symbol(term.as_bytes()) {
            Some(element) => self.element == Some(element) || self.name == term,
            None => self.name.eq_ignore_ascii_case(term),
        }
    }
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

impl Residue {
    /// Whether `term` is the residue's number, or a range such as `-3-20` that holds it. A number
    /// without an insertion code takes in all codes.
    pub fn has_number(&self, term: &str) -> bool {
        let bound = |text: &str, default_code: u8| {
            let (number, code) = match text.as_bytes().last()? {
                code if code.is_ascii_alphabetic() => (&text[..text.len() - 1], *code),
                _ => (text, default_code),
            };
            Some((number.parse::<i64>().ok()?, code.to_ascii_uppercase()))
        };
        let dash = term.match_indices('-').find(|&(at, _)| at > 0);
        let (first, last) = dash.map_or((term, term), |(at, _)| (&term[..at], &term[at + 1..]));
        match (bound(first, 0), bound(last, u8::MAX), self.number) {
            (Some(first), Some(last), Some(number)) => {
                (first..=last).contains(&(number, self.insertion))
            }
            _ => false,
        }
    }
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

    pub fn is_in(&self, setting: Setting) -> bool {
        self.cell.is_some_and(|cell| cell.setting == setting)
    }

    /// Whether the source is lidar's own format, which alone has classes.
    pub fn is_survey(&self) -> bool {
        !self.classes.is_empty()
    }

    pub fn is_repeated(&self) -> bool {
        !self.sources.is_empty()
    }

    /// The index that a particle, or the one that it is a copy of, had when it was read.
    pub fn source_of(&self, particle: u32) -> u32 {
        self.sources
            .get(particle as usize)
            .copied()
            .unwrap_or(particle)
    }

    pub fn column(&self, name: &str) -> Option<&[f64]> {
        let mut columns = self.values.iter();
        Some(
            &columns
                .find(|it| it.name.eq_ignore_ascii_case(name))?
                .values,
        )
    }

    /// A coordinate or a column.
    pub fn numbers(&self, name: &str) -> Option<Numbers<'_>> {
        let axis = axis_named(name).map(|axis| Numbers::Axis(&self.positions, axis));
        axis.or_else(|| self.column(name).map(Numbers::Column))
    }

    /// The class of each residue.
    pub fn residue_classes(&self) -> Vec<ResidueClass> {
        let (names, are_beads) = (self.residue_names.iter(), !self.has_elements());
        let by_name = Vec::from_iter(names.map(|name| ResidueClass::of_name(name, are_beads)));
        let mut sizes = vec![0_u32; self.residues.len()];
        self.residue_of
            .iter()
            .for_each(|&it| sizes[it as usize] += 1);
        let class = |(residue, size): (&Residue, u32)| match by_name[residue.name as usize] {
            ResidueClass::Ligand if size == 1 => ResidueClass::Ion,
            // An iodide is named as inosine is.
            ResidueClass::Nucleic
                if size == 1 && self.residue_names[residue.name as usize] == "I" =>
            {
                ResidueClass::Ion
            }
            class => class,
        };
        self.residues.iter().zip(sizes).map(class).collect()
    }

    /// Gives types the elements that the options name.
    pub fn assign_elements(&mut self, options: &LoadOptions, warnings: &mut Warnings) {
        for given in &options.types {
            let kinds = self.kinds.iter_mut().filter(|kind| kind.name == given.name);
            if kinds.map(|kind| kind.element = Some(given.element)).count() == 0 {
                let (option, name) = (options.name("types"), quote(given.name.as_bytes()));
                warnings.add_distinct(&format!("{option} {name} matches no atom"));
            }
        }
        if !options.types.is_empty() && self.kinds.iter().all(|kind| kind.element.is_some()) {
            warnings.withdraw("the labels are not all element symbols, so they are read as types");
        }
    }

    /// Moves the particles and the volume, but not the cell.
    pub fn transform(&mut self, transform: &Transform) {
        self.positions
            .iter_mut()
            .for_each(|it| *it = transform.point(it));
        if let Some(volume) = &mut self.volume {
            volume.to_scene = transform * &volume.to_scene;
        }
    }

    /// Replaces the particles by so many copies, each of a particle that is moved by an offset. Each
    /// run of a residue's atoms becomes a residue of its own. The bonds are the caller's to renumber.
    pub fn copy_particles(
        &mut self,
        copies: impl Iterator<Item = (u32, Vector3<f64>)>,
        count: usize,
    ) -> Result<()> {
        let (mut positions, mut sources) = (Vec::new(), Vec::new());
        reserve(&mut positions, count, "particles")?;
        reserve(&mut sources, count, "particles")?;
        let (mut residues, mut residue_of, mut latest) = (Vec::new(), Vec::new(), None);
        for (source, offset) in copies {
            positions.push(self.positions[source as usize] + offset);
            sources.push(source);
            if let Some(&residue) = self.residue_of.get(source as usize) {
                if latest.replace((residue, offset)) != Some((residue, offset)) {
                    residues.push(self.residues[residue as usize]);
                }
                residue_of.push(residues.len() as u32 - 1);
            }
        }
        fn copy<T: Copy>(items: &mut Vec<T>, sources: &[u32]) {
            if !items.is_empty() {
                *items = sources.iter().map(|&it| items[it as usize]).collect();
            }
        }
        copy(&mut self.kind_of, &sources);
        copy(&mut self.name_of, &sources);
        copy(&mut self.radii, &sources);
        copy(&mut self.colors, &sources);
        (self.values.iter_mut()).for_each(|column| copy(&mut column.values, &sources));
        (self.positions, self.sources) = (positions, sources);
        (self.residues, self.residue_of) = (residues, residue_of);
        Ok(())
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
