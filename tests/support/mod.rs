//! What the test binaries share. `docs/testing.md` describes how to run them and add to them.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod exact;
pub mod harness;
pub mod npy;
pub mod picture;
pub mod random;
pub mod sandbox;

use std::path::PathBuf;

/// A path from the environment. It is made absolute, since commands run in other folders.
pub fn path_from(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable).filter(|value| !value.is_empty())?;
    Some(std::path::absolute(value).expect("a current folder"))
}

/// The program under test.
pub fn program() -> PathBuf {
    path_from("GRIDRAY_BIN").unwrap_or(env!("CARGO_BIN_EXE_gridray").into())
}

/// The folder `scenes/`.
pub fn scenes() -> PathBuf {
    path_from("GRIDRAY_SCENES").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes").into())
}

/// The name of each file in `scenes/` that can be rendered.
pub fn scene_names() -> Vec<String> {
    let folder = scenes();
    let entries = std::fs::read_dir(&folder)
        .unwrap_or_else(|error| panic!("{}: {error}; set GRIDRAY_SCENES", folder.display()));
    let is_scene = |name: &String| {
        let extension = name.trim_end_matches(".gz").rsplit('.').next();
        gridray_formats::extensions().any(|known| Some(known) == extension)
    };
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(is_scene)
        .collect();
    assert!(!names.is_empty(), "{} has no scenes", folder.display());
    names.sort();
    names
}

/// A file of the public test data, for a test that is marked `needs_data`.
pub fn data(file: &str) -> PathBuf {
    path_from("GRIDRAY_TEST_DATA")
        .expect("GRIDRAY_TEST_DATA is not set")
        .join(file)
}
