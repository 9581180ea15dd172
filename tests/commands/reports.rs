//! The JSON that scripts read.

use serde_json::{Value, json};

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{BALL, device_tests, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        info_counts_what_the_file_holds,
        auto_chooses_the_grid_from_the_scene
    ];
    tests.extend(device_tests![
        stats_count_every_ray,
        bench_times_each_measure
    ]);
    let large = tests![bench_makes_its_own_meshes].into_iter();
    tests.extend(large.map(|test| test.needs_gpu().needs_data()));
    tests
}

fn info_counts_what_the_file_holds() {
    let extra = "[[cylinder]]\nname = 'a \"post\"'\nbase = [2, 0, 0]\napex = [2, 4, 0]\nradius = 0.5\n\
                 [[model]]\nfile = 'flat.obj'\n";
    let sandbox = Sandbox::with("all.toml", format!("{BALL}{extra}"));
    sandbox.write(
        "flat.obj",
        "mtllib lost.mtl\no line\nv 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n",
    );
    let info = sandbox.run("info all.toml --json").succeeds().json();
    let counts = ["triangles", "spheres", "cones", "lights", "frames"].map(|key| &info[key]);
    assert_eq!(json!(counts), json!([3, 1, 1, 1, 1]));
    assert_eq!(info["bounds"], json!([[-3.0, 0.0, -3.0], [3.0, 4.0, 3.0]]));
    let objects = info["objects"].as_array().unwrap();
    let names: Vec<_> = objects.iter().map(|object| &object["name"]).collect();
    assert_eq!(names, ["ball", "floor", "a \"post\"", "line"]);
    let warnings = info["warnings"].as_array().unwrap();
    assert!(matches!(&warnings[..], [Value::String(text)] if text.contains("lost.mtl")));
    sandbox.run("info all.toml").succeeds().says("triangles  3");
    assert_eq!(sandbox.files(), ["all.toml", "flat.obj"]);
}

fn auto_chooses_the_grid_from_the_scene() {
    let cloud = "[[sphere]]\nradius = 0.005\nscatter = { count = 20000, box = { size = 1 } }\n";
    let sandbox = Sandbox::with("even.toml", cloud);
    sandbox.write(
        "two.toml",
        format!("{cloud}repeat = {{ count = 2, step = [30, 30, 30] }}"),
    );
    let kind = |words: &str| {
        let info = sandbox
            .run(&format!("info --json {words}"))
            .succeeds()
            .json();
        info["grid"]["kind"].clone()
    };
    assert_eq!(kind("even.toml"), "uniform");
    assert_eq!(kind("two.toml"), "nested");
    assert_eq!(kind("even.toml --grid nested"), "nested");
    assert_eq!(kind("two.toml --grid uniform"), "uniform");
}

/// The left half of the picture is a glossy pane under two lights, and the right half is empty.
fn stats_count_every_ray(on: On) {
    let scene = "
        render = { size = [8, 4], spp = 1 }
        camera = { from = [0, 0, 5], at = [0, 0, 0], height = 4 }
        point_light = [{ position = [0, 0, 3], intensity = 1 }, { position = [1, 1, 3], intensity = 1 }]
        [[quad]]
        vertices = [[-5, -3, 0], [0, -3, 0], [0, 3, 0], [-5, 3, 0]]
        material = { transmission = 0.5 }";
    let sandbox = Sandbox::with("pane.toml", scene);
    sandbox.render(on, "pane.toml --stats stats.json");
    let stats = sandbox.json("stats.json");
    let rays =
        ["eye", "eye_hits", "reflection", "refraction", "shadow"].map(|key| &stats["rays"][key]);
    assert_eq!(json!(rays), json!([32, 16, 16, 16, 32]));
    assert!(stats["device"].as_str().unwrap().starts_with(on.name()));
    assert_eq!(stats["grid"]["kind"], "nested");
    let positive = "seconds/load seconds/build seconds/trace seconds/total grid/levels grid/cells \
                    grid/references grid/bytes steps_per_ray tests_per_ray";
    for key in positive.split(' ') {
        let value = stats.pointer(&format!("/{key}")).and_then(Value::as_f64);
        assert!(value > Some(0.0), "{key} in {stats}");
    }
}

fn bench_times_each_measure(on: On) {
    let sandbox = Sandbox::new();
    let words = format!(
        "bench cornell --json --size 32x16 --export out --device {}",
        on.name()
    );
    let report = sandbox.run(&words).succeeds().json();
    let result = &report["results"][0];
    assert_eq!(result["case"], "cornell");
    assert!(result["device"].as_str().unwrap().starts_with(on.name()));
    let timings = result["timings"].as_array().unwrap();
    let measures: Vec<_> = timings.iter().map(|timing| &timing["measure"]).collect();
    assert_eq!(measures, ["build", "primary", "shadow", "bounce", "frame"]);
    assert!(
        timings
            .iter()
            .all(|timing| timing["seconds"].as_f64() > Some(0.0))
    );

    // Each eye ray that hits gives one shadow ray and one bounce.
    let answers = crate::support::npy::hits(&sandbox.read("out/cornell/primary-answers.npy"));
    let hits = answers.iter().filter(|hit| hit.t.is_finite()).count();
    let counts = [1, 2, 3].map(|index| &timings[index]["count"]);
    assert_eq!(json!(counts), json!([32 * 16, hits, hits]));
}

fn bench_makes_its_own_meshes() {
    let report = Sandbox::new()
        .run("bench terrain needles apart --json --size 64x36 --device gpu:0")
        .succeeds()
        .json();
    for case in 0..3 {
        let timings = report["results"][case]["timings"].as_array().unwrap();
        let bounces = timings
            .iter()
            .find(|timing| timing["measure"] == "bounce")
            .unwrap();
        assert!(bounces["count"].as_u64() > Some(64 * 36 / 5), "{bounces}");
    }
}
