//! Biological assemblies: copies of groups of residues.

use nalgebra::Matrix3;

use super::lines::Span;
use super::structure::{Structure, listing};
use crate::text::quote;
use crate::{ErrorKind, LoadError, Result, Source};
use gridray_scene::Transform;
use gridray_scene::limits::MAX_COORDINATE;

#[derive(Clone)]
pub struct Assembly {
    pub name: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Default)]
pub struct Part {
    /// Names among [`Structure::units`]; `None` is all of them.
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

/// The motion whose rows each hold three factors and a shift.
pub fn operator(rows: [[f64; 4]; 3], place: Span) -> Result<Transform> {
    // A rotation has no factor beyond 1; files round theirs, and a few are sheared.
    let is_sane = |row: &[f64; 4]| {
        row[..3].iter().all(|factor| factor.abs() <= 2.0) && row[3].abs() <= MAX_COORDINATE
    };
    if !rows.iter().all(is_sane) {
        return Err(place.error("this matrix of an assembly is not a rotation and a shift"));
    }
    Ok(Transform {
        linear: Matrix3::from_fn(|row, column| rows[row][column]),
        translation: rows.map(|row| row[3]).into(),
    })
}

/// Takes the assembly that the user asked for out of `structure`.
pub fn choose(structure: &mut Structure, source: &Source) -> Result<Option<Assembly>> {
    let mut assemblies = std::mem::take(&mut structure.assemblies);
    assemblies.retain(|assembly| assembly.operators().next().is_some());
    let Some(name) = &source.options.assembly else {
        let moves =
            |to: &Transform| to.linear != Matrix3::identity() || to.translation.amax() > 0.0;
        if assemblies
            .first()
            .is_some_and(|first| first.operators().any(moves))
        {
            structure.warnings.add_distinct(&format!(
                "the file holds only a part of its biological assembly; {} builds the whole",
                source.option_name("assembly")
            ));
        }
        return Ok(None);
    };
    if assemblies.is_empty() {
        source.ignore_option("assembly", "describes no assembly", &mut structure.warnings);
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
