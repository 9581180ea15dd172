//! A walk finds exactly what testing every primitive finds, and that agrees with the f64 oracle.

use gridray::internals::accel::BuildOptions;
use gridray::{Hit, Ray};
use gridray_kernels::query::{
    BatchShape, CastHits, Element, Field, HitFields, RayQuery, RaySource, StridedArray,
};
use gridray_kernels::slice::SliceMut;
use gridray_kernels::trace::{General, test_every_primitive};
use rayon::prelude::*;

use crate::scenes::{RECIPES, Recipe, Sample, blob};
use crate::stage::{Built, GRIDS, NESTED, Stage, UNIFORM};
use crate::support::exact::{self, Shape, Vector, across};
use crate::support::harness::{On, Test};
use crate::support::random::{Random, seeds};
use crate::{device_tests, rays};

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        duplicates_go_to_the_lowest_face,
        a_tiny_far_sphere_keeps_its_outline
    ];
    tests.extend(crate::tests![fewer_rays_get_fewer_cells_and_the_same_hits]);
    for (name, recipe) in RECIPES {
        let same = format!("exactness::grids_equal_testing_every_primitive::{name}");
        tests.extend(Test::on_each_device(&same, move |on| {
            grids_equal_testing_every_primitive(on, recipe)
        }));
        let agree = format!("exactness::hits_agree_with_f64::{name}");
        tests.push(Test::new(agree, move || hits_agree_with_f64(recipe)));
    }
    tests
}

fn grids_equal_testing_every_primitive(on: On, recipe: Recipe) {
    let device = on.open();
    for seed in seeds(4) {
        let random = &mut Random::new(seed);
        let sample = Sample::new(recipe, seed, random);
        let stage = Stage::new(exact::geometry(&sample.shapes));
        let mut grids = GRIDS.map(|grid| stage.build(&device, grid));
        let mut rays = rays::unusable(&sample);
        let unusable = rays.len();
        rays.extend(rays::varied(&sample, 1200, random));
        for built in &grids {
            rays.extend(rays::from_walls(&sample, built, 160, random));
        }
        let mut on_cpu = stage.build(&On::Cpu.open(), NESTED);
        // A query uploads the shapes' ids.
        on_cpu.closest_hits(&[]);
        let expected: Vec<_> = rays
            .par_iter()
            .map(|ray| without_grid(&on_cpu, ray))
            .collect();
        assert!(expected[..unusable].iter().all(Option::is_none));
        assert!(sample.shapes.is_empty() || expected.iter().flatten().count() > 200);

        for (built, grid) in grids.iter_mut().zip(GRIDS) {
            let (hits, occluded, scattered) = (
                built.closest_hits(&rays),
                built.occluded(&rays),
                built.scattered(&rays),
            );
            for (index, ray) in rays.iter().enumerate() {
                let (hit, expected) = (
                    hits[index].map(|hit| (hit.t, hit.face, [hit.u, hit.v])),
                    expected[index],
                );
                let (t, is_hit) = (
                    expected.map_or(f64::INFINITY, |hit| hit.0),
                    expected.is_some(),
                );
                assert_eq!(
                    (hit, occluded[index], scattered[index]),
                    (expected, is_hit, t),
                    "seed {seed}, {grid:?}, {ray:?}"
                );
            }
        }
    }
}

fn fewer_rays_get_fewer_cells_and_the_same_hits() {
    let mut cells = [0; 6];
    for (name, recipe) in RECIPES {
        let random = &mut Random::new(1);
        let sample = Sample::new(recipe, 1, random);
        let stage = Stage::new(exact::geometry(&sample.shapes));
        let (device, rays) = (On::Cpu.open(), rays::varied(&sample, 1200, random));
        let expected = stage.build(&device, NESTED).closest_hits(&rays);
        for (cells, rays_per_shape) in cells.iter_mut().zip([0, 1, 5, 100, 500, 5000]) {
            let options = BuildOptions {
                expected_rays: Some(rays_per_shape * sample.shapes.len() as u64),
                ..BuildOptions::default()
            };
            let mut built = stage.build_as(&device, NESTED, options);
            assert!(
                built.closest_hits(&rays) == expected,
                "{name}, {rays_per_shape}"
            );
            *cells += built.grid().summary().cells;
        }
    }
    assert!(cells.is_sorted_by(|fewer, more| fewer < more), "{cells:?}");
}

/// The `t`, face and weights that the query kernel gives if it tests every primitive.
fn without_grid(on_cpu: &Built, ray: &Ray) -> Option<(f64, u32, [f32; 2])> {
    let mut words = [0_u32; 5];
    let start = words.as_mut_ptr() as u64;
    let field = |first: u64, stride| Field {
        // SAFETY: the fields lie side by side in `words`, which outlives them.
        words: unsafe { SliceMut::from_address(start + 4 * first, stride) },
        stride,
    };
    // SAFETY: each vector lies in `ray`.
    let vector = |first: *const f64| unsafe {
        StridedArray::new(
            first as u64,
            Element::F64,
            [0; BatchShape::MAX_AXES],
            [0, 8],
        )
    };
    let query = CastHits {
        scene: on_cpu.scene.view(),
        sources: on_cpu.scene.prototype(0).sources,
        space: on_cpu.scene.accel().space().for_kernels(),
        labels: gridray_kernels::slice::Slice::from_slice(&[]),
        rays: RaySource {
            near: StridedArray::constant(ray.near),
            far: StridedArray::constant(ray.far),
            reports_f64: true,
            ..RaySource::new(
                vector(ray.origin.coords.as_ptr()),
                vector(ray.direction.as_ptr()),
            )
        },
        answers: HitFields {
            t_f64: field(0, 2),
            face: field(2, 1),
            weights: field(3, 2),
            ..HitFields::NONE
        }
        .grouped(),
    };
    let (sheared, mut filter) = query.start(0, &mut ());
    let hit = test_every_primitive(&query.scene.accel.shapes, &sheared, &mut filter);
    query.finish::<General>(0, &sheared, &filter, hit);
    let [low, high, face, u, v] = words;
    hit.is_some().then(|| {
        (
            f64::from_bits(u64::from(high) << 32 | u64::from(low)),
            face,
            [u, v].map(f32::from_bits),
        )
    })
}

/// Where a ray passes within rounding of an outline, either answer is right. So a reported hit must
/// lie on its shape, and no crossing may come before it that rounding could not undo.
fn hits_agree_with_f64(recipe: Recipe) {
    let device = On::Cpu.open();
    for seed in seeds(4) {
        let random = &mut Random::new(seed);
        let sample = Sample::new(recipe, seed, random);
        let stage = Stage::new(exact::geometry(&sample.shapes));
        let rays = rays::varied(&sample, 600, random);
        let mut built = stage.build(&device, if seed % 4 < 2 { NESTED } else { UNIFORM });
        let hits = built.closest_hits(&rays);
        // Centred, the oracle keeps all its digits.
        let shapes: Vec<_> = sample
            .shapes
            .iter()
            .map(|shape| shape.placed(1.0, -sample.center))
            .collect();
        let decided = rays.par_iter().zip(hits).filter(|&(ray, hit)| {
            let ray = Ray {
                origin: ray.origin - sample.center,
                ..*ray
            };
            filter(&shapes, sample.scale, &ray, hit)
                .unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{ray:?}\n{hit:?}"))
        });
        let decided = decided.count();
        assert!(
            shapes.is_empty() || decided >= 40,
            "only {decided} rays had to hit"
        );
    }
}

/// Whether the ray had to hit something, or else why `hit` is wrong.
fn filter(shapes: &[Shape], scale: f64, ray: &Ray, hit: Option<Hit>) -> Result<bool, String> {
    let (origin, direction) = (ray.origin.coords, ray.direction);
    // A few roundings of the largest coordinate involved. A far origin adds none.
    let rounding = |shape: &Shape| {
        let [low, high] = shape.bounds();
        let magnitude = 2.0 * scale + origin.amax().min(32.0 * scale) + low.amax().max(high.amax());
        4.0 * f64::from(f32::EPSILON) * magnitude
    };
    if let Some(hit) = hit {
        let (shape, point) = (shapes[hit.face as usize], origin + direction * hit.t);
        let mut errors = vec![
            shape.distance(point),
            (ray.near - hit.t) * direction.norm(),
            (hit.t - ray.far) * direction.norm(),
        ];
        if let Shape::Triangle([a, b, c]) = shape {
            assert!(
                hit.u >= 0.0 && hit.v >= 0.0 && hit.u + hit.v <= 1.000_001,
                "{hit:?}"
            );
            // A huge or far triangle's plane says where it is hit. Rounding slides a grazing hit
            // along the ray, so there the weights alone show that the ray meets the triangle.
            if a.amax().max(b.amax()).max(c.amax()) > 4.0 * scale {
                errors[0] = (point - a).dot(&shape.normal(point)).abs();
            }
            let weighted = a + (b - a) * f64::from(hit.u) + (c - a) * f64::from(hit.v);
            errors.push((weighted - point).cross(&direction.normalize()).norm());
        }
        if !errors.iter().all(|&error| error <= rounding(&shape)) {
            return Err(format!(
                "{errors:?} exceed {} on {shape:?}",
                rounding(&shape)
            ));
        }
    }
    let mut had_to_hit = false;
    for shape in shapes {
        for [earliest, latest] in sure_crossings(shape, origin, direction, rounding(shape)) {
            if earliest > ray.near && latest < ray.far {
                had_to_hit = true;
                if !hit.is_some_and(|hit| hit.t <= latest) {
                    return Err(format!("it misses {shape:?} by {latest}"));
                }
            }
        }
    }
    Ok(had_to_hit)
}

/// The range of each crossing that the ray keeps when it is moved by `rounding` to every side.
fn sure_crossings(
    shape: &Shape,
    origin: Vector,
    direction: Vector,
    rounding: f64,
) -> Vec<[f64; 2]> {
    let mut ranges: Vec<_> = shape
        .crossings(origin, direction)
        .into_iter()
        .map(|t| [t, t])
        .collect();
    if ranges.is_empty() {
        return ranges;
    }
    let ([x, y], slack) = (across(direction), rounding / direction.norm());
    let count = ranges.len();
    let mut widen = |places: &mut dyn Iterator<Item = f64>| {
        for (range, t) in ranges.iter_mut().zip(places) {
            *range = [range[0].min(t - slack), range[1].max(t + slack)];
        }
    };
    for aside in [x + y, x - y, y - x, -x - y] {
        let moved = shape.crossings(origin + aside * rounding, direction);
        if moved.len() != count {
            return Vec::new();
        }
        widen(&mut moved.into_iter());
    }
    // Amid those rays there may be a cone's tip, which is nearer or farther than all of them.
    if let Shape::Cone(ends, _) = shape {
        for end in ends.map(|end| end - origin) {
            if end.cross(&direction.normalize()).norm() <= 2.0 * rounding {
                widen(&mut std::iter::repeat(
                    end.dot(&direction) / direction.norm_squared(),
                ));
            }
        }
    }
    ranges
}

/// Each shape is there three times, the triangles with their corners in any order.
fn duplicates_go_to_the_lowest_face(on: On) {
    let device = on.open();
    for seed in seeds(4) {
        let random = &mut Random::new(seed);
        let mut originals = blob(random, 2, 0.3);
        originals.extend([
            Shape::Sphere(Vector::x(), 0.4),
            Shape::Cone([-Vector::x(), Vector::y()], [0.3, 0.1]),
        ]);
        originals.extend(crate::scenes::floor(-0.5, if seed < 2 { 2.0 } else { 1e5 }));
        let mut copies: Vec<_> = (0..3 * originals.len()).map(|index| index / 3).collect();
        random.shuffle(&mut copies);
        let mut copy = |&original: &usize| {
            let mut shape = originals[original];
            if let Shape::Triangle(corners) = &mut shape {
                random.shuffle(corners);
            }
            shape
        };
        let stage = Stage::new(exact::geometry(
            &copies.iter().map(&mut copy).collect::<Vec<_>>(),
        ));
        let sample = Sample {
            shapes: originals,
            scale: 1.0,
            center: Vector::zeros(),
        };
        let rays = rays::varied(&sample, 2000, random);
        for grid in [UNIFORM, NESTED] {
            let mut built = stage.build(&device, grid);
            let hits = built.closest_hits(&rays);
            assert!(hits.iter().flatten().count() > 1000);
            for face in hits.iter().flatten().map(|hit| hit.face as usize) {
                let first = copies.iter().position(|&original| original == copies[face]);
                assert_eq!(
                    Some(face),
                    first,
                    "seed {seed}, {:?}",
                    sample.shapes[copies[face]]
                );
            }
        }
    }
}

/// The schoolbook quadratic in f32 loses a sphere from a few thousand radii away.
fn a_tiny_far_sphere_keeps_its_outline(on: On) {
    let (device, random) = (on.open(), &mut Random::new(0));
    let (center, radius) = (Vector::new(0.3, -0.2, 0.6), 1e-4);
    let others = [-1.0, 1.0].map(|side| Shape::Sphere(Vector::repeat(side), radius));
    let stage = Stage::new(exact::geometry(&[
        Shape::Sphere(center, radius),
        others[0],
        others[1],
    ]));
    let mut built = stage.build(&device, NESTED);
    for distance in [1.0, 1e3, 1e8] {
        for (passing, is_hit) in [(0.98, true), (1.02, false)] {
            let one = |_| {
                let direction = random.direction();
                rays::ray(
                    center + across(direction)[0] * passing * radius - direction * distance,
                    direction,
                )
            };
            let rays: Vec<_> = (0..500).map(one).collect();
            let hits = built.closest_hits(&rays);
            let wrong = hits.iter().filter(|hit| hit.is_some() != is_hit).count();
            assert_eq!(wrong, 0, "at {passing} radii, from {distance}");
        }
    }
}
