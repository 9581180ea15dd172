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
        let mut scene = read("xyz", text);
        let cell = scene.annotations.cell.take();
        assert_eq!(cell.is_some(), text.contains("Lattice"));
        assert_same(&scene, &plain);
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
    for name in [
        "dump.melt",
        "dump.1000",
        "dump",
        "run.LAMMPSTRJ",
        "melt.dump.100",
        "a.lammpstrj.7",
        "dump_100.txt",
        "dump100",
        "dump.lammps",
    ] {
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

#[test]
fn other_programs_put_lines_between_frames() {
    let frame = "2\nstep\nSi 0 0 0\nSi 1.5 0 0\n";
    for between in [
        ">\n",
        "VEC1 0 2.7 2.7\nVEC2 2.7 0 2.7\nVEC3 2.7 2.7 0\n",
        "# restarted\n\n",
    ] {
        let scene = draw("xyz", &[frame, between].concat().repeat(2), "frame=1");
        assert_eq!((scene.frames(), atoms(&scene).len()), (2, 2));
        assert_eq!(scene.warnings, [""; 0]);
    }
    let commented = DUMP.replace(
        "ITEM: TIMESTEP",
        "# a note\nITEM: UNITS\nlj\nITEM: TIMESTEP",
    );
    assert_same(&read("dump", commented + "# done"), &read("dump", DUMP));
}

#[test]
fn only_the_key_properties_names_the_columns() {
    let properties = "Properties=species:S:1:forces:R:3:pos:R:3";
    for other in [
        r#"note="old Properties=pos:R:3 layout""#,
        r#"note = 'old Properties=pos:R:3'"#,
        r#"note="a \" Properties=pos:R:3 \" b""#,
        r#"note={ Properties=pos:R:3 } "a key"=[1, 2] old_Properties=pos:R:3"#,
        "Bob's file",
    ] {
        for comment in [
            format!("{other} {properties}"),
            format!("{properties} {other}"),
        ] {
            let scene = read("extxyz", format!("1\n{comment}\nO 80 80 80 1.2 0 0\n"));
            assert_eq!(centers(&scene), [[1.2, 0.0, 0.0]], "{comment}");
        }
    }
}

#[test]
fn extended_xyz_colours_may_be_bytes() {
    let tint = |color: &str| {
        let text = format!("1\nProperties=species:S:1:pos:R:3:color:R:3\nC 0 0 0 {color}\n");
        read("extxyz", text).geometry.sphere_colors[0]
    };
    assert_eq!(tint("255 128 0"), tint("1 0.502 0"));
    crate::support::assert_near(tint("255 128 0")[1].into(), 0.21586, 1e-5);
}

#[test]
fn a_last_line_that_lacks_only_its_end_is_read() {
    let frames = |extension, head: &str, before: &str, last: &str| {
        read(extension, format!("{head}{before}\n{head}{last}")).frames()
    };
    let dump = "ITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS x y z\n";
    for (before, last, expected) in [
        ("12.75", "13.25", 2),
        ("12.75", "9.25", 2),
        ("12.75", "13.2", 1),
        ("12", "1", 1),
        ("12", "9", 2),
        ("1.50e+01", "1.25e+0", 1),
        ("1.50e+01", "-", 1),
    ] {
        let found = frames(
            "dump",
            dump,
            &format!("0 0 {before}"),
            &format!("0 0 {last}"),
        );
        assert_eq!(found, expected, "{last} after {before}");
    }
    assert_eq!(
        frames("xyz", "1\n\n", "H 0.100 0.200 0.300", "H 0.100 0.200 0.4"),
        1
    );
    // A script that prints the shortest form of each number has no fixed decimals.
    assert_eq!(
        frames("xyz", "1\n\n", "H 0.1 0.2 0.30000004", "H 0.1 0.2 0.4"),
        2
    );
}

#[test]
fn a_dump_follows_its_trajectory_in_the_order_of_id() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dcd");
    let frame = vec![[1.0, 0.0, 0.0], [5.0, 0.0, 0.0], [9.0, 0.0, 0.0]];
    std::fs::write(&path, crate::trajectories::dcd(&vec![frame], false, 4, &[])).unwrap();
    let options = LoadOptions {
        trajectory: Some(path),
        ..options("element=O")
    };
    let rows = "30 N 0 0 0\n9 O 0 0 0\n10 C 0 0 0\n";
    for (name, head) in [
        (
            "a.dump",
            "ITEM: NUMBER OF ATOMS\n3\nITEM: ATOMS id element x y z",
        ),
        ("a.xyz", "3\nProperties=id:I:1:species:S:1:pos:R:3"),
    ] {
        let scene = load_bytes_with(
            name.as_ref(),
            format!("{head}\n{rows}").as_bytes(),
            &options,
        );
        assert_eq!(centers(&scene.unwrap()), [[1.0, 0.0, 0.0]]);
    }
}

#[test]
fn each_axis_of_a_dump_may_be_unwrapped_by_itself() {
    let dump = |names| format!("ITEM: NUMBER OF ATOMS\n1\nITEM: ATOMS {names}\n1 2 3\n");
    assert_eq!(centers(&read("dump", dump("x yu zu"))), [[1.0, 2.0, 3.0]]);
    assert_eq!(centers(&read("dump", dump("x y vz"))), [[1.0, 2.0, 0.0]]);
    assert_refused("dump", &dump("x y zs"), 3, "mixes scaled and real");
}

#[test]
fn ignored_shapes_are_reported() {
    for column in [
        "shapex",
        "quatw",
        "c_shape[1]",
        "c_orient[1]",
        "c_diameter[1]",
    ] {
        assert_warns(&read("dump", DUMP.replace("c_pe", column)), "shapes");
    }
    assert_warns(
        &read("xyz", XYZ.replace("forces", "aspherical_shape")),
        "shapes",
    );
}

#[test]
fn other_dialects_are_refused_by_name() {
    let atoms = "1 O 0 0 0 1 2\n2 H 0.957 0 0 2 1\n";
    assert_refused("xyz", &format!("2 water\n{atoms}"), 2, "Tinker");
    assert_refused("xyz", &format!("2\n9 9 9 90 90 90\n{atoms}"), 3, "Tinker");
    assert_refused(
        "dump",
        "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ENTRIES\n1\n",
        3,
        "dump local",
    );
}
