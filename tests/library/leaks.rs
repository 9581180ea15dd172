//! No ray slips between the triangles of a closed mesh.

use gridray::Ray;

use crate::device_tests;
use crate::rays::ray;
use crate::scenes::{Recipe, Sample, blob, cube};
use crate::stage::{NESTED, Stage, UNIFORM};
use crate::support::exact::{self, Shape, Vector};
use crate::support::harness::{On, Test};
use crate::support::random::{Random, seeds};

pub fn tests() -> Vec<Test> {
    device_tests![
        none_escapes_from_inside,
        none_enters_from_far_away,
        none_passes_through_the_tip_of_a_cone
    ]
}

const SMOOTH: Recipe = |random| blob(random, 3, 0.0);
const ROUGH: Recipe = |random| blob(random, 3, 0.3);
const CUBE: Recipe = |_| cube(Vector::zeros(), 0.75);
/// One vertex has strayed, so the triangles around it are outside the grid and their neighbours in.
const SPIKED: Recipe = |random| {
    let mut shapes = ROUGH(random);
    let (vertex, factor) = (
        random.pick(&shapes).point(0.0, 0.0),
        random.magnitude(1e2, 1e6),
    );
    for shape in &mut shapes {
        if let Shape::Triangle(corners) = shape {
            *corners = corners.map(|corner| {
                if corner == vertex {
                    corner * factor
                } else {
                    corner
                }
            });
        }
    }
    shapes
};
/// Far shapes, too many to leave out, make the cells and the lattice coarse.
const AMONG_FAR_DUST: Recipe = |random| {
    let dust: Vec<_> = (0..100)
        .map(|_| Shape::Sphere(random.direction() * 100.0, 1e-3))
        .collect();
    [SMOOTH(random), dust].concat()
};

/// Each corner of each triangle, and points on each edge: its middle, any, and one near its start.
fn seams(shapes: &[Shape], random: &mut Random) -> Vec<Vector> {
    let mut points = Vec::new();
    for shape in shapes {
        if let &Shape::Triangle([a, b, c]) = shape {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let shares = [
                    0.0,
                    0.5,
                    random.between(0.0, 1.0),
                    random.magnitude(1e-8, 1e-2),
                ];
                points.extend(shares.map(|share| from + (to - from) * share));
            }
        }
    }
    points
}

/// Each ray that `aim` gives for a point on a seam must hit something.
fn expect_no_leak(on: On, recipes: &[Recipe], aim: fn(&Sample, Vector, &mut Random) -> Ray) {
    let device = on.open();
    for (index, &recipe) in recipes.iter().enumerate() {
        for seed in seeds(4) {
            let random = &mut Random::new(seed);
            let mut sample = Sample::new(recipe, seed, random);
            if seed % 4 >= 2 {
                random.shuffle(&mut sample.shapes);
            }
            let seams = seams(&sample.shapes, random);
            let targets = seams.iter().cycle().take(seams.len().max(4000));
            let rays: Vec<_> = targets
                .map(|&target| aim(&sample, target, random))
                .collect();
            let stage = Stage::new(exact::geometry(&sample.shapes));
            for grid in [UNIFORM, NESTED] {
                let mut built = stage.build(&device, grid);
                let answers = built
                    .closest_hits(&rays)
                    .into_iter()
                    .zip(built.occluded(&rays));
                for (ray, (hit, is_occluded)) in rays.iter().zip(answers) {
                    assert!(
                        hit.is_some() && is_occluded,
                        "mesh {index}, seed {seed}, {grid:?}: {ray:?} leaks"
                    );
                }
            }
        }
    }
}

fn none_escapes_from_inside(on: On) {
    expect_no_leak(
        on,
        &[SMOOTH, ROUGH, CUBE, SPIKED, AMONG_FAR_DUST],
        |sample, target, random| {
            let origin = sample.center + random.point() * random.pick(&[0.0, 0.3]) * sample.scale;
            ray(origin, target - origin)
        },
    );
}

/// Each ray ends inside the mesh, so the far side cannot catch one that got through.
fn none_enters_from_far_away(on: On) {
    fn aim(sample: &Sample, target: Vector, nearest: f64, random: &mut Random) -> Ray {
        let end = sample.center + random.point() * random.pick(&[0.0, 0.3]) * sample.scale;
        let origin =
            end + (target - end).normalize() * random.magnitude(nearest, 1e8) * sample.scale;
        Ray {
            far: 1.0,
            ..ray(origin, end - origin)
        }
    }
    expect_no_leak(
        on,
        &[SMOOTH, ROUGH, CUBE, AMONG_FAR_DUST],
        |sample, target, random| aim(sample, target, 3.0, random),
    );
    // Any nearer, a ray might start inside the spike.
    expect_no_leak(on, &[SPIKED], |sample, target, random| {
        aim(sample, target, 2e6, random)
    });
}

/// Rays run along the axis, or slant by less than the side does, inwards and outwards.
fn none_passes_through_the_tip_of_a_cone(on: On) {
    let device = on.open();
    for seed in seeds(40) {
        let random = &mut Random::new(seed);
        let (tip, axis) = if seed % 2 == 0 {
            (Vector::y(), -Vector::y())
        } else {
            (random.point(), random.direction())
        };
        let (height, radius) = (random.magnitude(1e-3, 1.0), random.magnitude(1e-3, 1.0));
        let base = tip + axis * height;
        let cone = if seed % 4 < 2 {
            Shape::Cone([tip, base], [0.0, radius])
        } else {
            Shape::Cone([base, tip], [radius, 0.0])
        };
        let one = |_| {
            let slant =
                random.direction().cross(&axis) * radius / height * random.pick(&[0.0, 0.8]);
            let direction = (axis + slant).normalize() * random.pick(&[-1.0, 1.0]);
            ray(tip - direction * 2.0, direction)
        };
        let rays: Vec<_> = (0..200).map(one).collect();
        let stage = Stage::new(exact::geometry(&[cone]));
        let mut built = stage.build(&device, NESTED);
        for (ray, hit) in rays.iter().zip(built.closest_hits(&rays)) {
            assert!(
                hit.is_some_and(|hit| (hit.t - 2.0).abs() < 1e-2),
                "{cone:?}, {ray:?}: {hit:?}"
            );
        }
    }
}
