//! The materials of model files, on small files whose pictures are known.

use std::f32::consts::PI;

use serde_json::{Value, json};

use crate::outputs::channel;
use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{INTEGRATORS, device_tests, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        each_sample_has_its_colour,
        unlit_is_the_same_under_any_light,
        sides_face_the_ray,
        a_veil_has_one_depth,
        a_transmission_map_decides_on_any_set,
        a_glossiness_map_gives_colour_and_roughness,
        normal_maps_use_the_files_tangents_or_mikktspaces,
    ];
    tests.extend(tests![
        nff_colours_are_display_values,
        only_a_png_adapts_to_real_lux
    ]);
    tests
}

const FROM_THE_FRONT: &str = "--from 0,0,4 --at 0,0,0 --up 0,1,0 --orthographic=1 --size 16x16";
const IN_WHITE: &str = "--integrator path --environment white.pfm";

/// A sandbox with the files of `samples/`.
fn samples() -> Sandbox {
    let sandbox = Sandbox::new();
    macro_rules! write_each {
        ($($name:literal)+) => { $(sandbox.write($name, include_bytes!(concat!("samples/", $name)));)+ };
    }
    write_each!(
        "absorbing.gltf" "background.nff" "black.pfm" "bump-mirror.gltf" "converted.glb"
        "glossiness-alpha.gltf" "gold.mtl" "gold.obj" "ior-0.gltf" "original.gltf" "outline-hull.gltf"
        "rough-glass.toml" "rough-metal.toml" "second-uv.gltf" "skylight.toml" "tangents.gltf"
        "two-faced.gltf" "unlit.gltf" "veil.gltf" "velvet.gltf" "white.pfm"
    );
    sandbox
}

/// Renders with all AOVs, from the front unless the words give another view.
#[track_caller]
fn render(sandbox: &Sandbox, on: On, words: &str) {
    let view = if words.contains("--from") || words.contains("skylight") {
        ""
    } else {
        FROM_THE_FRONT
    };
    let words = format!("{words} {view} --device {} --layers -o out.exr", on.name());
    sandbox.run(&words).succeeds();
}

const COLOR: [&str; 3] = ["R", "G", "B"];
const ALBEDO: [&str; 3] = ["albedo.R", "albedo.G", "albedo.B"];
const NORMAL: [&str; 3] = ["normal.X", "normal.Y", "normal.Z"];

fn mean(sandbox: &Sandbox, names: [&str; 3]) -> [f64; 3] {
    names.map(|name| {
        let values = channel(sandbox, name);
        values.iter().sum::<f64>() / values.len() as f64
    })
}

#[track_caller]
fn assert_near(what: &str, found: [f64; 3], expected: [f64; 3], tolerance: f64) {
    let is_near = (0..3).all(|index| (found[index] - expected[index]).abs() <= tolerance);
    assert!(is_near, "{what} is {found:.4?}, not {expected:?}");
}

fn each_sample_has_its_colour(on: On) {
    let sandbox = samples();
    for (file, expected, tolerance) in [
        ("rough-metal.toml", [1.0; 3], 1e-3),
        ("rough-glass.toml", [1.0; 3], 1e-2),
        ("bump-mirror.gltf", [1.0; 3], 1e-5),
        ("absorbing.gltf", [0.25, 0.64, 1.0], 1e-3),
        ("converted.glb", [0.81, 0.09, 0.09], 1e-2),
        ("original.gltf", [0.81, 0.09, 0.09], 1e-2),
        ("ior-0.gltf", [1.0; 3], 1e-5),
        ("gold.obj", [0.8, 0.4, 0.05], 1e-5),
        ("glossiness-alpha.gltf", [0.012, 0.8, 0.012], 1e-2),
        ("two-faced.gltf", [0.8, 0.012, 0.012], 1e-2),
    ] {
        render(&sandbox, on, &format!("{file} {IN_WHITE}"));
        assert_near(file, mean(&sandbox, COLOR), expected, tolerance);
    }
    render(&sandbox, on, "skylight.toml");
    assert_near(
        "skylight",
        mean(&sandbox, COLOR),
        [0.7 * 0.96 * 0.96; 3],
        2e-3,
    );
    for integrator in INTEGRATORS {
        let words = format!("--integrator {integrator} --environment");
        render(&sandbox, on, &format!("velvet.gltf {words} white.pfm"));
        let [red, _, blue] = mean(&sandbox, COLOR);
        assert!(
            blue > 0.1 && red < blue / 5.0,
            "{integrator}: {red}, {blue}"
        );
        render(&sandbox, on, &format!("second-uv.gltf {words} black.pfm"));
        assert_near(integrator, mean(&sandbox, COLOR), [0.0, 1.0, 0.0], 0.02);
    }
}

fn unlit_is_the_same_under_any_light(on: On) {
    let sandbox = samples();
    for integrator in INTEGRATORS {
        for light in ["", "--environment black.pfm", "--environment white.pfm"] {
            render(
                &sandbox,
                on,
                &format!("unlit.gltf --integrator {integrator} {light}"),
            );
            assert_near(integrator, mean(&sandbox, COLOR), [0.8, 0.4, 0.1], 1e-6);
        }
    }
}

fn sides_face_the_ray(on: On) {
    let sandbox = samples();
    let words = format!("outline-hull.gltf {IN_WHITE}");
    render(&sandbox, on, &words);
    assert_near("the inside", mean(&sandbox, ALBEDO), [0.8, 0.6, 0.0], 1e-6);
    render(&sandbox, on, &format!("{words} --two-sided"));
    assert_near("the hull", mean(&sandbox, ALBEDO), [0.0; 3], 0.0);
    let behind = "unlit.gltf --from 0,0,-4 --at 0,0,0 --size 4x4 --device cpu -o behind.png";
    sandbox.run(behind).fails(0, "--two-sided");
    // The camera culls, and a ray query does not.
    let scene = gridray::Scene::load(sandbox.path("outline-hull.gltf")).unwrap();
    let device = gridray::Device::cpu();
    let ray = gridray::Ray::new([0.0, 0.0, 4.0].into(), [0.0, 0.0, -1.0].into());
    let hits = gridray::Tracer::new(&device, scene)
        .unwrap()
        .closest_hits(&[ray])
        .unwrap();
    assert!((hits[0].unwrap().t - 3.9).abs() < 1e-5);
}

fn a_veil_has_one_depth(on: On) {
    let sandbox = samples();
    let veil = String::from_utf8(sandbox.read("veil.gltf")).unwrap();
    for (alpha, depth) in [("0.6", 3.0), ("0.5", 3.0), ("0.4", 4.0)] {
        sandbox.write("veil.gltf", veil.replace("0.6", alpha));
        // From the side, the picture has edges, which each seed samples differently.
        let [first, second] = [0, 7].map(|seed| {
            render(&sandbox, on, &format!("veil.gltf --spp 4 --seed {seed}"));
            assert_eq!(channel(&sandbox, "depth.Z"), [depth; 256]);
            render(
                &sandbox,
                on,
                &format!("veil.gltf --spp 4 --seed {seed} --from 3,1,4 --size 16x16"),
            );
            ["depth.Z", "normal.Z", "id.object", "id.face"].map(|name| channel(&sandbox, name))
        });
        assert!(first == second, "{alpha}");
    }
}

/// A square from -1 to 1 that faces +z, with the image upright on it in set 0 and mirrored in set 1.
struct Square {
    json: Value,
    buffer: Vec<f32>,
}

impl Square {
    fn new(material: Value) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {}, "material": 0, "mode": 6}]}],
            "materials": [material],
            "textures": [{"source": 0, "sampler": 0}],
            "samplers": [{"magFilter": 9728}],
            "images": [{"uri": "image.png"}],
            "accessors": [],
        });
        Self {
            json,
            buffer: Vec::new(),
        }
        .with(
            "POSITION",
            [[-1., -1., 0.], [1., -1., 0.], [1., 1., 0.], [-1., 1., 0.]],
        )
        .with("TEXCOORD_0", [[0., 1.], [1., 1.], [1., 0.], [0., 0.]])
        .with("TEXCOORD_1", [[1., 1.], [0., 1.], [0., 0.], [1., 0.]])
    }

    fn with<const N: usize>(mut self, name: &str, values: [[f32; N]; 4]) -> Self {
        let accessors = self.json["accessors"].as_array_mut().unwrap();
        accessors.push(json!({"bufferView": 0, "byteOffset": 4 * self.buffer.len(), "count": 4, "componentType": 5126, "type": format!("VEC{N}")}));
        self.json["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessors.len() - 1);
        self.buffer.extend(values.as_flattened());
        self
    }

    /// Writes `square.gltf`, and an image of one row.
    fn write(&self, sandbox: &Sandbox, texels: &[[u8; 4]]) {
        let (mut json, bytes) = (self.json.clone(), 4 * self.buffer.len());
        json["buffers"] = json!([{"uri": "square.bin", "byteLength": bytes}]);
        json["bufferViews"] = json!([{"buffer": 0, "byteLength": bytes}]);
        sandbox.write("square.gltf", json.to_string());
        sandbox.write("square.bin", bytemuck::cast_slice(&self.buffer));
        let (path, width) = (sandbox.path("image.png"), texels.len() as u32);
        image::save_buffer(
            path,
            texels.as_flattened(),
            width,
            1,
            image::ColorType::Rgba8,
        )
        .unwrap();
    }
}

/// The mean red of the picture's left half and of its right half.
fn halves(sandbox: &Sandbox) -> [f64; 3] {
    let red = channel(sandbox, "R");
    let half = |side| {
        (0..256)
            .filter(|index| index % 16 / 8 == side)
            .map(|index| red[index])
            .sum::<f64>()
            / 128.0
    };
    [half(0), half(1), 0.0]
}

fn a_transmission_map_decides_on_any_set(on: On) {
    let sandbox = samples();
    for (set, expected) in [(0, [1.0, 0.0, 0.0]), (1, [0.0, 1.0, 0.0])] {
        let square = Square::new(json!({
            "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0},
            "emissiveTexture": {"index": 0},
            "extensions": {
                "KHR_materials_transmission": {"transmissionFactor": 1, "transmissionTexture": {"index": 0, "texCoord": set}},
                "KHR_materials_ior": {"ior": 1},
            },
        }));
        square.write(&sandbox, &[[255; 4], [0, 0, 0, 255]]);
        // Only through glass does the unlit card show. What is not glass has no light.
        let card = "[[quad]]\nvertices = [[-9, -9, -1], [9, -9, -1], [9, 9, -1], [-9, 9, -1]]\nmaterial = { color = 1, unlit = true }";
        let lamp = "point_light = [{ position = [0, 0, 9], intensity = 0 }]";
        sandbox.write(
            "scene.toml",
            format!("{lamp}\nmodel = [{{ file = 'square.gltf' }}]\n{card}"),
        );
        for integrator in INTEGRATORS {
            render(
                &sandbox,
                on,
                &format!("scene.toml --integrator {integrator} --depth 2"),
            );
            assert_near(integrator, halves(&sandbox), expected, 1e-2);
        }
        std::fs::remove_file(sandbox.path("image.png")).unwrap();
        sandbox.run("info scene.toml").fails(0, "image.png");
        render(&sandbox, on, "scene.toml --integrator whitted");
        assert_near("without the map", halves(&sandbox), [0.0; 3], 0.0);
    }
}

/// Each half has the picture of the factors that its texel holds.
fn a_glossiness_map_gives_colour_and_roughness(on: On) {
    let sandbox = samples();
    let glossy = |keys: Value| {
        Square::new(json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": keys}}))
    };
    for integrator in INTEGRATORS {
        let picture = |square: Square| {
            square.write(&sandbox, &[[255, 0, 0, 102], [0, 0, 0, 255]]);
            render(
                &sandbox,
                on,
                &format!("square.gltf --integrator {integrator}"),
            );
            halves(&sandbox)
        };
        let diffuse = [0.5, 0.5, 0.5, 1.0];
        let mapped = picture(glossy(
            json!({"diffuseFactor": diffuse, "specularGlossinessTexture": {"index": 0}}),
        ));
        let [left, right] = [(1, 0.4), (0, 1.0)].map(|(red, glossiness)| {
            picture(glossy(json!({"diffuseFactor": diffuse, "specularFactor": [red, 0, 0], "glossinessFactor": glossiness})))
        });
        assert_near(integrator, mapped, [left[0], right[1], 0.0], 1e-4);
        assert!((left[0] - right[0]).abs() > 0.02, "{integrator}");
    }
}

fn normal_maps_use_the_files_tangents_or_mikktspaces(on: On) {
    let sandbox = samples();
    render(&sandbox, on, "tangents.gltf --spp 1");
    assert_near("the sample", mean(&sandbox, NORMAL), [0.0, 0.6, 0.8], 1e-2);

    // The map tilts by 0.48 to its right and 0.36 to its top.
    let texel = [[189, 173, 230, 255]];
    let square = || {
        Square::new(json!({"normalTexture": {"index": 0}, "doubleSided": true}))
            .with("NORMAL", [[0., 0., 1.]; 4])
    };
    for (sign, scale, expected) in [
        (1.0, [1, 1, 1], [-0.36, 0.48, 0.8]),
        (-1.0, [1, 1, 1], [0.36, 0.48, 0.8]),
        (1.0, [-1, 1, 1], [0.36, 0.48, 0.8]),
        (1.0, [1, -1, 1], [-0.36, -0.48, 0.8]),
        // From behind, a bump is a dent.
        (1.0, [1, 1, -1], [0.36, -0.48, 0.8]),
    ] {
        let mut square = square().with("TANGENT", [[0., 1., 0., sign]; 4]);
        square.write(&sandbox, &texel);
        sandbox.write(
            "scene.toml",
            format!("model = [{{ file = 'square.gltf', scale = {scale:?} }}]"),
        );
        render(&sandbox, on, "scene.toml --spp 1");
        assert_near("a placed model", mean(&sandbox, NORMAL), expected, 1e-2);
        square.json["nodes"][0]["scale"] = json!(scale);
        square.write(&sandbox, &texel);
        render(&sandbox, on, "square.gltf --spp 1");
        assert_near("a node", mean(&sandbox, NORMAL), expected, 1e-2);
    }
    square().write(&sandbox, &texel);
    render(&sandbox, on, "square.gltf --spp 1");
    assert_near(
        "no tangents",
        mean(&sandbox, NORMAL),
        [0.48, 0.36, 0.8],
        1e-2,
    );

    // The image's right is +x in one triangle, and 45° from that in the other. At both ends of the
    // diagonal, and so all along it, MikkTSpace takes the mean.
    let skewed = square().with("TEXCOORD_0", [[0., 1.], [1., 1.], [1., 0.], [0., -1.]]);
    skewed.write(&sandbox, &[[204, 128, 230, 255]]);
    render(&sandbox, on, "square.gltf --spp 1 --integrator whitted");
    let [x, y, _] = NORMAL.map(|name| channel(&sandbox, name));
    let (sin, cos) = (0.5_f64.atan() / 2.0).sin_cos();
    for index in (1..=16).map(|row| 15 * row) {
        assert_near(
            "on the diagonal",
            [x[index], y[index], 0.0],
            [0.6 * cos, 0.6 * sin, 0.0],
            1e-2,
        );
    }
}

fn nff_colours_are_display_values() {
    let sandbox = samples();
    let pixel = |x, y| {
        sandbox
            .run("background.nff --device cpu -o out.png")
            .succeeds();
        image::open(sandbox.path("out.png"))
            .unwrap()
            .into_rgb8()
            .get_pixel(x, y)
            .0
    };
    assert_eq!(pixel(0, 0), [20, 92, 192]);
    // One light and the ambient term have half the strength each, so a wall that faces it is fully lit.
    let wall =
        "v from 0 0 9 at 0 0 0 up 0 1 0 angle 1 resolution 2 2\np 4 -9 -9 0 9 -9 0 9 9 0 -9 9 0";
    sandbox.write(
        "background.nff",
        format!("l 0 0 999\nf 0.2 0.4 0.8 1 0 1 0 1\n{wall}"),
    );
    assert_eq!(pixel(0, 0), [51, 102, 204]);
}

fn only_a_png_adapts_to_real_lux() {
    let sandbox = samples();
    let mut square = Square::new(json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.5, 0.5, 0.5, 1], "metallicFactor": 0},
        "extensions": {"KHR_materials_specular": {"specularFactor": 0}},
    }));
    square.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": 2000.0 * PI}]}});
    square.json["nodes"][0]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    square.write(&sandbox, &[[0; 4]]);
    sandbox.write("scene.toml", "model = [{ file = 'square.gltf' }]");
    for file in ["square.gltf", "scene.toml"] {
        render(&sandbox, On::Cpu, &format!("{file} --integrator whitted"));
        assert_near(file, mean(&sandbox, COLOR), [1000.0; 3], 0.1);
        for (flags, code) in [("", 188), ("--exposure -1", 137)] {
            let words = format!(
                "{file} {FROM_THE_FRONT} --integrator whitted --device cpu -o out.png {flags}"
            );
            sandbox.run(&words).fails(0, "lowered by 11.0 stops");
            let png = image::open(sandbox.path("out.png")).unwrap().into_rgb8();
            assert_eq!(png.get_pixel(8, 8).0, [code; 3]);
        }
    }
}
