//! Validating a built grid against overlaps that are worked out here, in f64, by clipping.

use gridray::internals::accel::DeviceGrid;
use gridray::internals::accel::GridKind;
use gridray_kernels::grid::{Cell, Lattice, LeafHead, ReferenceList};
use gridray_kernels::shapes::{Content, Primitive};
use gridray_kernels::slice::Slice;
use rayon::prelude::*;

use crate::scenes::{RECIPES, Recipe, Sample, blob, hills};
use crate::stage::{GRIDS, NESTED, Stage};
use crate::support::exact::{self, Shape, Vector};
use crate::support::harness::{On, Test};
use crate::support::random::{Random, seeds};
use crate::tests;

pub fn tests() -> Vec<Test> {
    let test = |(name, recipe)| {
        Test::new(format!("structure::is_valid::{name}"), move || {
            is_valid(recipe)
        })
    };
    let mut tests = tests![cells_are_flat_only_over_flat_triangles];
    tests.extend(RECIPES.map(test));
    tests
}

/// A cell without children: the box that a ray may skip once it has tested the primitives.
#[derive(Debug, PartialEq)]
pub struct Leaf {
    /// In lattice units.
    reach: [[u32; 3]; 2],
    /// Sorted.
    primitives: Vec<u32>,
}

/// Every leaf that a walk can come to, found by descending as a walk does.
pub fn leaves(grid: &DeviceGrid) -> Vec<Leaf> {
    let (cells, lists) = (grid.cells.to_vec().unwrap(), grid.lists.to_vec().unwrap());
    let references = grid.references.to_vec().unwrap();
    let leaf = |reach, mut list: ReferenceList| {
        let mut primitives = Vec::new();
        while !list.is_empty() {
            primitives.push(list.pop(&Slice::from_slice(&references)));
        }
        primitives.sort_unstable();
        Leaf { reach, primitives }
    };
    let ([x, y, z], shift) = (grid.layout.size, grid.layout.shift);
    let corners = (0..x * y * z)
        .map(|index| [index % x, index / x % y, index / x / y].map(|cell| cell << shift));
    if grid.kind == GridKind::Uniform {
        let reaches = corners.map(|corner| [corner, corner.map(|low| low + (1 << shift))]);
        return reaches
            .zip(lists)
            .map(|(reach, list)| leaf(reach, list))
            .collect();
    }
    // A cube whose opposite corners are in the same leaf is that leaf. Any other is halved.
    let (root, mut found) = (grid.view().root, Vec::new());
    let at =
        |point: [u32; 3]| root.descend(&Slice::from_slice(&cells), point.map(Lattice::wall_bits));
    let reach = |cell: Cell| {
        [
            cell.reach().map(|span| span.start()),
            cell.reach().map(|span| span.end()),
        ]
    };
    let mut cubes: Vec<_> = corners.map(|corner| (corner, 1u32 << shift)).collect();
    while let Some((corner, width)) = cubes.pop() {
        let last = corner.map(|low| low + width - 1);
        let cell = at(corner);
        if cell == at(last) {
            let [low, high] = reach(cell);
            assert!(
                (0..3).all(|i| low[i] <= corner[i] && last[i] < high[i]),
                "{corner:?} is outside its reach"
            );
            found.push(leaf([low, high], cell.list()));
        } else {
            let half = width / 2;
            cubes.extend((0..8).map(|octant| {
                (
                    [0, 1, 2].map(|i| corner[i] + half * (octant >> i & 1)),
                    half,
                )
            }));
        }
    }
    found
}

fn is_valid(recipe: Recipe) {
    let device = On::Cpu.open();
    for seed in seeds(2) {
        let sample = Sample::new(recipe, seed, &mut Random::new(seed));
        let stage = Stage::new(exact::geometry(&sample.shapes));
        for options in GRIDS {
            let built = stage.build(&device, options);
            let (grid, context) = (built.grid(), format!("seed {seed}, {options:?}"));
            let summary = grid.summary();
            // A grid of one cell is the least there is.
            assert!(
                summary.bytes <= options.memory.unwrap_or(u64::MAX) || summary.top_level == [1; 3],
                "{summary:?}"
            );
            let parts = parts(&sample, &stage, &grid.layout.lattice);
            let end = Vector::from(
                grid.layout
                    .size
                    .map(|cells| f64::from(cells << grid.layout.shift)),
            );
            for Part { shape, .. } in parts
                .iter()
                .filter(|part| !matches!(part.shape, Shape::Cone(..)))
            {
                let [low, high] = shape.bounds();
                assert!(
                    low.min() > 0.0 && (end - high).min() > 0.0,
                    "{context}: {shape:?} sticks out"
                );
            }
            leaves(grid)
                .par_iter()
                .for_each(|leaf| check_leaf(leaf, &parts, &context));
            if grid.has_slabs {
                check_slabs(grid, &parts, &context);
            }
        }
    }
}

fn cells_are_flat_only_over_flat_triangles() {
    let flattening = |shapes: &[Shape]| {
        let built = Stage::new(exact::geometry(shapes)).build(&On::Cpu.open(), NESTED);
        let scale = built.grid().layout.lattice.scale;
        scale.max() / scale.min()
    };
    let random = &mut Random::new(0);
    let mut ground = hills(random);
    assert!(flattening(&ground) > 2.0);
    ground.push(Shape::Sphere(Vector::zeros(), 0.1));
    assert_eq!(flattening(&ground), 1.0);
    assert_eq!(flattening(&blob(random, 3, 0.2)), 1.0);
}

/// A shape in lattice units, and the primitive that it belongs to.
struct Part {
    primitive: u32,
    shape: Shape,
    bounds: [[f64; 3]; 2],
}

/// The scene's own f64 shapes, less those that stay outside the grid.
fn parts(sample: &Sample, stage: &Stage, lattice: &Lattice) -> Vec<Part> {
    let (geometry, packed) = (&stage.scene.geometry, &stage.packed);
    let corner = lattice
        .offset
        .cast::<f64>()
        .add_scalar(-f64::from(Lattice::START));
    let (shapes, scale) = (
        packed.shapes(),
        lattice.scale.cast::<f64>() * packed.space.scale,
    );
    let mut parts = Vec::new();
    for primitive in
        (0..shapes.primitive_count()).filter(|&primitive| shapes.outlier_index(primitive).is_none())
    {
        let faces = match shapes.classify(Content::Anything, primitive) {
            Primitive::Pair(pair) => {
                let halves = packed.triangle_sources[2 * pair as usize..][..2].iter();
                halves
                    .map(|half| geometry.triangles[half.triangle() as usize].face)
                    .collect()
            }
            Primitive::Sphere(index) => vec![geometry.spheres[index as usize].face],
            Primitive::Cone(index) => vec![geometry.cones[index as usize].face],
        };
        parts.extend(faces.into_iter().map(|face| {
            let centred = sample.shapes[face as usize].placed(1.0, -packed.space.center.coords);
            let shape = match centred {
                Shape::Triangle(corners) => {
                    Shape::Triangle(corners.map(|point| point.component_mul(&scale) + corner))
                }
                round => {
                    assert_eq!(scale.min(), scale.max());
                    round.placed(scale.x, corner)
                }
            };
            Part {
                primitive,
                shape,
                bounds: shape.bounds().map(Into::into),
            }
        }));
    }
    parts
}

fn check_leaf(leaf: &Leaf, parts: &[Part], context: &str) {
    assert!(
        leaf.primitives.is_sorted_by(|a, b| a < b),
        "{context}: {leaf:?} lists a primitive twice"
    );
    let grown = |by: f64| {
        [
            leaf.reach[0].map(|low| f64::from(low) - by),
            leaf.reach[1].map(|high| f64::from(high) + by),
        ]
    };
    // The build may lose a quarter of its margin to its own rounding.
    let (needed, allowed) = (grown(0.75 * f64::from(Lattice::MARGIN)), grown(1.0));
    let is_near = |part: &Part, [low, high]: &[[f64; 3]; 2]| {
        let [least, most] = &part.bounds;
        least[0] <= high[0]
            && least[1] <= high[1]
            && least[2] <= high[2]
            && most[0] >= low[0]
            && most[1] >= low[1]
            && most[2] >= low[2]
    };
    let mut unexplained = leaf.primitives.clone();
    for part in parts.iter().filter(|part| is_near(part, &allowed)) {
        if leaf.primitives.binary_search(&part.primitive).is_ok() {
            unexplained.retain(|&primitive| primitive != part.primitive);
        } else {
            assert!(
                !enters(&part.shape, needed.map(Vector::from)),
                "{context}: {leaf:?} lacks {:?}",
                part.shape
            );
        }
    }
    assert!(
        unexplained.is_empty(),
        "{context}: {unexplained:?} are nowhere near {leaf:?}"
    );
}

/// Each leaf's slab holds its triangles with a margin, and all of space if it has another shape.
fn check_slabs(grid: &DeviceGrid, parts: &[Part], context: &str) {
    let (cells, references) = (
        grid.cells.to_vec().unwrap(),
        grid.references.to_vec().unwrap(),
    );
    let references = Slice::from_slice(&references);
    for cell in cells
        .into_iter()
        .filter(|cell| !cell.is_link() && !cell.list().is_empty())
    {
        let mut list = cell.list();
        let slab = LeafHead::of(list, &references).slab();
        let normal = slab.normal.cast::<f64>();
        let margin = 0.75 * f64::from(Lattice::MARGIN) * normal.abs().sum();
        let holds = |point: Vector| {
            let height =
                normal.dot(&point.add_scalar(Lattice::START.into())) - f64::from(slab.offset);
            height.abs() + margin <= 1.0
        };
        while !list.is_empty() {
            let primitive = list.pop(&references);
            let first = parts.partition_point(|part| part.primitive < primitive);
            for part in parts[first..]
                .iter()
                .take_while(|part| part.primitive == primitive)
            {
                let is_held = match part.shape {
                    Shape::Triangle(corners) => corners.into_iter().all(holds),
                    _ => holds(Vector::zeros()) && normal.norm() < 1e-9,
                };
                assert!(is_held, "{context}: {slab:?} lacks {:?}", part.shape);
            }
        }
    }
}

/// Whether some of the surface is in the box. A cone is judged by some of its straight lines.
fn enters(shape: &Shape, [low, high]: [Vector; 2]) -> bool {
    const LINES: u32 = 48;
    match *shape {
        Shape::Triangle(corners) => survives_clipping(corners.to_vec(), low, high),
        Shape::Sphere(center, radius) => {
            let (nearest, farthest) = (
                center.sup(&low).inf(&high) - center,
                (center - low).sup(&(high - center)),
            );
            nearest.norm() <= radius && radius <= farthest.norm()
        }
        Shape::Cone([base, apex], _) if base == apex => false,
        Shape::Cone(..) if shape.distance((low + high) / 2.0) > (high - low).norm() / 2.0 => false,
        Shape::Cone(..) => (0..LINES).any(|line| {
            let ends = [0.0, 1.0].map(|end| shape.point(end, f64::from(line) / f64::from(LINES)));
            survives_clipping(ends.to_vec(), low, high)
        }),
    }
}

/// Sutherland and Hodgman's clipping of a convex polygon.
fn survives_clipping(mut polygon: Vec<Vector>, low: Vector, high: Vector) -> bool {
    for side in 0..6 {
        let axis = side % 3;
        let depth = |point: &Vector| {
            if side < 3 {
                point[axis] - low[axis]
            } else {
                high[axis] - point[axis]
            }
        };
        let mut kept = Vec::new();
        for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
            if depth(from) >= 0.0 {
                kept.push(*from);
            }
            if depth(from) * depth(to) < 0.0 {
                kept.push(from.lerp(to, depth(from) / (depth(from) - depth(to))));
            }
        }
        polygon = kept;
    }
    !polygon.is_empty()
}
