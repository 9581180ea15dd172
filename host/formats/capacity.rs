//! Whether a scene fits the limits and the memory.

use rayon::prelude::*;

use super::{ErrorKind, LoadError, Result, huge_pages};
use gridray_scene::Scene;
use gridray_scene::limits::{MAX_LIGHTS, MAX_PRIMITIVES};

/// The numbers of primitives, vertices, normals and lights.
pub fn counts(scene: &Scene) -> [usize; 4] {
    let geometry = &scene.geometry;
    [
        geometry.primitive_count(),
        geometry.positions.len(),
        geometry.normals.len(),
        scene.lights.len(),
    ]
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
