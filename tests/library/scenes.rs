//! Random scenes of the kinds that break grids. The detail of each is in the cube from -1 to 1.

use crate::support::exact::{Shape, Vector, across};
use crate::support::random::Random;

pub type Recipe = fn(&mut Random) -> Vec<Shape>;

pub const RECIPES: [(&str, Recipe); 22] = [
    ("empty", |_| Vec::new()),
    ("one_triangle", |random| {
        vec![triangle(random, Vector::zeros(), 1.0)]
    }),
    ("one_sphere", |random| {
        vec![Shape::Sphere(random.point() * 0.2, 0.8)]
    }),
    ("one_cone", |random| {
        vec![cone(random, Vector::zeros(), 1.0, 0.5)]
    }),
    ("soup", |random| scatter(random, 250, [0.02, 1.0], triangle)),
    ("flat", flat),
    ("hills", hills),
    ("long_thin_triangles", |random| {
        scatter(random, 120, [1e-5, 1e-2], sliver)
    }),
    ("closed_mesh", |random| blob(random, 3, 0.2)),
    ("stacked_boxes", stacked_boxes),
    ("clusters", clusters),
    ("even_spheres", |random| {
        scatter(random, 600, [0.03, 0.06], sphere)
    }),
    ("row_of_spheres", |_| {
        (-50..50)
            .map(|i| Shape::Sphere(Vector::x() * f64::from(i) / 64.0, 1.0 / 128.0))
            .collect()
    }),
    ("tiny_spheres", |random| {
        scatter(random, 200, [1e-6, 1e-3], sphere)
    }),
    ("thin_cones", |random| {
        scatter(random, 80, [1e-5, 1e-2], |random, at, radius| {
            cone(random, at, 1.0, radius)
        })
    }),
    ("flat_cones", |random| {
        scatter(random, 80, [1e-6, 1e-2], |random, at, height| {
            cone(random, at, height, 0.4)
        })
    }),
    ("mixed", mixed),
    ("degenerate", degenerate),
    ("duplicates", |random| {
        [0; 3]
            .map(|_| mixed(&mut Random::new(7)))
            .concat()
            .into_iter()
            .filter(|_| !random.one_in(4))
            .collect()
    }),
    ("vast_floor", |random| {
        [mixed(random), floor(-0.7, 1e5).to_vec()].concat()
    }),
    ("huge_spheres", huge_spheres),
    ("strays", strays),
];

/// A recipe's shapes, scaled and moved.
pub struct Sample {
    pub shapes: Vec<Shape>,
    /// The half side and the centre of the cube that holds the detail.
    pub scale: f64,
    pub center: Vector,
}

impl Sample {
    /// Even seeds leave the shapes in place, so that round coordinates stay round.
    pub fn new(recipe: Recipe, seed: u64, random: &mut Random) -> Self {
        let (scale, center) = if seed.is_multiple_of(2) {
            (1.0, Vector::zeros())
        } else {
            let scale = random.magnitude(1e-8, 1e8);
            (scale, random.point() * random.magnitude(0.1, 1e6) * scale)
        };
        let shapes = recipe(random)
            .iter()
            .map(|shape| shape.placed(scale, center))
            .collect();
        Self {
            shapes,
            scale,
            center,
        }
    }
}

type Maker = fn(&mut Random, Vector, f64) -> Shape;

fn scatter(random: &mut Random, count: usize, [least, most]: [f64; 2], make: Maker) -> Vec<Shape> {
    let one = |_| {
        let (at, size) = (random.point() * 0.8, random.magnitude(least, most));
        make(random, at, size)
    };
    (0..count).map(one).collect()
}

fn triangle(random: &mut Random, at: Vector, size: f64) -> Shape {
    Shape::Triangle([0; 3].map(|_| at + random.direction() * size))
}

fn sliver(random: &mut Random, at: Vector, width: f64) -> Shape {
    let end = random.point();
    Shape::Triangle([
        at,
        end,
        at.lerp(&end, random.between(0.0, 1.0)) + across(end - at)[0] * width,
    ])
}

fn sphere(_: &mut Random, at: Vector, radius: f64) -> Shape {
    Shape::Sphere(at, radius)
}

/// A cylinder, a frustum or a pointed cone, often along an axis.
fn cone(random: &mut Random, at: Vector, height: f64, radius: f64) -> Shape {
    let axis = if random.one_in(3) {
        Vector::ith(random.below(3), 1.0)
    } else {
        random.direction()
    };
    let mut radii = [radius, radius * random.pick(&[0.0, 0.4, 1.0])];
    random.shuffle(&mut radii);
    Shape::Cone([-0.5, 0.5].map(|end| at + axis * height * end), radii)
}

/// Overlapping triangles in one plane, so the grid has no thickness.
fn flat(random: &mut Random) -> Vec<Shape> {
    let mut keep = Vector::repeat(1.0);
    keep[random.below(3)] = 0.0;
    let flatten = |shape| match shape {
        Shape::Triangle(corners) => {
            Shape::Triangle(corners.map(|corner| corner.component_mul(&keep)))
        }
        other => other,
    };
    scatter(random, 200, [0.03, 0.5], triangle)
        .into_iter()
        .map(flatten)
        .collect()
}

/// Gently rolling ground across any axis, which gets flat cells.
pub fn hills(random: &mut Random) -> Vec<Shape> {
    const SIDE: u32 = 14;
    let (up, phase) = (random.below(3), random.point() * 3.0);
    let point = |i: u32, j: u32| {
        let [u, v] = [i, j].map(|step| 2.0 * f64::from(step) / f64::from(SIDE) - 1.0);
        let height = 0.03 * (4.0 * u + phase.x).sin() * (3.0 * v + phase.y).sin();
        Vector::ith(up, height) + Vector::ith((up + 1) % 3, u) + Vector::ith((up + 2) % 3, v)
    };
    let quad = |index: u32| {
        let (i, j) = (index / SIDE, index % SIDE);
        let (first, last) = (point(i, j), point(i + 1, j + 1));
        [
            [first, point(i + 1, j), last],
            [first, last, point(i, j + 1)],
        ]
        .map(Shape::Triangle)
    };
    (0..SIDE * SIDE).flat_map(quad).collect()
}

pub fn floor(height: f64, half_side: f64) -> [Shape; 2] {
    let corner = |x: f64, z: f64| Vector::new(x * half_side, height, z * half_side);
    [1.0, -1.0]
        .map(|side| Shape::Triangle([corner(-side, side), corner(side, side), corner(side, -side)]))
}

/// A closed mesh around the origin, of 8 × 4^`splits` triangles that face outwards. Its vertices
/// are up to `roughness` inside the unit sphere.
pub fn blob(random: &mut Random, splits: u32, roughness: f64) -> Vec<Shape> {
    let octant = |index: u32| {
        let [x, y, z] = [0, 1, 2]
            .map(|axis| Vector::ith(axis, if index >> axis & 1 == 0 { 1.0 } else { -1.0 }));
        if index.count_ones().is_multiple_of(2) {
            [x, y, z]
        } else {
            [x, z, y]
        }
    };
    let mut faces: Vec<_> = (0..8).map(octant).collect();
    for _ in 0..splits {
        let quarters = |[a, b, c]: [Vector; 3]| {
            let [ab, bc, ca] = [a + b, b + c, c + a].map(|sum| sum.normalize());
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        faces = faces.into_iter().flat_map(quarters).collect();
    }
    let wave = random.point() * 1e3;
    let dent = |corner: Vector| corner * (1.0 - roughness * corner.dot(&wave).sin().abs());
    faces
        .into_iter()
        .map(|face| Shape::Triangle(face.map(dent)))
        .collect()
}

/// Twelve triangles that face outwards.
pub fn cube(center: Vector, half_side: f64) -> Vec<Shape> {
    let side = |index: usize| {
        let sign = if index < 3 { 1.0 } else { -1.0 };
        let corner = |u: f64, v: f64| {
            let offset = Vector::ith(index % 3, sign)
                + Vector::ith((index + 1) % 3, u * sign)
                + Vector::ith((index + 2) % 3, v);
            center + offset * half_side
        };
        [1.0, -1.0].map(|half| {
            Shape::Triangle([
                corner(-half, -half),
                corner(half, -half),
                corner(half, half),
            ])
        })
    };
    (0..6).flat_map(side).collect()
}

/// Cubes at round coordinates, whose faces coincide with one another.
fn stacked_boxes(random: &mut Random) -> Vec<Shape> {
    let one = |_| {
        cube(
            random.point().map(|x| (x * 2.0).round() / 4.0),
            random.pick(&[0.125, 0.25]),
        )
    };
    (0..40).flat_map(one).collect()
}

/// Crowds within crowds, which fill every level of a nested grid.
fn clusters(random: &mut Random) -> Vec<Shape> {
    let center = random.point() * 0.5;
    let crowd = |scale: f64| {
        let shapes = scatter(random, 150, [0.03, 0.2], triangle);
        shapes
            .into_iter()
            .map(move |shape| shape.placed(scale, center))
    };
    [0.5, 0.05, 0.005, 0.0005]
        .into_iter()
        .flat_map(crowd)
        .collect()
}

fn mixed(random: &mut Random) -> Vec<Shape> {
    let mut shapes = blob(random, 2, 0.5);
    shapes.extend(scatter(random, 40, [0.01, 0.3], sphere));
    shapes.extend(scatter(random, 40, [0.01, 0.3], |random, at, size| {
        cone(random, at, 2.0 * size, size)
    }));
    shapes
}

/// Shapes without area, among others.
fn degenerate(random: &mut Random) -> Vec<Shape> {
    let mut shapes = scatter(random, 60, [0.1, 0.6], triangle);
    for _ in 0..10 {
        let (a, b) = (random.point(), random.point());
        shapes.extend([
            Shape::Triangle([a, a, a]),
            Shape::Triangle([a, b, b]),
            Shape::Triangle([a, a.lerp(&b, 0.5), b]),
            Shape::Sphere(a, 0.0),
            Shape::Cone([a, b], [0.0, 0.0]),
            Shape::Cone([b, b], [0.2, 0.2]),
        ]);
    }
    shapes
}

/// A planet underfoot, a dome around everything, and a far sun.
fn huge_spheres(random: &mut Random) -> Vec<Shape> {
    let radius = random.magnitude(1e2, 1e6);
    let huge = [
        Shape::Sphere(random.direction() * (radius + 0.7), radius),
        Shape::Sphere(random.point(), 1e4),
        Shape::Sphere(random.direction() * 5e3, 1e3),
    ];
    [mixed(random), huge.to_vec()].concat()
}

/// Small shapes far from the rest, and a spike that reaches out as far.
fn strays(random: &mut Random) -> Vec<Shape> {
    let mut shapes = mixed(random);
    let [a, b, c, d] = [0; 4].map(|_| random.direction() * random.magnitude(1e2, 1e5));
    shapes.extend([
        triangle(random, a, 1.0),
        Shape::Sphere(b, 1.0),
        cone(random, c, 2.0, 1.0),
        Shape::Triangle([random.point(), random.point(), d]),
    ]);
    shapes
}
