//! Finding bonds.

use nalgebra::Point3;
use rayon::prelude::*;

use super::balls::Sizes;
use super::cell::Setting;
use super::structure::Structure;
use crate::LoadOptions;
use crate::elements::Element;
use crate::text::quote;
use crate::warnings::Warnings;

/// Real matter has a few dozen atoms in a cell. Many more would make the search quadratic.
const MOST_IN_A_CELL: usize = 512;
/// Close packing gives an atom 12 neighbours, and a body-centred crystal 14.
const MOST_BONDS: usize = 16;
/// How much longer than the sum of two covalent radii a bond may be, in ångströms.
const BOND_SLACK: f64 = 0.45;

/// How long the bond between two particles may be.
pub struct BondRules<'a> {
    structure: &'a Structure,
    /// Present if particles are bonded by their sizes, for want of elements.
    sizes: Option<Sizes<'a>>,
    /// The user's lengths, the last first, with whether each kind is the one end or the other.
    pairs: Vec<([Vec<bool>; 2], f64)>,
    /// For each kind, whether it is bonded to no other such kind.
    is_cation: Vec<bool>,
}

impl<'a> BondRules<'a> {
    /// For drawing.
    pub fn new(sizes: Sizes<'a>, options: &LoadOptions, warnings: &mut Warnings) -> Self {
        let rules = Self::of_molecules(sizes.structure, options);
        for (bond, (ends, _)) in options.bonds.iter().rev().zip(&rules.pairs) {
            for (kind, _) in bond
                .kinds
                .iter()
                .zip(ends)
                .filter(|it| !it.1.contains(&true))
            {
                let (option, kind) = (options.name("bond"), quote(kind.as_bytes()));
                warnings.add_distinct(&format!("{option} {kind} matches no atom"));
            }
        }
        Self {
            sizes: Some(sizes).filter(|it| !it.has_elements),
            ..rules
        }
    }

    /// For telling molecules apart, which mere nearness does not.
    pub fn of_molecules(structure: &'a Structure, options: &LoadOptions) -> Self {
        let kinds = || structure.kinds.iter();
        let matching = |name: &String| kinds().map(|kind| kind.is_named(name)).collect();
        let pairs = options
            .bonds
            .iter()
            .rev()
            .map(|it| (it.kinds.each_ref().map(matching), it.length));
        // The metals of a salt or an oxide lie as near to each other as they do in the pure metal.
        let has_anions = kinds()
            .filter_map(|kind| kind.element)
            .any(|it| !it.is_metal());
        let is_figure = options.preset.is_some() || structure.is_in(Setting::Crystal);
        // The sticks of a metal would hide its volume.
        let is_ionic = is_figure && (has_anions || structure.volume.is_some());
        Self {
            structure,
            sizes: None,
            pairs: pairs.collect(),
            is_cation: kinds()
                .map(|kind| is_ionic && kind.element.is_some_and(Element::is_metal))
                .collect(),
        }
    }

    pub fn has_pairs(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// No bond between these `atoms` is longer.
    pub fn longest(&self, atoms: &[u32]) -> f64 {
        let usual = atoms.iter().map(|&atom| 2.0 * self.reach(atom));
        usual
            .chain(self.pairs.iter().map(|it| it.1))
            .fold(0.0, f64::max)
    }

    /// A particle's share of the longest bond that it usually has.
    fn reach(&self, particle: u32) -> f64 {
        match self.structure.element(particle as usize) {
            _ if self.structure.lists_all_bonds => 0.0,
            Some(element) => element.covalent_radius() + BOND_SLACK / 2.0,
            None => self
                .sizes
                .map_or(0.0, |sizes| 1.2 * sizes.space_filling(particle)),
        }
    }

    fn kinds(&self, particles: [u32; 2]) -> Option<[usize; 2]> {
        let [a, b] = particles.map(|particle| self.structure.kind_of.get(particle as usize));
        Some([*a? as usize, *b? as usize])
    }

    /// The length that the user gives for a pair.
    fn given(&self, particles: [u32; 2]) -> Option<f64> {
        let [a, b] = self.kinds(particles)?;
        let is_it = |([one, other], _): &&([Vec<bool>; 2], f64)| {
            (one[a] && other[b]) || (one[b] && other[a])
        };
        Some(self.pairs.iter().find(is_it)?.1)
    }

    /// `usual` is the sum of the pair's reaches.
    fn limit(&self, particles: [u32; 2], usual: f64) -> f64 {
        let are_cations = self
            .kinds(particles)
            .is_some_and(|[a, b]| self.is_cation[a] && self.is_cation[b]);
        (self.given(particles)).unwrap_or(if are_cations { 0.0 } else { usual })
    }
}

/// The bonds among the `selected` atoms, each once and in order: those that the structure lists,
/// and those that the rules find.
pub fn find(
    structure: &Structure,
    selected: &[u32],
    rules: &BondRules,
    warnings: &mut Warnings,
) -> Vec<[u32; 2]> {
    let positions = &structure.positions;
    let offset = |&[a, b]: &[u32; 2]| positions[b as usize] - positions[a as usize];
    let mut bonds = by_distance(positions, selected, |atom| atom, rules, warnings);
    let is_selected =
        |bond: &[u32; 2]| bond.iter().all(|atom| selected.binary_search(atom).is_ok());
    let listed = structure.bonds.iter().map(|&[a, b]| [a.min(b), a.max(b)]);
    for bond in listed.filter(|&bond| is_selected(&bond) && rules.given(bond).is_none()) {
        match structure.cell {
            Some(cell) if cell.has_nearer_image(offset(&bond)) => {
                warnings.add("bonds that cross the periodic boundary are not drawn");
            }
            _ => bonds.push(bond),
        }
    }
    bonds.retain(|bond| offset(bond).amax() > 0.0);
    bonds.par_sort_unstable();
    bonds.dedup();
    bonds
}

/// The pairs of `selected` positions that are near enough for the rules, with the lower index first.
/// `atom_at` tells which atom is at a position.
pub fn by_distance(
    positions: &[Point3<f64>],
    selected: &[u32],
    atom_at: impl Fn(u32) -> u32 + Sync,
    rules: &BondRules,
    warnings: &mut Warnings,
) -> Vec<[u32; 2]> {
    let side = rules.longest(&Vec::from_iter(selected.iter().map(|&it| atom_at(it))));
    let Some(origin) = selected
        .first()
        .filter(|_| side > 0.0)
        .map(|&it| positions[it as usize])
    else {
        return Vec::new();
    };
    let place = |&index: &u32| {
        let cell = (positions[index as usize] - origin).map(|x| (x / side).floor() as i32);
        (<[i32; 3]>::from(cell), index)
    };
    let mut sorted: Vec<_> = selected.par_iter().map(place).collect();
    sorted.par_sort_unstable();
    if sorted
        .chunk_by(|a, b| a.0 == b.0)
        .any(|cell| cell.len() > MOST_IN_A_CELL)
    {
        warnings.add("the atoms are too crowded to find bonds by distance; are they in ångströms?");
        return Vec::new();
    }

    let entry = |index: u32| {
        (
            index,
            positions[index as usize],
            rules.reach(atom_at(index)),
        )
    };
    let bonds_of_cell = |cell: &[([i32; 3], u32)]| {
        let [x, y, z] = cell[0].0;
        let mut near = Vec::new();
        for x in x.saturating_sub(1)..=x.saturating_add(1) {
            for y in y.saturating_sub(1)..=y.saturating_add(1) {
                let start =
                    sorted.partition_point(|(other, _)| *other < [x, y, z.saturating_sub(1)]);
                let row = sorted[start..]
                    .iter()
                    .take_while(|(other, _)| *other <= [x, y, z.saturating_add(1)]);
                near.extend(row.map(|&(_, index)| entry(index)));
            }
        }
        let mut bonds = Vec::new();
        for (index, position, reach) in cell.iter().map(|&(_, index)| entry(index)) {
            let partners = near.iter().filter(|&&(other, place, other_reach)| {
                let square = (place - position).norm_squared();
                let limit = || rules.limit([index, other].map(&atom_at), reach + other_reach);
                other > index && square < side * side && square < limit().powi(2)
            });
            bonds.extend(partners.take(MOST_BONDS).map(|&(other, ..)| [index, other]));
        }
        bonds
    };
    let cells = sorted.par_chunk_by(|a, b| a.0 == b.0);
    cells.flat_map_iter(bonds_of_cell).collect()
}
