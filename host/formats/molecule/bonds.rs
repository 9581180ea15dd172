//! Finding bonds.

use nalgebra::Point3;
use rayon::prelude::*;

use super::structure::Structure;
use crate::warnings::Warnings;

/// Real matter has a few dozen atoms in a cell. Many more would make the search quadratic.
const MOST_IN_A_CELL: usize = 512;
/// Close packing gives an atom 12 neighbours, and a body-centred crystal 14.
const MOST_BONDS: usize = 16;

/// The bonds among the `selected` atoms, each once and in order: those that the structure lists,
/// and those between atoms that are nearer than the sum of their `reach`.
pub fn find(
    structure: &Structure,
    selected: &[u32],
    reach: impl Fn(u32) -> f64 + Sync,
    warnings: &mut Warnings,
) -> Vec<[u32; 2]> {
    let positions = &structure.positions;
    let offset = |&[a, b]: &[u32; 2]| positions[b as usize] - positions[a as usize];
    let mut bonds = by_distance(positions, selected, reach).unwrap_or_else(|| {
        warnings.add("the atoms are too crowded to find bonds by distance; are they in ångströms?");
        Vec::new()
    });
    let is_selected =
        |bond: &[u32; 2]| bond.iter().all(|atom| selected.binary_search(atom).is_ok());
    let listed = structure.bonds.iter().map(|&[a, b]| [a.min(b), a.max(b)]);
    for bond in listed.filter(is_selected) {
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
    if bonds.is_empty() {
        warnings.add("no atoms are near enough to be bonded, so there are no sticks");
    }
    bonds
}

/// The pairs of `selected` atoms that are nearer than the sum of their `reach`, with the lower
/// index first. `None` if the atoms are too crowded to be in the units of `reach`.
fn by_distance(
    positions: &[Point3<f64>],
    selected: &[u32],
    reach: impl Fn(u32) -> f64 + Sync,
) -> Option<Vec<[u32; 2]>> {
    let side = 2.0 * selected.iter().map(|&atom| reach(atom)).fold(0.0, f64::max);
    let origin = positions[*selected.first()? as usize];
    let place = |&atom: &u32| {
        let cell = (positions[atom as usize] - origin).map(|x| (x / side).floor() as i32);
        (<[i32; 3]>::from(cell), atom)
    };
    let mut sorted: Vec<_> = selected.par_iter().map(place).collect();
    sorted.par_sort_unstable();
    if sorted
        .chunk_by(|a, b| a.0 == b.0)
        .any(|cell| cell.len() > MOST_IN_A_CELL)
    {
        return None;
    }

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
                near.extend(row.map(|&(_, atom)| (atom, positions[atom as usize], reach(atom))));
            }
        }
        let mut bonds = Vec::new();
        for &(_, atom) in cell {
            let (position, reach) = (positions[atom as usize], reach(atom));
            let partners = near.iter().filter(|&&(other, place, other_reach)| {
                other > atom && (place - position).norm_squared() < (reach + other_reach).powi(2)
            });
            bonds.extend(partners.take(MOST_BONDS).map(|&(other, ..)| [atom, other]));
        }
        bonds
    };
    Some(
        sorted
            .par_chunk_by(|a, b| a.0 == b.0)
            .flat_map_iter(bonds_of_cell)
            .collect(),
    )
}
