//! The scene file's keys on their own, for callers that take them as named arguments.

use std::path::Path;

use super::value::Table;
use super::{particles, syntax, transform};
use crate::load::Loader;
use crate::{LoadOptions, Result};
use gridray_scene::{Scene, Transform};

/// The keys of a `[[model]]` that say how to read its file and where to put it. Paths start at the
/// working folder.
///
/// # Errors
/// A key is unknown, or its value is wrong.
pub fn model_keys(text: &str) -> Result<(LoadOptions, Option<Transform>)> {
    let document = syntax::parse(text)?;
    let table = Table::root(text, &document)
        .allow(&[&["up"][..], &LoadOptions::KEYS, &transform::KEYS].concat())?;
    Ok((
        particles::options(&table, Path::new(""))?,
        transform::read(&table)?,
    ))
}

/// A scene file in the working folder, which need not have any shapes.
///
/// # Errors
/// As for any scene file.
pub fn scene_keys(text: &str) -> Result<Scene> {
    let options = LoadOptions::default();
    Loader {
        allows_empty: true,
        ..Loader::new(&[], &options)
    }
    .bytes(Path::new("keys.toml"), text.as_bytes())
}
