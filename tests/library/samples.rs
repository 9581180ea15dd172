//! Public sample files against the counts in `expected.tsv`, in the folder `GRIDRAY_TEST_DATA`.

use std::path::Path;

use gridray_formats::{extensions, load};

use crate::support::data;
use crate::support::harness::Test;

/// The extensions that no file of the table has.
const WITHOUT_SAMPLES: &str = "toml ent pdb1 cif mmcif extxyz allxyz lammpstrj lammpsdump dump \
    pts csv tsv txt asc xyzrgb xyzn xyzi lmp data gro sdf sd mol poscar contcar xdatcar vasp \
    chgcar chg parchg aeccar elfcar locpot cube cub mrc map ccp4 las laz";

pub fn tests() -> Vec<Test> {
    extensions()
        .filter(|extension| !WITHOUT_SAMPLES.split(' ').any(|other| other == *extension))
        .map(|extension| {
            let name = format!("samples::counts_are_as_listed::{extension}");
            Test::new(name, move || check_format(&data(""), extension)).needs_data()
        })
        .collect()
}

/// The SPD scenes, with the counts of their `p`, `pp` and `s` records after splitting.
const SPD: &str = "\
spd/balls.nff\t2\t7381\tloads
spd/gears.nff\t36610\t0\tloads
spd/lattice.nff\t0\t2197\tloads
spd/mount.nff\t8192\t4\tloads
spd/rings.nff\t2\t4200\tloads
spd/teapot.nff\t9408\t0\tloads
spd/tetra.nff\t4096\t0\tloads
spd/tree.nff\t2\t4095\tloads";

fn check_format(data: &Path, extension: &str) {
    let table = std::fs::read_to_string(data.join("expected.tsv")).unwrap();
    let rows = table
        .lines()
        .skip(1)
        .chain(SPD.lines())
        .map(|line| line.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows
        .filter(|row| {
            row[0]
                .to_lowercase()
                .trim_end_matches(".gz")
                .ends_with(&format!(".{extension}"))
        })
        .collect();
    assert!(!rows.is_empty());
    let faults: Vec<_> = rows
        .iter()
        .filter_map(|row| check_row(data, row).err())
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check_row(data: &Path, row: &[&str]) -> Result<(), String> {
    let [file, triangles, spheres, outcome] = row else {
        return Err(format!("{row:?} does not have four columns"));
    };
    // The table lists what a reader without a Draco decoder gives for this box.
    let (triangles, outcome) = match *file {
        "gltf/Box-Draco/Box.gltf" => (&"12", &"loads"),
        _ => (triangles, outcome),
    };
    match (load(&data.join(file)), outcome.strip_prefix("refused: ")) {
        (Ok(scene), None) => {
            let found = [scene.geometry.triangles.len(), scene.geometry.spheres.len()];
            let agrees = [triangles, spheres]
                .iter()
                .zip(found)
                .all(|(cell, count)| cell.is_empty() || cell.parse() == Ok(count));
            if agrees {
                Ok(())
            } else {
                Err(format!("{row:?}, but found {found:?}"))
            }
        }
        (Err(error), Some(words)) if error.to_string().contains(words) => Ok(()),
        (Err(error), _) => Err(error.to_string()),
        (Ok(_), Some(_)) => Err(format!("{file} was not refused")),
    }
}
