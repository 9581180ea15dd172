//! The lens, tone mapping, transparency and layers.

use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, device_tests, render, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        a_lens_blurs_an_edge_by_its_circle_of_confusion,
        the_background_is_transparent_but_still_lights,
        layers_hold_depth_normal_albedo_and_ids,
    ];
    tests.extend(tests![
        exposure_and_tone_curves_match_their_formulas,
        misuse_is_explained
    ]);
    tests
}

fn a_lens_blurs_an_edge_by_its_circle_of_confusion(on: On) {
    // The edge is 20 away, where the picture is 2 wide. A far eye tests the rays' anchoring too.
    let scene = format!(
        "camera = {{ from = [0, 0, 20], at = [0, 0, 0], fov = {}, aperture = 1 }}
        quad = [{{ vertices = [[0, -2, 0], [2, -2, 0], [2, 2, 0], [0, 2, 0]], material = {{ color = 0, emission = 1 }} }}]",
        2.0 * 0.05f64.atan().to_degrees()
    );
    for (focus, radius) in [("", 1e-9), ("--focus 10", 0.5), ("--focus 40", 0.25)] {
        for integrator in INTEGRATORS {
            let picture = render(
                on,
                &scene,
                &format!("--integrator {integrator} --size 8x8 --spp 4096 {focus}"),
            );
            crate::assert_floor(integrator, &picture, 0.015, |x: f64, _| {
                let edge = (-x / radius).clamp(-1.0, 1.0);
                [(edge.acos() - edge * (1.0 - edge * edge).sqrt()) / std::f64::consts::PI; 3]
            });
        }
    }
}

pub fn channel(sandbox: &Sandbox, name: &str) -> Vec<f64> {
    let layer = read_first_flat_layer_from_file(sandbox.path("out.exr"))
        .unwrap()
        .layer_data;
    let channel = layer
        .channel_data
        .list
        .iter()
        .find(|channel| channel.name.to_string() == name);
    match &channel.expect(name).sample_data {
        FlatSamples::F32(values) => values.iter().copied().map(f64::from).collect(),
        FlatSamples::U32(values) => values.iter().copied().map(f64::from).collect(),
        FlatSamples::F16(_) => panic!("{name} has half floats"),
    }
}

#[track_caller]
fn assert_channel(sandbox: &Sandbox, name: &str, expected: [f64; 3]) {
    let got = channel(sandbox, name);
    let is_close = got
        .iter()
        .zip(expected)
        .all(|(&got, expected)| got == expected || (got - expected).abs() < 5e-3);
    assert!(is_close, "{name} is {got:?}, not {expected:?}");
}

/// In a picture of 3 × 1 the floor covers none, three quarters and all of a pixel.
fn three_pixels() -> Sandbox {
    let hidden = "[[sphere]]\ncenter = [2, -5, 0]\nradius = 0.1";
    let floor = format!(
        "{FLOOR}scale = [2, 1, 1.5]\ntranslate = [1.5, -2, 0]\nmaterial.color = [0.8, 0.4, 0.2]"
    );
    Sandbox::with(
        "scene.toml",
        format!(
            "{FROM_ABOVE}render = {{ size = [3, 1], spp = 1024 }}\nenvironment.color = 0.5\npoint_light = [{{ position = [0, 9, 0], intensity = 0 }}]\n{hidden}\n{floor}"
        ),
    )
}

fn the_background_is_transparent_but_still_lights(on: On) {
    let sandbox = three_pixels();
    for integrator in INTEGRATORS {
        let words = format!(
            "scene.toml --transparent --integrator {integrator} --device {}",
            on.name()
        );
        sandbox.run(&format!("{words} -o out.exr")).succeeds();
        assert_channel(&sandbox, "A", [0.0, 0.75, 1.0]);
        assert_channel(&sandbox, "R", [0.0, 0.3, 0.4]);
        sandbox.run(&format!("{words} -o out.png")).succeeds();
        let png = image::open(sandbox.path("out.png")).unwrap().into_rgba8();
        let [clear, edge, solid] = [0, 1, 2].map(|x| png.get_pixel(x, 0).0);
        assert_eq!((clear[3], solid), (0, [170, 124, 89, 255]));
        assert!(
            edge[..3] == solid[..3] && edge[3].abs_diff(191) <= 1,
            "{edge:?}"
        );
    }
}

fn layers_hold_depth_normal_albedo_and_ids(on: On) {
    let sandbox = three_pixels();
    sandbox
        .run(&format!(
            "scene.toml --integrator path --device {} -o out.exr --layers",
            on.name()
        ))
        .succeeds();
    let none = f64::from(u32::MAX);
    assert_channel(&sandbox, "R", [0.5, 0.425, 0.4]);
    assert_channel(&sandbox, "depth.Z", [f64::INFINITY, 2.5, 2.5]);
    assert_channel(&sandbox, "normal.X", [0.0; 3]);
    assert_channel(&sandbox, "normal.Y", [0.0, 0.75, 1.0]);
    assert_channel(&sandbox, "albedo.G", [0.0, 0.3, 0.4]);
    assert_channel(&sandbox, "id.object", [none, 1.0, 1.0]);
    assert_channel(&sandbox, "id.face", [none, 0.0, 0.0]);
    assert_channel(&sandbox, "id.primitive", [none, 1.0, 0.0]);
    // Depth runs along the line of sight, so a wall that faces the camera has one depth.
    sandbox
        .run(&format!(
            "scene.toml --from 2,98,0 --at 2,0,0 --fov 0.2 --device {} -o out.exr --layers depth",
            on.name()
        ))
        .succeeds();
    assert_channel(&sandbox, "depth.Z", [100.0; 3]);
}

fn exposure_and_tone_curves_match_their_formulas() {
    let sandbox = Sandbox::with(
        "scene.toml",
        format!("{FROM_ABOVE}{FLOOR}material = {{ color = 0, emission = 0.25 }}"),
    );
    let cases = [
        ("--exposure -1", 0.125),
        ("--exposure 3", 1.0),
        ("--exposure 2 --tone-mapping reinhard", 0.5),
        ("--exposure 2 --tone-mapping aces", 0.6733),
        ("--tone-mapping neutral", 0.21),
        ("--exposure 2 --tone-mapping neutral", 0.8691),
    ];
    for (flags, linear) in cases {
        sandbox
            .run(&format!("scene.toml --size 1x1 --device cpu {flags}"))
            .succeeds();
        let code = (255.0 * (1.055 * f64::powf(linear, 1.0 / 2.4) - 0.055)).round() as u8;
        assert_eq!(
            image::open(sandbox.path("scene.png"))
                .unwrap()
                .into_rgb8()
                .get_pixel(0, 0)
                .0,
            [code; 3],
            "{flags}"
        );
        assert_eq!(
            sandbox
                .render(On::Cpu, &format!("scene.toml --size 1x1 {flags}"))
                .mean(),
            0.25
        );
    }
}

fn misuse_is_explained() {
    let sandbox = three_pixels();
    sandbox.run("scene.toml --layers").fails(2, ".exr");
    sandbox
        .run("scene.toml --transparent -o out.pfm")
        .fails(2, ".png or .exr");
    sandbox
        .run("scene.toml --environment absent.hdr")
        .fails(1, "absent.hdr");
    sandbox.write(
        "cut.hdr",
        "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 30000\n",
    );
    sandbox
        .run("scene.toml --environment cut.hdr")
        .fails(1, "too short");
    let mistakes = [
        ("material.color_texture = 'absent.png'", "no file"),
        (
            "material.color_texture = 'cut.hdr'",
            "cannot read the image",
        ),
        (
            "material.color_texture = { scale = 2 }",
            "either an `image` or a `checker`",
        ),
        ("uvs = [[0, 0]]", "one for each vertex"),
        (
            "[[spot_light]]\nposition = [0, 1, 0]\nintensity = 1",
            "`direction` or an `at`",
        ),
    ];
    for (keys, words) in mistakes {
        sandbox.write("bad.toml", format!("{FLOOR}{keys}"));
        sandbox.run("bad.toml").fails(1, words);
    }
}
