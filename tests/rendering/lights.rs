//! A plane under each kind of light, against closed forms.

use std::f64::consts::PI;

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, assert_floor, device_tests, render};

pub fn tests() -> Vec<Test> {
    device_tests![
        points_follow_the_inverse_square,
        a_spot_fades_between_its_cones,
        a_sun_has_a_soft_shadow,
        a_glowing_ball_acts_as_a_point,
        a_glowing_panel_follows_its_form_factor,
        a_sky_image_lights_from_where_it_is_bright,
        a_ball_shuts_out_ambient_light_within_its_range,
        a_pane_lets_lamps_through,
        lights_without_a_size_pass_solid_glass,
        lights_with_a_size_keep_their_caustics,
    ]
}

/// Checks the irradiance on a floor of albedo ½ under every integrator.
#[track_caller]
fn assert_irradiance(
    on: On,
    lights: &str,
    spp: u32,
    tolerance: f64,
    irradiance: impl Fn(f64, f64) -> f64,
) {
    for integrator in INTEGRATORS {
        let scene = format!("{FROM_ABOVE}{lights}\n{FLOOR}material.color = 0.5");
        let picture = render(
            on,
            &scene,
            &format!("--integrator {integrator} --size 8x8 --spp {spp}"),
        );
        assert_floor(integrator, &picture, tolerance, |x, z| {
            [0.5 / PI * irradiance(x, z); 3]
        });
    }
}

/// From a point of unit intensity.
fn from_point([light_x, height, light_z]: [f64; 3], x: f64, z: f64) -> f64 {
    height / (light_x - x).hypot(light_z - z).hypot(height).powi(3)
}

fn points_follow_the_inverse_square(on: On) {
    let lights = "point_light = [{ position = [1, 2, -0.5], intensity = 9 }, { position = [-1, 1, 0], intensity = 2 }, { position = [0, -1, 0], intensity = 5 }]";
    assert_irradiance(on, lights, 32768, 1e-3, |x, z| {
        9.0 * from_point([1.0, 2.0, -0.5], x, z) + 2.0 * from_point([-1.0, 1.0, 0.0], x, z)
    });
}

fn a_spot_fades_between_its_cones(on: On) {
    let lights = "spot_light = [{ position = [0.2, 1, 0], at = [0.2, 0, 0], intensity = 3, angle = 45, inner_angle = 20 }]";
    let [outer, inner] = [45f64, 20.0].map(|angle| angle.to_radians().cos());
    assert_irradiance(on, lights, 2048, 1e-3, |x, z| {
        let fade = (1.0 / (x - 0.2).hypot(z).hypot(1.0) - outer) / (inner - outer);
        3.0 * from_point([0.2, 1.0, 0.0], x, z) * fade.clamp(0.0, 1.0).powi(2)
    });
}

/// Seen along the normal, the sun is a disc of which a straight edge hides a segment.
fn a_sun_has_a_soft_shadow(on: On) {
    let lights = "directional_light = [{ direction = [0, -1, 0], intensity = 4, angle = 10 }]
        triangle = [{ vertices = [[0, 8, -20], [0, 8, 20], [20, 8, 0]], material.color = 0 }]";
    assert_irradiance(on, lights, 8192, 5e-3, |x, _| {
        let edge = (x / (8.0 * 5f64.to_radians().tan())).clamp(-1.0, 1.0);
        4.0 * (edge.acos() - edge * (1.0 - edge * edge).sqrt()) / PI
    });
}

fn a_glowing_ball_acts_as_a_point(on: On) {
    let lights = "sphere = [{ center = [0.5, 1.5, 0], radius = 0.8, material = { color = 0, emission = 3 } }]";
    assert_irradiance(on, lights, 2048, 3e-3, |x, z| {
        3.0 * PI * 0.64 * from_point([0.5, 1.5, 0.0], x, z)
    });
}

fn a_glowing_panel_follows_its_form_factor(on: On) {
    let panel = |rest: &str| {
        format!(
            "mesh = [{{ vertices = [[0, 1, -1], [2, 1, -1], [2, 1, 0.5], [0, 1, 0.5]], {rest}, color = 0, emission = 2 }} }}]"
        )
    };
    // Of a rectangle one unit up, with a corner straight above.
    let corner = |a: f64, b: f64| {
        let side = |a: f64, b: f64| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
        (side(a, b) + side(b, a)) / 2.0
    };
    let irradiance = |x: f64, z: f64| {
        2.0 * (corner(2.0 - x, 0.5 - z) - corner(-x, 0.5 - z) - corner(2.0 - x, -1.0 - z)
            + corner(-x, -1.0 - z))
    };
    assert_irradiance(
        on,
        &panel("faces = [[0, 1, 2, 3]], material = { one_sided = true"),
        4096,
        3e-3,
        irradiance,
    );
    assert_irradiance(
        on,
        &panel("faces = [[3, 2, 1, 0]], material = { one_sided = false"),
        4096,
        3e-3,
        irradiance,
    );
    assert_irradiance(
        on,
        &panel("faces = [[3, 2, 1, 0]], material = { one_sided = true"),
        16,
        0.0,
        |_, _| 0.0,
    );
}

/// The sky's radiance is 1 + x, so a plane with normal n gets π + ⅔ π n.x.
fn a_sky_image_lights_from_where_it_is_bright(on: On) {
    let radiance = |index: u32| {
        let (around, down) = (
            2.0 * PI * ((f64::from(index % 128) + 0.5) / 128.0 - 0.5),
            PI * (f64::from(index / 128) + 0.5) / 64.0,
        );
        ((1.0 + down.sin() * around.sin()) as f32).to_le_bytes()
    };
    let sandbox = Sandbox::with(
        "sky.pfm",
        b"Pf\n128 64\n-1.0\n"
            .iter()
            .copied()
            .chain((0..128 * 64).flat_map(radiance))
            .collect::<Vec<_>>(),
    );
    // A quarter turn about y takes +x to -z.
    for (rotation, from, toward) in [(0, "1,0,0", 1.0), (0, "-1,0,0", -1.0), (90, "0,0,-1", 1.0)] {
        sandbox.write("scene.toml", format!("environment = {{ image = 'sky.pfm', rotation = {rotation} }}\nbox = [{{ size = 1, material.color = 0.5 }}]"));
        let view = format!("scene.toml --from {from} --size 4x4 --orthographic=0.5");
        for integrator in ["ao", "path"] {
            let picture = sandbox.render(
                on,
                &format!("{view} --at 0,0,0 --spp 4096 --integrator {integrator}"),
            );
            assert_floor(integrator, &picture, 5e-3, |_, _| {
                [0.5 * (1.0 + 2.0 / 3.0 * toward); 3]
            });
        }
        let away = from.replace('1', "2");
        for integrator in INTEGRATORS {
            let picture = sandbox.render(
                on,
                &format!("{view} --at {away} --spp 1 --integrator {integrator}"),
            );
            assert_floor(integrator, &picture, 2e-3, |_, _| [1.0 + toward; 3]);
        }
    }
}

fn a_ball_shuts_out_ambient_light_within_its_range(on: On) {
    let scene = format!(
        "{FROM_ABOVE}environment.color = 1\nsphere = [{{ center = [0, 2, 0], radius = 1.2, material.color = 0 }}]\n{FLOOR}material.color = 0.5"
    );
    let shaded = |x, z| [0.5 * (1.0 - 1.44 * from_point([0.0, 2.0, 0.0], x, z)); 3];
    for flags in ["ao", "ao --ao-range 3", "path"] {
        assert_floor(
            flags,
            &render(
                on,
                &scene,
                &format!("--size 8x8 --spp 2048 --integrator {flags}"),
            ),
            4e-3,
            shaded,
        );
    }
    let near = render(on, &scene, "--size 8x8 --integrator ao --ao-range 0.79");
    assert_floor("out of range", &near, 1e-6, |_, _| [0.5; 3]);
}

/// Both ways of finding the glowing ball pass the pane, and must still add up to one.
fn a_pane_lets_lamps_through(on: On) {
    let scene = format!(
        "{FROM_ABOVE}point_light = [{{ position = [-1.5, 1, 0], intensity = 3 }}]
        sphere = [{{ center = [1, 2, 0], radius = 1, material = {{ color = 0, emission = 3 }} }}]
        disc = [{{ center = [0, 0.9, 0], radius = 9, material = {{ color = 0.6, transmission = 1, ior = 1 }} }}]
        {FLOOR}material.color = 0.5"
    );
    let irradiance = |x, z| {
        3.0 * PI * from_point([1.0, 2.0, 0.0], x, z) + 3.0 * from_point([-1.5, 1.0, 0.0], x, z)
    };
    for integrator in ["ao", "path"] {
        let picture = render(
            on,
            &scene,
            &format!("--integrator {integrator} --size 4x4 --spp 16384"),
        );
        assert_floor(integrator, &picture, 2e-3, |x, z| {
            [0.6 * 0.5 / PI * irradiance(x, z); 3]
        });
    }
}

/// The share of light that passes into glass of index 1.5, at an angle with this cosine.
fn into_glass(cosine: f64) -> f64 {
    let bent = (1.0 - (1.0 - cosine * cosine) / 2.25).sqrt();
    let polarised = |a: f64, b: f64| ((a - b) / (a + b)).powi(2) / 2.0;
    1.0 - polarised(cosine, 1.5 * bent) - polarised(bent, 1.5 * cosine)
}

fn slab(height: u32, material: &str) -> String {
    format!(
        "box = [{{ min = [-99, {height}, -99], max = [99, {height}.01, 99], material = {{ transmission = 1, {material} }} }}]"
    )
}

/// The floor is so dark that what the slab mirrors of it does not count. More depth adds no light.
fn lights_without_a_size_pass_solid_glass(on: On) {
    let point = "position = [0, 2, 0], intensity = 400";
    let from_above = |x: f64, z: f64| {
        (
            2.0 / x.hypot(z).hypot(2.0),
            400.0 * from_point([0.0, 2.0, 0.0], x, z),
        )
    };
    type Light<'a> = &'a dyn Fn(f64, f64) -> (f64, f64);
    let cases: [(String, Light); 3] = [
        (format!("point_light = [{{ {point} }}]"), &from_above),
        (
            format!("spot_light = [{{ {point}, at = [0, 0, 0], angle = 80 }}]"),
            &from_above,
        ),
        (
            "directional_light = [{ direction = [0.96, -0.28, 0], intensity = 400 }]".into(),
            &|_, _| (0.28, 112.0),
        ),
    ];
    for (light, arriving) in cases {
        let scene = format!(
            "{FROM_ABOVE}{light}\n{}\n{FLOOR}material.color = 0.01",
            slab(1, "color = [1, 0.5, 0]")
        );
        let picture = render(on, &scene, "--integrator path --size 4x4 --spp 256");
        assert_floor(&light, &picture, 1e-3, |x, z| {
            let (cosine, irradiance) = arriving(x, z);
            [1.0, 0.5, 0.0].map(|tint| 0.01 / PI * irradiance * (tint * into_glass(cosine)).powi(2))
        });
    }
}

/// A sun with a size is found by refraction alone, so it too counts once, and a ball gathers its light.
fn lights_with_a_size_keep_their_caustics(on: On) {
    let sun = "directional_light = [{ direction = [0, -1, 0], intensity = 6.28319, angle = 30 }]
        point_light = [{ position = [0, -9, 0], intensity = 1e-3 }]";
    let scene = |glass: &str| format!("{FROM_ABOVE}{sun}\n{glass}\n{FLOOR}material.color = 0.5");
    let picture = render(
        on,
        &scene(&slab(9, "color = 1")),
        "--integrator path --size 4x4 --spp 8192",
    );
    assert!((picture.mean() - 0.96 / 1.04).abs() < 0.01, "{picture:?}");
    let ball = "sphere = [{ center = [0, 1.5, 0], radius = 0.95, material.transmission = 1 }]";
    let picture = render(on, &scene(ball), "--integrator path --size 5x5 --spp 4096");
    let [focus, shadow] = [2, 4].map(|x| picture.at(x, 2)[0]);
    assert!(focus > 2.0 && shadow < 0.7, "{focus}, {shadow}");
}
