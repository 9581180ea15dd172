//! Energy: none is made, and a white surface loses none. The film drops a NaN, so here one shows
//! as a loss.

use std::sync::LazyLock;

use gridray_kernels::material::{Albedo, AlbedoTable, Bsdf, BsdfParams};
use gridray_kernels::math::Vec3;
use gridray_kernels::sampling::Sampler;
use gridray_kernels::slice::Slice;

use crate::support::harness::{On, Test};
use crate::{FLOOR, FROM_ABOVE, INTEGRATORS, assert_floor, device_tests, render, tests};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        white_shapes_vanish_in_an_even_sky,
        polished_shapes_vanish_even_at_grazing_angles,
        a_glowing_room_sums_its_bounces,
        empty_lights_and_black_textures_change_nothing,
    ];
    tests.extend(tests![no_material_gains_energy_or_gives_a_nan]);
    tests
}

pub const WHITE: BsdfParams = BsdfParams {
    color: Vec3::new(1.0, 1.0, 1.0),
    metallic: 0.0,
    tint: Vec3::new(1.0, 1.0, 1.0),
    transmission: 0.0,
    roughness: 1.0,
    specular: 0.0,
    ior: 1.5,
    thin: 0,
};

pub static ALBEDOS: LazyLock<Vec<Albedo>> =
    LazyLock::new(|| (0..AlbedoTable::LEN).map(AlbedoTable::entry).collect());

pub fn view(cosine: f32) -> Vec3 {
    Vec3::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine)
}

/// The share of light that a surface scatters, without what refraction does to radiance.
fn albedo(finish: &BsdfParams, cosine: f32, is_entering: bool) -> f64 {
    const SAMPLES: u32 = 1 << 13;
    let bsdf = Bsdf::new(
        finish,
        view(cosine),
        is_entering,
        &AlbedoTable(Slice::from_slice(&ALBEDOS)),
    );
    let weight = |sample| {
        let sampler = Sampler::new(5, [0; 2], sample);
        let scattered = bsdf.sample(sampler.square(0)[0], sampler.square(1))?;
        assert!(
            scattered.direction.norm().is_finite() && scattered.density.is_finite(),
            "{finish:?}: {scattered:?}"
        );
        Some(f64::from(scattered.weight.x / scattered.squeeze))
    };
    (0..SAMPLES).filter_map(weight).sum::<f64>() / f64::from(SAMPLES)
}

fn no_material_gains_energy_or_gives_a_nan() {
    /// Three times the noise of the estimate.
    const NOISE: f64 = 3e-3;
    let coated = BsdfParams {
        specular: 1.0,
        ..WHITE
    };
    let glass = BsdfParams {
        transmission: 1.0,
        ..coated
    };
    let finishes = [
        coated,
        BsdfParams { ior: 4.0, ..coated },
        BsdfParams {
            metallic: 1.0,
            ..coated
        },
        glass,
        BsdfParams {
            ior: 1.002,
            specular: 0.0,
            ..glass
        },
        BsdfParams { thin: 1, ..glass },
        BsdfParams {
            metallic: 0.4,
            transmission: 0.5,
            specular: 0.7,
            ..WHITE
        },
    ];
    for finish in finishes {
        for roughness in [0.0, 0.032, 0.05, 0.11, 0.3, 0.6, 1.0] {
            for cosine in [1.0, 0.7, 0.3, 0.1, 0.02, 0.001] {
                for is_entering in [true, false] {
                    let finish = BsdfParams {
                        roughness,
                        ..finish
                    };
                    let albedo = albedo(&finish, cosine, is_entering);
                    // Light that rough facets scatter twice is lost.
                    let least = if roughness == 0.0 { 1.0 - NOISE } else { 0.0 };
                    assert!(
                        (least..=1.0 + NOISE).contains(&albedo),
                        "{finish:?} at {cosine}, {is_entering}, returns {albedo}"
                    );
                }
            }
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
