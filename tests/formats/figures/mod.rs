//! What figures are made of. samples/make.py records what ASE, gemmi, MDAnalysis, laspy and DSSP
//! find. Options are given as the keys of a `[[model]]`.

mod colors;
mod damage;
mod periodic;
mod polymers;
mod readers;
mod selections;
mod surfaces;

use std::io::Read;
use std::sync::LazyLock;

use gridray_formats::LoadError;
use gridray_scene::{Geometry, Legend, Scene};
use nalgebra::{Point3, Vector3};
use serde_json::Value;

use crate::support::*;

static EXPECTED: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&sample("expected.json")).unwrap());

/// PDB entry 3MHT: an enzyme, two strands of DNA, a ligand and water.
static COMPLEX: LazyLock<String> = LazyLock::new(|| {
    let (packed, mut text) = (
        include_bytes!("../../../scenes/figures/3mht.pdb.gz"),
        String::new(),
    );
    flate2::read::GzDecoder::new(&packed[..])
        .read_to_string(&mut text)
        .unwrap();
    text
});

fn sample(name: &str) -> Vec<u8> {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tests/formats/figures/samples"
    );
    std::fs::read(format!("{folder}/{name}")).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(sample(name)).unwrap()
}

/// Semicolons part the `keys`.
fn try_draw(name: &str, contents: impl AsRef<[u8]>, keys: &str) -> Result<Scene, LoadError> {
    let scene = format!("[[model]]\nfile = '{name}'\n{}", keys.replace(';', "\n"));
    load_binary_files(&[("test.toml", scene.as_bytes()), (name, contents.as_ref())])
}

#[track_caller]
fn draw(name: &str, contents: impl AsRef<[u8]>, keys: &str) -> Scene {
    let scene = try_draw(name, contents, keys).unwrap_or_else(|error| panic!("{keys}: {error}"));
    assert_valid(&scene);
    scene
}

#[track_caller]
fn draw_sample(name: &str, keys: &str) -> Scene {
    draw(name, sample(name), keys)
}

#[track_caller]
fn assert_says(result: Result<Scene, LoadError>, words: &str) {
    let message = result.map(drop).expect_err(words).to_string();
    assert!(message.contains(words), "{message}");
}

fn centers(scene: &Scene) -> Vec<Point3<f64>> {
    scene.geometry.spheres.iter().map(|it| it.center).collect()
}

fn atoms(scene: &Scene) -> Vec<u32> {
    scene.geometry.spheres.iter().map(|it| it.face).collect()
}

fn triples(value: &Value) -> Vec<Point3<f64>> {
    let triples: Vec<[f64; 3]> = serde_json::from_value(value.clone()).unwrap();
    triples.into_iter().map(Point3::from).collect()
}

#[track_caller]
fn assert_at(found: &[Point3<f64>], expected: &[Point3<f64>], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!(
            (found - expected).norm() <= tolerance,
            "{found} is not {expected}"
        );
    }
}

/// The name that the first legend gives to the colour of a material.
fn meaning(scene: &Scene, material: u32) -> &str {
    let Legend::Key { entries, .. } = &scene.annotations.legends[0] else {
        panic!("the legend is no key");
    };
    let color = scene.materials[material as usize].color;
    &entries
        .iter()
        .find(|it| it.1 * 0.9 == color)
        .expect("the colour is in the key")
        .0
}

/// An XYZ frame, with more in its comment.
fn xyz(comment: &str, atoms: impl IntoIterator<Item = (&'static str, Point3<f64>)>) -> String {
    let line =
        |(element, at): (&str, Point3<f64>)| format!("{element} {} {} {}\n", at.x, at.y, at.z);
    let lines = Vec::from_iter(atoms.into_iter().map(line));
    format!("{}\n{comment}\n{}", lines.len(), lines.concat())
}

fn area(mesh: &Geometry) -> f64 {
    mesh.triangles
        .iter()
        .map(|it| area_vector(mesh, it).norm())
        .sum()
}

/// Makes one vertex of all that lie at the very same place, and drops the triangles that collapse.
fn weld(mesh: &mut Geometry) {
    let mut firsts = std::collections::HashMap::new();
    for corner in mesh.triangles.iter_mut().flat_map(|it| &mut it.corners) {
        let place = mesh.positions[*corner as usize].map(|it| (it + 0.0).to_bits());
        *corner = *firsts.entry(place).or_insert(*corner);
    }
    mesh.triangles
        .retain(|it| (0..3).all(|k| it.corners[k] != it.corners[(k + 1) % 3]));
}
