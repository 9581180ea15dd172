//! A cut or corrupted file gives a valid scene or a clean error.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::support::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const SCENE_FILE: &str = r#"
render = { size = [4, 3], spp = 2 }
camera = { from = [0, 1, 4], at = [0, 1, 0], fov = 40 }
material.a = { color = 0.5, ior = 1.3 }
sphere = [{ radius = 1, material = "a", scatter = { count = 3, ball = { radius = 2 }, turn = "any" } }]
cone = [{ base = [0, 0, 0], apex = [0, 1, 1], radius = 1, caps = true, scale = [1, -2, 1] }]
lathe = [{ profile = [[0, 0], [1, 1], [1, 1], [0, 2]], steps = 2, segments = 4, rotate = [0, 9, 0] }]
tube = [{ path = [[0, 0, 0], [1, 0, 0], [1, 1, 0]], radius = 1, steps = 1, segments = 3, caps = true }]
mesh = [{ vertices = [[0, 0, 0], [1, 0, 0], [1, 1, 0]], faces = [[0, 1, 2]], smooth = true, ring = { count = 2 } }]
"#;

const GLTF: &str = include_str!("samples/everything.gltf");

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("obj", include_bytes!("../../scenes/house.obj").into()),
        (
            "obj",
            b"v 0 0 0\nv 1 0 0\nv 0 1 0 \\\n 1\nvn 0 0 1\nvt 0\nusemtl a #1\nf 1/1/1 2//1 -1//-1\n"
                .into(),
        ),
        ("nff", include_bytes!("../../scenes/snowman.nff").into()),
        ("toml", SCENE_FILE.into()),
        ("ply", crate::ply::text_square().into()),
        ("ply", crate::ply::binary_square(false, "\n")),
        ("ply", crate::ply::binary_square(true, "\r\n")),
        ("obj", include_bytes!("samples/wall.obj").into()),
        ("ply", include_bytes!("samples/text.ply").into()),
        ("ply", include_bytes!("samples/binary.ply").into()),
        ("stl", include_bytes!("samples/text.stl").into()),
        ("stl", include_bytes!("samples/binary.stl").into()),
        ("gltf", GLTF.into()),
        ("glb", include_bytes!("samples/everything.glb").into()),
    ]
}

pub fn check(result: Result<gridray_scene::Scene, gridray_formats::LoadError>) {
    match result {
        Ok(scene) => assert_valid(&scene),
        Err(error) => {
            let message = error.to_string();
            assert!(
                message.contains("test.") && !message.contains(char::is_control),
                "{message}"
            );
        }
    }
}

/// A place, the number of bytes to remove there, and what to put in.
pub fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let words = [
        "0",
        "-",
        "-1",
        "1",
        " ",
        "\n",
        "\r",
        "\\",
        "/",
        "#",
        "nan",
        "1e30",
        "1e-320",
        "4000000000",
        "[",
        "\"",
    ];
    let insertion = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..4),
        select(words.to_vec()).prop_map(Vec::from)
    ];
    prop::collection::vec((any::<Index>(), 0..3_usize, insertion), 1..4)
}

pub fn edited(mut bytes: Vec<u8>, edits: Vec<(Index, usize, Vec<u8>)>) -> Vec<u8> {
    for (place, removed, inserted) in edits {
        let start = place.index(bytes.len());
        bytes.splice(start..(start + removed).min(bytes.len()), inserted);
    }
    bytes
}

/// Most edits of bytes only break the JSON, so this keeps it whole and changes each number in turn.
#[test]
fn every_number_of_a_gltf_file_replaced() {
    let end = GLTF.find("data:").unwrap();
    let starts = GLTF[..end].match_indices([' ', '[']).map(|(at, _)| at + 1);
    for start in starts.filter(|&at| GLTF.as_bytes()[at].is_ascii_digit()) {
        let rest = GLTF[start..].trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        for number in
            "0 1 2 3 5 7 64 -1 5120 5125 5126 1e-320 1e39 1e308 4294967296 18446744073709551615"
                .split(' ')
        {
            check(try_read(
                "gltf",
                format!("{}{number}{rest}", &GLTF[..start]),
            ));
        }
    }
}

#[test]
fn cut_at_every_byte() {
    for (extension, bytes) in samples() {
        assert_valid(&read(extension, &bytes));
        (0..bytes.len()).for_each(|end| check(try_read(extension, &bytes[..end])));
    }
}

proptest! {
    #![proptest_config(seeded(20_000))]

    #[test]
    fn corrupted((extension, bytes) in select(samples()), edits in edits()) {
        check(try_read(extension, edited(bytes, edits)));
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn corrupted_maps_and_images(library_edits in edits(), image_edits in edits(), both: bool) {
        let library = edited(include_bytes!("samples/wall.mtl").into(), library_edits);
        let image = edited(include_bytes!("samples/wall.png").into(), if both { image_edits } else { vec![] });
        let obj = format!("mtllib test.mtl\nusemtl m\n{TRIANGLE_OBJ}");
        check(load_binary_files(&[("test.obj", obj.as_bytes()), ("test.mtl", &library), ("wall.png", &image)]));
    }

    #[test]
    fn corrupted_material_library(edits in edits()) {
        let library = edited(include_bytes!("../../scenes/house.mtl").into(), edits);
        let obj = format!("mtllib test.mtl\nusemtl pane\n{TRIANGLE_OBJ}");
        check(load_files(&[("test.obj", &obj), ("test.mtl", &String::from_utf8_lossy(&library))]));
    }
}
