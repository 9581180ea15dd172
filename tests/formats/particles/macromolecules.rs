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
        ("ATOM      1  RUB RUB I   1", "Rb"),
        ("ATOM      1  CAD CAD I   1", "Cd"),
        ("HETATM    1  CAD HEM A   1", "C"),
        ("ATOM      1  NA  ION I   1", "Na"),
        ("HETATM    1 OG   LIG A   1", "O"),
        ("HETATM    1  ca  MOL A   1", "C"),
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
        assert_warns(&draw(extension, text, ""), "--assembly builds");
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
        "need `_cell_length_a`",
    );
    let cut = &CIF[..CIF.find("1.450").unwrap()];
    assert_refused("cif", cut, cut.lines().count(), "7 of 15 values");
}

/// Carbons that are 4 apart, with these columns 18 to 27.
fn residues(fields: &[&str]) -> String {
    let line = |(fields, k)| short_line(&format!("ATOM      1  C   {fields}"), 4.0 * f64::from(k));
    fields.iter().zip(0..).map(line).collect()
}

#[test]
fn a_residues_fourth_letter_is_no_part_of_its_chain() {
    let text = residues(&[
        "ASPPB   1",
        "GLUPB   2",
        "ALA B   3",
        "GLYMB   4",
        "POPCB   5",
    ]);
    assert_eq!(atoms(&draw("pdb", &text, "chain=B")).len(), 5);
    assert_eq!(atoms(&draw("pdb", &text, "residue=GLYM,ASPP")), [0, 3]);
    let text = residues(&["ALA B   9", "ALAPB   1", "ASPPB   2", "HEMPB   3"]);
    assert_eq!(atoms(&draw("pdb", &text, "chain=PB")), [1, 2, 3]);
}

#[test]
fn residues_are_selected_by_their_insertion_codes() {
    let pdb = residues(&[
        "GLY A 163 ",
        "GLY A 163A",
        "GLY A 163B",
        "GLY A 164 ",
        "GLY A12345",
    ]);
    let cif = atom_sites(
        "auth_seq_id pdbx_PDB_ins_code",
        &["163 ?", "163 A", "163 B", "164 ?", "12345 ?"],
    );
    for (extension, text) in [("pdb", pdb), ("cif", cif)] {
        for (term, expected) in [
            ("163A", &[1][..]),
            ("163b", &[2]),
            ("163", &[0, 1, 2]),
            ("163B-164", &[2, 3]),
            ("100-163A", &[0, 1]),
            ("12345", &[4]),
        ] {
            assert_eq!(
                atoms(&draw(extension, &text, &format!("residue={term}"))),
                expected
            );
        }
    }
}

fn cif_loop(category: &str, columns: &str, rows: &[&str]) -> String {
    let tags = columns
        .split(' ')
        .map(|name| format!("_{category}.{name}\n"));
    format!("loop_\n{}{}\n", String::from_iter(tags), rows.join("\n"))
}

/// Sulphurs that are 10 apart, with further columns.
fn atom_sites(columns: &str, rows: &[&str]) -> String {
    let rows = Vec::from_iter(
        rows.iter()
            .zip(0..)
            .map(|(row, k)| format!("S SG {k}0 0 0 {row}")),
    );
    let columns = format!("type_symbol label_atom_id Cartn_x Cartn_y Cartn_z {columns}");
    let rows = Vec::from_iter(rows.iter().map(String::as_str));
    format!("data_a\n{}", cif_loop("atom_site", &columns, &rows))
}

#[test]
fn listed_bonds_never_confuse_the_two_numberings() {
    let both = atom_sites(
        "label_asym_id label_seq_id auth_asym_id auth_seq_id",
        &[
            "A 1 B 2", "A 2 B 3", "A 3 B 4", "B 1 A 3", "C . B 9", "C . B 10",
        ],
    );
    let labels_only = atom_sites("label_asym_id label_seq_id", &["A 1", "A 2", "A 3"]);
    let all = "label_asym_id label_seq_id auth_seq_id";
    for (atoms, columns, [from, to], expected) in [
        (&both, "label_asym_id label_seq_id", ["A 2", "A 3"], [1, 2]),
        (&both, "auth_asym_id auth_seq_id", ["B 2", "A 3"], [0, 3]),
        (&both, "label_asym_id auth_seq_id", ["A 2", "A 3"], [0, 1]),
        (&both, all, ["A 2 ?", "C . 10"], [1, 5]),
        (&labels_only, all, ["A 1 2", "A 2 3"], [0, 1]),
    ] {
        let columns = format!("label_atom_id {columns}");
        let partner = |k| Vec::from_iter(columns.split(' ').map(|it| format!("ptnr{k}_{it}")));
        let names = [partner(1), partner(2)].concat().join(" ");
        let bond = cif_loop("struct_conn", &names, &[&format!("SG {from} SG {to}")]);
        assert_eq!(
            bonds(&draw("cif", &format!("{atoms}{bond}"), "sticks")),
            [expected],
            "{bond}"
        );
    }
}

#[test]
fn a_number_may_carry_its_uncertainty() {
    let text = CIF
        .replace("1.450", "1.450(3)")
        .replace("20.00", "20.00(12)")
        .replace("X0 1 ", "X0 1.0(1) ");
    for words in ["color=bfactor", "assembly=2"] {
        crate::support::assert_same(&draw("cif", &text, words), &draw("cif", CIF, words));
    }
}

#[test]
fn no_listed_bond_crosses_the_cell() {
    let atom = |k: u32, x: f64| short_line(&format!("HETATM{k:5}  C   LIG A   1"), x);
    let text = [
        atom(1, 0.5),
        atom(2, 19.3),
        atom(3, 6.0),
        "CONECT    1    2    3\n".into(),
    ]
    .concat();
    let in_cell = |side: f64, gamma: f64| {
        let cell = format!("CRYST1{side:9.3}{side:9.3}{side:9.3}  90.00  90.00{gamma:7.2} P 1\n");
        bonds(&draw("pdb", &(cell + &text), "sticks"))
    };
    assert_eq!([in_cell(20.0, 90.0), in_cell(20.0, 120.0)], [[[0, 2]]; 2]);
    // A cube of 1 Å stands for no cell.
    assert_eq!(
        [in_cell(50.0, 90.0), in_cell(1.0, 90.0)],
        [[[0, 1], [0, 2]]; 2]
    );
    let cell = "length_a length_b length_c angle_alpha angle_beta angle_gamma";
    let cif = CIF.to_owned() + &cif_loop("cell", cell, &["30 5.0(2) 30 90 90 90"]);
    assert_eq!(bonds(&draw("cif", &cif, "sticks")), [[0, 1], [1, 2]]);

    // A trajectory brings its own cell. CHARMM's record starts at this byte of the file.
    let frame = vec![[0.5, 0.0, 0.0], [19.3, 0.0, 0.0], [6.0, 0.0, 0.0]];
    let mut dcd = crate::trajectories::dcd(&vec![frame], false, 4, &[(19, 24), (10, 1)]);
    let folder = tempfile::tempdir().unwrap();
    for angle in [0.0, 90.0] {
        let cell = [20.0, angle, 20.0, angle, angle, 20.0].map(f64::to_le_bytes);
        dcd[120..168].copy_from_slice(cell.as_flattened());
        std::fs::write(folder.path().join("a.dcd"), &dcd).unwrap();
        let options = LoadOptions {
            trajectory: Some(folder.path().join("a.dcd")),
            ..options("sticks")
        };
        let scene = load_bytes_with("a.pdb".as_ref(), text.as_bytes(), &options).unwrap();
        assert_eq!(bonds(&scene), [[0, 2]]);
    }
}

#[test]
fn the_models_of_an_assembly_file_stand_together() {
    for extension in ["pdb1", "PDB12"] {
        let scene = draw(extension, PDB, "sticks element=S,Zn");
        assert_eq!((scene.frames(), atoms(&scene)), (1, vec![3, 4, 9, 10]));
        assert!(bonds(&scene).contains(&[3, 4]) && bonds(&scene).contains(&[9, 10]));
    }
    assert_eq!(
        read("pdb1", format!("EXPDTA    SOLUTION NMR\n{PDB}")).frames(),
        2
    );
}
