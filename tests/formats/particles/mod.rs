//! Atoms and points.

mod cloud;
mod damage;
mod labels;
mod macromolecules;
mod options;
mod simulations;
mod tables;

use std::path::Path;

use gridray_formats::{LoadError, LoadOptions, OptionNames, Style, load_bytes_with};
use gridray_scene::{Color, Scene};

const PDB: &str = include_str!("samples/small.pdb");
const CIF: &str = include_str!("samples/small.cif");
const XYZ: &str = include_str!("samples/water.xyz");
const DUMP: &str = include_str!("samples/tilted.lammpstrj");
const PTS: &str = include_str!("samples/scan.pts");

/// Options from words such as `frame=1 chain=A,B sticks`.
fn options(words: &str) -> LoadOptions {
    let mut options = LoadOptions {
        names: OptionNames::Flags,
        ..LoadOptions::default()
    };
    for word in words.split_whitespace() {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        let list = || value.split(',').map(String::from).collect();
        match key {
            "format" => options.format = Some(value.into()),
            "columns" => options.columns = list(),
            "frame" => options.frame = value.parse().ok(),
            "assembly" => options.assembly = Some(value.into()),
            "sticks" => options.style = Some(Style::BallAndStick),
            "radius" => options.radius = value.parse().ok(),
            "color" => options.color_by = Some(value.into()),
            "element" => options.elements = list(),
            "chain" => options.chains = list(),
            "residue" => options.residues = list(),
            "dry" => options.hide_water = true,
            _ => panic!("{word} is no option"),
        }
    }
    options
}

fn try_draw(extension: &str, bytes: impl AsRef<[u8]>, words: &str) -> Result<Scene, LoadError> {
    let path = format!("test.{extension}");
    load_bytes_with(Path::new(&path), bytes.as_ref(), &options(words))
}

#[track_caller]
fn draw(extension: &str, text: &str, words: &str) -> Scene {
    match try_draw(extension, text, words) {
        Ok(scene) => scene,
        Err(error) => panic!("{error}\n{text}"),
    }
}

#[track_caller]
fn refusal(extension: &str, text: &str, words: &str) -> String {
    try_draw(extension, text, words)
        .expect_err(text)
        .to_string()
}

fn centers(scene: &Scene) -> Vec<[f64; 3]> {
    scene
        .geometry
        .spheres
        .iter()
        .map(|sphere| sphere.center.into())
        .collect()
}

fn radii(scene: &Scene) -> Vec<f64> {
    scene
        .geometry
        .spheres
        .iter()
        .map(|sphere| sphere.radius)
        .collect()
}

fn atoms(scene: &Scene) -> Vec<u32> {
    scene
        .geometry
        .spheres
        .iter()
        .map(|sphere| sphere.face)
        .collect()
}

fn colors(scene: &Scene) -> Vec<Color> {
    let spheres = scene.geometry.spheres.iter();
    spheres
        .map(|sphere| scene.materials[sphere.material as usize].color)
        .collect()
}

/// The atoms that the two halves of each stick belong to.
fn bonds(scene: &Scene) -> Vec<[u32; 2]> {
    let halves = scene.geometry.cones.chunks(2);
    halves
        .map(|halves| [halves[0].face, halves[1].face])
        .collect()
}

#[track_caller]
fn assert_warns(scene: &Scene, words: &str) {
    assert!(
        scene.warnings.concat().contains(words),
        "{:?}",
        scene.warnings
    );
}
