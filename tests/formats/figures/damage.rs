//! Files as other systems save them, and wrong, cut or corrupted ones.

use gridray_formats::{LoadOptions, load_bytes_with};
use gridray_scene::Preset;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::corrupt::{check, edited, edits, seeded};

const TEXTS: [&str; 8] = [
    "peptide.gro",
    "oxide.poscar",
    "oxide.xdatcar",
    "oxide.lmp",
    "ethanol.sdf",
    "quartz.cif",
    "tiny.cube",
    "tiny.chgcar",
];
const BINARIES: [&str; 4] = ["tiny.mrc", "old.las", "old.laz", "new.laz"];

fn extension(name: &str) -> &str {
    name.split_once('.').unwrap().1
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for name in TEXTS {
        let (text, extension) = (text(name), extension(name));
        let clean = read(extension, &text);
        for saved in [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n"),
            format!("\u{feff}{}", text.trim_end()),
            format!("{text}\n\n"),
        ] {
            assert_same(&read(extension, saved), &clean);
        }
    }
}

#[test]
fn an_error_gives_the_line_and_the_cause() {
    for (name, right, wrong, line, words) in [
        ("peptide.gro", "-2.985", "-2,985", 4, "decimal comma"),
        (
            "peptide.gro",
            "   16\n",
            "   15\n",
            18,
            "numbers of the box",
        ),
        ("oxide.poscar", "2   3\n", "2   4\n", 7, "6"),
        ("oxide.poscar", "2   3\n", "2   3000000000\n", 7, "limit"),
        ("oxide.poscar", "3.2010", "3,2010", 11, "decimal comma"),
        ("oxide.lmp", "5 atoms", "6 atoms", 3, "`Atoms` has 5"),
        ("oxide.lmp", "xy xz", "xy\u{a0}xz", 9, "a line of the box"),
        ("oxide.lmp", "3.2010", "3,2010", 19, "decimal comma"),
        (
            "ethanol.sdf",
            "  2  3  1",
            "  2  4  1",
            9,
            "one of the atoms",
        ),
        (
            "quartz.cif",
            "y, x, -z",
            "y, y, -z",
            14,
            "symmetry operation",
        ),
        (
            "tiny.cube",
            "\n    2 ",
            "\n 2000 ",
            6,
            "declares 24000 values",
        ),
        ("tiny.cube", "\n    2 ", "\n 2000000000 ", 6, "the limit is"),
    ] {
        assert!(text(name).contains(right), "{name}: {right}");
        assert_refused(
            extension(name),
            &text(name).replacen(right, wrong, 1),
            line,
            words,
        );
    }
}

#[test]
fn counts_that_a_binary_file_cannot_hold_are_refused() {
    for (name, place, words) in [
        ("tiny.mrc", 0, "the file ends after 24"),
        ("old.las", 107, "the file ends after 8"),
        ("old.laz", 107, "damaged"),
        ("new.laz", 247, "damaged"),
    ] {
        let mut bytes = sample(name);
        bytes[place..place + 4].copy_from_slice(&500_000_000_u32.to_le_bytes());
        assert_says(try_read(extension(name), bytes), words);
    }
}

#[test]
fn cut_at_every_byte() {
    for name in TEXTS.into_iter().chain(BINARIES) {
        let bytes = sample(name);
        (0..bytes.len()).for_each(|end| check(try_read(extension(name), &bytes[..end])));
    }
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn corrupted(name in select([&TEXTS[..], &BINARIES].concat()), is_figure: bool, edits in edits()) {
        let options = LoadOptions {
            preset: is_figure.then_some(Preset::Paper),
            whole: is_figure,
            supercell: is_figure.then_some([1, 2, 1]),
            ..LoadOptions::default()
        };
        let path = format!("test.{}", extension(name));
        check(load_bytes_with(path.as_ref(), &edited(sample(name), edits), &options));
    }
}
