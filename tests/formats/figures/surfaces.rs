//! Molecular surfaces and isosurfaces, against closed forms.

use std::f64::consts::PI;

use super::*;

const PROBE: f64 = 1.4;
const CARBON: f64 = 1.7;
/// The samples' volumes hold exp(−r²/2) about this point, in a skewed cell.
const PEAK: Point3<f64> = Point3::new(3.0, 4.25, 4.5);

fn surface(places: &[[f64; 3]]) -> Geometry {
    let file = xyz("", places.iter().map(|&it| ("C", it.into())));
    let mut mesh = draw("a.xyz", file, "style = 'surface'").geometry;
    weld(&mut mesh);
    assert!(is_closed(&mesh));
    mesh
}

#[test]
fn a_lone_atom_is_its_sphere() {
    let mesh = surface(&[[0.0; 3]]);
    for (position, normal) in mesh.positions.iter().zip(&mesh.normals) {
        assert_near(position.coords.norm(), CARBON, 0.005);
        assert!(normal.cast().dot(&position.coords.normalize()) > 0.999);
    }
    assert_near(volume(&mesh) / (4.0 / 3.0 * PI * CARBON.powi(3)), 1.0, 0.01);
}

#[test]
fn two_atoms_are_joined_by_the_inside_of_a_torus() {
    let (axis, half) = (Vector3::new(2.0, 3.0, 6.0) / 7.0, 2.0);
    let mesh = surface(&[-half, half].map(|along| (axis * along).into()));
    // The probe's centre runs around the axis on a circle, and touches each atom at this angle.
    let (circle, angle) = (
        ((CARBON + PROBE).powi(2) - half * half).sqrt(),
        (half / (CARBON + PROBE)).asin(),
    );
    for position in &mesh.positions {
        let (along, across) = (
            position.coords.dot(&axis).abs(),
            position.coords.cross(&axis).norm(),
        );
        match along < PROBE * angle.sin() {
            true => assert_near(along.hypot(circle - across), PROBE, 0.01),
            false => assert_near((along - half).hypot(across), CARBON, 0.01),
        }
    }
    let caps = 4.0 * PI * CARBON * CARBON * (1.0 + angle.sin());
    let saddle = 4.0 * PI * PROBE * (circle * angle - PROBE * angle.sin());
    assert_near(area(&mesh) / (caps + saddle), 1.0, 0.01);
}

#[test]
fn the_probe_rests_in_the_hollow_of_three_atoms() {
    let mesh = surface(
        &[0.0, 1.0, 2.0]
            .map(|it| it * 2.0 * PI / 3.0)
            .map(|it| [2.0 * it.cos(), 2.0 * it.sin(), 0.0]),
    );
    let probe = Point3::new(0.0, 0.0, ((CARBON + PROBE).powi(2) - 4.0).sqrt());
    let hollow = Vec::from_iter(
        mesh.positions
            .iter()
            .filter(|it| it.z > 0.0 && it.xy().coords.norm() < 0.4),
    );
    assert!(hollow.len() > 5);
    hollow
        .into_iter()
        .for_each(|it| assert_near((it - probe).norm(), PROBE, 0.01));
}

#[test]
fn the_surface_of_many_atoms_is_closed_and_clear_of_them() {
    let select = "select = 'protein and resid 1 to 30'";
    let atoms = draw("a.pdb", &*COMPLEX, select).geometry.spheres;
    let mut mesh = draw("a.pdb", &*COMPLEX, &format!("{select}; style = 'surface'")).geometry;
    for position in mesh.positions.iter().step_by(37) {
        let gaps = atoms
            .iter()
            .map(|it| (position - it.center).norm() - it.radius);
        assert!((-0.02..PROBE).contains(&gaps.fold(f64::MAX, f64::min)));
    }
    weld(&mut mesh);
    assert!(is_closed(&mesh));
}

#[test]
fn a_gaussian_in_a_skewed_cell_gives_a_sphere() {
    for (name, shape) in [
        ("blob.cube", [11, 13, 15]),
        ("blob.chgcar", [11, 13, 15]),
        ("blob.mrc", [15, 11, 13]),
    ] {
        let scene = draw_sample(name, &format!("iso = {}", (-1.5_f64 * 1.5 / 2.0).exp()));
        assert_eq!(scene.annotations.volume.as_ref().unwrap().shape, shape);
        let mut mesh = scene.geometry;
        for (position, normal) in mesh.positions.iter().zip(&mesh.normals) {
            assert_near((position - PEAK).norm(), 1.5, 0.02);
            assert!(
                normal.cast().dot(&(position - PEAK).normalize()) > 0.99,
                "{name}"
            );
        }
        assert!(
            mesh.spheres
                .iter()
                .all(|atom| (atom.center - PEAK).norm() < 1e-4)
        );
        weld(&mut mesh);
        assert!(is_closed(&mesh), "{name}");
        assert_near(volume(&mesh) / (4.5 * PI), 1.0, 0.02);
    }
}

#[test]
fn levels_are_chosen_and_told_or_else_checked() {
    let scene = draw_sample("blob.cube", "");
    let level = scene.annotations.volume.as_ref().unwrap().levels[0];
    // 80% of a Gaussian lies within r² = 4.64.
    assert_near(level, (-4.64_f64 / 2.0).exp(), 0.01);
    assert!(
        scene
            .warnings
            .concat()
            .contains(&format!("drawn at {level}"))
    );
    assert_says(
        try_draw("a.cube", sample("blob.cube"), "iso = 2"),
        "gives no surface",
    );

    // A negative level encloses what lies below it.
    let cube = text("blob.cube");
    let lines = cube
        .lines()
        .enumerate()
        .map(|(row, it)| format!("{}{it}\n", if row > 6 { "-" } else { "" }));
    let below = draw("a.cube", String::from_iter(lines), "iso = [-0.3]").geometry;
    let above = draw_sample("blob.cube", "iso = 0.3").geometry;
    assert_near(volume(&below), volume(&above), 1e-6);
}

#[test]
fn a_periodic_volume_is_repeated_and_closed_at_the_walls() {
    let size = |keys| volume(&draw_sample("blob.chgcar", keys).geometry);
    assert_near(
        size("iso = 0.3; supercell = [2, 1, 1]") / size("iso = 0.3"),
        2.0,
        0.01,
    );
    // All of the cell, whose volume is 336 Å³, is above this level but for its very corners.
    assert_near(size("iso = 1e-9") / 336.0, 1.0, 0.02);
}
