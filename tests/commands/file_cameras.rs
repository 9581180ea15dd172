//! The tilt and the clipping planes of a glTF file's camera.

use exr::prelude::read_first_flat_layer_from_file;
use serde_json::json;

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;

pub fn tests() -> Vec<Test> {
    crate::device_tests![
        the_near_plane_clips_only_from_the_files_eye,
        a_near_plane_changes_neither_the_blur_nor_the_depth,
        other_views_and_turntables_are_level,
        the_far_plane_clips_too,
    ]
}

/// Writes `NAME.gltf`: a green triangle about the origin, a red one at each of `veils` along Z, and
/// a camera 4 away. It is raised and tilted by `degrees`, and rolled by as much.
fn write(sandbox: &Sandbox, name: &str, znear: f64, veils: &[f64], degrees: f64) {
    let turn = |axis: [f64; 3]| {
        let (sin, cos) = (degrees / 2.0).to_radians().sin_cos();
        [axis[0] * sin, axis[1] * sin, axis[2] * sin, cos]
    };
    let mut nodes = vec![
        json!({"mesh": 0}),
        json!({"children": [2], "rotation": turn([-1.0, 0.0, 0.0])}),
        json!({"camera": 0, "translation": [0, 0, 4], "rotation": turn([0.0, 0.0, 1.0])}),
    ];
    nodes.extend(
        veils
            .iter()
            .map(|z| json!({"mesh": 1, "translation": [0, 0, z]})),
    );
    let mesh =
        |material| json!({"primitives": [{"attributes": {"POSITION": 0}, "material": material}]});
    let glowing = |color| json!({"emissiveFactor": color, "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}});
    let gltf = json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "cameras": [{"perspective": {"yfov": 0.8, "znear": znear}}],
        "meshes": [mesh(0), mesh(1)],
        "materials": [glowing([0, 1, 0]), glowing([1, 0, 0])],
        "accessors": [{"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
    });
    sandbox.write(&format!("{name}.gltf"), gltf.to_string());
    let corners = [-1.0_f32, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0, 0.0];
    sandbox.write("a.bin", corners.map(f32::to_le_bytes).as_flattened());
}

fn the_near_plane_clips_only_from_the_files_eye(on: On) {
    let sandbox = Sandbox::new();
    write(&sandbox, "cut", 1.0, &[3.01], 0.0);
    write(&sandbox, "whole", 1.0, &[2.99], 0.0);
    for (words, is_veiled) in [
        ("cut.gltf", false),
        ("cut.gltf --integrator whitted", false),
        ("cut.gltf --orthographic=1", false),
        ("cut.gltf --at 0,0.1,0", false),
        ("cut.gltf --from 0,0,3.9", true),
        ("whole.gltf", true),
    ] {
        let picture = sandbox.render(on, &format!("{words} --size 15x15 --spp 1"));
        let [red, green, _] = picture.at(7, 7);
        assert_eq!([red > 0.9, green > 0.9], [is_veiled, !is_veiled], "{words}");
    }
}

fn a_near_plane_changes_neither_the_blur_nor_the_depth(on: On) {
    let sandbox = Sandbox::new();
    write(&sandbox, "cut", 1.0, &[3.5], 0.0);
    write(&sandbox, "bare", 0.0, &[], 0.0);
    let flags = "--size 15x15 --spp 64 --depth 1 --integrator whitted --aperture 0.5 --focus 2";
    let [cut, bare] =
        ["cut", "bare"].map(|name| sandbox.render(on, &format!("{name}.gltf {flags}")));
    // One sample is 1/64 of a pixel.
    assert_eq!(cut.differing_pixels(&bare, 0.02), 0);

    let device = on.name();
    sandbox
        .run(&format!(
            "cut.gltf --size 1x1 --layers --device {device} -o a.exr"
        ))
        .succeeds();
    let file = read_first_flat_layer_from_file(sandbox.path("a.exr")).unwrap();
    let channels = file.layer_data.channel_data.list;
    let depth = channels.iter().find(|channel| channel.name == *"depth.Z");
    assert_eq!(
        depth.unwrap().sample_data.value_by_flat_index(0).to_f32(),
        4.0
    );
}

fn other_views_and_turntables_are_level(on: On) {
    let sandbox = Sandbox::new();
    write(&sandbox, "a", 0.1, &[], 30.0);
    let camera =
        |flags: &str| sandbox.run(&format!("info a.gltf --json {flags}")).json()["camera"].clone();
    let own = camera("");
    assert!(own["up"][0].as_f64().unwrap() < -0.49);
    for flags in ["--from 4,2,0 --at 0,0,0", "--from 4,2,0", "--at 1,0,0"] {
        assert_eq!(camera(flags)["up"], json!([0.0, 1.0, 0.0]), "{flags}");
    }
    assert_eq!(camera("--fov 20")["up"], own["up"]);

    let (small, device) = ("--size 32x32 --spp 1", on.name());
    sandbox
        .run(&format!(
            "a.gltf --turntable=6 {small} --device {device} -o f####.pfm"
        ))
        .succeeds();
    for frame in [0, 1, 3] {
        let (sin, cos) = (-60.0 * f64::from(frame)).to_radians().sin_cos();
        let [x, z] = [sin, cos].map(|share| share * 12_f64.sqrt());
        let still = sandbox.render(
            on,
            &format!("a.gltf --from={x},2,{z} --at 0,0,0 --up y {small}"),
        );
        assert_eq!(
            sandbox
                .picture(&format!("f000{frame}.pfm"))
                .differing_pixels(&still, 1e-3),
            0,
            "{frame}"
        );
    }
}

fn the_far_plane_clips_too(on: On) {
    let sandbox = Sandbox::new();
    write(&sandbox, "a", 0.1, &[], 0.0);
    let mut gltf = sandbox.json("a.gltf");
    for (zfar, is_seen) in [(3.99, false), (4.01, true)] {
        gltf["cameras"][0]["perspective"]["zfar"] = zfar.into();
        sandbox.write("a.gltf", gltf.to_string());
        for integrator in ["whitted", "path"] {
            let picture = sandbox.render(
                on,
                &format!("a.gltf --size 15x15 --spp 1 --integrator {integrator}"),
            );
            assert_eq!(picture.at(7, 7)[1] > 0.9, is_seen, "{zfar}, {integrator}");
        }
    }
}
