//! Biological assemblies: copies of groups of residues.

use std::collections::HashSet;

use nalgebra::Matrix3;
use rayon::prelude::*;

use crate::text::{listing, quote};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result, check_counts, reserve};
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{Cone, Geometry, Instance, Prototype, Sphere, Transform, is_worth_instancing};

#[derive(Clone)]
pub struct Assembly {
    pub name: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Default)]
pub struct Part {
    /// Names among the structure's `units`; `None` is all of them.
    pub units: Option<Vec<String>>,
    /// One for each copy.
    pub operators: Vec<Transform>,
}

impl Assembly {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            parts: Vec::new(),
        }
    }

    fn operators(&self) -> impl Iterator<Item = &Transform> {
        self.parts.iter().flat_map(|part| &part.operators)
    }

    /// The copies of the part that has the most.
    pub fn most_copies(&self) -> usize {
        self.parts
            .iter()
            .map(|part| part.operators.len())
            .max()
            .unwrap_or(1)
    }

    /// Places the copies of each part. `shapes` gives one copy of a part with these units.
    pub fn build(
        &self,
        shapes: impl Fn(&Option<Vec<String>>) -> Result<Geometry>,
    ) -> Result<Geometry> {
        let mut whole = Geometry::default();
        for Part { units, operators } in &self.parts {
            let mut one = shapes(units)?;
            if is_worth_instancing(
                one.primitive_count(),
                operators.len(),
                whole.primitive_count(),
            ) && operators.iter().all(Transform::is_invertible)
            {
                let instance = |&transform| Instance {
                    transform,
                    object: 0,
                    copy: 0,
                };
                let instances = operators.iter().map(instance).collect();
                whole.prototypes.push(Prototype {
                    shapes: one,
                    instances,
                });
                continue;
            }
            let added = one.primitive_count().saturating_mul(operators.len());
            check_counts([added.saturating_add(whole.primitive_count()), 0, 0, 0])?;
            copy(
                &mut whole.spheres,
                &std::mem::take(&mut one.spheres),
                operators,
                |to, sphere| Sphere {
                    center: to.point(&sphere.center),
                    ..*sphere
                },
            )?;
            copy(
                &mut whole.cones,
                &std::mem::take(&mut one.cones),
                operators,
                |to, cone| Cone {
                    base: to.point(&cone.base),
                    apex: to.point(&cone.apex),
                    ..*cone
                },
            )?;
            reserve(
                &mut whole.triangles,
                one.triangles.len() * operators.len(),
                "shapes of the assembly",
            )?;
            for operator in operators.iter().filter(|_| !one.triangles.is_empty()) {
                let mut mesh = one.clone();
                mesh.transform(operator);
                whole.append_shapes(mesh);
            }
        }
        Ok(whole)
    }
}

/// For each of a structure's units, whether it is among those of a part.
pub fn members(of_part: &Option<Vec<String>>, units: &[String]) -> Vec<bool> {
    let names: Option<HashSet<_>> = of_part.as_ref().map(|units| units.iter().collect());
    let is_named = |unit| names.as_ref().is_none_or(|names| names.contains(unit));
    units.iter().map(is_named).collect()
}

/// Adds a copy of `shapes` for each operator, in parallel and in place.
fn copy<T: Send + Sync>(
    whole: &mut Vec<T>,
    shapes: &[T],
    operators: &[Transform],
    moved: impl Fn(&Transform, &T) -> T + Sync,
) -> Result<()> {
    let total = shapes.len() * operators.len();
    reserve(whole, total, "shapes of the assembly")?;
    let shape = |index: usize| {
        moved(
            &operators[index / shapes.len()],
            &shapes[index % shapes.len()],
        )
    };
    whole.par_extend((0..total).into_par_iter().map(shape));
    Ok(())
}

/// The motion whose rows each hold three factors and a shift, unless it is far from rigid.
pub fn rigid_motion(rows: [[f64; 4]; 3]) -> Option<Transform> {
    // A rotation has no factor beyond 1; files round theirs, and a few are sheared.
    let is_sane = |row: &[f64; 4]| {
        row[..3].iter().all(|factor| factor.abs() <= 2.0) && row[3].abs() <= MAX_COORDINATE
    };
    rows.iter().all(is_sane).then(|| Transform {
        linear: Matrix3::from_fn(|row, column| rows[row][column]),
        translation: rows.map(|row| row[3]).into(),
    })
}

/// The one of a structure's `assemblies` that the options ask for.
pub fn choose(
    mut assemblies: Vec<Assembly>,
    options: &LoadOptions,
    warnings: &mut Warnings,
) -> Result<Option<Assembly>> {
    assemblies.retain(|assembly| assembly.operators().next().is_some());
    let Some(name) = &options.assembly else {
        let moves =
            |to: &Transform| to.linear != Matrix3::identity() || to.translation.amax() > 0.0;
        if assemblies
            .first()
            .is_some_and(|first| first.operators().any(moves))
        {
            warnings.add_distinct(&format!(
                "the file holds only a part of its biological assembly; {} builds the whole",
                options.name("assembly")
            ));
        }
        return Ok(None);
    };
    if assemblies.is_empty() {
        warnings.add_distinct(&options.ignored("assembly", "describes no assembly"));
        return Ok(None);
    }
    match assemblies
        .iter()
        .position(|assembly| name.is_empty() || assembly.name == *name)
    {
        Some(index) => Ok(Some(assemblies.swap_remove(index))),
        None => {
            let cause = format!("there is no assembly {}", quote(name.as_bytes()));
            let names = listing(assemblies.iter().map(|assembly| assembly.name.as_str()));
            Err(LoadError::new(ErrorKind::Lacking, cause).advise(format!("The file has {names}")))
        }
    }
}
