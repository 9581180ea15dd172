//! Energy: none is made, and a white surface loses none. The film drops a NaN, so here one shows
//! as a loss.

use gridray_kernels::material::{BsdfParams, Layers};
use gridray_kernels::math::Vec3;

use crate::finish::{Finish, GLASS, METAL, PLASTIC, WHITE};
use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, assert_floor, device_tests, render, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        white_shapes_vanish_in_an_even_sky,
        polished_shapes_vanish_even_at_grazing_angles,
        a_white_ball_vanishes_at_every_roughness,
        shading_normals_turn_nothing_black,
        a_glowing_room_sums_its_bounces,
        empty_lights_and_black_textures_change_nothing,
    ];
    tests.extend(tests![
        no_white_material_gains_or_loses_energy_or_gives_a_nan,
        white_layers_gain_and_lose_no_energy
    ]);
    tests
}

const COSINES: [f32; 6] = [1.0, 0.7, 0.3, 0.1, 0.02, 0.001];
/// Three times the noise of an albedo's estimate.
const NOISE: f64 = 3e-3;

/// A white surface may lose what the tables' margin takes from a diffuse layer.
#[track_caller]
fn assert_keeps_energy(finish: &Finish, may_lose: f64) {
    for (cosine, is_entering) in COSINES
        .into_iter()
        .flat_map(|cosine| [(cosine, true), (cosine, false)])
    {
        let is_kept = |albedo| (1.0 - NOISE - may_lose..=1.0 + NOISE).contains(&albedo);
        let mut albedo = finish.albedo(cosine, is_entering);
        if !is_kept(albedo) {
            // A narrow lobe needs more samples to get its noise that low.
            albedo = finish.integrate(1 << 19, cosine, is_entering, |_| 1.0);
        }
        assert!(
            is_kept(albedo),
            "{finish:?} at {cosine}, {is_entering}, returns {albedo}"
        );
    }
}

fn no_white_material_gains_or_loses_energy_or_gives_a_nan() {
    let mixture = BsdfParams {
        metallic: 0.4,
        transmission: 0.5,
        specular: 0.7,
        ..WHITE
    };
    let finishes = [
        (PLASTIC, 0.02),
        (
            BsdfParams {
                ior: 4.0,
                ..PLASTIC
            },
            0.02,
        ),
        (
            BsdfParams {
                ior: 1e8,
                color: Vec3::zeros(),
                ..PLASTIC
            },
            0.0,
        ),
        (METAL, 0.0),
        (GLASS, 0.0),
        (
            BsdfParams {
                ior: 1.002,
                specular: 0.0,
                ..GLASS
            },
            0.0,
        ),
        (BsdfParams { ior: 0.75, ..GLASS }, 0.0),
        (BsdfParams { thin: 1, ..GLASS }, 0.0),
        (mixture, 0.0),
    ];
    for (params, may_lose) in finishes {
        for roughness in [0.0, 0.032, 0.05, 0.11, 0.3, 0.6, 1.0] {
            let may_lose = if roughness == 0.0 { 0.0 } else { may_lose };
            assert_keeps_energy(
                &BsdfParams {
                    roughness,
                    ..params
                }
                .into(),
                may_lose,
            );
        }
    }
}

fn white_layers_gain_and_lose_no_energy() {
    for roughness in [0.0, 0.1, 0.25, 0.5, 1.0] {
        let sheen = Layers {
            sheen: Vec3::repeat(1.0),
            sheen_roughness: roughness,
            ..Layers::NONE
        };
        let coated = |layers| Layers {
            clearcoat: 1.0,
            clearcoat_roughness: roughness,
            ..layers
        };
        let tinted = Layers {
            specular_color: Vec3::repeat(9.0),
            ..Layers::NONE
        };
        for layers in [sheen, coated(Layers::NONE), coated(sheen), tinted] {
            for params in [WHITE, METAL, GLASS] {
                let params = BsdfParams {
                    roughness: 0.5,
                    ..params
                };
                assert_keeps_energy(&Finish { params, layers }, 0.02);
            }
        }
    }
}

/// With the default depth, and in every ring out to the rim.
fn a_white_ball_vanishes_at_every_roughness(on: On) {
    for material in [
        "metallic = 1",
        "transmission = 1",
        "transmission = 1, thin = true",
    ] {
        for roughness in [0.0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0] {
            let scene = format!("{FROM_ABOVE}environment.color = 1
                sphere = [{{ center = [0, -2, 0], radius = 1, material = {{ color = 1, roughness = {roughness}, {material} }} }}]");
            let picture = render(on, &scene, "--integrator path --size 6x6 --spp 1024");
            assert_floor(
                &format!("{material}, {roughness}"),
                &picture,
                0.02,
                |_, _| [1.0; 3],
            );
        }
    }
}

/// A normal map tilts every way and by any angle, and a coarse mesh has normals far from its faces'.
fn shading_normals_turn_nothing_black(on: On) {
    let sandbox = Sandbox::new();
    let texels = Vec::from_iter((0..64_u32).map(|index| {
        [index % 8 * 36, index / 8 * 36, 128 + index * 37 % 128, 255].map(|code| code as u8)
    }));
    image::save_buffer(
        sandbox.path("bumps.png"),
        texels.as_flattened(),
        8,
        8,
        image::ColorType::Rgba8,
    )
    .unwrap();
    for material in [
        "metallic = 1",
        "metallic = 1, roughness = 0.3",
        "roughness = 0",
        "transmission = 1, thin = true",
        "clearcoat = 1",
    ] {
        let shapes = [
            format!(
                "{FLOOR}scale = 3\nmaterial = {{ color = 1, {material}, normal_texture = 'bumps.png', clearcoat_normal_texture = 'bumps.png' }}"
            ),
            format!(
                "[[torus]]\nradius = 0.7\ntube_radius = 0.3\nsegments = 4\nmaterial = {{ color = 1, {material} }}"
            ),
        ];
        for (shape, from) in shapes
            .iter()
            .flat_map(|shape| [(shape, "0,2,0"), (shape, "0,1,4")])
        {
            sandbox.write(
                "scene.toml",
                format!("{FROM_ABOVE}environment.color = 1\n{shape}"),
            );
            let picture = sandbox.render(
                on,
                &format!("scene.toml --from {from} --integrator path --size 8x8 --spp 256"),
            );
            assert_floor(shape, &picture, 0.05, |_, _| [1.0; 3]);
        }
    }
}

/// Exact shapes, a coarse smooth mesh and a box, which all see each other.
fn shapes(material: &str) -> String {
    format!(
        "environment.color = 0.5
        camera = {{ from = [1, 2, 5], at = [0, 0, 0], fov = 40 }}
        material.white = {{ color = 1, {material} }}
        sphere = [{{ center = [-1, 0, 0], radius = 0.7, material = 'white' }}]
        torus = [{{ center = [0.8, 0.5, 0], radius = 0.6, tube_radius = 0.3, segments = 8, material = 'white' }}]
        box = [{{ min = [0, -1.2, -1], max = [1.5, -0.3, 1], material = 'white' }}]"
    )
}

fn white_shapes_vanish_in_an_even_sky(on: On) {
    let picture = render(
        on,
        &shapes("specular = 0"),
        "--integrator path --size 32x32 --spp 64 --depth 64",
    );
    assert_floor("matt", &picture, 0.01, |_, _| [0.5; 3]);
    assert!((picture.mean() - 0.5).abs() < 1e-4, "{picture:?}");
}

fn polished_shapes_vanish_even_at_grazing_angles(on: On) {
    for material in [
        "metallic = 1",
        "transmission = 1",
        "transmission = 1, thin = true",
    ] {
        // The second camera lies almost in the plane of the quad.
        for camera in [
            "from = [0, 1, 4], at = [0, 1, 0]",
            "from = [0, 1e-5, 4], at = [0, 0, 0], fov = 0.001",
        ] {
            let scene = format!(
                "environment.color = 0.5
                camera = {{ {camera} }}
                material.white = {{ color = 1, {material} }}
                sphere = [{{ center = [0, 1.1, 0], radius = 1, material = 'white' }}]
                quad = [{{ vertices = [[-9, 0, 9], [9, 0, 9], [9, 0, -9], [-9, 0, -9]], material = {{ color = 1, metallic = 1 }} }}]"
            );
            let picture = render(
                on,
                &scene,
                "--integrator path --size 24x24 --spp 64 --depth 64",
            );
            assert_floor(material, &picture, 0.02, |_, _| [0.5; 3]);
            assert!(
                (picture.mean() - 0.5).abs() < 2e-4,
                "{material}: {picture:?}"
            );
        }
    }
}

/// Walls that emit E and reflect ρ show E (1 + ρ + … + ρⁿ), whatever the room's shape.
fn a_glowing_room_sums_its_bounces(on: On) {
    let rooms = [
        "[[sphere]]\nradius = 2",
        "[[box]]\nsize = [3, 4, 5]",
        "[[cone]]\nbase = [0, -2, 0]\napex = [0, 3, 0]\nradius = 3\napex_radius = 1\ncaps = true",
    ];
    for (room, depth) in rooms.into_iter().zip([12, 3, 1]) {
        let scene = format!("{FROM_ABOVE}{room}\nmaterial = {{ color = 0.6, emission = 1 }}");
        let picture = render(
            on,
            &scene,
            &format!("--integrator path --size 16x16 --spp 256 --depth {depth}"),
        );
        let expected = (1.0 - 0.6f64.powi(depth + 1)) / 0.4;
        assert!(
            (picture.mean() / expected - 1.0).abs() < 3e-3,
            "{room}: {picture:?}, not {expected}"
        );
    }
}

fn empty_lights_and_black_textures_change_nothing(on: On) {
    let scene = format!(
        "{FROM_ABOVE}environment.color = 1
        material.lamp = {{ emission = 1000 }}
        material.unlit = {{ emission_texture.checker = [0, 0], color_texture.checker = [0, 0], roughness_texture.checker = [0, 0], normal_texture.checker = [0, 0], metallic = 1 }}
        triangle = [
            {{ vertices = [[0, 0.2, 0], [0, 0.2, 0], [0, 0.2, 0]], material = 'lamp' }},
            {{ vertices = [[-1, 0.25, 0], [0, 0.25, 0], [1, 0.25, 0]], material = 'lamp' }},
            {{ vertices = [[-1, -1, 0], [1, -1, 0], [0, -1, 1]], material = 'unlit' }},
            {{ vertices = [[-1, -1, 0], [1, -1, 0], [0, -1, 1]], material = 'unlit' }},
        ]
        point_light = [{{ position = [0, 0, 0], intensity = 0 }}]
        {FLOOR}material.color = 0.5"
    );
    for integrator in INTEGRATORS {
        let flags = format!("--integrator {integrator} --size 8x8 --spp 16");
        assert_floor(integrator, &render(on, &scene, &flags), 1e-5, |_, _| {
            [0.5; 3]
        });
        // From below, the camera sees the black material itself.
        let below = render(on, &scene, &format!("{flags} --from 0,-2,0"));
        assert!(
            below
                .pixels
                .as_flattened()
                .iter()
                .all(|value| (0.0..=1.0).contains(value)),
            "{integrator}"
        );
    }
}
