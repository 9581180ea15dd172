//! The formats of GROMACS, VASP, LAMMPS, chemistry, crystallography and lidar.

use super::*;

#[test]
fn atoms_and_cells_are_those_of_other_readers() {
    for (name, keys) in [
        ("peptide.gro", ""),
        ("oxide.poscar", ""),
        ("oxide.xdatcar", "frame = 2"),
        ("oxide.lmp", ""),
        ("ethanol.sdf", ""),
        ("quartz.cif", ""),
    ] {
        let (scene, expected) = (draw_sample(name, keys), &EXPECTED["structures"][name]);
        let positions = triples(&expected["positions"]);
        assert_eq!(scene.geometry.spheres.len(), positions.len(), "{name}");
        // gemmi lists the images of a site in an order of its own.
        for (index, position) in positions.iter().enumerate() {
            let mut spheres = scene.geometry.spheres.iter();
            let sphere = spheres
                .find(|it| (it.center - position).norm() < 2e-4)
                .expect(name);
            assert_eq!(
                meaning(&scene, sphere.material),
                expected["elements"][index],
                "{name}"
            );
            assert!(sphere.face as usize == index || name == "quartz.cif");
        }
        match scene.annotations.cell {
            Some(edges) => assert_at(&edges.map(Point3::from), &triples(&expected["cell"]), 1e-4),
            None => assert!(expected["cell"].is_null(), "{name}"),
        }
    }
}

fn crystal(gamma: u32, symmetry: &str, sites: &str) -> String {
    format!(
        "data_a\n_cell_length_a 90\n_cell_length_b 90\n_cell_length_c 90\n_cell_angle_gamma {gamma}\n{symmetry}\n\
        loop_\n_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\n{sites}\n"
    )
}

#[test]
fn all_space_groups_are_those_of_ase() {
    for (number, expected) in (1..).zip(EXPECTED["space_groups"].as_array().unwrap()) {
        let gamma = if (143..=194).contains(&number) {
            120
        } else {
            90
        };
        let symmetry = format!("_space_group_IT_number {number}");
        let scene = read("cif", crystal(gamma, &symmetry, "C1 0.0713 0.1931 0.3177"));
        let edges = nalgebra::Matrix3::from_columns(&scene.annotations.cell.unwrap());
        let weights = edges.try_inverse().unwrap().transpose() * Vector3::new(1.0, 2.0, 3.0);
        let sum: f64 = centers(&scene)
            .iter()
            .map(|it| it.coords.dot(&weights).powi(2))
            .sum();
        assert_eq!(scene.geometry.spheres.len(), expected[0], "group {number}");
        assert!(
            (sum - expected[1].as_f64().unwrap()).abs() < 1e-4,
            "group {number}"
        );
    }
}

#[test]
fn space_groups_go_by_their_names_and_special_sites_count_once() {
    for (name, site, count) in [
        ("F m -3 m", "0 0 0", 4),
        ("Fm3m", "0.25 0.25 0.25", 8),
        ("F d -3 m :2", "0.125 0.125 0.125", 8),
        ("F d -3 m :1", "0.125 0.125 0.125", 16),
        ("P2(1)/c", "0.1 0.2 0.3", 4),
        ("C m c e", "0 0.2 0.3", 8),
    ] {
        let symmetry = format!("_symmetry_space_group_name_H-M '{name}'");
        let scene = read("cif", crystal(90, &symmetry, &format!("Na {site}")));
        assert_eq!(scene.geometry.spheres.len(), count, "{name}");
    }
    let unknown = crystal(90, "_space_group_name_H-M_alt 'Q 7'", "Na 0 0 0");
    assert_refused("cif", &unknown, 6, "space group `Q 7` is not known");
}

#[test]
fn lidar_is_that_of_laspy() {
    for (name, expected) in EXPECTED["clouds"].as_object().unwrap() {
        let scene = draw_sample(name, "color_by = 'classification'");
        assert_at(&centers(&scene), &triples(&expected["positions"]), 1e-8);
        let classes = scene.geometry.spheres[1..4]
            .iter()
            .map(|it| meaning(&scene, it.material));
        assert_eq!(Vec::from_iter(classes), ["Ground", "Building", "Water"]);
        for (column, range) in expected["ranges"].as_object().unwrap() {
            let scene = draw_sample(name, &format!("color_by = '{column}'"));
            assert_eq!(
                serde_json::json!(scene.annotations.color_range),
                *range,
                "{name} {column}"
            );
        }
    }
    let [red, green, blue, _] = draw_sample("new.laz", "").geometry.sphere_colors[0];
    assert_eq!([red, blue], [1.0, 0.0]);
    assert_near(green.into(), 0.2159, 1e-4);
}

#[test]
fn listed_bonds_are_the_only_ones() {
    let lengths = |scene: Scene| {
        Vec::from_iter(
            scene
                .geometry
                .cones
                .iter()
                .map(|it| 2.0 * (it.apex - it.base).norm()),
        )
    };
    // The second molecule has a bond of 4.5 Å, and none between atoms that are 1 Å apart.
    let stretched = lengths(draw_sample("ethanol.sdf", "frame = 1; style = 'sticks'"));
    assert_eq!(stretched, [20.5_f64.sqrt(); 2]);
    let data = "title\n3 atoms\n1 bonds\n\nAtoms # bond\n\n9 1 1 0 0 0\n4 1 1 1 0 0\n6 1 1 0 3 0\n\nBonds\n\n1 1 9 6\n";
    assert_eq!(
        lengths(draw("data.melt", data, "style = 'sticks'")),
        [3.0; 2]
    );
}

#[test]
fn a_poscar_may_give_its_volume_and_name_its_species_in_the_title() {
    let scene = draw(
        "POSCAR_relaxed",
        "NaCl\n-64\n1 0 0\n0 1 0\n0 0 1\n1 1\nDirect\n0 0 0\n.5 .5 .25\n",
        "",
    );
    assert_at(
        &centers(&scene),
        &[[0.0; 3], [2.0, 2.0, 1.0]].map(Point3::from),
        1e-12,
    );
    assert_eq!(meaning(&scene, scene.geometry.spheres[1].material), "Cl");
}

#[test]
fn each_frame_of_a_sequence_is_that_of_a_still() {
    let gro = text("peptide.gro");
    let moved = gro
        .replace("Written by MDAnalysis", "run t= 2.5")
        .replace("-3.081", "-3.181");
    let xdatcar = text("oxide.xdatcar");
    // ASE gives each frame a header, as VASP does only if the cell changes.
    let is_kept = |(row, _): &(usize, &str)| *row < 13 || row % 13 >= 7;
    let lines = xdatcar.split_inclusive('\n').enumerate().filter(is_kept);
    let one_header = String::from_iter(lines.map(|it| it.1));
    let folder = tempfile::tempdir().unwrap();
    for (name, contents, frames) in [
        ("a.gro", gro.clone() + &moved, 2),
        ("XDATCAR", one_header, 3),
        (
            "XDATCAR_npt",
            xdatcar.replacen("8.000000", "9.000000", 1),
            3,
        ),
        ("a.sdf", text("ethanol.sdf"), 2),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, &contents).unwrap();
        let (sequence, ..) =
            gridray_formats::SceneSequence::open(&path, &Default::default()).unwrap();
        assert_eq!(sequence.frames(), frames, "{name}");
        let last = sequence.read(frames - 1).unwrap();
        let still = draw(name, &contents, &format!("frame = {}", frames - 1));
        assert_eq!(centers(&last), centers(&still), "{name}");
        assert_ne!(
            centers(&last),
            centers(&sequence.read(0).unwrap()),
            "{name}"
        );
        assert_eq!(
            last.annotations.moment.time,
            (name == "a.gro").then_some(2.5)
        );
    }
}
