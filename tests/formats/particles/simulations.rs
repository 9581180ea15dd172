//! XYZ files and LAMMPS dumps.

use super::*;
use crate::support::{assert_refused, assert_same, load_files, read};

#[test]
fn xyz_has_frames() {
    let scene = draw("xyz", XYZ, "frame=1 sticks");
    assert_eq!(
        (scene.frames(), centers(&scene)[2]),
        (2, [-0.24, 0.93, 1.5])
    );
    assert_eq!(bonds(&scene), [[0, 1], [0, 2]]);
    assert!(scene.warnings.is_empty());
}

#[test]
fn xyz_dialects_give_the_same_atoms() {
    let plain = read("xyz", "2\nsalt\nNa 0 0 0\nCl 2.5 0 0\n");
    assert_eq!(radii(&plain), [2.27, 1.75]);
    for text in [
        "2\nLattice=\"5 0 0 0 5 0 0 0 5\"\nNa 0 0 0\nCl 2.5 0 0\n",
        "2\n\n11 0 0 0\n17 2.5 0 0\n\n\n",
        "2\n5 5 5 90\n11 0 0 0\n17 2.5 0 0",
        " 2 atoms\n# salt\n NA\t0 0 0 0.1\n cl1 0.25D+01 0 0 0.2\n",
        "Na 0 0 0\nCl 2.5 0 0\n",
        "2\nproperties = \"id:I:1:pos:R:3:Z:I:1\"\n1 0 0 0 11\n2 2.5 0 0 17\n",
    ] {
        assert_same(&read("xyz", text), &plain);
    }
}

#[test]
fn extended_xyz_brings_radii_and_colours() {
    let text = "1\nProperties=pos:R:3:Color:R:3:Radius:R:1:species:S:1\n0 0 0 1 0 0 0.3 Fe\n";
    let scene = read("extxyz", text);
    assert_eq!(radii(&scene), [0.3]);
    assert_eq!(scene.geometry.sphere_colors, [[1.0, 0.0, 0.0, 1.0]]);
    assert!(
        draw("xyz", text, "color=element")
            .geometry
            .sphere_colors
            .is_empty()
    );
}

#[test]
fn scaled_coordinates_follow_the_box() {
    // The origin is (1, 2, 3), and the edges are (10, 0, 0), (2, 20, 0) and (-2, 3, 30).
    let expected = [[1.0, 2.0, 3.0], [4.5, 10.0, 33.0]];
    let scene = read("lammpstrj", DUMP);
    assert_eq!(
        (centers(&scene), radii(&scene)),
        (expected.into(), vec![0.5, 1.5])
    );
    let general = DUMP.replace(
        "xy xz yz pp pp pp\n-1.0 13.0 2.0\n2.0 25.0 -2.0\n3.0 33.0 3.0",
        "abc origin pp pp pp\n10 0 0 1\n2 20 0 2\n-2 3 30 3",
    );
    assert_eq!(centers(&read("dump", general)), expected);
    let upright = read("dump", DUMP.replace("xy xz yz ", ""));
    assert_eq!(centers(&upright)[1], [6.0, 7.75, 33.0]);
}

#[test]
fn a_dump_has_elements_or_types() {
    let elements = draw("dump", DUMP, "frame=1");
    assert_eq!(
        (centers(&elements)[0], radii(&elements)),
        ([12.5, 1.0, 1.0], vec![1.4, 1.66])
    );
    // Types 1 and 2 are not hydrogen and helium, and keep their colours in any order.
    let types = draw("dump", &DUMP.replace("element", "label"), "frame=1");
    assert_eq!(radii(&types), [7.0, 7.0]);
    let (now, before) = (colors(&types), colors(&read("dump", DUMP)));
    assert!(now[0] == before[1] && now[1] == before[0] && now[0] != now[1]);
    assert_eq!(atoms(&draw("dump", DUMP, "element=1")), [1]);
    assert_eq!(
        radii(&read("xyz", "2\nAtoms. Timestep: 0\n1 0 0 0\n2 1 0 0\n")),
        [0.5, 0.5]
    );
}

#[test]
fn dumps_are_known_by_their_usual_names() {
    for name in ["dump.melt", "dump.1000", "dump", "run.LAMMPSTRJ"] {
        assert_eq!(load_files(&[(name, DUMP)]).unwrap().frames(), 2);
    }
}

#[test]
fn a_cut_last_frame_leaves_the_others() {
    for (extension, text, last_line) in [
        ("xyz", XYZ, "H -0.24 0.93 1.5\n"),
        ("dump", DUMP, "2 2 Au -1.5 1.0 1.0\n"),
    ] {
        let scene = read(extension, text.strip_suffix(last_line).unwrap());
        assert_eq!(scene.frames(), 1);
        assert_warns(&scene, "last frame is cut short");
    }
}

#[test]
fn wrong_counts_are_refused() {
    assert_refused("xyz", "4000000000\n\nH 0 0 0\n", 1, "the file ends after 1");
    assert_refused("xyz", "1\n\nH 0 0 0\nH 1 0 0\n", 4, "one more than");
    assert_refused(
        "xyz",
        "1\nProperties=a:R:4000000000:pos:R:3\n0 0 0\n",
        2,
        "name:type:count",
    );
    assert_refused("xyz", "1\n\nH 0 0\n", 3, "4 columns");
    assert_refused(
        "dump",
        &DUMP.replacen("\n2\n", "\n4000000000\n", 1),
        4,
        "the file ends after",
    );
    assert_refused(
        "dump",
        &DUMP.replacen("\n2\n", "\n1\n", 1),
        11,
        "after the frame's last atom",
    );
    assert_refused("dump", &DUMP.replace("xs", "vx"), 9, "no coordinates");
}

#[test]
fn bonds_match_a_search_of_all_pairs() {
    let mut state = 1_u32;
    let mut coordinate = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        f64::from(state >> 16) / 4096.0 - 8.0
    };
    let points: Vec<[f64; 3]> = (0..500).map(|_| [(); 3].map(|()| coordinate())).collect();
    let text: String = points
        .iter()
        .map(|[x, y, z]| format!("C {x} {y} {z}\n"))
        .collect();
    let square = |a: usize, b: usize| {
        (0..3)
            .map(|k| (points[a][k] - points[b][k]).powi(2))
            .sum::<f64>()
    };
    let pairs = (0..500).flat_map(|a| (a + 1..500).map(move |b| (a, b)));
    let near = pairs.filter(|&(a, b)| square(a, b).sqrt() < 0.76 + 0.76 + 0.45);
    let expected: Vec<_> = near.map(|(a, b)| [a as u32, b as u32]).collect();
    assert!(expected.len() > 500);
    assert_eq!(bonds(&draw("xyz", &text, "sticks")), expected);
    assert_warns(
        &draw("xyz", &"C 0 0 0\n".repeat(600), "sticks"),
        "too crowded",
    );
}
