//! Splitting far-apart detail into clusters, each of which gets its own render space and grid.
//!
//! Only connected pieces are kept apart, since a seam between two spaces would leak.

use std::collections::{BinaryHeap, HashMap};

use rayon::prelude::*;

use super::SAMPLES;
use crate::scene::{Bounds, Geometry, Shape};

/// A grid resolves shapes down to this share of its width. Smaller ones crowd its finest cells, and
/// f32 loses their shape.
const FINEST: f64 = 1.0 / 8192.0;
/// Something is large beside a box if it spans this share of it.
const LARGE: f64 = 0.25;
/// So many large primitives, such as a floor, stay with the detail as outliers of its grid.
pub const FEW: usize = 16;
/// A cluster costs about as much to build as this many primitives.
const PRIMITIVES_PER_CLUSTER: usize = 2048;
/// A connected piece of so many primitives is an object and no stray, and may have a cluster to itself.
const SMALLEST_MESH: usize = 8;
/// A piece of so many primitives is something to look at. Smaller ones may be trimmings, such as the screws in a
/// room.
const SMALLEST_SUBJECT: usize = 8192;
const MOST_CLUSTERS: usize = 16_384;

pub fn width(bounds: &Bounds) -> f64 {
    bounds.size().max()
}

pub fn is_large(bounds: &Bounds, whole: &Bounds) -> bool {
    width(bounds) > LARGE * width(whole)
}

/// Whether one grid over `whole` resolves most of some shapes, given the widths of a sample of them.
pub fn resolves(whole: &Bounds, widths: impl Iterator<Item = f64>) -> bool {
    let finest = FINEST * width(whole);
    let votes = widths
        .filter(|&width| width > 0.0)
        .map(|width| if width < finest { -1 } else { 1 });
    votes.sum::<i64>() >= 0
}

/// The boxes of some of a geometry's own shapes.
pub fn sample(geometry: &Geometry) -> Vec<Bounds> {
    let count = geometry.primitive_count();
    let shapes = (0..count).step_by(count.div_ceil(SAMPLES as usize).max(1));
    shapes.map(|shape| geometry.shape(shape).bounds()).collect()
}

/// The shapes of each cluster of a geometry, or nothing if one grid over `whole` serves it. Small shapes
/// that are spread evenly need no clusters, unless f32 would lose them.
pub fn of_geometry(geometry: &Geometry, whole: &Bounds) -> Option<Vec<Vec<u32>>> {
    /// So many times smaller than [`FINEST`], a shape has few bits left.
    const LOST: f64 = 32.0;
    let sample = sample(geometry);
    if resolves(whole, sample.iter().map(width))
        || (resolves(whole, sample.iter().map(|own| LOST * width(own)))
            && !is_crowded(geometry, whole, &sample))
    {
        return None;
    }
    let points = Vec::from_iter(geometry.positions.iter().map(|&point| point.into()));
    let edges = geometry.triangles.iter().map(|triangle| triangle.corners);
    let roots = connect(&points, edges.flat_map(|[a, b, c]| [[a, b], [a, c]]));
    let label = |(index, shape)| match shape {
        Shape::Triangle(triangle, _) => roots[triangle.corners[0] as usize] as usize,
        _ => roots.len() + index,
    };
    let labels: Vec<_> = geometry.shapes().enumerate().map(label).collect();
    let boxes: Vec<_> = geometry.shapes().map(Shape::bounds).collect();
    Some(split(&boxes, &labels)).filter(|clusters| clusters.len() > 1)
}

/// Whether most of the sampled shapes would share one of the finest cells with many others.
fn is_crowded(geometry: &Geometry, whole: &Bounds, sample: &[Bounds]) -> bool {
    const MANY: u32 = 16;
    let cell = |bounds: &Bounds| {
        ((bounds.center() - whole.min) / (FINEST * width(whole))).map(|x| x as i32)
    };
    let mut counts = HashMap::<_, u32>::from_iter(sample.iter().map(|own| (cell(own), 0)));
    for shape in 0..geometry.primitive_count() {
        counts
            .entry(cell(&geometry.shape(shape).bounds()))
            .and_modify(|count| *count += 1);
    }
    2 * sample
        .iter()
        .filter(|own| counts[&cell(own)] > MANY)
        .count()
        > sample.len()
}

/// For each point, the lowest number of any point that `edges` or an equal position join it to.
pub fn connect(points: &[[f64; 3]], edges: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..points.len() as u32).collect();
    fn root(parents: &mut [u32], mut point: u32) -> u32 {
        while parents[point as usize] != point {
            parents[point as usize] = parents[parents[point as usize] as usize];
            point = parents[point as usize];
        }
        point
    }
    let place = |&point: &u32| points[point as usize].map(|value| (value + 0.0).to_bits());
    let mut sorted = parents.clone();
    sorted.par_sort_unstable_by_key(place);
    let equals = sorted
        .array_windows()
        .filter(|[a, b]| place(a) == place(b))
        .copied();
    for ends in edges.chain(equals) {
        let [a, b] = ends.map(|end| root(&mut parents, end));
        parents[a.max(b) as usize] = a.min(b);
    }
    (0..points.len() as u32)
        .map(|point| root(&mut parents, point))
        .collect()
}

/// A connected piece.
#[derive(Clone, Copy)]
struct Component {
    label: usize,
    bounds: Bounds,
    primitives: usize,
    /// The geometric mean of its primitives' widths.
    detail: f64,
}

/// The primitives of each cluster, in rising order. Those with the same label stay together.
pub fn split(boxes: &[Bounds], labels: &[usize]) -> Vec<Vec<u32>> {
    let mut by_label: Vec<u32> = (0..boxes.len() as u32).collect();
    by_label.par_sort_by_key(|&primitive| labels[primitive as usize]);
    let members: Vec<_> = by_label
        .chunk_by(|&a, &b| labels[a as usize] == labels[b as usize])
        .collect();
    let component = |(label, primitives): (usize, &&[u32])| {
        let boxes = primitives
            .iter()
            .map(|&primitive| boxes[primitive as usize]);
        // Exponents, unlike logarithms, add up to the same on every machine.
        let exponents = boxes
            .clone()
            .map(|bounds| width(&bounds).to_bits() >> 52)
            .filter(|&exponent| exponent > 0);
        let (sum, count) =
            exponents.fold((0, 0), |(sum, count), exponent| (sum + exponent, count + 1));
        Component {
            label,
            bounds: boxes
                .reduce(Bounds::union)
                .expect("a component has a primitive"),
            primitives: primitives.len(),
            detail: f64::from_bits((sum / u64::max(count, 1)) << 52),
        }
    };

    // The fullest set is split first, in case the clusters run out.
    let meshes = members.iter().filter(|own| own.len() >= SMALLEST_MESH);
    let most = (boxes.len() / PRIMITIVES_PER_CLUSTER + meshes.count()).clamp(64, MOST_CLUSTERS);
    let mut sets: Vec<Vec<_>> = vec![members.par_iter().enumerate().map(component).collect()];
    let mut open = BinaryHeap::from([(boxes.len(), 0)]);
    while let Some((_, index)) = open.pop().filter(|_| sets.len() < most) {
        if let Some((first, second)) = divide(&sets[index]) {
            open.extend([
                (primitives(&first), index),
                (primitives(&second), sets.len()),
            ]);
            sets[index] = first;
            sets.push(second);
        }
    }
    let cluster = |set: &Vec<Component>| {
        let mut primitives: Vec<_> = set
            .iter()
            .flat_map(|component| members[component.label])
            .copied()
            .collect();
        primitives.par_sort_unstable();
        primitives
    };
    sets.iter()
        .filter(|set| !set.is_empty())
        .map(cluster)
        .collect()
}

fn primitives(set: &[Component]) -> usize {
    set.iter().map(|component| component.primitives).sum()
}

fn bounds_of(set: &[Component]) -> Option<Bounds> {
    set.iter()
        .map(|component| component.bounds)
        .reduce(Bounds::union)
}

/// Whether a grid over the set resolves all but a few of its primitives, or all but the trimmings of a rich
/// scene. Rays seldom meet those, and two levels would slow down every ray.
fn fits(set: &[Component]) -> bool {
    let finest = bounds_of(set).map_or(0.0, |whole| FINEST * width(&whole));
    let pieces = (set.iter())
        .filter(|piece| piece.detail > 0.0 && piece.detail < finest)
        .map(|piece| piece.primitives);
    let (all, unresolved) = (primitives(set), pieces.clone().sum::<usize>());
    let is_rich = all - unresolved >= (all / 8).max(2 * SMALLEST_SUBJECT);
    8 * unresolved <= all || (is_rich && pieces.max() < Some(SMALLEST_SUBJECT))
}

/// Two smaller sets, if this one needs and allows that.
fn divide(set: &[Component]) -> Option<(Vec<Component>, Vec<Component>)> {
    let whole = bounds_of(set).filter(|_| !fits(set))?;
    let (large, small): (Vec<_>, Vec<_>) = set
        .iter()
        .partition(|component| is_large(&component.bounds, &whole));
    if small.is_empty() || (primitives(&large) <= FEW && fits(&small)) {
        return None;
    } else if !large.is_empty() {
        return Some((large, small));
    }
    // All are small, so some lie on either side of the middle.
    let axis = whole.size().imax();
    Some(
        set.iter()
            .partition(|component| component.bounds.center()[axis] < whole.center()[axis]),
    )
}
