//! The file formats of textures. The TGA and BMP files are put together by hand.

use gridray_scene::Scene;
use image::ImageFormat;

use crate::support::*;

/// Two rows of one texel, from the top.
const COLUMN: [[u8; 4]; 2] = [[200, 100, 50, 255], [1, 2, 3, 255]];

fn with_map(name: &str, image: &[u8]) -> Scene {
    let obj = format!("mtllib a.mtl\nusemtl m\n{TRIANGLE_OBJ}");
    let mtl = format!("newmtl m\nmap_Kd {name}");
    let files = [
        ("a.obj", obj.as_bytes()),
        ("a.mtl", mtl.as_bytes()),
        (name, image),
    ];
    load_binary_files(&files).unwrap()
}

#[track_caller]
fn assert_decodes(name: &str, image: &[u8], expected: &[[u8; 4]]) {
    let scene = with_map(name, image);
    assert_eq!(scene.warnings, [""; 0]);
    assert!(texels(&scene.materials[0].textures.color) == expected);
}

/// A TGA file of 1x2 texels.
fn tga(kind: u8, bits: u8, descriptor: u8, body: &[u8]) -> Vec<u8> {
    [
        &[0, 0, kind][..],
        &[0; 9],
        &[1, 0, 2, 0, bits, descriptor],
        body,
    ]
    .concat()
}

#[test]
fn tga_goes_by_its_name_and_may_start_at_either_end() {
    let upwards = tga(2, 24, 0, &[3, 2, 1, 50, 100, 200]);
    assert_decodes("a.TGA", &upwards, &COLUMN);
    assert_decodes(
        "a.tga",
        &tga(2, 24, 0x20, &[50, 100, 200, 3, 2, 1]),
        &COLUMN,
    );
    assert_decodes(
        "run.tga",
        &tga(10, 32, 8, &[0x81, 3, 2, 1, 9]),
        &[[1, 2, 3, 9]; 2],
    );
    assert_decodes("renamed.tga", &png(1, &COLUMN), &COLUMN);
    assert_one_warning(&with_map("a.dds", &upwards), "convert it");
    assert_one_warning(&with_map("a.tga", &upwards[..20]), "cannot be read");
}

#[test]
fn bmp_runs_upwards_in_padded_rows() {
    // The file's size and the body's offset; then the header's size, 1x2, one plane of 24 bits.
    let words = [62_u32, 0, 54, 40, 1, 2, 24 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    let file = [b"BM", words.as_flattened(), &[3, 2, 1, 0, 50, 100, 200, 0]].concat();
    assert_decodes("a.bmp", &file, &COLUMN);
    assert_one_warning(&with_map("a.bmp", &file[..56]), "cannot be read");
}

#[test]
fn webp_may_hold_a_large_plain_area_in_a_few_bytes() {
    assert_decodes("a.webp", &encoded(ImageFormat::WebP, 1, &COLUMN), &COLUMN);

    // Lossless, 1024x1024, and each of its five codes has one symbol: green, red, blue, alpha, distance.
    let mut fields = vec![(0x2F, 8), (1023, 14), (1023, 14), (0, 4), (0, 3)];
    fields.extend([100, 200, 50, 255, 0].map(|symbol| (symbol << 3 | 0b101, 11)));
    let bits = fields
        .iter()
        .flat_map(|&(value, count)| (0..count).map(move |k| value >> k & 1));
    let mut body = [0; 16];
    for (k, bit) in bits.enumerate() {
        body[k / 8] |= (bit as u8) << (k % 8);
    }
    let file = [&b"RIFF\x1c\0\0\0WEBPVP8L\x10\0\0\0"[..], &body].concat();
    assert_decodes("plain.webp", &file, &vec![COLUMN[0]; 1 << 20]);
}
