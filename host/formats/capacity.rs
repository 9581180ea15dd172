//! Whether a scene fits the limits and the memory.

use rayon::prelude::*;

use super::{ErrorKind, LoadError, Result, huge_pages};
use gridray_scene::limits::{MAX_INSTANCES, MAX_LIGHTS, MAX_PRIMITIVES};
use gridray_scene::{Geometry, Scene};

/// The numbers of primitives, vertices and normals that are stored, and of lights.
pub fn counts(scene: &Scene) -> [usize; 4] {
    let sum =
        |of: fn(&Geometry) -> usize| scene.geometry.with_prototypes().map(|it| of(it.0)).sum();
    [
        sum(Geometry::primitive_count),
        sum(|it| it.positions.len()),
        sum(|it| it.normals.len()),
        scene.lights.len(),
    ]
}

pub fn instance_count(geometry: &Geometry) -> usize {
    geometry
        .prototypes
        .iter()
        .map(|it| it.instances.len())
        .sum()
}

pub fn check_instances(count: usize) -> Result<()> {
    if count <= MAX_INSTANCES {
        return Ok(());
    }
    let cause = format!("the scene would have {count} instances, and the limit is {MAX_INSTANCES}");
    Err(LoadError::new(ErrorKind::Limit, cause))
}

/// Checks numbers in the order of [`counts`] against the limits.
pub fn check_counts(counts: [usize; 4]) -> Result<()> {
    let limits = [
        ("primitives", MAX_PRIMITIVES),
        ("vertices", MAX_PRIMITIVES),
        ("normals", MAX_PRIMITIVES),
        ("lights", MAX_LIGHTS),
    ];
    match counts
        .into_iter()
        .zip(limits)
        .find(|(count, (_, limit))| count > limit)
    {
        Some((count, (what, limit))) => Err(LoadError::new(
            ErrorKind::Limit,
            format!("the scene would have {count} {what}, and the limit is {limit}"),
        )),
        None => Ok(()),
    }
}

/// Makes room for `count` more items, or says that the memory cannot hold that many of `what`.
pub fn reserve<T>(items: &mut Vec<T>, count: usize, what: &str) -> Result<()> {
    huge_pages::try_reserve(items, count).map_err(|_| {
        LoadError::new(
            ErrorKind::Limit,
            format!("there is not enough memory for {count} {what}"),
        )
    })
}

/// Collects into memory from [`reserve`].
pub fn collect<T: Send>(
    items: impl IndexedParallelIterator<Item = T>,
    what: &str,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    reserve(&mut all, items.len(), what)?;
    all.par_extend(items);
    Ok(all)
}
