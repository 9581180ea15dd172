//! Moving atoms before they are drawn: whole molecules, centring, wrapping, fitting and supercells.

use std::sync::Arc;

use nalgebra::{Matrix3, Point3, Vector3};

use super::bonds::BondRules;
use super::cell::Setting;
use super::periodic::{self, Molecules};
use super::query::Query;
use super::selection::drawable;
use super::structure::Structure;
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result, Selection};
use gridray_scene::Transform;

/// The atoms that are fitted, and their places in the first frame.
pub struct Reference {
    atoms: Vec<u32>,
    places: Vec<Point3<f64>>,
    /// All particles of that frame.
    count: usize,
}

/// Does what the options ask for, in the order above. Without a `reference` for the fit, this frame becomes it.
pub fn arrange(
    structure: &mut Structure,
    options: &LoadOptions,
    reference: &mut Option<Arc<Reference>>,
    warnings: &mut Warnings,
) -> Result<()> {
    let needs_cell = [
        ("whole", options.whole),
        ("wrap", options.wrap),
        ("supercell", options.supercell.is_some()),
        ("cell", options.cell == Some(true)),
    ];
    for (key, _) in needs_cell
        .iter()
        .filter(|it| it.1 && structure.cell.is_none())
    {
        warnings.add_distinct(&options.ignored(key, "has no cell"));
    }
    // A figure of a crystal shows whole molecules, in the cell.
    let is_crystal_figure =
        options.preset.is_some() && !options.wrap && structure.is_in(Setting::Crystal);
    let (whole, wrap) = (
        options.whole || is_crystal_figure,
        options.wrap || is_crystal_figure,
    );
    if !(whole
        || wrap
        || options.center.is_some()
        || options.fit.is_some()
        || options.supercell.is_some())
    {
        return Ok(());
    }

    let atoms = drawable(structure);
    let pick = |structure: &Structure, selection: &Selection, key| {
        let query = Query {
            structure,
            drawable: &atoms,
            may_be_empty: false,
        };
        query.particles(selection, &options.name(key))
    };
    let mut molecules = Molecules::single(structure.positions.len());
    if let Some(cell) = structure.cell.filter(|_| whole) {
        let rules = BondRules::of_molecules(structure, options);
        let links = periodic::links(structure, &cell, &atoms, &rules, warnings);
        if links.is_empty() && options.whole {
            warnings.add_distinct(&options.ignored(
                "whole",
                "has no bonds, residues or elements to tell molecules by",
            ));
        }
        molecules = Molecules::make_whole(structure, &cell, links);
    }
    let centered = options
        .center
        .as_ref()
        .map(|it| pick(structure, it, "center"))
        .transpose()?;
    let fitted = match (&*reference, &options.fit) {
        (Some(reference), Some(_)) => Some(reference.atoms_in(structure, options)?),
        (_, fit) => fit
            .as_ref()
            .map(|it| pick(structure, it, "fit"))
            .transpose()?,
    };

    // The atoms that the picture is about stay together, and the others gather around them.
    let cell = structure.cell.filter(|_| whole || wrap);
    let subject = centered.as_ref().or(fitted.as_ref().filter(|_| !wrap));
    if let Some((cell, subject)) = cell.zip(subject) {
        let middle = periodic::middle(places(structure, subject), &cell);
        molecules.gather(&mut structure.positions, &cell, middle);
    }
    if let Some(centered) = &centered {
        let target = structure
            .cell
            .map_or(Point3::origin(), |cell| cell.center());
        let translation = target - mean(places(structure, centered));
        structure.transform(&Transform {
            translation,
            ..Transform::IDENTITY
        });
    }
    if let Some(cell) = cell.filter(|_| wrap) {
        molecules.gather(&mut structure.positions, &cell, cell.center());
    }
    if let Some(atoms) = fitted {
        let places = Vec::from_iter(places(structure, &atoms));
        match reference {
            Some(reference) => {
                let motion = superposition(&places, &reference.places);
                structure.transform(&motion);
                structure.cell = structure.cell.and_then(|cell| cell.transformed(&motion));
            }
            None => {
                *reference = Some(Arc::new(Reference {
                    atoms,
                    places,
                    count: structure.positions.len(),
                }))
            }
        }
    }
    if let Some(cell) = structure
        .cell
        .filter(|_| is_crystal_figure || options.supercell.is_some())
    {
        let counts = options.supercell.unwrap_or([1; 3]);
        periodic::repeat(
            structure,
            &cell,
            counts,
            is_crystal_figure.then_some(&molecules),
        )?;
    }
    Ok(())
}

impl Reference {
    fn atoms_in(&self, structure: &Structure, options: &LoadOptions) -> Result<Vec<u32>> {
        let (count, first) = (structure.positions.len(), self.count);
        if count == first && places(structure, &self.atoms).all(|it| it.coords.sum().is_finite()) {
            return Ok(self.atoms.clone());
        }
        let cause = format!(
            "{} needs the same atoms in each frame, but this one has {count} and the first {first}",
            options.name("fit")
        );
        Err(LoadError::new(ErrorKind::Lacking, cause))
    }
}

fn places<'a>(
    structure: &'a Structure,
    atoms: &'a [u32],
) -> impl ExactSizeIterator<Item = Point3<f64>> + 'a {
    atoms.iter().map(|&atom| structure.positions[atom as usize])
}

fn mean(points: impl ExactSizeIterator<Item = Point3<f64>>) -> Point3<f64> {
    let count = points.len() as f64;
    (points.map(|point| point.coords).sum::<Vector3<f64>>() / count).into()
}

/// The rigid motion that takes `points` nearest to `targets`, by least squares (Kabsch, 1976).
fn superposition(points: &[Point3<f64>], targets: &[Point3<f64>]) -> Transform {
    let [from, to] = [points, targets].map(|all| mean(all.iter().copied()));
    let products = points
        .iter()
        .zip(targets)
        .map(|(point, target)| (target - to) * (point - from).transpose());
    let covariance: Matrix3<f64> = products.sum();
    let rotation = covariance
        .try_svd(true, true, f64::EPSILON, 1000)
        .and_then(|svd| {
            let (mut u, v_t) = svd.u.zip(svd.v_t)?;
            // The best fit may be a mirror image, which no molecule can turn into.
            if (u * v_t).determinant() < 0.0 {
                u.column_mut(2).neg_mut();
            }
            Some(u * v_t).filter(|rotation| rotation.sum().is_finite())
        });
    let linear = rotation.unwrap_or_else(Matrix3::identity);
    Transform {
        linear,
        translation: to - linear * from,
    }
}
