use crate::support::*;

const TEXT: &str = include_str!("samples/text.stl");
const BINARY: &[u8] = include_bytes!("samples/binary.stl");

#[test]
fn binary_that_starts_with_solid_equals_text() {
    let scene = read("stl", BINARY);
    assert_same(&scene, &read("stl", TEXT));
    let geometry = &scene.geometry;
    assert_eq!(
        points(geometry, &geometry.triangles[1]).map(<[f64; 3]>::from),
        [[1.0, 0.0, 0.0], [1.0, 0.5, 0.0], [0.0, 0.5, 0.0]]
    );
    assert_eq!((geometry.positions.len(), scene.warnings.len()), (4, 0));
}

#[test]
fn a_title_that_looks_like_utf16_is_still_binary() {
    let file = [b"\xFF\xFEa\0", &BINARY[4..]].concat();
    assert_same(&read("stl", &file), &read("stl", BINARY));
    assert_eq!(
        read("stl", [&file[..], b"\r\n"].concat())
            .geometry
            .triangles
            .len(),
        2
    );
}

#[test]
fn other_spellings_equal_the_clean_file() {
    let utf16 = format!("\u{feff}{TEXT}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        format!("  \n\t{}", TEXT.to_uppercase()),
        format!("\u{feff}{}", TEXT.replace('\n', "\r\n")),
        format!("{TEXT}\0\0\0\x1a"),
        TEXT.replace('\n', "\r"),
        TEXT.replace('\n', " "),
        TEXT.replace("0.5", "5.000000E-001"),
        TEXT.replace("normal 0 0 1", "normal -1.#IND00e+000 nan -nan(ind)"),
        TEXT.replace(" normal 0 0 1", ""),
        TEXT.replace("end", "end "),
        TEXT.replace("endloop", "END\tLOOP"),
        TEXT.replace("outer loop", "outerloop"),
        TEXT.replace("endsolid", "endsolidpart"),
    ];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16]) {
        assert_same(&read("stl", bytes), &read("stl", TEXT));
    }
}

#[test]
fn each_solid_is_an_object() {
    let named = |name: &str| TEXT.replace("solid", &format!("solid {name}"));
    let geometry = read(
        "stl",
        named("Part #1") + "solid empty\nendsolid\n" + &named("facet b"),
    )
    .geometry;
    assert_eq!(geometry.objects, ["Part #1", "facet b"]);
    let labels: Vec<_> = geometry
        .triangles
        .iter()
        .map(|t| (t.object, t.face))
        .collect();
    assert_eq!(labels, [(0, 0), (0, 1), (1, 0), (1, 1)]);
}

#[test]
fn a_wrong_size_is_never_silent() {
    let cut = try_read("stl", &BINARY[..BINARY.len() - 1]).unwrap_err();
    assert!(cut.to_string().contains("cannot hold 2 facets"), "{cut}");
    let uncounted = [&BINARY[..80], &[0; 4], &BINARY[84..]].concat();
    let unfinished = TEXT.replace("endsolid", "").into_bytes();
    for file in [[BINARY, b"\n"].concat(), uncounted, unfinished] {
        let scene = read("stl", file);
        assert_eq!(
            (scene.geometry.triangles.len(), scene.warnings.len()),
            (2, 1)
        );
    }
}

#[test]
fn faults_give_their_line() {
    assert_refused("stl", &TEXT.replace("0.5", "0,5"), 6, "decimal comma");
    assert_refused("stl", &TEXT.replace("0.5", "1e31"), 6, "finite");
    assert_refused(
        "stl",
        "solid\nfacet normal 0 0 1\nouter loop\n",
        3,
        "the file ends",
    );
}

#[test]
fn facet_colours_follow_both_conventions() {
    let colors = |title: &[u8], bits: [u16; 2]| {
        let mut file = [title, &BINARY[title.len()..]].concat();
        file[132..134].copy_from_slice(&bits[0].to_le_bytes());
        file[182..].copy_from_slice(&bits[1].to_le_bytes());
        let geometry = read("stl", file).geometry;
        [0, 1].map(|k| {
            geometry
                .colors
                .get(geometry.triangles[k].corners[2] as usize)
                .copied()
        })
    };
    let [red, green, blue] = [
        [1.0, 0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0, 1.0],
        [0.0, 0.0, 1.0, 1.0],
    ]
    .map(Some);
    assert_eq!(colors(b"", [0x801F, 0xFC00]), [blue, red]);
    assert_eq!(
        colors(b"COLOR=\0\xFF\0\xFF", [0x001F, 0x8000]),
        [red, green]
    );
    assert_eq!(colors(b"COLOR=\0\xFF\0\xFF", [0, 0]), [green, green]);
    assert_eq!(colors(b"", [0x2020; 2]), [None; 2]);
}
