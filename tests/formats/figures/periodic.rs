//! Cells, supercells, wrapping, whole molecules, centring, fitting and bonds by pair.

use nalgebra::{Matrix3, Rotation3};

use super::*;

const LATTICE: &str = "Lattice=\"12 0 0 3 11 0 -2 4 13\"";
const EDGES: Matrix3<f64> = Matrix3::new(12.0, 3.0, -2.0, 0.0, 11.0, 4.0, 0.0, 0.0, 13.0);

/// A bent chain of carbons, which is longer than half the cell and passes through three of its walls.
fn chain() -> Vec<Point3<f64>> {
    let atom = |k: f64| Point3::new(1.1 * k - 4.0, 0.08 * k * k - 2.0, 0.5 * k - 3.0);
    (0..8).map(f64::from).map(atom).collect()
}

fn wrapped(points: &[Point3<f64>]) -> Vec<Point3<f64>> {
    let inverse = EDGES.try_inverse().unwrap();
    points
        .iter()
        .map(|it| EDGES * (inverse * it).map(|it| it.rem_euclid(1.0)))
        .collect()
}

fn frame(points: &[Point3<f64>]) -> String {
    xyz(LATTICE, points.iter().map(|&it| ("C", it)))
}

fn mean(points: &[Point3<f64>]) -> Vector3<f64> {
    points.iter().map(|it| it.coords).sum::<Vector3<f64>>() / points.len() as f64
}

#[test]
fn a_supercell_is_that_of_ase() {
    let scene = draw_sample("oxide.xdatcar", "supercell = [2, 1, 3]");
    assert_at(
        &centers(&scene),
        &triples(&EXPECTED["structures"]["supercell"]["positions"]),
        1e-6,
    );
    assert_eq!(atoms(&scene), [0, 1, 2, 3, 4].repeat(6));
    assert_says(
        try_draw("POSCAR", sample("oxide.poscar"), "supercell = 100000"),
        "limit",
    );
}

#[test]
fn the_cell_is_drawn_where_it_is() {
    let cones = draw("a.xyz", frame(&chain()), "cell = true").geometry.cones;
    let middle = |it: &gridray_scene::Cone| {
        EDGES.try_inverse().unwrap() * nalgebra::center(&it.base, &it.apex)
    };
    let halves = cones
        .iter()
        .map(|it| <[i32; 3]>::from(middle(it).map(|it| (2.0 * it).round() as i32)));
    let halves = std::collections::BTreeSet::from_iter(halves);
    let is_of_an_edge = |it: &[i32; 3]| {
        it.iter().filter(|&&it| it == 1).count() == 1 && it.iter().all(|it| (0..=2).contains(it))
    };
    assert!(
        halves.len() == 12 && halves.iter().all(is_of_an_edge),
        "{halves:?}"
    );
}

#[test]
fn wrapping_breaks_a_molecule_and_whole_mends_it() {
    let (chain, pieces) = (chain(), wrapped(&chain()));
    assert_at(
        &centers(&draw("a.xyz", frame(&chain), "wrap = true")),
        &pieces,
        1e-9,
    );
    let whole = centers(&draw("a.xyz", frame(&pieces), "whole = true; wrap = true"));
    let shift = wrapped(&[mean(&chain).into()])[0].coords - mean(&chain);
    assert_at(
        &whole,
        &Vec::from_iter(chain.iter().map(|it| it + shift)),
        1e-9,
    );
}

#[test]
fn a_selection_is_centred_in_the_cell() {
    let keys = "whole = true; center = 'index 0 to 2'";
    let found = centers(&draw("a.xyz", frame(&wrapped(&chain())), keys));
    let shift = EDGES.column_sum() / 2.0 - mean(&chain()[..3]);
    assert_at(
        &found,
        &Vec::from_iter(chain().iter().map(|it| it + shift)),
        1e-9,
    );
}

#[test]
fn a_fit_undoes_a_turn_but_never_mirrors() {
    let (first, turn) = (chain(), Rotation3::from_euler_angles(2.0, -0.7, 1.1));
    let mut moved = Vec::from_iter(
        first
            .iter()
            .map(|it| turn * it + Vector3::new(5.0, 1.0, 9.0)),
    );
    moved[7] += turn * Vector3::x();
    let found = centers(&draw(
        "a.xyz",
        frame(&first) + &frame(&moved),
        "fit = 'index 0 to 6'; frame = 1",
    ));
    assert_at(
        &found,
        &[&first[..7], &[first[7] + Vector3::x()]].concat(),
        1e-9,
    );

    let hand = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]].map(Point3::from);
    let found = centers(&draw(
        "a.xyz",
        frame(&hand) + &frame(&hand.map(|it| -it)),
        "fit = 'all'; frame = 1",
    ));
    let [a, b, c] = [1, 2, 3].map(|it| found[it] - found[0]);
    assert_near(a.cross(&b).dot(&c), -6.0, 1e-9);
}

#[test]
fn bonds_go_by_pair() {
    let perovskite = include_str!("../../../scenes/figures/SrTiO3.cif");
    let bonds = |keys: &str| {
        draw(
            "a.cif",
            perovskite,
            &format!("preset = 'paper'; cell = false; {keys}"),
        )
        .geometry
        .cones
        .len()
            / 2
    };
    // With the atoms on its walls, the cell has Ti at 8 corners, O on 12 edges and Sr in the middle.
    assert_eq!(bonds("bond = 'Sr-O=0'"), 24);
    assert_eq!(bonds("bond = { O-Sr = 2.8, Ti-O = 0 }"), 12);
    assert_eq!(bonds("bond = ['Sr-O=0', 'Ti-O=1.9', 'Ti-Sr=3.4']"), 8);
}
