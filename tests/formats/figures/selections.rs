//! Selections, and several representations at once.

use gridray_formats::{Selection, Show};

use super::*;

#[test]
fn selections_are_those_of_mdanalysis() {
    for (selection, expected) in EXPECTED["selections"].as_object().unwrap() {
        let atoms = atoms(&draw(
            "a.pdb",
            &*COMPLEX,
            &format!("select = '{selection}'"),
        ));
        let found = serde_json::json!([atoms.len(), atoms.iter().sum::<u32>()]);
        assert_eq!(found, *expected, "{selection}");
    }
}

#[test]
fn types_and_columns_of_a_simulation() {
    let dump = "ITEM: NUMBER OF ATOMS\n4\nITEM: ATOMS id type x y z c_pe\n1 1 0 0 0 -1\n2 2 1 0 0 -2\n3 3 2 0 0 -3\n4 2 3 0 0 -4\n";
    for (keys, expected) in [
        ("select = 'type 2 to 3 and c_pe > -3.5'", &[1, 2][..]),
        ("select = 'c_pe != -2 and not id 4'", &[0, 2]),
        ("select = 'hydrogen'; types = { 1 = 'O', 2 = 'H' }", &[1, 3]),
        ("slice = [2, 0, 0, 4]", &[0, 1, 2]),
        ("slice = [-2, 0, 0, -3, 1]", &[1, 2]),
    ] {
        assert_eq!(atoms(&draw("dump.a", dump, keys)), expected, "{keys}");
    }
    assert_says(try_draw("dump.a", dump, "select = 'c_ke > 0'"), "c_pe");
}

#[test]
fn an_error_points_at_the_word() {
    for (selection, words) in [
        ("protein and protien", "`protien` at character 13"),
        ("protien", "Did you mean `protein`?"),
        (
            "within four of water",
            "expected a distance, found `four` at character 8",
        ),
        ("(water or ion", "expected `)` after `ion`"),
        ("resid A", "expected a number, found `A`"),
        ("water and", "after `and` at character 7"),
        (&"(".repeat(10_000), "at most 64 levels"),
    ] {
        let message = selection.parse::<Selection>().unwrap_err();
        assert!(message.contains(words), "{message}");
    }
    let message = "sticks,alpha=0.5: watr".parse::<Show>().unwrap_err();
    assert!(message.contains("`watr` at character 19"), "{message}");
    assert_says(
        try_draw("a.pdb", &*COMPLEX, "select = 'chain Q'"),
        "choices for `chain` are C, D, A",
    );
}

#[test]
fn each_representation_has_its_own_atoms_and_looks() {
    let tables = "[[model.show]]; style = 'cartoon'; select = 'protein';\
        [[model.show]]; style = 'space-filling'; select = 'ligand'; color = 'red'; alpha = 0.5; radius = 2";
    let scene = draw("a.pdb", &*COMPLEX, tables);
    assert_eq!(
        scene.geometry.spheres.len(),
        EXPECTED["selections"]["ligand"][0]
    );
    for sphere in &scene.geometry.spheres {
        let material = &scene.materials[sphere.material as usize];
        assert_eq!(
            (sphere.radius, material.alpha, material.color.yz().max()),
            (2.0, 0.5, 0.0)
        );
    }
    let words =
        "show = ['cartoon: protein', 'space-filling,color=255,0,0,alpha=0.5,radius=2: ligand']";
    let other = draw("a.pdb", &*COMPLEX, words);
    assert!(
        !scene.geometry.triangles.is_empty()
            && other.geometry.positions == scene.geometry.positions
    );
    assert_eq!(
        format!("{:?}", other.materials),
        format!("{:?}", scene.materials)
    );
}

#[test]
fn the_preset_draws_cartoons_and_ligands_but_no_water() {
    let scene = draw("a.pdb", &*COMPLEX, "preset = 'paper'");
    let records = Vec::from_iter(
        COMPLEX
            .lines()
            .filter(|it| it.starts_with("ATOM") || it.starts_with("HETATM")),
    );
    let count = |name| {
        atoms(&scene)
            .into_iter()
            .filter(|&it| &records[it as usize][17..20] == name)
            .count()
    };
    assert_eq!([count("SAH"), count("HOH"), count("ALA")], [26, 0, 0]);
    assert!(
        scene
            .geometry
            .triangles
            .iter()
            .any(|it| &records[it.face as usize][17..20] == "ALA")
    );
}
