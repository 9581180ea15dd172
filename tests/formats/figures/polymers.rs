//! Secondary structure and cartoons.

use super::*;

const BY_STRUCTURE: &str = "color_by = 'secondary'; select = 'name CA'";

/// `C`, `H` or `S` for each amino acid.
fn states(name: &str, text: &str) -> String {
    let scene = draw(name, text, BY_STRUCTURE);
    scene
        .geometry
        .spheres
        .iter()
        .map(|it| &meaning(&scene, it.material)[..1])
        .collect()
}

fn without_records() -> String {
    COMPLEX
        .split_inclusive('\n')
        .filter(|it| it.starts_with("ATOM"))
        .collect()
}

#[test]
fn computed_structure_is_that_of_dssp() {
    let (found, dssp) = (
        states("a.pdb", &without_records()),
        EXPECTED["dssp"].as_str().unwrap(),
    );
    let three_states = dssp.chars().map(|state| match state {
        'H' | 'G' | 'I' => 'H',
        'E' => 'S',
        _ => 'C',
    });

    assert_eq!(found, String::from_iter(three_states));
}

#[test]
fn the_records_of_a_file_win() {
    let records =
        "HELIX    1   1 MET A    1  GLU A    3  1\nSHEET    1   A 2 LYS A   5  ASP A   6  0\n";
    let expected = format!("HHHCSS{}", "C".repeat(321));
    assert_eq!(
        states("a.pdb", &(records.to_owned() + &without_records())),
        expected
    );

    let tags = |category: &str, names: &str| {
        String::from_iter(names.split(' ').map(|it| format!("_{category}.{it}\n")))
    };
    let ends = "beg_auth_asym_id beg_auth_seq_id end_auth_seq_id";
    let cif = format!(
        "data_a\nloop_\n{}HELX_P A 1 2\nTURN_P A 3 3\nloop_\n{}A 4 5\nloop_\n{}{}",
        tags("struct_conf", &format!("conf_type_id {ends}")),
        tags("struct_sheet_range", ends),
        tags(
            "atom_site",
            "type_symbol auth_atom_id auth_comp_id auth_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z"
        ),
        String::from_iter((1..=6).map(|it| format!("C CA ALA A {it} {} 0 0\n", 4 * it))),
    );
    assert_eq!(states("a.cif", &cif), "HHCSSC");
}

#[test]
fn a_cartoon_is_closed_smooth_and_follows_the_backbone() {
    let all = centers(&draw("a.pdb", &*COMPLEX, ""));
    for selection in ["protein", "nucleic", "protein and resid 20 to 25 31 to 33"] {
        let keys = format!("style = 'cartoon'; select = '{selection}'");
        let mut mesh = draw("a.pdb", &*COMPLEX, &keys).geometry;
        let mut backwards = 0.0;
        for triangle in &mesh.triangles {
            let [corner, ..] = points(&mesh, triangle);
            assert!((corner - all[triangle.face as usize]).norm() < 4.5);
            // A ribbon that flips or kinks has faces that look against their smooth normals.
            let (area, normal) = (
                area_vector(&mesh, triangle),
                mesh.normals[triangle.normals[0] as usize],
            );
            backwards += area.norm() * f64::from(area.dot(&normal.cast()) < 0.0);
        }
        assert!(backwards < 1e-3 * area(&mesh), "{selection}: {backwards}");
        weld(&mut mesh);
        assert!(is_closed(&mesh) && volume(&mesh) > 0.0, "{selection}");
    }
}

#[test]
fn a_gap_in_the_chain_is_not_bridged() {
    let line = |(number, x): (u32, f64)| {
        format!("ATOM      1  CA  ALA A{number:4}    {x:8.3}   0.000   0.000\n")
    };
    let pdb = String::from_iter([(1, 0.0), (2, 3.8), (9, 20.0), (10, 23.8)].map(line));
    let mesh = draw("a.pdb", pdb, "style = 'cartoon'; radius = 0.5").geometry;
    // Two straight coils, each two residues long.
    assert_near(volume(&mesh), 4.0 * 3.8 * std::f64::consts::PI * 0.25, 0.3);
    assert_says(
        try_draw("a.sdf", sample("ethanol.sdf"), "style = 'cartoon'"),
        "no backbone",
    );
}
