//! Containers, URIs, versions and extensions.

use gridray_formats::Place;

use super::*;
use crate::support::*;

const GLTF: &str = include_str!("../samples/everything.gltf");
const GLB: &[u8] = include_bytes!("../samples/everything.glb");

#[test]
fn glb_and_every_way_of_saving_json_give_the_same_scene() {
    let clean = read("gltf", GLTF);
    assert_eq!(
        (clean.geometry.triangles.len(), clean.geometry.spheres.len()),
        (20, 20)
    );
    let marked = format!("\u{feff}{}", GLTF.replace('\n', "\r\n"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let loose = GLTF.replace(r#""mesh": 0"#, r#""mesh": 0.0, "children": null"#);
    for bytes in [GLB, marked.as_bytes(), &utf16, loose.as_bytes()] {
        assert_same(&read("glb", bytes), &clean);
        assert_same(&read("gltf", bytes), &clean);
    }
}

#[test]
fn uris_are_decoded_and_else_taken_literally() {
    let mut model = materials::textured(json!({"normalTexture": {"index": 0}}));
    let image = png(1, &[[7; 4]]);
    for (uri, name) in [
        ("a%20b", "a b"),
        ("caf%C3%A9", "café"),
        ("100%", "100%"),
        ("a%20b", "a%20b"),
        ("Sub\\\\File", "sub/file"),
        ("file:///C:/me/a%20b", "a b"),
    ] {
        model.json["images"][0]["uri"] = json!(format!("{uri}.png"));
        let text = model.with_buffer(Some(format!("{uri}.bin")));
        let (bin, png) = (format!("{name}.bin"), format!("{name}.png"));
        let scene = load_binary_files(&[
            ("a.gltf", text.as_bytes()),
            (&bin, &model.buffer),
            (&png, &image),
        ])
        .unwrap();
        assert_eq!(texels(&scene.materials[0].textures.normal), [[7; 4]]);
    }
}

#[test]
fn a_buffer_may_start_like_gzip_but_not_be_missing() {
    let mut model = Model::triangle();
    model.buffer[..2].copy_from_slice(&[0x1F, 0x8B]);
    let text = model.with_buffer(Some("a.bin".into()));
    load_binary_files(&[("a.gltf", text.as_bytes()), ("a.bin", &model.buffer)]).unwrap();
    let error = try_read("gltf", text).unwrap_err().to_string();
    assert!(error.contains("`a.bin`, which was not found"), "{error}");
}

#[test]
fn unknown_extensions_are_refused_by_name_only_when_required() {
    let mut model = Model::triangle();
    let names = json!([
        "EXT_mesh_unheard_of",
        "KHR_mesh_quantization",
        "A_\u{1b}[2J"
    ]);
    model.json["extensionsUsed"] = names.clone();
    assert_one_warning(&model.read(), r"`EXT_mesh_unheard_of`, `A_\u{1b}[2J`");
    model.json["extensionsRequired"] = names;
    model.assert_refused(r"`EXT_mesh_unheard_of`, `A_\u{1b}[2J`. Export it without");
}

#[test]
fn a_required_extension_that_leaves_the_shapes_alone_costs_a_warning() {
    for name in [
        "KHR_materials_iridescence",
        "EXT_texture_avif",
        "EXT_lights_image_based",
        "KHR_animation_pointer",
    ] {
        let mut model = Model::triangle();
        model.json["extensionsRequired"] = json!([name]);
        assert_one_warning(&model.read(), name);
        model.json["extensionsUsed"] = json!([name]);
        assert_eq!(
            model.read().warnings,
            [format!("these extensions are ignored: `{name}`")]
        );
        assert_eq!(model.corners().len(), 1);
    }
}

#[test]
fn a_later_version_is_read_unless_it_is_the_least_that_will_do() {
    let mut model = Model::triangle();
    model.json["asset"] = json!({"version": "2.1", "minVersion": "2.0"});
    assert_eq!(model.corners().len(), 1);
    for version in ["2.1", "2.10", "3.0"] {
        model.json["asset"]["minVersion"] = json!(version);
        model.assert_refused(&format!("`minVersion` is `{version}`"));
    }
}

#[test]
fn faults_give_their_line_or_byte() {
    assert_refused("gltf", &GLTF.replace("0.7", "0,7"), 14, "decimal comma");
    assert_refused("gltf", "{\n\"nodes\": [{\"mesh\": -1}]}", 2, "-1");
    assert_eq!(
        try_read("glb", &GLB[..100]).unwrap_err().place(),
        Some(Place::Byte(12))
    );
    let old = try_read(
        "gltf",
        r#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#,
    )
    .unwrap_err();
    assert!(old.to_string().contains("Export it as glTF 2.0"), "{old}");
}
