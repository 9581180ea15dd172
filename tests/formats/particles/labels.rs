//! Telling elements from labels.

use super::*;
use crate::support::read;

/// Atoms that are 4 apart.
fn rows(labels: &str) -> String {
    let row = |(label, k)| format!("{label} {} 0 0\n", 4 * k);
    labels.split(' ').zip(0..).map(row).collect()
}

fn xyz(labels: &str) -> Scene {
    let count = labels.split(' ').count();
    read("xyz", format!("{count}\n\n{}", rows(labels)))
}

fn dump(labels: &str) -> Scene {
    let count = labels.split(' ').count();
    let head = format!("ITEM: NUMBER OF ATOMS\n{count}\nITEM: ATOMS typelabel x y z\n");
    read("dump", head + &rows(labels))
}

/// Atoms that are 4 apart, from their names, residues and element columns.
fn pdb(atoms: &[[&str; 3]]) -> String {
    let line = |([name, residue, element], k): (&[&str; 3], u32)| {
        let x = 4.0 * f64::from(k);
        format!("ATOM  {k:5}  {name:4}{residue:4}A   1    {x:8.3}   0.000   0.000{element:>24}\n")
    };
    atoms.iter().zip(0..).map(line).collect()
}

#[track_caller]
fn assert_elements(scene: &Scene, symbols: &str) {
    let expected = xyz(symbols);
    assert_eq!(
        (radii(scene), colors(scene)),
        (radii(&expected), colors(&expected)),
        "{symbols}"
    );
}

#[test]
fn symbols_are_elements_in_any_case() {
    for (labels, symbols) in [
        ("CA C O", "Ca C O"),
        ("HG CL", "Hg Cl"),
        ("na cl", "Na Cl"),
        ("Fe2+ O_1 C12 Os1 Ho", "Fe O C Os Ho"),
    ] {
        assert_elements(&xyz(labels), symbols);
        assert_eq!(xyz(labels).warnings, [""; 0]);
    }
    assert_elements(&dump("Si O NA"), "Si O Na");
    // A dummy atom does not turn its neighbours' symbols into names.
    assert_eq!(radii(&xyz("CA O X"))[0], 2.31);
}

#[test]
fn atom_names_are_judged_together() {
    for (labels, symbols) in [
        ("N CA HA CB OG HG C O", "N C H C O H C O"),
        ("N CA C O", "N C C O"),
        ("CD1 NE2 HE1 SG 1HB", "C N H S H"),
        ("OW HW1 NA CL ZN Ca", "O H Na Cl Zn Ca"),
        ("OH2 SOD CLA RUB", "O Na Cl Rb"),
        ("ca os ho na", "C O H N"),
    ] {
        assert_elements(&xyz(labels), symbols);
        assert_warns(&xyz(labels), "taken from atom names");
    }
    assert_warns(&xyz("N CA CB"), "`CA` is C");
    let text = "2\n\nCA 0 0 0\nCB 4 0 0\n";
    assert!(refusal("xyz", text, "element=Ca").contains("matches no atom"));
    assert_eq!(atoms(&draw("xyz", text, "element=C")), [0, 1]);
}

#[test]
fn types_and_beads_are_no_elements() {
    let martini = |element| {
        let beads = [
            ["BB", "SER", element],
            ["SC1", "SER", ""],
            ["NC3", "DPPC", ""],
            ["W", "W", ""],
        ];
        pdb(&beads)
    };
    for scene in [
        dump("na ca ho os"),
        dump("A B C head"),
        xyz("BB SC1 NC3 W"),
        xyz("A B head solvent"),
        read("pdb", martini("")),
        read("pdb", martini("B")),
    ] {
        assert_eq!(radii(&scene), [2.0; 4]);
        assert!(colors(&scene).array_windows().all(|[a, b]| a != b));
        assert_warns(&scene, "read as types of particle");
    }
    assert_eq!(atoms(&draw("pdb", &martini(""), "dry")), [0, 1, 2]);
    assert_eq!(atoms(&draw("pdb", &martini(""), "element=BB")), [0]);
}

#[test]
fn virtual_sites_are_not_drawn() {
    for [name, residue, element] in [
        ["EPW", "WAT", ""],
        ["EPW", "WAT", "EP"],
        ["MW", "SOL", ""],
        ["M", "HOH", ""],
        ["OM", "TIP4", "O"],
        ["LP1", "LIG", ""],
        ["MN1", "ALA", ""],
    ] {
        let text = pdb(&[
            ["O", residue, ""],
            [name, residue, element],
            ["H1", residue, ""],
        ]);
        let scene = read("pdb", text);
        assert_eq!(
            (atoms(&scene), scene.round_shapes_as_read()),
            (vec![0, 2], [2, 0]),
            "{name}"
        );
        assert_warns(&scene, "virtual sites are not drawn");
    }
    assert_elements(&xyz("OW HW1 HW2 MW"), "O H H");
    assert_elements(&read("pdb", pdb(&[["MN", "MN", ""]])), "Mn");
    let water = "4\n\nO 0 0 0\nH 0.757 0.586 0\nH -0.757 0.586 0\nEPW 0 0.15 0\n";
    assert_eq!(bonds(&draw("xyz", water, "sticks")), [[0, 1], [0, 2]]);
}
