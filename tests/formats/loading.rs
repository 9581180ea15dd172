//! What all formats share: names, gzip, encodings, numbers and messages.

use std::io::Write;
use std::path::{Path, PathBuf};

use gridray_formats::{ErrorKind, extensions, load};
use proptest::prelude::*;

use crate::support::*;

/// A small file in each text format, with a `0.5` on its last line but one.
pub const SAMPLES: [(&str, &str); 4] = [
    (
        "obj",
        "# café\no café\nv 0 0 0\nv 1 0 0\nv 0 0.5 0\nf 1 2 3\n",
    ),
    ("nff", "# café\nl 1 2 3\ns 0 0 0 0.5\ns 1 1 1 1\n"),
    (
        "toml",
        "[[sphere]]\nname = \"café\"\nradius = 0.5\ncenter = [1, 2, 3]\n",
    ),
    (
        "ply",
        "ply\nformat ascii 1.0\ncomment café\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0.5 0\n1 1 1\n",
    ),
];

#[test]
fn every_way_of_saving_text_gives_the_same_scene() {
    for (extension, text) in SAMPLES {
        let marked = format!("\u{feff}{text}");
        let variants: [Vec<u8>; 8] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace(' ', " \t").replace('\n', "  \n").into(),
            text.trim_end().into(),
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            text.chars()
                .map(|character| u8::try_from(character).unwrap())
                .collect(),
        ];
        for variant in variants {
            assert_same(&read(extension, variant), &read(extension, text));
        }
    }
}

#[test]
fn bad_numbers_are_named_with_their_line() {
    for (extension, text) in SAMPLES {
        let line = text.lines().count() - 1;
        for ending in ["\n", "\r\n", "\r"] {
            let with = |number| text.replace("0.5", number).replace('\n', ending);
            assert_refused(extension, &with("0,5"), line, "decimal comma");
            assert_refused(extension, &with("1e300"), line, "finite");
        }
    }
    assert_refused("obj", "v 0 0 1.#INF\n", 1, "finite");
    assert_refused("toml", "[[sphere]]\nradius = nan", 2, "finite");
    assert_refused(
        "toml",
        "[[sphere]]\nradius = 1\ncenter = [0,5, 1, 2]",
        3,
        "decimal comma",
    );
}

#[test]
fn gzip_and_letter_case_make_no_difference() {
    let folder = tempfile::tempdir().unwrap();
    for (extension, text) in SAMPLES {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        let packed = encoder.finish().unwrap();
        let path = folder
            .path()
            .join(format!("test.{}.Gz", extension.to_uppercase()));
        for contents in [&packed, text.as_bytes()] {
            std::fs::write(&path, contents).unwrap();
            assert_same(&load(&path).unwrap(), &read(extension, text));
        }
        std::fs::write(&path, &packed[..packed.len() - 5]).unwrap();
        assert!(load(&path).unwrap_err().to_string().contains("cut short"));
    }
}

#[test]
fn files_that_hold_no_scene_are_told_apart() {
    assert_eq!(
        load(Path::new("no/such.obj")).unwrap_err().kind(),
        ErrorKind::Io
    );
    assert_eq!(
        try_read("docx", "").unwrap_err().kind(),
        ErrorKind::UnknownFormat
    );
    for extension in ["obj", "nff", "toml"] {
        assert!(
            try_read(extension, "# nothing\n")
                .unwrap_err()
                .to_string()
                .contains("no geometry")
        );
    }
    let pointer = load_files(&[("a.obj", "version https://git-lfs.github.com/spec/v1\n")]);
    assert!(pointer.unwrap_err().to_string().contains("git lfs pull"));
}

#[test]
fn text_from_a_file_cannot_command_the_terminal() {
    let message = try_read("toml", "\"\\u001b[2J\\u202e\" = 1")
        .unwrap_err()
        .to_string();
    assert!(message.contains(r"\u{1b}[2J\u{202e}"), "{message}");
    let scene = read("obj", format!("usemtl a\x1b[2Jb\n{TRIANGLE_OBJ}"));
    assert!(
        scene.warnings[0].contains(r"a\u{1b}[2Jb"),
        "{:?}",
        scene.warnings
    );
}

#[test]
fn the_example_scenes_load_without_warnings() {
    let folder = std::env::var_os("GRIDRAY_SCENES").map_or(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenes"),
        PathBuf::from,
    );
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let scenes: Vec<_> = paths
        .filter(|path| extensions().any(|known| path.extension() == Some(known.as_ref())))
        .collect();
    assert!(scenes.len() >= 5);
    for path in scenes {
        let scene = load(&path).unwrap_or_else(|error| panic!("{error}"));
        assert_valid(&scene);
        assert_eq!(scene.warnings, [""; 0], "{}", path.display());
    }
}

proptest! {
    #![proptest_config(crate::corrupt::seeded(4000))]

    #[test]
    fn numbers_are_rounded_as_the_standard_library_does(number in "[-+]?[0-9]{1,12}(\\.[0-9]{0,14})?([eE][-+]?[0-9])?") {
        let found = read("obj", format!("v {number} 0 0")).geometry.spheres[0].center.x;
        prop_assert_eq!(found.to_bits(), number.parse::<f64>().unwrap().to_bits());
    }
}

#[test]
fn a_file_whose_shapes_have_no_area_says_so() {
    let line = "v 0 0 0\nv 1 2 3\nv -1 -2 -3\nv 0 1 0\nf 1 2 3\n";
    assert_one_warning(&read("obj", line), "no shape has any area");
    assert_one_warning(&read("nff", "s 1 2 3 0"), "no shape has any area");
    assert_eq!(read("obj", format!("{line}f 1 2 4")).warnings, [""; 0]);
}

#[test]
fn a_trajectory_that_is_named_like_a_dump_is_not_read_as_text() {
    for name in ["dump.dcd", "dump.run.XTC"] {
        let error = load_files(&[(name, "CORD")]).unwrap_err().to_string();
        assert!(error.contains("`trajectory`"), "{error}");
    }
}
