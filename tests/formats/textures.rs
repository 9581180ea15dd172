//! Texture coordinates, maps and colours in OBJ and PLY.

use gridray_scene::{AlphaMode, Color, Scene, Texels, WHITE, Wrap};

use crate::support::*;

const RED: [u8; 4] = [255, 0, 0, 255];
const TEXT_PLY: &str = include_str!("samples/text.ply");
/// The linear value of sRGB 128, from the standard's formula.
const MID_GREY: f64 = 0.215_860_5;

fn with_map(statements: &str, image: &[u8]) -> Scene {
    let obj = format!("mtllib a.mtl\nusemtl m\n{TRIANGLE_OBJ}");
    let mtl = format!("newmtl unused\nmap_Kd lost.png\nnewmtl m\n{statements}");
    let files = [
        ("a.obj", obj.as_bytes()),
        ("a.mtl", mtl.as_bytes()),
        ("maps/old - wood.png", image),
        ("a.png", image),
    ];
    load_binary_files(&files).unwrap()
}

#[test]
fn maps_are_found_behind_options_backslashes_and_letter_case() {
    for name in [
        "-s 1 2 -clamp on -o 0.5 MAPS\\Old - Wood.PNG",
        "-blendu off -mm 0 1 .\\maps\\\\old - wood.png # comment",
        "maps/old - wood.png -bm 2",
        "\"C:\\Users\\me\\A.png\"",
    ] {
        let scene = with_map(&format!("MAP_KD {name}"), &png(1, &[RED]));
        assert_eq!(scene.warnings, [""; 0], "{name}");
        assert_eq!(texels(&scene.materials[0].textures.color), [RED]);
    }
}

#[test]
fn options_move_the_map_with_v_upwards() {
    let scene = with_map(
        "map_Kd -s 2 4 1 -o 0.5 0.25 -clamp on a.png",
        &png(1, &[RED]),
    );
    let texture = scene.materials[0].textures.color.as_ref().unwrap();
    // The file's (0, 0) is the scene's (0, 1), and lands a quarter up from the image's bottom.
    assert_eq!(texture.transform, [[2.0, 0.0, 0.5], [0.0, 4.0, -3.25]]);
    assert!(matches!(
        texture.texels,
        Texels::Image {
            wrap: [Wrap::Clamp, Wrap::Clamp],
            ..
        }
    ));
}

#[test]
fn a_map_is_all_of_a_colour_that_is_black_or_missing() {
    let material = |statements| with_map(statements, &png(1, &[RED])).materials.remove(0);
    assert_eq!(material("Kd 0 0 0\nmap_Kd a.png").color, Color::repeat(1.0));
    assert_eq!(material("Kd 0.5\nmap_Kd a.png").color, Color::repeat(0.5));
    assert_eq!(
        material("Kd 0 0 0\nmap_Kd lost.png").color,
        Color::repeat(0.7)
    );
    assert_eq!(material("map_Ke a.png").emission, Color::repeat(1.0));
    let metal = material("map_Pm -imfchan r a.png");
    assert_eq!(
        (metal.metallic, texels(&metal.textures.metallic)[0][2]),
        (1.0, 255)
    );
}

#[test]
fn opacity_comes_from_alpha_or_else_from_brightness() {
    for image in [[[9, 9, 9, 255], [9, 9, 9, 0]], [[255; 4], [0, 0, 0, 255]]] {
        let material = with_map("map_d a.png", &png(2, &image)).materials.remove(0);
        let alphas = texels(&material.textures.alpha);
        assert_eq!(
            (alphas[0][3], alphas[1][3], material.alpha_mode),
            (255, 0, AlphaMode::Blend)
        );
    }
}

#[test]
fn an_opaque_colour_map_stays_opaque_as_its_own_mask() {
    let scene = with_map("map_Kd a.png\nmap_d a.png", &png(1, &[RED]));
    assert_eq!(texels(&scene.materials[0].textures.alpha)[0][3], 255);
}

#[test]
fn bump_takes_normals_or_heights() {
    let normals = [[140, 120, 250, 255]];
    let material = with_map("map_Bump -bm 0.5 a.png", &png(1, &normals))
        .materials
        .remove(0);
    assert_eq!(
        (texels(&material.textures.normal), material.normal_scale),
        (&normals[..], 0.5)
    );

    // Rises to the right and downwards, so its normals lean left and up.
    let ramp: Vec<_> = (0..64 * 64)
        .map(|k| [(k % 64 + k / 64) as u8 * 2; 4])
        .collect();
    let steep: Vec<_> = ramp
        .iter()
        .map(|texel| [texel[0].wrapping_mul(16); 4])
        .collect();
    let material = with_map("bump a.png", &png(64, &steep)).materials.remove(0);
    let [red, green, blue, _] = texels(&material.textures.normal)[2 * 64 + 2];
    assert!(
        red < 127 && green > 128 && blue > 250,
        "{red} {green} {blue}"
    );
}

#[test]
fn missing_broken_and_huge_images_cost_one_warning() {
    let image = png(1, &[RED]);
    let claiming = |side: u32| {
        let mut file = image.clone();
        file[16..24].copy_from_slice(&[side.to_be_bytes(); 2].concat());
        let mut checksum = flate2::Crc::new();
        checksum.update(&file[12..29]);
        file[29..33].copy_from_slice(&checksum.sum().to_be_bytes());
        file
    };
    for (statements, image, words) in [
        (
            "map_Kd lost.png\nmap_d gone.png",
            image.clone(),
            "`lost.png` was not found",
        ),
        ("map_Kd a.png\nbump a.png", image[..45].to_vec(), "a.png"),
        ("map_Kd a.png", b"DDS and so on".to_vec(), "convert it"),
        ("map_Kd a.png", claiming(16_000), "cannot hold 16000x16000"),
        ("map_Kd a.png", claiming(60_000), "at most"),
    ] {
        let scene = with_map(statements, &image);
        assert_one_warning(&scene, words);
        assert_eq!(scene.materials[0].textures, Default::default());
    }
}

#[test]
fn texture_coordinates_stay_with_their_corners_in_a_concave_face() {
    let obj = include_str!("samples/wall.obj");
    for geometry in [read("obj", obj).geometry, read("ply", TEXT_PLY).geometry] {
        assert_eq!(geometry.uvs.len(), 2);
        for (triangle, uvs) in geometry.triangles.iter().zip(&geometry.uvs) {
            assert!(area_vector(&geometry, triangle).z > 0.0);
            let expected =
                points(&geometry, triangle).map(|p| [p.x as f32 / 2.0, 1.0 - p.y as f32 / 2.0]);
            assert_eq!(*uvs, expected);
        }
    }
}

#[test]
fn obj_texture_coordinates_may_be_short_late_or_absent() {
    let scene = read(
        "obj",
        format!("{TRIANGLE_OBJ}f 1/1 2/2 3/2\nf 1/1 2/9 3/1\nvt 0.5\nvt nan 1 0"),
    );
    let none = [[0.0; 2]; 3];
    assert_eq!(
        scene.geometry.uvs,
        [none, [[0.5, 1.0], [0.0; 2], [0.0; 2]], none]
    );
    assert_one_warning(&scene, "texture coordinates");
    assert_refused("obj", "vt 0,5 1", 1, "decimal comma");
}

#[test]
fn obj_vertex_colours_are_srgb_fractions_or_bytes() {
    for color in ["1 0.50196078 0", "255 128 0"] {
        let text = format!("v 0 0 0\nv 1 0 0 {color}\nv 0 1 0 1\n");
        let (mesh, cloud) = (read("obj", format!("{text}f 1 2 3")), read("obj", text));
        assert_eq!(mesh.geometry.colors, cloud.geometry.sphere_colors);
        let [plain, [red, green, blue, alpha]] = mesh.geometry.colors[..] else {
            panic!()
        };
        assert_eq!((plain, [red, blue, alpha]), (WHITE, [1.0, 0.0, 1.0]));
        assert_near(green.into(), MID_GREY, 1e-6);
        assert_eq!(
            [mesh, cloud].map(|scene| scene.materials[0].color.x),
            [1.0; 2]
        );
    }
}

#[test]
fn ply_colours_may_have_any_type_and_sit_on_faces() {
    let vertices = "property float x\nproperty float y\nproperty float z\n";
    for (scalar, color) in [
        ("uchar", "255 128 0 0"),
        ("float", "1 0.50196078 0 1"),
        ("ushort", "65535 32896 0 9"),
    ] {
        let properties = ["red", "green", "blue", "alpha"]
            .map(|name| format!("property {scalar} {name}\n"))
            .concat();
        let cloud = read(
            "ply",
            format!(
                "ply\nformat ascii 1.0\nelement vertex 1\n{vertices}{properties}end_header\n0 0 0 {color}"
            ),
        );
        let mesh = read(
            "ply",
            format!(
                "ply\nformat ascii 1.0\nelement vertex 3\n{vertices}element face 2\nproperty list uchar int vertex_indices\n{properties}\
             end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 {color}\n3 2 1 0 0 0 0 1"
            ),
        );
        let color_of =
            |k: usize| mesh.geometry.colors[mesh.geometry.triangles[k].corners[1] as usize];
        assert_eq!(
            [color_of(0), color_of(1)],
            [cloud.geometry.sphere_colors[0], [0.0, 0.0, 0.0, 1.0]]
        );
        assert_near(color_of(0)[1].into(), MID_GREY, 1e-6);
        assert_eq!(color_of(0)[3], 1.0);
    }
}

#[test]
fn ply_textures_replace_vertex_colours_unless_they_are_missing() {
    let bare = read("ply", TEXT_PLY);
    assert_same(&read("ply", include_bytes!("samples/binary.ply")), &bare);
    assert_one_warning(&bare, "`wall.png` was not found");
    assert_eq!(bare.geometry.colors[0], [1.0, 0.0, 0.0, 1.0]);

    let scene = load_binary_files(&[
        ("a.ply", TEXT_PLY.as_bytes()),
        ("Wall.PNG", &png(1, &[RED])),
    ])
    .unwrap();
    let material = &scene.materials[scene.geometry.triangles[0].material as usize];
    assert_eq!(texels(&material.textures.color), [RED]);
    assert!(scene.geometry.colors.is_empty());
}

#[test]
fn ply_vertices_may_carry_the_texture_coordinates() {
    let header = crate::ply::header("ascii", "float", 3, 1).replace(
        "element face",
        "property float s\nproperty float t\nelement face",
    );
    let scene = read(
        "ply",
        header + "0 0 0 0 0\n1 0 0 1 0.25\n0 1 0 0.5 1\n3 2 0 1",
    );
    assert_eq!(scene.geometry.uvs, [[[0.5, 0.0], [0.0, 1.0], [1.0, 0.75]]]);
}
