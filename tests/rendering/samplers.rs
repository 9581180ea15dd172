//! The samplers of numbers, directions and materials against their densities.

use std::f32::consts::FRAC_1_PI;
use std::f64::consts::PI;

use gridray_kernels::material::{BsdfParams, Ggx, LayeredBsdf, Layers};
use gridray_kernels::math::{Vec3, hash};
use gridray_kernels::sampling::{Distribution1D, GuideTables, Sampler, cumulate, unit, warp};
use gridray_kernels::slice::Slice;

use crate::chi_square::{LIMIT, on_sphere, on_square};
use crate::finish::{Finish, GLASS, PLASTIC, WHITE, view};
use crate::support::harness::Test;
use crate::tests;

pub fn tests() -> Vec<Test> {
    tests![
        the_harness_finds_a_density_that_is_off_by_a_tenth,
        sobol_draws_are_even_and_independent,
        warps_follow_their_densities,
        a_table_follows_its_weights,
        a_guide_table_changes_no_pick,
        visible_normals_follow_their_density,
        materials_follow_their_densities,
        layers_follow_their_densities,
    ]
}

#[track_caller]
pub fn assert_fits(what: &str, excess: f64) {
    assert!(
        excess < LIMIT,
        "{what}: χ² is {excess:.1} standard deviations too high"
    );
}

fn square(bits: [u32; 4]) -> [f32; 2] {
    [unit(bits[0]), unit(bits[1])]
}

fn the_harness_finds_a_density_that_is_off_by_a_tenth() {
    let tilted = |way: Vec3| way.z.max(0.0) * FRAC_1_PI * (1.0 + 0.1 * way.x);
    assert!(on_sphere(|bits| Some(warp::cosine(square(bits))), tilted) > LIMIT);
}

fn sobol_draws_are_even_and_independent() {
    let assert_even = |what: &str, point: &dyn Fn(u32) -> [f32; 2]| {
        let mut indices = 0..;
        assert_fits(
            what,
            on_square(|_| Some(point(indices.next()?).map(f64::from)), |_| 1.0),
        );
    };
    let of_pixel = |index: u32, seed| Sampler::new(seed, [index % 512, index / 512], 3);
    assert_even("across pixels", &|index| of_pixel(index, 0).square(0));
    assert_even("two seeds", &|index| {
        [0, 1].map(|seed| of_pixel(index, seed).square(0)[0])
    });
    assert_even("two draws", &|index| {
        [2, 3].map(|draw| of_pixel(index, 0).square(draw)[1])
    });
    assert_even("neighbours", &|index| {
        [0, 1].map(|step| of_pixel(index + step, 0).square(0)[0])
    });
    let of_sample = |index: u32| Sampler::new(0, [index / 256, 0], index % 256);
    assert_even("two draws of few pixels", &|index| {
        [4, 5].map(|draw| of_sample(index).square(draw)[0])
    });
}

fn warps_follow_their_densities() {
    let cosine = on_sphere(
        |bits| Some(warp::cosine(square(bits))),
        |way| way.z.max(0.0) * FRAC_1_PI,
    );
    assert_fits("cosine", cosine);
    for height in [0.1, 1.0, 2.0] {
        let density = |way: Vec3| f32::from(way.z > 1.0 - height) * warp::cap_density(height);
        assert_fits(
            "cap",
            on_sphere(|bits| Some(warp::cap(square(bits), height)), density),
        );
    }
    let disc = |bits| Some(warp::disc(square(bits)).map(|x| 0.5 + f64::from(x) / 2.0));
    assert_fits(
        "disc",
        on_square(disc, |[x, y]| {
            f64::from((x - 0.5).hypot(y - 0.5) < 0.5) * 4.0 / PI
        }),
    );
    let triangle = |bits| Some(warp::triangle(square(bits)).map(f64::from));
    assert_fits(
        "triangle",
        on_square(triangle, |[u, v]| f64::from(u + v < 1.0) * 2.0),
    );
    let ramp = |bits| Some([warp::ramp(square(bits)[0], 3.0, 1.0), square(bits)[1]].map(f64::from));
    assert_fits("ramp", on_square(ramp, |[u, _]| 1.5 - u));
}

fn a_table_follows_its_weights() {
    let weights = [0.0, 1.0, 5.0, 0.0, 0.25, 9.75, 4.0, 0.0];
    let ends: Vec<_> = cumulate(&weights).collect();
    let sample = |bits: [u32; 4]| {
        let pick = Distribution1D::whole(Slice::from_slice(&ends)).pick(bits[0]);
        assert!((f64::from(pick.chance) - weights[pick.index as usize] / 20.0).abs() < 1e-7);
        Some([(pick.index as f32 + unit(bits[1])) / 8.0, pick.rest].map(f64::from))
    };
    assert_fits(
        "table",
        on_square(sample, |[x, _]| weights[(x * 8.0) as usize] * 8.0 / 20.0),
    );
}

/// The right item is the first whose share ends beyond the place, which a scan finds.
fn a_guide_table_changes_no_pick() {
    let weights: [&[f64]; 4] = [
        &[1.0],
        &[1.0; 12],
        &[0.0, 1.0, 5.0, 0.0, 0.0, 0.25, 1e9, 4.0, 0.0],
        &[0.0; 7],
    ];
    let all = weights.map(|weights| Vec::from_iter(cumulate(weights)));
    let distributions = (all.each_ref()).map(|ends| Distribution1D::whole(Slice::from_slice(ends)));
    for parts in [1, 3, 4, 250] {
        let items = Vec::from_iter(
            distributions
                .iter()
                .flat_map(|&own| GuideTables::table(own, parts)),
        );
        let guides = GuideTables {
            items: Slice::from_slice(&items),
            parts,
        };
        for (table, (ends, distribution)) in (0..).zip(all.iter().zip(distributions)) {
            let part_ends =
                (1..=u64::from(parts)).map(|part| ((part << 32) / u64::from(parts)) as u32);
            let edges = part_ends.chain(ends.iter().map(|end| end << 1));
            let near = edges.flat_map(|edge| (-2..=2).map(move |by| edge.wrapping_add_signed(by)));
            for bits in near.chain((0..1000).map(hash)) {
                let pick = distribution.pick_among(guides.around(table, bits), bits);
                let right = ends.iter().position(|&end| end > bits >> 1);
                assert_eq!(Some(pick.index as usize), right, "{bits} among {ends:?}");
            }
        }
    }
}

fn visible_normals_follow_their_density() {
    for (roughness, cosine) in [(0.4, 0.95), (0.6, 0.1), (1.0, 0.5)] {
        let (ggx, view) = (Ggx::new(roughness), view(cosine));
        let density = |normal: Vec3| {
            f32::from(normal.z > 0.0)
                * view.dot(&normal).max(0.0)
                * ggx.visible_density(view, normal)
        };
        assert_fits(
            "GGX",
            on_sphere(|bits| Some(ggx.visible_normal(view, square(bits))), density),
        );
    }
}

fn materials_follow_their_densities() {
    let rough = BsdfParams {
        roughness: 0.6,
        specular: 1.0,
        color: Vec3::new(0.8, 0.4, 0.1),
        ..WHITE
    };
    let glass = BsdfParams {
        transmission: 1.0,
        ..rough
    };
    let cases = [
        ("matt", WHITE, true),
        ("plastic", rough, true),
        (
            "polished plastic",
            BsdfParams {
                roughness: 0.0,
                ..rough
            },
            true,
        ),
        (
            "metal",
            BsdfParams {
                metallic: 1.0,
                ..rough
            },
            true,
        ),
        (
            "the roughest metal",
            BsdfParams {
                metallic: 1.0,
                roughness: 1.0,
                ..rough
            },
            true,
        ),
        (
            "out of the roughest glass",
            BsdfParams {
                roughness: 1.0,
                ..glass
            },
            false,
        ),
        ("into glass", glass, true),
        ("out of glass", glass, false),
        ("thin glass", BsdfParams { thin: 1, ..glass }, true),
        (
            "mixture",
            BsdfParams {
                metallic: 0.3,
                transmission: 0.5,
                specular: 0.5,
                ..rough
            },
            false,
        ),
    ];
    for (name, finish, is_entering) in cases {
        for cosine in [0.9, 0.3] {
            let bsdf = Finish::from(finish).bsdf(cosine, is_entering);
            assert_follows_its_density(&format!("{name} at {cosine}"), &bsdf);
        }
    }
}

fn layers_follow_their_densities() {
    let sheen = Layers {
        sheen: Vec3::new(0.9, 0.2, 0.5),
        sheen_roughness: 0.5,
        ..Layers::NONE
    };
    let coat = Layers {
        clearcoat: 0.8,
        clearcoat_roughness: 0.5,
        ..Layers::NONE
    };
    let tinted = Layers {
        specular_color: Vec3::new(0.9, 0.5, 0.1),
        ..Layers::NONE
    };
    let all = Layers {
        clearcoat: 1.0,
        clearcoat_roughness: 0.6,
        specular_color: Vec3::new(6.0, 1.0, 0.0),
        ..sheen
    };
    let (plastic, glass) = (
        BsdfParams {
            roughness: 0.6,
            ..PLASTIC
        },
        BsdfParams {
            roughness: 0.7,
            ..GLASS
        },
    );
    let tilted = Vec3::new(0.36, 0.48, 0.8);
    for (name, params, layers, coat_normal) in [
        ("sheen", WHITE, sheen, Vec3::z()),
        ("a coat", plastic, coat, Vec3::z()),
        ("a tilted coat", plastic, coat, tilted),
        (
            "a polished coat",
            plastic,
            Layers {
                clearcoat_roughness: 0.0,
                ..coat
            },
            Vec3::z(),
        ),
        (
            "a specular colour",
            BsdfParams {
                ior: 1e8,
                ..plastic
            },
            tinted,
            Vec3::z(),
        ),
        ("all on glass", glass, all, tilted),
    ] {
        for cosine in [0.9, 0.3] {
            let bsdf = Finish { params, layers }.bsdf_under(coat_normal, cosine, true);
            assert_follows_its_density(&format!("{name} at {cosine}"), &bsdf);
        }
    }
}

#[track_caller]
fn assert_follows_its_density(what: &str, bsdf: &LayeredBsdf) {
    let sample = |bits: [u32; 4]| {
        let more = |draw: u32| [0, 1].map(|axis| unit(hash(hash(2 * draw + axis) ^ bits[3])));
        let scattered = bsdf.sample(unit(bits[2]), square(bits), more)?;
        (scattered.density > 0.0).then_some(scattered.direction)
    };
    assert_fits(what, on_sphere(sample, |way| bsdf.respond(way).density));
}
