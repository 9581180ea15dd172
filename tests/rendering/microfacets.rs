//! Rough metal and glass against a random walk among Smith's microfacets, which follows light through
//! every bounce (Heitz and others, *Multiple-Scattering Microfacet BSDFs with the Smith Model*, 2016).

use std::f64::consts::TAU;

use gridray_kernels::material::BsdfParams;
use gridray_kernels::math::Vec3;

use crate::finish::{Finish, GLASS, METAL, SAMPLES, view};
use crate::support::exact::Vector;
use crate::support::harness::Test;
use crate::support::random::Random;
use crate::tests;

pub fn tests() -> Vec<Test> {
    tests![
        metal_keeps_the_light_and_colour_of_the_walk,
        glass_shares_its_light_as_the_walk_does,
        shadow_rays_see_all_that_samples_carry,
    ]
}

const ROUGHNESSES: [f32; 4] = [0.2, 0.4, 0.7, 1.0];
const COSINES: [f32; 3] = [1.0, 0.5, 0.15];

#[derive(Clone, Copy)]
enum Facets {
    /// With this head-on reflectance.
    Metal(f64),
    /// With this index on the near side over that on the far side.
    Glass(f64),
}

/// A facet that a ray along `way` meets: the normal of a point of a stretched hemisphere, chosen evenly
/// in the disc that the ray sees.
fn facet(alpha: f64, way: Vector, random: &mut Random) -> Vector {
    let stretch = |v: Vector| Vector::new(alpha * v.x, alpha * v.y, v.z).normalize();
    let back = stretch(-way);
    let side = Vector::new(-back.y, back.x, 0.0)
        .try_normalize(0.0)
        .unwrap_or(Vector::x());
    let (radius, (sin, cos)) = (
        random.between(0.0, 1.0).sqrt(),
        (TAU * random.between(0.0, 1.0)).sin_cos(),
    );
    let (across, seen) = (radius * cos, (1.0 + back.z) / 2.0);
    let up = (1.0 - seen) * (1.0 - across * across).sqrt() + seen * radius * sin;
    let out = (1.0 - across * across - up * up).max(0.0).sqrt();
    stretch(side * across + back.cross(&side) * up + back * out)
}

/// The light that leaves on the near side, and the mean cosine with which it does.
fn walk(facets: Facets, roughness: f32, cosine: f32) -> [f64; 2] {
    const WALKS: u32 = 40_000;
    let (alpha, mut random) = (f64::from(roughness).powi(2), Random::new(1));
    let (mut near, mut steepness) = (0.0, 0.0);
    for _ in 0..WALKS {
        // The height is given as the share of the surface that lies below.
        let (mut way, mut height, mut weight, mut is_near) =
            (-view(cosine).cast::<f64>(), 1.0, 1.0, true);
        loop {
            let lambda = ((alpha * way.xy().norm()).hypot(way.z) / way.z - 1.0) / 2.0;
            height /= (1.0 - random.between(0.0, 1.0)).powf(1.0 / lambda);
            if way.z > 0.0 && height >= 1.0 {
                break;
            }
            let normal = facet(alpha, way, &mut random);
            let incidence = -way.dot(&normal);
            match facets {
                Facets::Metal(head_on) => {
                    weight *= head_on + (1.0 - head_on) * (1.0 - incidence).powi(5)
                }
                Facets::Glass(ratio) => {
                    let ratio = if is_near { ratio } else { 1.0 / ratio };
                    let bent = (1.0 - ratio * ratio * (1.0 - incidence * incidence))
                        .max(0.0)
                        .sqrt();
                    let polarised = |a: f64, b: f64| ((a - b) / (a + b)).powi(2) / 2.0;
                    if random.between(0.0, 1.0)
                        > polarised(ratio * incidence, bent) + polarised(incidence, ratio * bent)
                    {
                        way = way * ratio + normal * (ratio * incidence - bent);
                        (way.z, height, is_near) = (-way.z, 1.0 - height, !is_near);
                        continue;
                    }
                }
            }
            way += normal * (2.0 * incidence);
        }
        if is_near {
            (near, steepness) = (near + weight, steepness + weight * way.z);
        }
    }
    [near / f64::from(WALKS), steepness / near]
}

fn metal_keeps_the_light_and_colour_of_the_walk() {
    for (roughness, cosine) in ROUGHNESSES
        .into_iter()
        .flat_map(|own| COSINES.map(|cosine| (own, cosine)))
    {
        for head_on in [0.1, 0.5, 0.9, 1.0] {
            let color = Vec3::repeat(head_on);
            let finish = Finish::from(BsdfParams {
                roughness,
                color,
                ..METAL
            });
            let [albedo, steepness] = walk(Facets::Metal(head_on.into()), roughness, cosine);
            let ours = finish.albedo(cosine, true);
            let our_steepness = finish.integrate(SAMPLES, cosine, true, |way| way.z) / ours;
            assert!(
                (ours - albedo).abs() < 0.025 && (our_steepness - steepness).abs() < 0.06,
                "{finish:?} at {cosine}: {ours} and {our_steepness}, not {albedo} and {steepness}"
            );
        }
    }
}

fn glass_shares_its_light_as_the_walk_does() {
    for (roughness, cosine) in ROUGHNESSES
        .into_iter()
        .flat_map(|own| COSINES.map(|cosine| (own, cosine)))
    {
        // From inside, light that bounces often is mostly caught by total reflection, which the lobes fit less well.
        for (is_entering, ratio, tolerance) in [(true, 1.0 / 1.5, 0.06), (false, 1.5, 0.13)] {
            let finish = Finish::from(BsdfParams { roughness, ..GLASS });
            let [reflected, _] = walk(Facets::Glass(ratio), roughness, cosine);
            let ours = finish.integrate(SAMPLES, cosine, is_entering, |way| f32::from(way.z > 0.0));
            assert!(
                (ours - reflected).abs() < tolerance,
                "{roughness} at {cosine}, {is_entering}: it reflects {ours}, not {reflected}"
            );
        }
    }
}

/// A sample's weight hides an error in the tables, since the value and the density share it. The value's
/// own integral does not.
fn shadow_rays_see_all_that_samples_carry() {
    const STEPS: u32 = 600;
    let thin = BsdfParams { thin: 1, ..GLASS };
    for (params, is_entering, squeeze) in [
        (METAL, true, 1.0),
        (GLASS, true, 1.0 / 2.25),
        (GLASS, false, 2.25),
        (thin, true, 1.0),
    ] {
        for (roughness, cosine) in [(0.55, 0.9), (0.75, 0.2), (1.0, 0.6)] {
            let bsdf = Finish::from(BsdfParams {
                roughness,
                ..params
            })
            .bsdf(cosine, is_entering);
            let value = |index: u32| {
                let [down, around] =
                    [index / STEPS, index % STEPS].map(|step| (step as f32 + 0.5) / STEPS as f32);
                let ((radius, z), (sin, cos)) = (
                    (down * std::f32::consts::PI).sin_cos(),
                    (around * std::f32::consts::PI).sin_cos(),
                );
                let value = bsdf
                    .respond(Vec3::new(radius * cos, radius * sin, z))
                    .value
                    .x
                    * radius;
                f64::from(if z < 0.0 { value / squeeze } else { value })
            };
            let albedo = (0..STEPS * STEPS).map(value).sum::<f64>() * TAU * TAU
                / 2.0
                / f64::from(STEPS * STEPS);
            assert!(
                (albedo - 1.0).abs() < 0.01,
                "{params:?}, {roughness} at {cosine}: {albedo}"
            );
        }
    }
}
