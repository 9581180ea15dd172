//! No output replaces a file that a job names, and a model reads only its own files.

use std::os::unix::fs::symlink;

use crate::support::harness::{On, Test};
use crate::support::npy;
use crate::support::sandbox::Sandbox;
use crate::tests;

pub fn tests() -> Vec<Test> {
    tests![
        no_output_replaces_an_input_under_any_name,
        a_texture_that_is_named_but_not_read_is_an_input_too,
        merging_never_replaces_a_texture,
        a_model_reads_only_its_own_folders,
        a_gltf_file_reads_only_its_own_folders,
    ]
}

const SMALL: &str = "--size 8x8 --spp 1 --device cpu";
const TEXTURE: &[u8] = include_bytes!("../formats/samples/wall.png");

/// A square whose material is `paint`.
fn obj(library: &str) -> String {
    format!(
        "mtllib {library}\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    )
}

/// A triangle whose corners are the first 36 bytes of a buffer.
fn gltf(buffer: &str) -> String {
    serde_json::json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": buffer, "byteLength": 36 }],
    })
    .to_string()
}

fn corners() -> Vec<u8> {
    bytemuck::cast_slice(&[0_f32, 0., 0., 1., 0., 0., 0., 1., 0.]).to_vec()
}

fn models() -> Sandbox {
    let sandbox = Sandbox::with(
        "s.toml",
        "model = [{ file = 'm.obj' }, { file = 'g.gltf' }]",
    );
    sandbox.write("m.obj", obj("m.mtl"));
    sandbox.write("m.mtl", "newmtl paint\nmap_Kd tex.png\n");
    sandbox.write("tex.png", TEXTURE);
    sandbox.write("g.gltf", gltf("g.bin"));
    sandbox.write("g.bin", corners());
    sandbox.write("rays.npy", npy::rays(&[[0.2, 0.2, 1.0, 0.0, 0.0, -1.0]]));
    sandbox
}

fn no_output_replaces_an_input_under_any_name() {
    let sandbox = models();
    symlink(".", sandbox.path("here")).unwrap();
    for input in ["s.toml", "m.obj", "m.mtl", "tex.png", "g.gltf", "g.bin"] {
        let before = sandbox.read(input);
        let [soft, hard] = ["soft", "hard"].map(|kind| format!("{kind}-{input}.png"));
        symlink(input, sandbox.path(&soft)).unwrap();
        std::fs::hard_link(sandbox.path(input), sandbox.path(&hard)).unwrap();
        for name in [input, &format!("here/{input}"), &soft, &hard] {
            for command in [
                format!("s.toml {SMALL} --stats {name}"),
                format!("s.toml {SMALL} --checkpoint {name}"),
                format!("s.toml {SMALL} --turntable=2 --stats {name}"),
                format!("trace s.toml --device cpu --rays rays.npy -o {name}"),
                format!("trace s.toml --device cpu --rays rays.npy -o hits.npy --stats {name}"),
            ] {
                sandbox.run(&command).fails(2, "would be overwritten");
            }
        }
        sandbox
            .run(&format!("s.toml {SMALL} -o {soft}"))
            .fails(2, "would be overwritten");
        assert!(sandbox.read(input) == before);
    }
}

fn a_texture_that_is_named_but_not_read_is_an_input_too() {
    for library in [
        "newmtl paint\nmap_Ka chair.png",
        "newmtl paint\nnewmtl unused\nmap_Kd chair.png",
        "newmtl paint\ndisp -mm 0 1 chair.png",
    ] {
        let sandbox = Sandbox::with("chair.obj", obj("chair.mtl"));
        sandbox.write("chair.mtl", library);
        sandbox.write("chair.png", TEXTURE);
        sandbox
            .run(&format!("chair.obj {SMALL}"))
            .succeeds()
            .says("chair.render.png");
        sandbox
            .run(&format!("chair.obj {SMALL} -o chair.png"))
            .fails(2, "would be overwritten");
        assert!(sandbox.read("chair.png") == TEXTURE);
    }
}

fn merging_never_replaces_a_texture() {
    let sandbox = models();
    sandbox
        .run(&format!("s.toml {SMALL} --shard 0/1 -o a.part"))
        .succeeds();
    sandbox
        .run("merge a.part -o tex.png")
        .fails(2, "would be overwritten");
    // The whole folder has moved since.
    let moved = Sandbox::with("a.part", sandbox.read("a.part"));
    moved.write("tex.png", TEXTURE);
    drop(sandbox);
    moved
        .run("merge a.part -o tex.png")
        .fails(2, "would be overwritten");
    assert!(moved.read("tex.png") == TEXTURE);
}

fn a_model_reads_only_its_own_folders() {
    let sandbox = Sandbox::with("download/model/m.obj", obj("m.mtl"));
    sandbox.write("private/tex.png", TEXTURE);
    symlink(
        sandbox.path("private"),
        sandbox.path("download/model/folder"),
    )
    .unwrap();
    symlink(
        "../../private/tex.png",
        sandbox.path("download/model/link.png"),
    )
    .unwrap();
    let name_texture = |name: &str| {
        sandbox.write(
            "download/model/m.mtl",
            format!("newmtl paint\nmap_Kd {name}\n"),
        )
    };
    let words = "download/model/m.obj --size 8x8 --spp 1";
    let absolute = sandbox.path("private/tex.png").display().to_string();
    let mut pictures = Vec::new();
    for name in [
        "../../private/tex.png",
        r"..\..\private\tex.png",
        &absolute,
        "folder/tex.png",
        "link.png",
    ] {
        name_texture(name);
        sandbox
            .run(&format!("{words} --device cpu"))
            .fails(1, "--assets");
        pictures.push(sandbox.render(On::Cpu, &format!("{words} --assets private")));
    }
    // A `textures` folder beside the model's is its own, and a stray path is tried in its folder.
    for (name, place) in [
        ("../textures/tex.png", "download/textures/tex.png"),
        (&absolute, "download/model/tex.png"),
    ] {
        name_texture(name);
        sandbox.write(place, TEXTURE);
        pictures.push(sandbox.render(On::Cpu, words));
    }
    assert!(pictures.iter().all(|picture| *picture == pictures[0]));
    sandbox.write("download/model/m.mtl", "newmtl paint\n");
    assert_ne!(sandbox.render(On::Cpu, words), pictures[0]);

    sandbox.write("private/m.mtl", "newmtl paint\nKd 1 0 0\n");
    sandbox.write("other/m.obj", obj("../private/m.mtl"));
    sandbox.run("info other/m.obj").fails(1, "--assets");
    // A scene file is the user's own, but a model in it is not.
    sandbox.write(
        "other/own.toml",
        "sphere = [{ radius = 1, material.color_texture = '../private/tex.png' }]",
    );
    sandbox.run("info other/own.toml").succeeds();
    sandbox.write("all.toml", "model = [{ file = 'other/m.obj' }]");
    sandbox.run("info all.toml").fails(1, "assets");
}

fn a_gltf_file_reads_only_its_own_folders() {
    let sandbox = Sandbox::with("private/secret.bin", corners());
    let absolute = sandbox.path("private/secret.bin").display().to_string();
    for uri in [
        "../private/secret.bin",
        "%2E%2E/private/secret.bin",
        &absolute,
    ] {
        sandbox.write("download/g.gltf", gltf(uri));
        sandbox.run("info download/g.gltf").fails(1, "--assets");
        sandbox
            .run("info download/g.gltf --assets private")
            .succeeds();
    }
}
