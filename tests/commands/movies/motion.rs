//! Shapes that move.

use super::*;
use crate::device_tests;

pub fn tests() -> Vec<Test> {
    device_tests![
        every_frame_is_seen_as_the_first_is,
        the_view_takes_in_the_whole_trajectory,
        a_dcd_gives_the_bits_of_the_same_numbers_as_text,
        what_stands_still_keeps_its_bits,
        numbered_meshes_are_frames,
        a_frame_may_be_empty,
    ]
}

fn the_view_takes_in_the_whole_trajectory(on: On) {
    let frames = [0.0, 4.0, 30.0, 9.0].map(|way| vec![[-way, 0.0, 0.0], [way + 4.0, way, 1.0]]);
    let sandbox = Sandbox::with("run.xyz", xyz(&frames));
    for flags in ["", "--orthographic", "--turntable=8", "--at 0,0,0"] {
        let words = format!("run.xyz --integrator whitted --radius 3 {flags}");
        let pictures = movie(&sandbox, on, &words);
        let background = pictures[0].at(0, 0);
        for picture in &pictures {
            let mut rim = (0..48)
                .flat_map(|x| [(x, 0), (x, 31)])
                .chain((0..32).flat_map(|y| [(0, y), (47, y)]));
            assert!(rim.all(|(x, y)| picture.at(x, y) == background), "{flags}");
            // Oxygen is red.
            assert!(
                picture.pixels.iter().any(|pixel| pixel[0] > 2.0 * pixel[1]),
                "{flags}"
            );
        }
        assert_eq!(
            movie(&sandbox, on, &format!("{words} --frames 1")),
            pictures[1..2]
        );
    }
}

/// No frame leaves the picture, so the first one's view holds.
fn every_frame_is_seen_as_the_first_is(on: On) {
    let mut frames = wander(12, 5);
    frames[1..]
        .iter_mut()
        .flatten()
        .flatten()
        .for_each(|x| *x = 2.0 + *x / 2.0);
    let sandbox = Sandbox::with("run.xyz", xyz(&frames));
    let info = sandbox.run(&format!("info run.xyz --json {SMALL}")).json();
    let camera = info["camera"]["flags"].as_str().unwrap();
    let frames = movie(&sandbox, on, "run.xyz --integrator whitted");
    assert_eq!(frames.len(), 5);
    assert_ne!(frames[0], frames[1]);
    for (number, frame) in frames.iter().enumerate() {
        let still = format!("run.xyz --integrator whitted --frame {number} {camera}");
        assert_looks_like(frame, &sandbox, on, &still);
    }
}

fn dcd(frames: &Frames) -> Vec<u8> {
    let record = |bytes: &[u8]| {
        let length = (bytes.len() as u32).to_le_bytes();
        [&length, bytes, &length].concat()
    };
    let header = [&b"CORD"[..], &[0; 80]].concat();
    let atoms = (frames[0].len() as u32).to_le_bytes();
    let mut file = [record(&header), record(&[0; 4]), record(&atoms)].concat();
    for atoms in frames {
        for axis in 0..3 {
            let bytes = atoms.iter().flat_map(|atom| atom[axis].to_le_bytes());
            file.extend(record(&Vec::from_iter(bytes)));
        }
    }
    file
}

fn a_dcd_gives_the_bits_of_the_same_numbers_as_text(on: On) {
    // One atom strays far off for a frame, either a later one or the first.
    for stray in [2, 0] {
        let mut frames = wander(30, 4);
        frames[stray][3] = [4096.0, 0.0, 0.0];
        let sandbox = Sandbox::with("run.xyz", xyz(&frames));
        sandbox.write("run.dcd", dcd(&frames));
        sandbox.write("top.xyz", xyz(&[vec![[0.0; 3]; 30]]));
        for options in [
            "",
            "--element C,N",
            "--style ball-and-stick",
            "--color-by z",
        ] {
            let binary = movie(
                &sandbox,
                on,
                &format!("top.xyz --trajectory run.dcd {options}"),
            );
            assert_eq!(binary, movie(&sandbox, on, &format!("run.xyz {options}")));
            assert_ne!(binary[1], binary[3]);
        }
        sandbox.write("top.xyz", xyz(&wander(29, 1)));
        (sandbox.run("top.xyz --trajectory run.dcd")).fails(1, "29 atoms, but run.dcd has 30");
        sandbox.run("run.dcd").fails(1, "with --trajectory");
    }
}

fn what_stands_still_keeps_its_bits(on: On) {
    // By itself, each frame would be centred elsewhere and take another range of colours.
    let frame = |z: f64| {
        let unseen = format!("C 9000 0 {z}\n").repeat(100);
        format!("102\n\nC 9000.1 0.1 0.3\nC 9002.7 0.2 0.1\n{unseen}")
    };
    let sandbox = Sandbox::with("run.xyz", frame(-9.0) + &frame(-200.0));
    // Reflections and ambient occlusion would show the atoms that move.
    let camera = "--from 9001,-5,0 --at 9001,0,0 --depth 1 --integrator whitted";
    let frames = movie(&sandbox, on, &format!("run.xyz --color-by z {camera}"));
    assert!(frames[0].at(20, 16) != frames[0].at(0, 0));
    assert_eq!(frames[0], frames[1]);
}

fn numbered_meshes_are_frames(on: On) {
    let sandbox = Sandbox::new();
    let names = ["dump.0050.ply", "dump.0900.ply", "dump.10000.ply"];
    for (height, name) in (1..).zip(names) {
        let header = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n\
            property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header";
        sandbox.write(
            name,
            format!("{header}\n-1 0 0\n1 0 0\n0 {height} 0\n3 0 1 2\n"),
        );
    }
    assert_eq!(sandbox.run("info dump.####.ply --json").json()["frames"], 3);
    let camera = "--from 0,1,6 --at 0,1,0 --integrator whitted";
    let frames = movie(&sandbox, on, &format!("dump.####.ply {camera}"));
    assert_eq!(frames.len(), 3);
    for (frame, name) in frames.iter().zip(names) {
        assert_looks_like(frame, &sandbox, on, &format!("{name} {camera}"));
    }
    sandbox.run(&format!("dump.####.ply {SMALL}")).succeeds();
    assert!(sandbox.path("dump.0002.png").exists());
    sandbox
        .run("dumb.####.ply")
        .fails(1, "no file has this name");
}

fn a_frame_may_be_empty(on: On) {
    let frames = [vec![], vec![[0.0; 3]], vec![]];
    let sandbox = Sandbox::with("run.xyz", xyz(&frames));
    for integrator in ["whitted", "path"] {
        let frames = movie(&sandbox, on, &format!("run.xyz --integrator {integrator}"));
        let is_blank = |frame: &Picture| frame.at(24, 16) == frame.at(0, 0);
        assert_eq!(
            Vec::from_iter(frames.iter().map(is_blank)),
            [true, false, true]
        );
    }
}
