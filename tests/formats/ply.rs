use gridray_formats::{LoadOptions, Place, load_bytes_with};

use crate::support::*;

/// As a little-endian double, this starts with the byte of a line feed.
const FIRST: f64 = f64::from_bits(0x3FE0_0000_0000_000A);
const SQUARE: [[f64; 3]; 4] = [
    [FIRST, 0.0, 0.0],
    [2.0, 0.0, 0.0],
    [2.0, 2.0, 0.0],
    [0.0, 2.0, 5648349.895],
];

pub fn header(format: &str, scalar: &str, vertices: usize, faces: usize) -> String {
    let properties = ["x", "y", "z"]
        .map(|name| format!("property {scalar} {name}\n"))
        .concat();
    format!(
        "ply\nformat {format} 1.0\nelement vertex {vertices}\n{properties}element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

pub fn text_square() -> String {
    header("ascii", "double", 4, 1)
        + &SQUARE.map(|[x, y, z]| format!("{x} {y} {z}\n")).concat()
        + "4 0 1 2 3\n"
}

pub fn binary_square(big: bool, newline: &str) -> Vec<u8> {
    let format = if big {
        "binary_big_endian"
    } else {
        "binary_little_endian"
    };
    let mut bytes = header(format, "double", 4, 1)
        .replace('\n', newline)
        .into_bytes();
    bytes.extend(SQUARE.as_flattened().iter().flat_map(|x| {
        if big {
            x.to_be_bytes()
        } else {
            x.to_le_bytes()
        }
    }));
    bytes.push(4);
    bytes.extend((0..4_i32).flat_map(|k| {
        if big {
            k.to_be_bytes()
        } else {
            k.to_le_bytes()
        }
    }));
    bytes
}

#[test]
fn every_encoding_gives_the_same_scene() {
    let clean = read("ply", text_square());
    assert_eq!(clean.geometry.positions, SQUARE.map(nalgebra::Point3::from));
    for newline in ["\n", "\r\n", "\r"] {
        assert_same(&read("ply", binary_square(false, newline)), &clean);
        assert_same(&read("ply", binary_square(true, newline)), &clean);
    }
    assert_same(
        &read(
            "ply",
            text_square().replace("vertex_indices", "vertex_index"),
        ),
        &clean,
    );
}

#[test]
fn unknown_elements_and_properties_are_skipped_in_any_order() {
    let mut bytes = b"ply\nformat binary_big_endian 1.0\nelement void 4000000000\nelement note 1\nproperty list uchar short words\n\
        element face 1\nproperty uchar flag\nproperty list char ushort vertex_indices\nproperty list uchar uchar more\n\
        element vertex 3\nproperty char z\nproperty short y\nproperty uchar red\nproperty uchar x\n\
        property char nx\nproperty char ny\nproperty char nz\nend_header\n".to_vec();
    bytes.extend([2, 9, 9, 9, 9, 7, 3, 0, 2, 0, 1, 0, 0, 1, 9]);
    bytes.extend(
        [
            [255, 0, 0, 9, 0, 0, 0, 1],
            [0, 1, 0, 9, 0, 0, 0, 1],
            [0, 0, 0, 9, 200, 0, 0, 1],
        ]
        .as_flattened(),
    );
    let scene = read("ply", bytes);
    let triangle = scene.geometry.triangles[0];
    assert_eq!(
        points(&scene.geometry, &triangle).map(<[f64; 3]>::from),
        [[200.0, 0.0, 0.0], [0.0, 256.0, 0.0], [0.0, 0.0, -1.0]]
    );
    assert_eq!((triangle.normals, scene.warnings.len()), ([2, 1, 0], 2));
}

#[test]
fn strips_alternate_their_winding_and_restart() {
    let text = text_square()
        .replace("face", "tristrips")
        .replace("4 0 1 2 3", "9 0 1 3 2 -1 1 1 2 3");
    let corners: Vec<_> = read("ply", text)
        .geometry
        .triangles
        .iter()
        .map(|t| t.corners)
        .collect();
    assert_eq!(corners, [[0, 1, 3], [3, 1, 2], [2, 1, 3]]);
}

#[test]
fn points_without_faces_become_spheres() {
    let spheres = read(
        "ply",
        header("ascii", "float", 3, 0) + "0 0 0\n5 0 0\n5 0 0",
    )
    .geometry
    .spheres;
    assert_eq!((spheres.len(), spheres[0].radius), (3, 3.0));
}

#[test]
fn counts_are_checked_against_the_size_of_the_file() {
    for format in ["ascii", "binary_little_endian"] {
        assert_refused(
            "ply",
            &(header(format, "float", 4_000_000_000, 0) + "0 0 0"),
            3,
            "shorter than the header declares",
        );
        assert_refused(
            "ply",
            &(header(format, "float", 0, usize::MAX) + "0 0 0"),
            7,
            "shorter than the header declares",
        );
    }
}

#[test]
fn faults_give_their_line_or_byte() {
    for index in ["4", "-1", "1.5"] {
        assert_refused(
            "ply",
            &text_square().replace("2 3\n", &format!("2 {index}\n")),
            14,
            "out of range",
        );
    }
    assert_refused(
        "ply",
        &text_square().replace("2 2 0", "2 2"),
        12,
        "`z` is missing",
    );
    let bytes = binary_square(false, "\n");
    assert_eq!(
        try_read("ply", &bytes[..bytes.len() - 1])
            .unwrap_err()
            .place(),
        Some(Place::Byte(bytes.len() - 4))
    );
}

#[test]
fn binary_triangles_keep_their_order_and_are_checked() {
    for big in [false, true] {
        let with_triangle = |indices: [i32; 3]| {
            let mut bytes = binary_square(big, "\n");
            bytes.truncate(bytes.len() - 17);
            bytes.push(3);
            bytes.extend(
                indices
                    .map(if big {
                        i32::to_be_bytes
                    } else {
                        i32::to_le_bytes
                    })
                    .as_flattened(),
            );
            try_read("ply", bytes)
        };
        assert_eq!(
            with_triangle([3, 0, 2]).unwrap().geometry.triangles[0].corners,
            [3, 0, 2]
        );
        for bad in [[0, 1, 4], [0, -1, 2]] {
            assert!(
                with_triangle(bad)
                    .unwrap_err()
                    .to_string()
                    .contains("out of range")
            );
        }
    }
}

#[test]
fn a_long_binary_cloud_agrees_with_its_text_and_a_fault_gets_its_byte() {
    const COUNT: usize = 2500;
    let header = |format| {
        let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\n";
        header(format, "float", COUNT as _, 0)
            .replace("element face", &format!("{colors}element face"))
    };
    let (mut text, mut binary) = (header("ascii"), header("binary_little_endian").into_bytes());
    let start = binary.len();
    for k in 0..COUNT {
        let (point, color) = ([k as f32, 0.5, -2.0], [k as u8, 7, 255]);
        text += &format!("{k} 0.5 -2 {} 7 255\n", color[0]);
        binary.extend([point.map(f32::to_le_bytes).as_flattened(), &color].concat());
    }
    assert_same(&read("ply", &binary), &read("ply", text));

    let record = start + 15 * 2100;
    binary[record + 4..][..4].copy_from_slice(&1e35_f32.to_le_bytes());
    let error = try_read("ply", binary).unwrap_err();
    assert_eq!(error.place(), Some(Place::Byte(record)), "{error}");
}

#[test]
fn faces_with_a_corner_that_is_not_finite_are_left_out() {
    let colors = "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header";
    let text = header("ascii", "float", 5, 3).replace("end_header", colors)
        + "0 0 0\n1 0 0\n1 1 0\nnan 1 0\n0 -inf 0\n\
        4 0 1 2 3 255 0 0\n3 0 1 2 0 255 0\n3 0 1 4 0 0 255\n";
    let scene = read("ply", text);
    assert_valid(&scene);
    assert_one_warning(&scene, "not finite");
    let [triangle] = scene.geometry.triangles[..] else {
        panic!("{:?}", scene.geometry.triangles);
    };
    let color = scene.geometry.colors[triangle.corners[0] as usize];
    assert_eq!((triangle.face, color), (1, [0.0, 1.0, 0.0, 1.0]));
}

#[test]
fn points_have_columns_and_may_lack_a_position() {
    let rows = [
        [0.0, 0.0, 0.0, 1.0],
        [f32::NAN; 4],
        [2.0, 0.0, 0.0, 3.0],
        [4.0, 0.0, 0.0, 2.0],
    ];
    let header = |format| {
        header(format, "float", 4, 0).replace(
            "element face",
            "property float scalar_Intensity\nelement face",
        )
    };
    let text = header("ascii")
        + &rows
            .map(|[x, y, z, i]| format!("{x} {y} {z} {i}\n"))
            .concat();
    let numbers = rows.as_flattened().iter().flat_map(|x| x.to_le_bytes());
    let binary = Vec::from_iter(header("binary_little_endian").bytes().chain(numbers));
    for bytes in [text.as_bytes(), &binary] {
        let colored = |name: &str| {
            let options = LoadOptions {
                color_by: Some(name.into()),
                ..LoadOptions::default()
            };
            load_bytes_with("a.ply".as_ref(), bytes, &options)
        };
        for name in ["scalar_Intensity", "intensity"] {
            let scene = colored(name).unwrap();
            let spheres = scene
                .geometry
                .spheres
                .iter()
                .map(|it| (it.face, it.material, it.radius));
            assert_eq!(
                Vec::from_iter(spheres),
                [(0, 0, 1.2), (2, 255, 1.2), (3, 128, 1.2)]
            );
            assert_one_warning(&scene, "1 point has no position");
        }
        assert!(
            colored("mass")
                .unwrap_err()
                .to_string()
                .ends_with("x, y, z, scalar_intensity")
        );
    }
}

#[test]
fn a_compressed_splat_is_refused_by_name() {
    let text =
        "ply\nformat ascii 1.0\nelement vertex 1\nproperty uint packed_position\nend_header\n7\n";
    let error = try_read("ply", text).unwrap_err().to_string();
    assert!(error.contains("compressed Gaussian splat"), "{error}");
}
