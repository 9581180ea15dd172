//! Choosing the few huge or far shapes that stay outside the grid, so that it fits the rest.

use gridray_kernels::shapes::{self, Content, Outlier, Primitive, Quadric};
use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use super::PackedGeometry;
use crate::accel::clusters;
use crate::scene::{Bounds, Geometry};

/// The longest list. Every ray checks the bounds of each.
pub const MOST_OUTLIERS: usize = 64;
/// One outlier costs about as much as a grid this many times wider than its content.
const WIDTH_PER_OUTLIER: f64 = 2.0;
/// The grid must shrink at least this much.
const LEAST_GAIN: f64 = 4.0;
const SAMPLES: usize = 1024;

/// The outliers. Shapes are numbered here as triangles, then spheres, then cones.
pub struct Selection {
    /// In rising order.
    shapes: Vec<usize>,
    /// The bounds of all other shapes.
    pub rest: Option<Bounds>,
}

impl Selection {
    pub fn new(geometry: &Geometry) -> Self {
        let count = geometry.primitive_count();
        if count == 0 {
            return Self {
                shapes: Vec::new(),
                rest: None,
            };
        }
        let farthest = farthest_reaching(geometry, typical_place(geometry));
        // A lone point has no reach, and no size for the rest to be compared with.
        let reaches: Vec<f64> = farthest
            .iter()
            .map(|&(reach, _)| reach)
            .take_while(|&reach| reach > 0.0)
            .collect();
        let tightest = reaches.last().copied().unwrap_or(1.0);
        let cost =
            |left_out: usize| left_out as f64 + reaches[left_out] / tightest / WIDTH_PER_OUTLIER;
        let left_out = (0..reaches.len())
            .filter(|&left_out| left_out == 0 || reaches[0] >= LEAST_GAIN * reaches[left_out])
            .min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
            .unwrap_or(0);

        let mut shapes: Vec<usize> = farthest[..left_out]
            .iter()
            .map(|&(_, shape)| shape)
            .collect();
        shapes.sort_unstable();
        let rest = union_of(geometry, |shape| shapes.binary_search(&shape).is_err());
        Self { shapes, rest }
    }

    /// All shapes, of which there must be few.
    pub fn all(geometry: &Geometry) -> Self {
        Self {
            shapes: (0..geometry.primitive_count()).collect(),
            rest: geometry.own_bounds(),
        }
    }

    pub fn has(&self, shape: usize) -> bool {
        self.shapes.binary_search(&shape).is_ok()
    }

    /// The bounds worth looking at. Outliers count only if they are a good part of the scene.
    pub fn subject(&self, geometry: &Geometry) -> Option<Bounds> {
        const FLOOR: usize = 2;
        let are_few = self.shapes.len() <= FLOOR.max(geometry.primitive_count() / 4);
        let subject = if are_few {
            self.rest
        } else {
            geometry.own_bounds()
        }?;
        match clusters::resolves(
            &subject,
            clusters::sample(geometry).iter().map(clusters::width),
        ) {
            true => Some(subject),
            false => without_strays(geometry)
                .filter(|it| clusters::width(it) < clusters::width(&subject))
                .or(Some(subject)),
        }
    }

    /// The outliers as kernels see them, in the order of their primitives.
    pub fn describe(&self, geometry: &Geometry, packed: &PackedGeometry) -> Vec<Outlier> {
        if self.shapes.is_empty() {
            return Vec::new();
        }
        let first_of = |pair: u32| packed.triangle_sources[2 * pair as usize].triangle() as usize;
        let pairs = (0..packed.pair_count()).filter(|&pair| self.has(first_of(pair)));
        let round = self
            .shapes
            .iter()
            .filter_map(|shape| shape.checked_sub(geometry.triangles.len()));
        let primitives = pairs.chain(round.map(|index| packed.pair_count() + index as u32));
        primitives
            .map(|primitive| describe(primitive, geometry, packed))
            .collect()
    }
}

/// The bounds of the nearer three quarters of the shapes, and of all others up to the first wide gap.
fn without_strays(geometry: &Geometry) -> Option<Bounds> {
    /// In doublings of the distance.
    const GAP: usize = 4;
    let center = typical_place(geometry);
    let ring =
        |shape: usize| (reach(&geometry.shape(shape).bounds(), center).to_bits() >> 52) as usize;
    let (mut counts, mut nearer) = (vec![0; 4096], 0);
    (0..geometry.primitive_count()).for_each(|shape| counts[ring(shape)] += 1);
    let last = counts.windows(GAP + 1).position(|rings| {
        nearer += rings[0];
        4 * nearer >= 3 * geometry.primitive_count() && rings[1..] == [0; GAP]
    })?;
    union_of(geometry, |shape| ring(shape) <= last)
}

fn reach(bounds: &Bounds, center: Point3<f64>) -> f64 {
    (bounds.max - center).max().max((center - bounds.min).max())
}

fn describe(primitive: u32, geometry: &Geometry, packed: &PackedGeometry) -> Outlier {
    let shapes = packed.shapes();
    let outlier = plain_outlier(primitive, shapes.bounds(primitive));
    match shapes.classify(Content::Anything, primitive) {
        Primitive::Pair(pair) => {
            let sources = &packed.triangle_sources[2 * pair as usize..];
            let corners = |half: usize| {
                geometry.triangles[sources[half].triangle() as usize]
                    .corners
                    .map(|corner| packed.space.exact(geometry.positions[corner as usize]))
            };
            Outlier {
                surfaces: [0, 1].map(|half| plane(corners(half))),
                ..outlier
            }
        }
        Primitive::Sphere(index) => {
            let sphere = &geometry.spheres[index as usize];
            with_sphere(
                outlier,
                packed.space.exact(sphere.center),
                sphere.radius * packed.space.scale,
            )
        }
        // Other shapes are tested as they are within the grid.
        _ => outlier,
    }
}

/// An outlier without an equation. The bounds are grown by their rounding errors.
pub fn plain_outlier(primitive: u32, shapes::Bounds { min, max }: shapes::Bounds) -> Outlier {
    let error = min.abs().sup(&max.abs()) * (8.0 * f32::EPSILON);
    Outlier {
        bounds: shapes::Bounds {
            min: min - error,
            max: max + error,
        },
        primitive,
        curvature: 0.0,
        surfaces: [Quadric::NONE; 2],
    }
}

/// Gives an outlier the equation of a sphere in render space.
pub fn with_sphere(mut outlier: Outlier, center: Vector3<f64>, radius: f64) -> Outlier {
    // For a sphere that is far rather than huge, the equation would be the less exact.
    if center.norm() < 2.0 * radius {
        let distance = (center.norm_squared() - radius * radius) / (2.0 * radius);
        outlier.curvature = radius.recip() as f32;
        outlier.surfaces[0] = Quadric {
            normal: (-center / radius).cast(),
            distance: distance as f32,
        };
    }
    outlier
}

/// The equation of a triangle in render space.
pub fn plane(mut corners: [Vector3<f64>; 3]) -> Quadric {
    // Edges from the nearest corner cancel least.
    let nearest = (0..3)
        .min_by(|&i, &j| corners[i].amax().total_cmp(&corners[j].amax()))
        .unwrap_or(0);
    corners.rotate_left(nearest);
    let [a, b, c] = corners;
    (b - a)
        .cross(&(c - a))
        .try_normalize(0.0)
        .map_or(Quadric::NONE, |normal| Quadric {
            normal: normal.cast(),
            distance: -normal.dot(&a) as f32,
        })
}

fn union_of(geometry: &Geometry, is_included: impl Fn(usize) -> bool + Sync) -> Option<Bounds> {
    let included = (0..geometry.primitive_count())
        .into_par_iter()
        .filter(|&shape| is_included(shape));
    included
        .map(|shape| geometry.shape(shape).bounds())
        .reduce_with(|a, b| a.union(b))
}

/// The median centre of the smaller half of a sample of the shapes: where the detail is.
fn typical_place(geometry: &Geometry) -> Point3<f64> {
    let count = geometry.primitive_count();
    let sampled = (0..count).step_by(count.div_ceil(SAMPLES));
    let mut sample: Vec<Bounds> = sampled
        .map(|shape| geometry.shape(shape).bounds())
        .collect();
    sample.sort_by(|a, b| (a.max - a.min).max().total_cmp(&(b.max - b.min).max()));
    // Shapes of one size all count, or the order of the file would decide.
    let middle = &sample[(sample.len() - 1) / 2];
    let largest = 2.0 * (middle.max - middle.min).max();
    sample.retain(|bounds| (bounds.max - bounds.min).max() <= largest);
    Point3::from(Vector3::from_fn(|axis, _| {
        let mut centers: Vec<f64> = sample
            .iter()
            .map(|bounds| 0.5 * (bounds.min[axis] + bounds.max[axis]))
            .collect();
        *centers
            .select_nth_unstable_by((sample.len() - 1) / 2, f64::total_cmp)
            .1
    }))
}

/// The shapes that reach farthest from `center`, with that distance, farthest first: one more
/// than can be left out.
fn farthest_reaching(geometry: &Geometry, center: Point3<f64>) -> Vec<(f64, usize)> {
    let offer = |mut farthest: Vec<(f64, usize)>, entry: (f64, usize)| {
        if farthest
            .get(MOST_OUTLIERS)
            .is_none_or(|last| entry.0 > last.0)
        {
            farthest.insert(farthest.partition_point(|other| other.0 >= entry.0), entry);
            farthest.truncate(MOST_OUTLIERS + 1);
        }
        farthest
    };
    (0..geometry.primitive_count())
        .into_par_iter()
        .map(|shape| (reach(&geometry.shape(shape).bounds(), center), shape))
        .fold(Vec::new, offer)
        .reduce(Vec::new, |earlier, later| {
            later.into_iter().fold(earlier, offer)
        })
}
