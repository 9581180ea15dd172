//! Specular colours, sheen, clear coats and absorption, against closed forms.

use std::f64::consts::PI;

use gridray::{Material, RenderOptions, Scene, Tracer};

use crate::support::harness::{On, Test};
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, assert_floor, device_tests, render, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        a_specular_colour_tints_the_head_on_reflection,
        a_polished_coat_reflects_by_fresnel,
        a_rough_coat_has_the_highlight_of_ggx,
        sheen_follows_its_specification,
        glass_absorbs_with_depth,
        what_lies_in_glass_is_tinted_by_its_own_depth,
    ];
    tests.extend(tests![the_library_reaches_each_layer, mistakes_are_named]);
    tests
}

/// Looks at the floor, with a parallel view at some angle from its normal.
fn from_angle(degrees: f64) -> String {
    let (sin, cos) = degrees.to_radians().sin_cos();
    format!(
        "camera = {{ from = [{sin}, {cos}, 0], at = [0, 0, 0], up = [0, 0, -1], height = 0.01 }}\n"
    )
}

fn schlick(head_on: f64, degrees: f64) -> f64 {
    head_on + (1.0 - head_on) * (1.0 - degrees.to_radians().cos()).powi(5)
}

fn a_specular_colour_tints_the_head_on_reflection(on: On) {
    let material = "color = 0, roughness = 0, specular = 0.5, specular_color = [0, 2, 100]";
    for degrees in [0.0, 70.0] {
        let scene = format!(
            "{}environment.color = 1\n{FLOOR}material = {{ {material} }}",
            from_angle(degrees)
        );
        let picture = render(on, &scene, "--integrator path --size 2x2 --spp 4");
        assert_floor(material, &picture, 1e-5, |_, _| {
            [0.0, 0.08, 1.0].map(|head_on| 0.5 * schlick(head_on, degrees))
        });
    }
}

fn a_polished_coat_reflects_by_fresnel(on: On) {
    for degrees in [0.0, 75.0] {
        let scene = format!(
            "{}environment.color = 1\n{FLOOR}material = {{ color = [0, 0.5, 1], clearcoat = 0.8 }}",
            from_angle(degrees)
        );
        let picture = render(on, &scene, "--integrator path --size 2x2 --spp 1024");
        let coat = 0.8 * schlick(0.04, degrees);
        assert_floor("coat", &picture, 2e-3, |_, _| {
            [0.0, 0.5, 1.0].map(|base| coat + (1.0 - coat) * base)
        });
    }
    let scene = format!(
        "{FROM_ABOVE}environment.color = 1\n{FLOOR}material = {{ color = 0, clearcoat = 1 }}"
    );
    assert_floor(
        "ao",
        &render(on, &scene, "--integrator ao --size 2x2"),
        1e-4,
        |_, _| [0.04; 3],
    );
}

/// A sun of unit irradiance at some angle from the normal, on the camera's side if that is positive.
fn sun(degrees: f64) -> String {
    let (sin, cos) = degrees.to_radians().sin_cos();
    format!(
        "directional_light = [{{ direction = [{}, {}, 0], intensity = 1 }}]\n",
        -sin, -cos
    )
}

fn a_rough_coat_has_the_highlight_of_ggx(on: On) {
    let (view, light, alpha) = (50_f64, -30_f64, 0.25_f64);
    let scene = format!(
        "{}{}{FLOOR}material = {{ color = 0, clearcoat = 0.8, clearcoat_roughness = 0.5 }}",
        from_angle(view),
        sun(light)
    );
    let tilt = ((view + light) / 2.0).to_radians();
    let facets = 1.0
        / (PI * alpha * alpha * tilt.cos().powi(4) * (1.0 + (tilt.tan() / alpha).powi(2)).powi(2));
    let lambda = |degrees: f64| ((alpha * degrees.to_radians().tan()).hypot(1.0) - 1.0) / 2.0;
    let expected = 0.8 * schlick(0.04, (view - light) / 2.0) * facets
        / ((1.0 + lambda(view) + lambda(light)) * 4.0 * view.to_radians().cos());
    let picture = render(on, &scene, "--integrator path --size 2x2 --spp 1");
    assert_floor("coat", &picture, 1e-4 * expected, |_, _| [expected; 3]);
}

fn sheen_follows_its_specification(on: On) {
    for (view, light, roughness) in [
        (70_f64, 40_f64, 0.5_f64),
        (20.0, 75.0, 1.0),
        (65.0, -10.0, 0.7),
    ] {
        let scene = format!(
            "{}{}{FLOOR}material = {{ color = 0, sheen = [1, 0.5, 0], sheen_roughness = {roughness} }}",
            from_angle(view),
            sun(light)
        );
        let alpha = roughness * roughness;
        let fibres = (2.0 + 1.0 / alpha)
            * ((view + light) / 2.0).to_radians().sin().powf(1.0 / alpha)
            / (2.0 * PI);
        let [a, b, c, d, e] = [
            (21.5473, 25.3245),
            (3.82987, 3.32435),
            (0.19823, 0.16801),
            (-1.9776, -1.27393),
            (-4.32054, -4.85967),
        ]
        .map(|(rough, smooth): (f64, f64)| rough + (smooth - rough) * (1.0 - alpha).powi(2));
        let fit = |x: f64| a / (1.0 + b * x.powf(c)) + d * x + e;
        let lambda = |degrees: f64| match degrees.to_radians().cos() {
            cosine @ ..0.5 => fit(cosine).exp(),
            cosine => (2.0 * fit(0.5) - fit(1.0 - cosine)).exp(),
        };
        let expected =
            fibres / ((1.0 + lambda(view) + lambda(light)) * 4.0 * view.to_radians().cos());
        let picture = render(on, &scene, "--integrator path --size 2x2 --spp 1");
        assert_floor("sheen", &picture, 1e-4 * expected, |_, _| {
            [expected, expected / 2.0, 0.0]
        });
    }
}

const AMBER: &str = "transmission = 1, attenuation_color = [0.8, 0.5, 0], attenuation_distance = 2";

fn left_after(distance: f64) -> [f64; 3] {
    [0.8_f64, 0.5, 0.0].map(|left| left.powf(distance / 2.0))
}

/// Of the light that enters a slab, some goes to and fro inside it.
fn glass_absorbs_with_depth(on: On) {
    // The larger one is in another render space, and the camera starts inside the last.
    for (depth, top, crossings) in [(1.0, 0.0, 2), (5.0, 0.0, 2), (3.0, 1.0, 1)] {
        let slab = format!(
            "box = [{{ min = [-9, {}, -9], max = [9, {top}, 9], material = {{ {AMBER} }} }}]",
            top - depth
        );
        let card = format!(
            "{FLOOR}scale = 3\ntranslate = [0, -6, 0]\nmaterial = {{ color = 0, emission = 1 }}"
        );
        let seen = if crossings == 2 { depth } else { depth - 0.5 };
        for integrator in INTEGRATORS {
            // Only a path knows that radiance is higher inside glass.
            let squeeze = if crossings == 1 && integrator == "path" {
                2.25
            } else {
                1.0
            };
            let picture = render(
                on,
                &format!("{FROM_ABOVE}{slab}\n{card}"),
                &format!("--integrator {integrator} --size 2x2 --spp 2048"),
            );
            assert_floor(integrator, &picture, 3e-3, |_, _| {
                let (first, whole) = (left_after(seen), left_after(depth));
                [0, 1, 2].map(|index| {
                    squeeze * 0.96_f64.powi(crossings) * first[index]
                        / (1.0 - (0.04 * whole[index]).powi(2))
                })
            });
        }
    }
}

/// Light comes down to a card inside a liquid that does not bend it, and goes up again.
fn what_lies_in_glass_is_tinted_by_its_own_depth(on: On) {
    let liquid = format!(
        "box = [{{ min = [-9, -9, -9], max = [9, 0.25, 9], material = {{ {AMBER}, ior = 1 }} }}]"
    );
    let card = format!("{FLOOR}translate = [0, -1, 0]\nmaterial.color = 1");
    let lamp = format!(
        "point_light = [{{ position = [0, -0.5, 0], intensity = {} }}]",
        PI / 4.0
    );
    for (light, distance, strength) in [(sun(0.0), 2.5, 1.0 / PI), (lamp, 1.75, 1.0)] {
        for integrator in INTEGRATORS {
            let scene = format!("{}{light}\n{liquid}\n{card}", from_angle(0.0));
            let picture = render(
                on,
                &scene,
                &format!("--integrator {integrator} --size 2x2 --depth 2"),
            );
            assert_floor(integrator, &picture, 1e-3, |_, _| {
                left_after(distance).map(|left| left * strength)
            });
        }
    }
}

fn the_library_reaches_each_layer() {
    let red = [0.8, 0.1, 0.1];
    let cases = [
        (Material::unlit(red), "unlit = true"),
        (
            Material::matt(red).with_sheen([0.0, 0.0, 1.0], 0.4),
            "sheen = [0, 0, 1], sheen_roughness = 0.4",
        ),
        (
            Material::matt(red).with_clearcoat(0.9, 0.2),
            "clearcoat = 0.9, clearcoat_roughness = 0.2",
        ),
        (
            Material::plastic(red, 0.3).with_specular_color([0.0, 3.0, 0.0]),
            "roughness = 0.3, specular_color = [0, 3, 0]",
        ),
        (
            Material::glass(red, 1.5)
                .with_roughness(0.3)
                .with_attenuation([0.5; 3], 2.0),
            "transmission = 1, roughness = 0.3, attenuation_color = 0.5, attenuation_distance = 2",
        ),
    ];
    let options = RenderOptions::new()
        .size(8, 8)
        .spp(4)
        .integrator(gridray::Integrator::Path);
    for (material, keys) in cases {
        let mut scene = Scene::new();
        scene.add_sphere([0.0; 3].into(), 1.0, &material).unwrap();
        let image = Tracer::new(&gridray::Device::cpu(), scene)
            .unwrap()
            .render(&options)
            .unwrap();
        let text = format!(
            "sphere = [{{ radius = 1, material = {{ color = [0.8, 0.1, 0.1], {keys} }} }}]"
        );
        let picture = render(On::Cpu, &text, "--integrator path --size 8x8 --spp 4");
        assert!(image.pixels() == picture.pixels, "{keys}");
    }
}

fn mistakes_are_named() {
    for (keys, words) in [
        ("attenuation_color = 0.5", "only solid glass absorbs"),
        (
            "transmission = 1, attenuation_distance = 1",
            "attenuation_color",
        ),
        ("sheen = 2", "from 0 to 1"),
    ] {
        let scene = format!("{FLOOR}material = {{ {keys} }}");
        crate::support::sandbox::Sandbox::with("bad.toml", scene)
            .run("info bad.toml")
            .fails(1, words);
    }
    let bad = Material::glass([1.0; 3], 1.5).with_attenuation([0.5; 3], 0.0);
    let error = Scene::new()
        .add_sphere([0.0; 3].into(), 1.0, &bad)
        .unwrap_err();
    assert!(error.to_string().contains("distance"), "{error}");
}
