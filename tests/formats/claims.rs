//! Small files that claim to be huge are refused within 1 GB of memory.
//!
//! The cap is on CPU time, not on the clock, so that a busy machine cannot fail the test.
#![cfg(target_os = "linux")]

use std::process::Command;

use serde_json::json;

use crate::gltf::Model;
use crate::gltf::compressed::SADDLES;

/// The caps hold for a whole process, so the test runs itself again under them. There it loads
/// only the file whose turn it is.
#[track_caller]
fn assert_refused_cheaply(name: &str, contents: impl AsRef<[u8]>, words: &str) {
    const VARIABLE: &str = "GRIDRAY_CLAIMING_FILE";
    if let Some(path) = std::env::var_os(VARIABLE) {
        eprintln!("{}", gridray_formats::load(path.as_ref()).unwrap_err());
        std::process::exit(1);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    let script = r#"ulimit -v 1000000 && ulimit -t 1 && exec "$0" --exact --nocapture "$1""#;
    let output = Command::new("sh")
        .args(["-c", script])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .env(VARIABLE, path)
        // Each thread reserves address space, which the cap counts.
        .env("RAYON_NUM_THREADS", "2")
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && message.contains(words),
        "{}: {message}",
        output.status
    );
}

#[test]
fn four_billion_vertices_in_200_bytes() {
    // The smaller count is within the limits, so only the size of the file can refuse it.
    for count in [4_000_000_000_u32, 900_000_000] {
        for format in ["ascii", "binary_little_endian"] {
            let ply = format!(
                "{:<200}",
                crate::ply::header(format, "float", count as usize, 0)
            );
            assert_refused_cheaply("a.ply", ply, "cannot hold");
        }
        let stl = [&[b' '; 80][..], &count.to_le_bytes(), &[0; 116]].concat();
        assert_refused_cheaply("a.stl", stl, "cannot hold");

        let gltf = json!({
            "asset": {"version": "2.0"},
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"type": "VEC3", "componentType": 5126, "count": count}],
        });
        assert_refused_cheaply("a.gltf", gltf.to_string(), "has room for only");
        let mut stored = Model::triangle();
        stored.json["accessors"][0]["count"] = json!(count);
        assert_refused_cheaply("a.gltf", stored.text(), "has room for only 3");
    }
}

#[test]
fn a_meshopt_stream_that_claims_a_billion_elements() {
    let mut model = Model::from_glb(SADDLES[2]);
    model.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] =
        json!(900_000_000);
    assert_refused_cheaply("a.gltf", model.text(), "does not decode to its 900000000");
}

#[test]
fn a_draco_stream_that_claims_200_million_faces() {
    // The header of a sequential mesh, then the numbers of its faces and points, seven bits a byte.
    let count = [0x80, 0x84, 0xAF, 0x5F];
    let stream = [&b"DRACO\x02\x02\x01\0\0\0"[..], &count, &count, &[0; 200]].concat();
    let mut model = Model::triangle();
    let view = model.view(&stream);
    model.primitive()["extensions"] =
        json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
    assert_refused_cheaply(
        "a.gltf",
        model.text(),
        "Draco data of bufferViews[1] cannot be decoded",
    );
}

#[test]
fn nodes_that_double_sixty_times() {
    let mut model = Model::triangle();
    let nodes = (1..=60).map(|child| json!({"children": [child, child]}));
    model.json["nodes"] = nodes.chain([json!({"mesh": 0})]).collect();
    assert_refused_cheaply("a.gltf", model.text(), "several parents");
}

#[test]
fn many_nodes_with_many_instances() {
    for (nodes, words) in [(20_000, "the limit is"), (4000, "not enough memory")] {
        let mut model = Model::triangle();
        let many = model.floats("VEC3", &vec![1.0; 3 * 15_000]);
        *model.primitive() = json!({"attributes": {"POSITION": many}, "mode": 5});
        let copies = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": many}}});
        model.json["nodes"] =
            json!([{"children": vec![1; nodes]}, {"mesh": 0, "extensions": copies}]);
        assert_refused_cheaply("a.gltf", model.text(), words);
    }
}
