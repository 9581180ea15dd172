//! Files as other systems save them, and cut or corrupted ones.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::corrupt::{check, edited, edits, seeded};
use crate::support::{assert_same, assert_valid};

const SAMPLES: [(&str, &str); 6] = [
    ("pdb", PDB),
    ("cif", CIF),
    ("xyz", XYZ),
    ("dump", DUMP),
    ("pts", PTS),
    ("csv", include_str!("samples/survey.csv")),
];
const OPTIONS: [&str; 6] = [
    "",
    "assembly sticks dry",
    "assembly=2 frame=1 color=bfactor",
    "chain=A residue=1-9 element=C,O,1 color=chain",
    "sticks color=forces",
    "color=4 radius=2",
];

#[test]
fn encodings_and_line_ends_change_nothing() {
    for (extension, text) in SAMPLES {
        let clean = draw(extension, text, "assembly sticks");
        let utf16 = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let texts = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t\n"),
            format!("\u{feff}{}", text.trim_end()),
            format!("{text}\n\n"),
        ];
        for bytes in texts.map(Vec::from).into_iter().chain([utf16]) {
            assert_same(
                &try_draw(extension, bytes, "assembly sticks").unwrap(),
                &clean,
            );
        }
    }
}

#[test]
fn a_decimal_comma_is_named() {
    for (extension, text) in SAMPLES.into_iter().filter(|&(it, _)| it != "csv") {
        let commas = text
            .replace(".0", ",0")
            .replace(".5", ",5")
            .replace(".8", ",8");
        let message = refusal(extension, &commas, "");
        assert!(message.contains("decimal comma"), "{message}");
    }
}

#[test]
fn cut_at_every_byte() {
    for (extension, text) in SAMPLES {
        assert_valid(&draw(extension, text, OPTIONS[1]));
        (0..text.len()).for_each(|end| check(try_draw(extension, &text[..end], OPTIONS[1])));
    }
}

proptest! {
    #![proptest_config(seeded(10_000))]

    #[test]
    fn corrupted((extension, text) in select(&SAMPLES), words in select(&OPTIONS), edits in edits()) {
        check(try_draw(extension, edited(text.into(), edits), words));
    }
}
