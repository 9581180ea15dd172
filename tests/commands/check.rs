//! `--check`: whole pictures, and all counts, are the same on the GPU and the CPU.

use std::path::Path;

use crate::support::harness::Test;
use crate::support::sandbox::Sandbox;
use crate::support::{data, scene_names, scenes};

const SPD: [&str; 8] = [
    "balls", "gears", "lattice", "mount", "rings", "teapot", "tetra", "tree",
];

/// A room's file, and its camera and light.
const ROOMS: [(&str, &str, &str); 2] = [
    (
        "sponza_dabrovic.obj.gz",
        "from = [-14, 4, 0.5], at = [10, 5, -0.3]",
        "[0, 12, 0]",
    ),
    (
        "sibenik.obj.gz",
        "from = [-17, -11, 0], at = [5, -9, 0.2]",
        "[0, -2, 0]",
    ),
];

pub fn tests() -> Vec<Test> {
    let test = |name: &str, body: Box<dyn FnOnce() + Send>| {
        Test::new(format!("check::{name}"), body).needs_gpu()
    };
    let examples = scene_names().into_iter().map(|name| {
        // Whitted scenes take their own few samples; a path-traced one would keep the CPU for minutes.
        test(
            &name.clone(),
            Box::new(move || check(&scenes().join(name), "--spp 4")),
        )
    });
    let spd = SPD.map(|name| {
        let body = move || check(&data(&format!("spd/{name}.nff")), "--spd");
        test(&format!("spd_{name}"), Box::new(body)).needs_data()
    });
    let rooms = ROOMS.map(|room| test(room.0, Box::new(move || check_room(room))).needs_data());
    examples.chain(spd).chain(rooms).collect()
}

fn check_room((file, camera, light): (&str, &str, &str)) {
    let file = serde_json::to_string(&data(&format!("meshes/{file}"))).unwrap();
    let scene = format!(
        "render = {{ size = [2560, 1440], spp = 1 }}
        camera = {{ {camera}, fov = 60 }}
        point_light = [{{ position = {light}, intensity = 300 }}]
        model = [{{ file = {file} }}]"
    );
    let sandbox = Sandbox::with("room.toml", scene);
    check(&sandbox.path("room.toml"), "");
}

/// Each grid and `--stats` runs another build of the kernel, and all must give one picture.
fn check(scene: &Path, flags: &str) {
    let sandbox = Sandbox::new();
    // One level is very slow on a teapot in a stadium, so the two grids meet at a small size.
    let variants = [
        "--grid nested",
        "--stats stats.json",
        "--size 320x180 --grid nested",
        "--size 320x180 --grid uniform",
    ];
    let pictures = variants.map(|variant| {
        let words = format!("--check -o checked.pfm {flags} {variant}");
        sandbox
            .run_on(&words, scene)
            .succeeds()
            .says(" on gpu")
            .says("identical to the CPU");
        sandbox.picture("checked.pfm")
    });
    assert!(pictures[0].mean() > 1e-3, "the picture is black");
    assert_eq!(pictures[0], pictures[1]);
    assert_eq!(pictures[2], pictures[3]);
    assert!(sandbox.json("stats.json")["rays"]["eye_hits"].as_u64() > Some(0));
}
