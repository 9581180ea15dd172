//! Periodic systems: joining molecules across the cell's walls, wrapping them, and repeating the cell.

use std::f64::consts::TAU;

use nalgebra::{Point3, Vector3};

use super::bonds::{self, BondRules};
use super::cell::Cell;
use super::residues::ResidueClass;
use super::structure::Structure;
use crate::warnings::Warnings;
use crate::{Result, check_counts};

/// An atom this near to a wall, as a share of the cell, lies on it.
const ON_WALL: f64 = 1e-4;

/// So many cells along each edge.
type Shift = Vector3<f64>;

/// The groups of atoms that move together.
pub struct Molecules {
    /// For each atom, the one that stands for its molecule.
    root_of: Vec<u32>,
}

impl Molecules {
    /// Each atom by itself.
    pub fn single(count: usize) -> Self {
        Self {
            root_of: (0..count as u32).collect(),
        }
    }

    /// Joins each molecule in the image of the cell where most of it lies. A network that reaches
    /// its own image has no such form, so its atoms stay, each by itself.
    pub fn make_whole(
        structure: &mut Structure,
        cell: &Cell,
        links: Vec<([u32; 2], Shift)>,
    ) -> Self {
        let count = structure.positions.len();
        // A forest, in which each atom knows the shift that puts it beside its parent.
        let mut parents = Vec::from_iter((0..count).map(|atom| (atom, Shift::zeros())));
        let (mut sizes, mut is_network) = (vec![1_u32; count], vec![false; count]);
        let root = |parents: &[(usize, Shift)], mut atom: usize| {
            let mut shift = Shift::zeros();
            while parents[atom].0 != atom {
                (atom, shift) = (parents[atom].0, shift + parents[atom].1);
            }
            (atom, shift)
        };
        for (atoms, shift) in links {
            let [(a, to_a), (b, to_b)] = atoms.map(|atom| root(&parents, atom as usize));
            let shift = to_a + shift - to_b;
            if a == b {
                is_network[a] |= shift != Shift::zeros();
                continue;
            }
            let (parent, child, shift) = if sizes[a] >= sizes[b] {
                (a, b, shift)
            } else {
                (b, a, -shift)
            };
            parents[child] = (parent, shift);
            sizes[parent] += sizes[child];
            is_network[parent] |= is_network[child];
        }

        let roots = Vec::from_iter((0..count).map(|atom| root(&parents, atom)));
        let mut sums = vec![Shift::zeros(); count];
        roots.iter().for_each(|&(root, shift)| sums[root] += shift);
        let mut molecules = Self::single(count);
        for (atom, &(root, shift)) in roots.iter().enumerate().filter(|(_, it)| !is_network[it.0]) {
            let usual = (sums[root] / f64::from(sizes[root])).map(f64::round);
            structure.positions[atom] += cell.edges * (shift - usual);
            molecules.root_of[atom] = root as u32;
        }
        molecules
    }

    /// Moves each molecule to the image whose middle is within half a cell of `center`.
    pub fn gather(&self, positions: &mut [Point3<f64>], cell: &Cell, center: Point3<f64>) {
        let mut sums = vec![(Vector3::zeros(), 0.0); positions.len()];
        for (position, &root) in positions.iter().zip(&self.root_of) {
            let (sum, count) = &mut sums[root as usize];
            (*sum, *count) = (*sum + (position - center), *count + 1.0);
        }
        for (position, &root) in positions.iter_mut().zip(&self.root_of) {
            let (sum, count) = sums[root as usize];
            // Rounding must not throw an atom on a near wall across to the far one.
            let cells = cell
                .fractions(sum / count)
                .map(|it| (it + 0.5 + 1e-9).floor());
            *position -= cell.edges * cell.along_periodic_edges(cells);
        }
    }

    fn are_alone(&self) -> Vec<bool> {
        let mut are_alone = vec![true; self.root_of.len()];
        for (atom, &root) in self
            .root_of
            .iter()
            .enumerate()
            .filter(|&(atom, &root)| atom != root as usize)
        {
            (are_alone[atom], are_alone[root as usize]) = (false, false);
        }
        are_alone
    }
}

/// The pairs of atoms that belong to one molecule, each with the shift that puts the second beside the first.
pub fn links(
    structure: &Structure,
    cell: &Cell,
    atoms: &[u32],
    rules: &BondRules,
    warnings: &mut Warnings,
) -> Vec<([u32; 2], Shift)> {
    let position = |atom: u32| structure.positions[atom as usize];
    let mut pairs = structure.bonds.clone();
    if pairs.is_empty() && !structure.has_elements() && !structure.residues.is_empty() {
        // Beads have no known bond lengths, but those of a residue or of a polymer follow each other.
        let classes = structure.residue_classes();
        let follows = |pair: &&[u32; 2]| {
            let [a, b] = pair.map(|atom| structure.residue_of[atom as usize] as usize);
            let is_one_chain = structure.residues[a].chain == structure.residues[b].chain;
            a == b || (is_one_chain && classes[a].is_polymer() && classes[b].is_polymer())
        };
        pairs.extend(atoms.array_windows().filter(follows));
    }
    let nearest = |[a, b]: [u32; 2]| ([a, b], -cell.nearest_cells(position(b) - position(a)));
    let mut links = Vec::from_iter(pairs.into_iter().map(nearest));
    if structure.lists_all_bonds || !(structure.has_elements() || rules.has_pairs()) {
        return links;
    }

    // Each atom's image in the cell, and those just outside it. An ion belongs to no molecule.
    let classes = structure.residue_classes();
    let is_ion = |atom: u32| {
        let residue = structure.residue_of.get(atom as usize);
        residue.is_some_and(|&it| classes[it as usize] == ResidueClass::Ion)
    };
    let margin = cell.fractions_per_length() * rules.longest(atoms);
    let (mut places, mut images) = (Vec::new(), Vec::new());
    for &atom in atoms.iter().filter(|&&atom| !is_ion(atom)) {
        let fractions = cell.fractions(position(atom) - cell.origin);
        let inwards = -cell.along_periodic_edges(fractions.map(f64::floor));
        let steps = [0, 1, 2].map(|axis| {
            let is_near = cell.is_periodic[axis] && fractions[axis] + inwards[axis] < margin[axis];
            let is_far =
                cell.is_periodic[axis] && fractions[axis] + inwards[axis] > 1.0 - margin[axis];
            -i64::from(is_far)..=i64::from(is_near)
        });
        for shift in lattice(steps).map(|step| inwards + step) {
            places.push(position(atom) + cell.edges * shift);
            images.push((atom, shift));
        }
    }
    let all = Vec::from_iter(0..places.len() as u32);
    let near = bonds::by_distance(
        &places,
        &all,
        |image| images[image as usize].0,
        rules,
        warnings,
    );
    links.extend(near.into_iter().map(|pair| {
        let [(a, to_a), (b, to_b)] = pair.map(|image| images[image as usize]);
        ([a, b], to_b - to_a)
    }));
    links
}

/// The shifts in a box of them. The last axis runs fastest.
fn lattice([a, b, c]: [std::ops::RangeInclusive<i64>; 3]) -> impl Iterator<Item = Shift> {
    let planes = a.flat_map(move |a| b.clone().map(move |b| (a, b)));
    planes.flat_map(move |(a, b)| {
        c.clone()
            .map(move |c| Shift::new(a as f64, b as f64, c as f64))
    })
}

/// The middle of some atoms that the walls may have parted: the mean of their angles around each
/// edge (Bai and Breen, 2008), in the image that is nearest to where they are.
pub fn middle(positions: impl Iterator<Item = Point3<f64>>, cell: &Cell) -> Point3<f64> {
    /// Atoms that are spread more evenly than this, as those of a membrane, have no middle.
    const LEAST_RESULTANT: f64 = 0.1;
    let (mut sums, mut count) = ([[0.0; 3]; 3], 0.0);
    for fractions in positions.map(|position| cell.fractions(position - cell.origin)) {
        for ([plain, sines, cosines], &fraction) in sums.iter_mut().zip(&fractions) {
            let (sin, cos) = libm::sincos(TAU * fraction);
            (*plain, *sines, *cosines) = (*plain + fraction, *sines + sin, *cosines + cos);
        }
        count += 1.0;
    }
    let fraction = |axis: usize| {
        let [plain, sin, cos] = sums[axis].map(|sum| sum / count);
        if !cell.is_periodic[axis] || libm::hypot(sin, cos) < LEAST_RESULTANT {
            return plain;
        }
        let around = libm::atan2(sin, cos) / TAU;
        around + (plain - around).round()
    };
    cell.origin + cell.edges * Vector3::from([0, 1, 2].map(fraction))
}

/// Repeats the structure along the cell's edges. Given the `molecules` of a crystal, each lone atom
/// on a wall of the block is also repeated on the opposite wall, as crystallographers draw it.
pub fn repeat(
    structure: &mut Structure,
    cell: &Cell,
    counts: [u32; 3],
    molecules: Option<&Molecules>,
) -> Result<()> {
    let atoms = structure.positions.len();
    let total = counts
        .iter()
        .fold(atoms, |total, &count| total.saturating_mul(count as usize));
    check_counts([total, 0, 0, 0])?;
    let block = counts.map(|count| 0..=i64::from(count) - 1);
    let is_inside = |shift: &Shift| (0..3).all(|axis| block[axis].contains(&(shift[axis] as i64)));

    let mut bonds = Vec::new();
    for (copy, shift) in (0..).zip(lattice(block.clone())) {
        for &[a, b] in &structure.bonds {
            let offset = structure.positions[b as usize] - structure.positions[a as usize];
            let other = Some(shift - cell.nearest_cells(offset)).filter(is_inside);
            let number =
                |to: Shift| (to.x as u32 * counts[1] + to.y as u32) * counts[2] + to.z as u32;
            bonds.extend(other.map(|to| [copy * atoms as u32 + a, number(to) * atoms as u32 + b]));
        }
    }
    let mut on_walls = Vec::new();
    let are_alone = molecules.map_or_else(Vec::new, Molecules::are_alone);
    for atom in (0..are_alone.len()).filter(|&atom| are_alone[atom]) {
        let fractions = cell.fractions(structure.positions[atom] - cell.origin);
        let reach = [0, 1, 2].map(|axis| {
            let [near, far] =
                [0.0, 1.0].map(|wall| i64::from((fractions[axis] - wall).abs() < ON_WALL));
            -far..=block[axis].end() + near
        });
        on_walls.extend(
            lattice(reach)
                .filter(|it| !is_inside(it))
                .map(|shift| (atom as u32, shift)),
        );
    }
    let copies =
        lattice(block.clone()).flat_map(|shift| (0..atoms as u32).map(move |atom| (atom, shift)));
    let copies = copies.chain(on_walls.iter().copied());
    structure.copy_particles(
        copies.map(|(atom, shift)| (atom, cell.edges * shift)),
        total + on_walls.len(),
    )?;
    structure.bonds = bonds;
    Ok(())
}
