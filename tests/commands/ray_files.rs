//! The files that `gridray trace` reads.

use std::process::Command;

use crate::support::harness::Test;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::support::{npy, program};
use crate::tests;
use crate::trace::SCENE;

pub fn tests() -> Vec<Test> {
    tests![
        every_layout_streams_to_the_same_answers,
        files_that_numpy_wrote_are_read,
        hits_have_the_shape_of_the_rays,
        pipes_carry_the_same_bytes_as_files,
        float32_rays_far_from_the_origin_get_a_warning,
        bad_ray_files_are_explained_and_touch_no_output
    ]
}

/// More rays than one thread's batch holds, each with a distance and a limit of its own.
fn every_layout_streams_to_the_same_answers() {
    let ray = |index: u32| {
        let (height, far) = (
            f64::from(index + 1) / 1024.0,
            if index % 7 == 3 { 0.0 } else { 1e3 },
        );
        [1.0, 1.0, height, 0.0, 0.0, -1.0, far, 0.0]
    };
    let rays: Vec<_> = (0..70_001).map(ray).collect();
    let expected: Vec<_> = rays
        .iter()
        .map(|ray| {
            if ray[6] > 0.0 {
                ray[2] as f32
            } else {
                f32::INFINITY
            }
        })
        .collect();
    let sandbox = Sandbox::with("scene.toml", SCENE);
    for (descr, is_fortran) in [
        ("<f4", false),
        ("<f4", true),
        (">f4", false),
        ("<f8", false),
        (">f8", true),
    ] {
        sandbox.write("rays.npy", npy::array(descr, is_fortran, &rays));
        sandbox
            .run("trace scene.toml --rays rays.npy -o hits.npy --device cpu --threads 1")
            .succeeds();
        let found: Vec<_> = npy::hits(&sandbox.read("hits.npy"))
            .iter()
            .map(|hit| hit.t)
            .collect();
        assert!(found == expected, "{descr}, Fortran order {is_fortran}");
    }
}

/// The second is big-endian float64, in Fortran's order and in version 3 of the format.
fn files_that_numpy_wrote_are_read() {
    let sandbox = Sandbox::with("scene.toml", SCENE);
    for bytes in [
        &include_bytes!("../formats/samples/rays-by-row.npy")[..],
        include_bytes!("../formats/samples/rays-by-column.npy"),
    ] {
        sandbox.write("rays.npy", bytes);
        let words = "trace scene.toml --rays rays.npy -o hits.npy --device cpu";
        sandbox.run(words).succeeds();
        let hits = npy::hits(&sandbox.read("hits.npy"));
        assert_eq!(hits.iter().map(|hit| hit.t).collect::<Vec<_>>(), [2.0, 3.0]);
    }
    let words = "trace scene.toml --rays rays.npy -o hits.csv --device cpu";
    sandbox.run(words).fails(0, "hits.csv will be a NumPy");
}

fn hits_have_the_shape_of_the_rays() {
    let sandbox = Sandbox::with("scene.toml", SCENE);
    let rays = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(|height| [1.0, 1.0, height, 0.0, 0.0, -1.0]);
    for is_fortran in [false, true] {
        let flat = npy::array("<f4", is_fortran, &rays);
        sandbox.write(
            "rays.npy",
            npy::file("<f4", is_fortran, "(2, 3, 6)", &flat[128..]),
        );
        sandbox
            .run("trace scene.toml --rays rays.npy -o hits.npy --device cpu")
            .succeeds();
        let bytes = sandbox.read("hits.npy");
        let header = npyz::NpyHeader::from_reader(&bytes[..]).unwrap();
        assert_eq!(
            (header.shape(), header.order() == npyz::Order::Fortran),
            (&[2, 3][..], is_fortran)
        );
        assert!(
            npy::hits(&bytes)
                .iter()
                .map(|hit| f64::from(hit.t))
                .eq(rays.map(|ray| ray[2]))
        );
    }
}

fn pipes_carry_the_same_bytes_as_files() {
    let sandbox = Sandbox::with("scene.toml", SCENE);
    let rays = Vec::from_iter((0..9000).map(|index| [1.0, 1.0, f64::from(index), 0.0, 0.0, -1.0]));
    let piped = |source: &str| {
        let script = format!(
            r#"{source} rays.npy | "$0" trace scene.toml --device cpu --rays /dev/stdin -o /dev/stdout > piped.npy"#
        );
        Outcome::of(
            Command::new("sh")
                .args(["-c", &script])
                .arg(program())
                .current_dir(sandbox.path("")),
        )
    };
    for is_fortran in [false, true] {
        sandbox.write("rays.npy", npy::array("<f8", is_fortran, &rays));
        sandbox
            .run("trace scene.toml --rays rays.npy -o hits.npy --device cpu")
            .succeeds();
        piped("cat").fails(0, "of 9000 rays hit");
        assert!(sandbox.read("piped.npy") == sandbox.read("hits.npy"));
        piped("head -c 99999").fails(1, "cut short");
    }
}

fn float32_rays_far_from_the_origin_get_a_warning() {
    for (north, descr, is_warned) in [
        (5e6, "<f4", true),
        (5e6, "<f8", false),
        (50.0, "<f4", false),
    ] {
        let sandbox = Sandbox::with(
            "scene.toml",
            format!("sphere = [{{ center = [0, {north}, 0], radius = 0.1 }}]"),
        );
        sandbox.write(
            "rays.npy",
            npy::array(descr, false, &[[0.0, north, 1.0, 0.0, 0.0, -1.0]]),
        );
        let outcome = sandbox
            .run("trace scene.toml --rays rays.npy -o hits.npy --device cpu")
            .succeeds();
        assert_eq!(
            outcome.stderr.contains("give them as float64"),
            is_warned,
            "{outcome:?}"
        );
    }
}

fn bad_ray_files_are_explained_and_touch_no_output() {
    let array = |descr, shape, bytes| npy::file(descr, false, shape, &vec![0; bytes]);
    let cases = [
        (array("<f4", "(2, 5)", 40), "(2, 5)"),
        (array("<f4", "(2, 9)", 72), "(N, 6)"),
        (array("<f4", "(12,)", 48), "(N, 6)"),
        (array("<f4", "(1, 6, 2)", 48), "(1, 6, 2)"),
        (array("<f4", "()", 4), "(N, 6)"),
        (array("<i4", "(2, 6)", 48), "float32 or float64"),
        (array("<f2", "(2, 6)", 24), "float32 or float64"),
        (array("<f4", "(2, 6)", 47), "cut short"),
        (array("<f8", "(9000000000000000000, 6)", 48), "cut short"),
        (b"0,0,0,0,0,1\n".to_vec(), "not a .npy file"),
        (
            b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(),
            "not a .npy file",
        ),
        (Vec::new(), "not a .npy file"),
    ];
    let sandbox = Sandbox::with("scene.toml", SCENE);
    sandbox.write("hits.npy", "earlier hits");
    let words = "trace scene.toml --rays rays.npy --device cpu -o";
    sandbox
        .run(&format!("{words} hits.npy"))
        .fails(1, "rays.npy");
    for (bytes, cause) in cases {
        sandbox.write("rays.npy", bytes);
        sandbox
            .run(&format!("{words} hits.npy"))
            .fails(1, "rays.npy: ")
            .fails(1, cause);
    }
    sandbox.write("rays.npy", array("<f4", "(2, 6)", 48));
    sandbox
        .run(&format!("{words} rays.npy"))
        .fails(2, "overwritten");
    assert_eq!(sandbox.files(), ["hits.npy", "rays.npy", "scene.toml"]);
    assert_eq!(sandbox.read("hits.npy"), b"earlier hits");
}
