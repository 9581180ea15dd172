//! PDB and mmCIF.

use super::*;
use crate::support::{assert_refused, read};

const BOTH: [(&str, &str); 2] = [("pdb", PDB), ("cif", CIF)];

/// A line that ends after the coordinates. `label` is columns 1 to 26.
fn short_line(label: &str, x: f64) -> String {
    format!("{label:30}{x:8.3}{:8.3}{:8.3}\n", -100.0, -200.0)
}

#[test]
fn models_are_frames() {
    for (extension, text) in BOTH {
        let first = read(extension, text);
        assert_eq!((first.frames(), centers(&first)[1]), (2, [1.45, 0.0, 0.0]));
        assert_eq!(radii(&first), [1.55, 1.7, 1.7, 1.8, 1.39, 1.52]);
        assert_warns(&first, "first of 2 frames");
        assert_eq!(
            centers(&draw(extension, text, "frame=1"))[1],
            [1.45, 0.0, 1.0]
        );
        assert!(refusal(extension, text, "frame=2").contains("no frame 2: the last is 1"));
    }
    let frame = short_line("ATOM      1  O   HOH     1", 0.0) + "END\n";
    assert_eq!(read("pdb", frame.repeat(3)).frames(), 3);
}

#[test]
fn only_the_first_alternate_location_is_drawn() {
    for (extension, text) in BOTH {
        let scene = read(extension, text);
        assert_eq!(centers(&scene)[2..4], [[2.0, 1.4, 0.0], [10.0, 0.0, 0.0]]);
        assert_warns(&scene, "alternate locations");
    }
    let only_b = short_line("ATOM      1  O  BHOH A   1", 0.0);
    assert_eq!(atoms(&read("pdb", only_b)), [0]);
}

#[test]
fn elements_come_from_names_when_the_column_is_missing() {
    for (label, element) in [
        ("ATOM      1  CA  ALA A   1", "C"),
        ("ATOM      1 CA   HSD A   1", "C"),
        ("HETATM    1 CA   MSE A   1", "C"),
        ("HETATM    1 SE   MSE A   1", "Se"),
        ("HETATM    1 CA    CA A   1", "Ca"),
        ("ATOM      1  NA   NA A   1", "Na"),
        ("HETATM    1  NA  HEM A   1", "N"),
        ("HETATM    1 FE   HEM A   1", "Fe"),
        ("HETATM    1 HG   MMC A   1", "Hg"),
        ("ATOM      1 HG21 ILE A   1", "H"),
        ("ATOM      1 1HG2 ILE A   1", "H"),
        ("HETATM    1 HO3' LIG A   1", "H"),
        ("HETATM    1  CL1 LIG A   1", "Cl"),
        ("ATOM      1  SOD SOD I   1", "Na"),
        ("ATOM      1  OH2 TIP3W   1", "O"),
    ] {
        let selected = try_draw("pdb", short_line(label, 0.0), &format!("element={element}"));
        assert!(selected.is_ok(), "{label} is not {element}");
    }
}

#[test]
fn overflowing_columns_are_read_by_place() {
    let text = [
        short_line("ATOM  99999  C   ALA A9999", -999.5),
        short_line("ATOM  A0000  C   ALAABA000", 1000.25),
        short_line("ATOM  *****  OH2 TIP3W****", 0.0),
        short_line("ATOM 100002  C   ALA A   1", 9.0),
        "CONECT99999A0000\n".into(),
    ]
    .concat();
    let scene = draw("pdb", &text, "sticks");
    assert_eq!(
        centers(&scene)[..2],
        [[-999.5, -100.0, -200.0], [1000.25, -100.0, -200.0]]
    );
    assert_eq!((atoms(&scene).len(), bonds(&scene)), (4, vec![[0, 1]]));
    assert_eq!(atoms(&draw("pdb", &text, "residue=10000 chain=AB")), [1]);
    assert_eq!(atoms(&draw("pdb", &text, "dry")), [0, 1, 3]);
}

#[test]
fn bonds_are_listed_or_near() {
    for (extension, text) in BOTH {
        let scene = draw(extension, text, "sticks");
        assert_eq!(bonds(&scene), [[0, 1], [1, 2], [3, 4]]);
        assert_eq!(scene.round_shapes_as_read(), [6, 0]);
        assert_eq!(scene.geometry.cones[4].apex, [10.0, 2.0, 0.0].into());
        assert_eq!(
            bonds(&draw(extension, text, "sticks element=C,S")),
            [[1, 2]]
        );
        assert!(read(extension, text).geometry.cones.is_empty());
    }
}

#[test]
fn assemblies_copy_their_chains() {
    for (extension, text) in BOTH {
        assert_warns(&read(extension, text), "--assembly builds");
        let first = draw(extension, text, "assembly sticks");
        assert_eq!((atoms(&first).len(), bonds(&first).len()), (12, 6));
        assert_eq!(centers(&first)[8], [98.6, 2.0, 0.0]);
        assert_eq!(first.geometry.cones[10].apex, [98.0, 10.0, 0.0].into());
        assert_eq!(first.round_shapes_as_read(), [6, 0]);
        // Shifted along x, then turned.
        let second = draw(extension, text, "assembly=2");
        assert_eq!(centers(&second), [[100.0, 60.0, 0.0], [96.0, 60.0, 0.0]]);
        assert!(refusal(extension, text, "assembly=3").ends_with("The file has 1, 2"));
        assert!(refusal(extension, text, "assembly=2 chain=A").contains("none of the selected"));
    }
}

#[test]
fn a_broken_assembly_matters_only_when_asked_for() {
    let huge = CIF.replace("(2)(X0)", &"(1-2,1-2,1-2,1-2)".repeat(8));
    assert!(refusal("cif", &huge, "assembly").contains("more than 100000 copies"));
    assert_eq!(atoms(&read("cif", &huge)).len(), 6);
    let broken = PDB.replace("BIOMT2   2", "BIOMT3   2");
    assert!(refusal("pdb", &broken, "assembly").contains("line 9: expected BIOMT2"));
    assert_eq!(atoms(&read("pdb", &broken)).len(), 6);
}

#[test]
fn a_single_atom_needs_no_loop() {
    let text = "data_x\n_ATOM_SITE.type_symbol AR\n_atom_site.Cartn_x 1\n\
        _atom_site.Cartn_y '2'\n_atom_site.Cartn_z\n3\n_cell.length_a 9\n";
    let scene = read("cif", text);
    assert_eq!(
        (centers(&scene), radii(&scene)),
        (vec![[1.0, 2.0, 3.0]], vec![1.88])
    );
}

#[test]
fn faults_name_their_line() {
    assert_refused(
        "pdb",
        "HEADER\nATOM      1  C   ALA A   1       1.000",
        2,
        "found nothing",
    );
    assert_refused("pdb", &short_line("ATOM", f64::NAN), 1, "finite");
    assert_refused("cif", "data_x\n_a.b 'open\n_a.c d'\n", 2, "never closed");
    assert_refused(
        "cif",
        "data_x\nloop_\n_atom_site_fract_x\n0.5\n",
        3,
        "only mmCIF",
    );
    let cut = &CIF[..CIF.find("1.450").unwrap()];
    assert_refused("cif", cut, cut.lines().count(), "7 of 15 values");
}
