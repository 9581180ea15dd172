//! Scenes that are read a frame at a time.

use std::io::Write;

use gridray_formats::{LoadOptions, Place, SceneSequence, Style, load_with};
use gridray_scene::Scene;
use proptest::prelude::*;
use proptest::sample::select;
use tempfile::TempDir;

use crate::corrupt::{edited, edits, seeded};
use crate::support::assert_valid;

const SAMPLES: [(&str, &str); 5] = [
    ("a.pdb", include_str!("particles/samples/small.pdb")),
    ("a.cif", include_str!("particles/samples/small.cif")),
    ("a.xyz", include_str!("particles/samples/water.xyz")),
    ("a.dump", include_str!("particles/samples/tilted.lammpstrj")),
    ("dump.a", include_str!("particles/samples/tilted.lammpstrj")),
];

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn folder(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    folder
}

fn open(folder: &TempDir, name: &str, options: &LoadOptions) -> SceneSequence {
    SceneSequence::open(&folder.path().join(name), options)
        .unwrap()
        .0
}

fn xs(scene: &Scene) -> Vec<f64> {
    let spheres = scene.geometry.spheres.iter();
    spheres.map(|sphere| sphere.center.x).collect()
}

/// Atoms of type 1 along the x axis, each with a speed.
fn dump(atoms: &[(f64, f64)]) -> String {
    let count = atoms.len();
    let lines: String = atoms
        .iter()
        .map(|(x, v)| format!("1 {x} 0 0 {v}\n"))
        .collect();
    format!("ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{count}\nITEM: ATOMS type x y z v\n{lines}")
}

fn with_bonds() -> LoadOptions {
    LoadOptions {
        style: Some(Style::BallAndStick),
        assembly: Some(String::new()),
        radius: Some(0.3),
        ..LoadOptions::default()
    }
}

#[test]
fn a_frame_is_what_the_whole_file_gives() {
    for (name, text) in SAMPLES {
        let variants = [
            text.into(),
            gzip(text.as_bytes()),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            format!("\u{feff}{}", text.trim_end()).into(),
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        ];
        for bytes in variants {
            let folder = folder(&[(name, bytes)]);
            let reel = open(&folder, name, &with_bonds());
            assert_eq!(reel.frames(), 2, "{name}");
            for frame in [1, 0, 1] {
                let options = LoadOptions {
                    frame: Some(frame),
                    ..with_bonds()
                };
                let whole = load_with(&folder.path().join(name), &options).unwrap();
                let looks = |scene: Scene| format!("{:?}", (scene.geometry, scene.materials));
                assert_eq!(looks(reel.read(frame).unwrap()), looks(whole));
            }
        }
    }
}

#[test]
fn a_frame_is_read_without_the_others() {
    for (name, text) in SAMPLES {
        let folder = folder(&[(name, text)]);
        let reel = open(&folder, name, &with_bonds());
        assert_eq!(reel.read(1).unwrap().frames(), 1, "{name}");
    }
}

#[test]
fn an_error_gives_the_line_in_the_file() {
    let text = dump(&[(0.0, 0.0)]).repeat(2) + &dump(&[(7.0, 0.0)]).replace('7', "seven");
    let folder = folder(&[("a.dump", text)]);
    let reel = open(&folder, "a.dump", &LoadOptions::default());
    assert_eq!(reel.read(2).unwrap_err().place(), Some(Place::Line(18)));
}

#[test]
fn sizes_and_colours_hold_still() {
    let frames = [
        dump(&[]),
        dump(&[(0.0, 0.0), (2.0, 0.0)]),
        dump(&[(0.0, 0.0), (4.0, 8.0)]),
        dump(&[(0.0, 2.0), (6.0, 4.0)]),
        dump(&[]),
    ];
    let whole = folder(&[("a.dump", frames.concat())]);
    let names = ["dump.0", "dump.50", "dump.100", "dump.150", "dump.1000"];
    let numbered = folder(&Vec::from_iter(names.into_iter().zip(frames)));
    let options = LoadOptions {
        color_by: Some("v".into()),
        ..LoadOptions::default()
    };
    for (folder, name) in [(whole, "a.dump"), (numbered, "dump.####")] {
        let (reel, first, _) = SceneSequence::open(&folder.path().join(name), &options).unwrap();
        assert_eq!((first, reel.frames()), (1, 5));
        let looks = |frame| -> Vec<_> {
            let spheres = reel.read(frame).unwrap().geometry.spheres;
            spheres.iter().map(|it| (it.radius, it.material)).collect()
        };
        // The scale has 256 steps from 0 to 8.
        assert_eq!(looks(3), [(1.0, 64), (1.0, 128)]);
        assert_eq!(looks(1), [(1.0, 0), (1.0, 0)]);
        assert_eq!(looks(4), []);
    }
}

/// Two atoms that are `widths` from the origin and as fast, in each frame.
fn spreading(widths: impl IntoIterator<Item = f64>) -> Vec<String> {
    Vec::from_iter(widths.into_iter().map(|x| dump(&[(-x, 0.0), (x, x)])))
}

#[test]
fn the_colour_range_and_the_bounds_fit_all_frames() {
    // The widest frame is neither the first nor the last.
    let frames = spreading((0..300).map(|k| if k == 137 { 16.0 } else { 4.0 }));
    let numbered: Vec<_> = (0..300).map(|k| format!("dump.{k}")).collect();
    let mut files = Vec::from_iter(numbered.iter().map(String::as_str).zip(frames.clone()));
    files.push(("a.dump", frames.concat()));
    files.push(("s.toml", "[[model]]\nfile = 'a.dump'".into()));
    let folder = folder(&files);
    let options = LoadOptions {
        color_by: Some("v".into()),
        radius: Some(1.0),
        ..LoadOptions::default()
    };
    for name in ["a.dump", "dump.####", "s.toml"] {
        let (sequence, _, first) =
            SceneSequence::open(&folder.path().join(name), &options).unwrap();
        let step = |scene: Scene| scene.geometry.spheres[1].material;
        let later = [0, 137].map(|frame| step(sequence.read(frame).unwrap()));
        assert_eq!((step(first), later), (64, [64, 255]), "{name}");
        let bounds = sequence
            .survey(
                |scene| scene.geometry.bounds(),
                gridray_scene::Bounds::union,
            )
            .unwrap();
        assert_eq!(
            (bounds.min.x, bounds.max.x, bounds.max.y),
            (-17.0, 17.0, 1.0)
        );
    }
}

#[test]
fn a_binary_trajectory_is_fitted_as_a_whole_too() {
    let frames = [1.0, 8.0, 2.0].map(|x| vec![[0.0; 3], [x, 0.0, 0.0]]);
    let folder = folder(&[
        ("a.xyz", Vec::from("2\n\nC 0 0 0\nC 1 0 0\n")),
        (
            "a.dcd",
            crate::trajectories::dcd(&frames.into(), false, 4, &[]),
        ),
    ]);
    let options = LoadOptions {
        color_by: Some("x".into()),
        radius: Some(0.5),
        trajectory: Some(folder.path().join("a.dcd")),
        ..LoadOptions::default()
    };
    let sequence = open(&folder, "a.xyz", &options);
    assert_eq!(sequence.read(2).unwrap().geometry.spheres[1].material, 64);
    assert_eq!(
        sequence
            .survey(
                |scene| scene.geometry.bounds(),
                gridray_scene::Bounds::union
            )
            .unwrap()
            .max
            .x,
        8.5
    );
}

#[test]
fn a_long_trajectory_is_sampled_from_end_to_end() {
    let folder = folder(&[("a.dump", spreading((1..=5000).map(f64::from)).concat())]);
    let sequence = open(&folder, "a.dump", &LoadOptions::default());
    let read = std::sync::Mutex::new(0);
    let bounds = sequence.survey(
        |scene| {
            *read.lock().unwrap() += 1;
            scene.geometry.bounds()
        },
        gridray_scene::Bounds::union,
    );
    assert_eq!(
        (bounds.unwrap().max.x, read.into_inner().unwrap()),
        (5001.0, 2048)
    );
}

#[test]
fn a_movie_and_a_still_agree_on_a_cut_last_frame() {
    let pdb = "ATOM      1  C   GLY A   1       1.000   2.000   3.125\n".repeat(2) + "ENDMDL\n";
    for (name, frame) in [
        ("a.dump", dump(&[(0.0, 0.0), (1.0, 12.75)])),
        ("a.xyz", "2\n\nC 0 0 0\nC 1.50 1.50 12.75\n".into()),
        ("a.pdb", pdb),
    ] {
        let text = frame.repeat(3);
        let whole = text.trim_end_matches("ENDMDL\n").trim_end().len();
        for end in 2 * frame.len() + 6..=whole {
            let folder = folder(&[(name, &text[..end])]);
            let sequence = open(&folder, name, &LoadOptions::default());
            let still = load_with(&folder.path().join(name), &LoadOptions::default()).unwrap();
            for (frames, scene) in [
                (still.frames(), still),
                (sequence.frames(), sequence.read(0).unwrap()),
            ] {
                let warns = scene.warnings.concat().contains("cut short");
                let expected = if end == whole { (3, false) } else { (2, true) };
                assert_eq!((frames, warns), expected, "{}", &text[..end]);
            }
        }
    }
}

#[test]
fn numbered_points_keep_their_radius() {
    let points = |x| format!("v 0 0 0\nv {x} 0 0\n");
    let folder = folder(&[("p.9.obj", points(1)), ("p.10.obj", points(5))]);
    let reel = open(&folder, "p.##.obj", &LoadOptions::default());
    let second = reel.read(1).unwrap();
    assert_eq!(xs(&second), [0.0, 5.0]);
    assert_eq!(second.geometry.spheres[1].radius, 0.6);
}

#[test]
fn models_move_stand_and_end_each_by_itself() {
    let run = |xs: &[f64]| xs.iter().map(|&x| dump(&[(x, 0.0)])).collect::<String>();
    let moved = vec![vec![[20.0, 0.0, 0.0]], vec![[21.0, 0.0, 0.0]]];
    let scene =
        "model = [{ file = 'a.dump' }, { file = 'a.dump', frame = 1 }, { file = 'b##.xyz' },
        { file = 'b1.xyz' }, { file = 'b1.xyz', trajectory = 'c.dcd', translate = [10, 0, 0] }]";
    let folder = folder(&[
        ("scene.toml", Vec::from(scene)),
        ("a.dump", run(&[0.0, 1.0, 2.0]).into()),
        ("b1.xyz", "1\n\nC 10 0 0\n".into()),
        ("b2.xyz", "1\n\nC 11 0 0\n".into()),
        ("c.dcd", crate::trajectories::dcd(&moved, false, 4, &[])),
    ]);
    let reel = open(&folder, "scene.toml", &LoadOptions::default());
    assert_eq!(reel.frames(), 3);
    assert_eq!(xs(&reel.read(2).unwrap()), [2.0, 1.0, 11.0, 10.0, 31.0]);
    assert_eq!(xs(&reel.read(0).unwrap()), [0.0, 1.0, 10.0, 10.0, 30.0]);
}

#[test]
fn camera_keys_are_met_and_never_overshot() {
    let keys = "key = [{ frame = 2, fov = 10, from = [0, 0, 0] }, { frame = 4, fov = 170 },
        { frame = 8, fov = 170, from = [6, 0, 0] }, { frame = 20, fov = 20 }]\n[[sphere]]";
    let fovs = |smooth: bool| {
        let text = format!("[camera]\nsmooth = {smooth}\n{keys}\nradius = 1");
        let keys = crate::support::read("toml", text).camera_keys;
        assert_eq!((keys.frames(), keys.at(3).from.unwrap().x), (21, 1.0));
        let fov = |frame| match keys.at(frame).projection {
            Some(gridray_scene::Projection::Perspective { fov }) => fov,
            other => panic!("{other:?}"),
        };
        [0, 2, 3, 4, 6, 14, 30].map(fov)
    };
    assert_eq!(fovs(false), [10.0, 10.0, 90.0, 170.0, 170.0, 95.0, 20.0]);
    // Halfway, a cubic lies off its chord by an eighth of its length times the change of slope.
    assert_eq!(fovs(true), [10.0, 10.0, 110.0, 170.0, 170.0, 113.75, 20.0]);
    let refused = |keys: &str, words| {
        crate::support::assert_refused("toml", &format!("camera.key = [{keys}]"), 1, words);
    };
    refused("{ frame = 3 }, { frame = 3 }", "more than the 3");
    refused(
        "{ frame = 0, fov = 9 }, { frame = 1, height = 2 }",
        "not both",
    );
    refused("{ from = [0, 0, 1] }", "`frame`");
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn corrupted((name, text) in select(&SAMPLES), edits in edits()) {
        let folder = folder(&[(name, edited(text.into(), edits))]);
        if let Ok((reel, ..)) = SceneSequence::open(&folder.path().join(name), &with_bonds()) {
            for frame in 0..reel.frames() {
                match reel.read(frame) {
                    Ok(scene) if scene.geometry.spheres.is_empty() => {}
                    Ok(scene) => assert_valid(&scene),
                    Err(error) => prop_assert!(error.file().ends_with(name)),
                }
            }
        }
    }
}
