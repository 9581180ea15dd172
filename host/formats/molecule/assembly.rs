//! Biological assemblies: copies of groups of residues.

use nalgebra::Matrix3;

use crate::text::{listing, quote};
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result};
use gridray_scene::Transform;
use gridray_scene::limits::MAX_COORDINATE;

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
