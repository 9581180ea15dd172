//! The size of the spheres that stand for points, from the distances between them.

use nalgebra::Point3;
use rayon::prelude::*;

use super::{Result, capacity};
use gridray_scene::{Bounds, Geometry, Sphere};

/// The radius over the spacing. Neighbours overlap a little, so that a scan reads as a surface.
const RADIUS_PER_SPACING: f64 = 0.6;
/// How many points are asked for the distances to their neighbours: one for each bit of a `u64`,
/// less one for an odd number.
const SAMPLES: usize = 63;
/// How many distances each sample keeps. The spacing is found among so many repeats of a scan.
const NEIGHBOURS: usize = 12;
/// Neighbours are repeats of one point if all others are this many times farther away.
const REPEAT_GAP: f64 = 8.0;
/// How many points around a sample in the file are searched first, for a bound on its distances.
const WINDOW: usize = 1024;
/// How many slices each axis is cut into, to find the samples near a point.
const SLICES: usize = 256;

/// Gives the spheres the radius that [`into_spheres`] would.
pub fn fit_radius(spheres: &mut [Sphere]) {
    let centers: Vec<_> = spheres.iter().map(|sphere| sphere.center).collect();
    let radius = radius(&centers);
    spheres.iter_mut().for_each(|sphere| sphere.radius = radius);
}

/// Turns the vertices of a file with no faces into the spheres of one object, with material 0.
pub fn into_spheres(geometry: &mut Geometry, name: String) -> Result<()> {
    let points = std::mem::take(&mut geometry.positions);
    let radius = radius(&points);
    let sphere = |(face, &center)| Sphere {
        center,
        radius,
        material: 0,
        object: 0,
        face: face as u32,
    };
    *geometry = Geometry {
        spheres: capacity::collect(points.par_iter().enumerate().map(sphere), "points")?,
        sphere_colors: std::mem::take(&mut geometry.colors),
        objects: vec![name],
        ..Geometry::default()
    };
    Ok(())
}

/// The warning for so many points that are left out because a coordinate is not finite.
pub fn without_position(count: usize) -> String {
    match count {
        1 => "1 point has no position (a coordinate is not finite), and is left out".to_owned(),
        _ => format!(
            "{count} points have no position (a coordinate is not finite), and are left out"
        ),
    }
}

/// The radius at which the points of a scan close up. Points that nearly coincide, as where scans
/// overlap, count as one.
pub fn radius(points: &[Point3<f64>]) -> f64 {
    let (distances, width) = median_distances(points);
    // A gap as wide as the cloud lies between separate objects.
    let beyond_repeats = (distances.array_windows())
        .rfind(|&&[near, far]| far > REPEAT_GAP * near && far <= width / 2.0)
        .map(|[_, far]| far);
    RADIUS_PER_SPACING * beyond_repeats.or(distances.first()).unwrap_or(&1.0)
}

/// The same for a survey, whose points lie nearer along a scan line than from one line to the next.
pub fn radius_in_survey(points: &[Point3<f64>]) -> f64 {
    RADIUS_PER_SPACING
        * median_distances(points)
            .0
            .iter()
            .take(5)
            .next_back()
            .unwrap_or(&1.0)
}

/// The median distance from a point to the nearest different one, or 1 if there is none.
pub fn nearest_distance(points: &[Point3<f64>]) -> f64 {
    median_distances(points).0.first().copied().unwrap_or(1.0)
}

/// The medians, which outliers do not move, of the least, the second least and the further
/// distances from a sample to other points. The diagonal of the samples' bounds comes too.
fn median_distances(points: &[Point3<f64>]) -> (Vec<f64>, f64) {
    let mut samples = samples(points);
    let Some(bounds) = (samples.iter().map(|it| Bounds::of_point(it.point))).reduce(Bounds::union)
    else {
        return (Vec::new(), 0.0);
    };
    // Each block tightens the samples' bounds, so that the next and larger one is quicker.
    let (mut rest, mut length) = (points, 16 * WINDOW);
    while !rest.is_empty() {
        let block;
        (block, rest) = rest.split_at(length.min(rest.len()));
        length *= 4;
        let slices = Slices::new(&samples, bounds);
        let search = |chunk: &[Point3<f64>]| {
            let mut samples = samples.clone();
            for point in chunk {
                let mut near = slices.samples_near(point);
                while near != 0 {
                    samples[near.trailing_zeros() as usize].meet(point);
                    near &= near - 1;
                }
            }
            samples
        };
        for found in Vec::from_par_iter(block.par_chunks(16 * WINDOW).map(search)) {
            for (sample, found) in samples.iter_mut().zip(found) {
                (found.squares.into_iter()).for_each(|square| sample.insert(square));
            }
        }
    }
    let median = |rank: usize| {
        let mut squares: Vec<_> = samples.iter().map(|sample| sample.squares[rank]).collect();
        squares.sort_by(f64::total_cmp);
        Some(squares[squares.len() / 2].sqrt()).filter(|distance| distance.is_finite())
    };
    let medians = (0..NEIGHBOURS).map_while(median).collect();
    (medians, bounds.size().norm())
}

/// Different points from all over the list. Scanners store each hole as the same point, which must
/// not outvote the real ones.
fn samples(points: &[Point3<f64>]) -> Vec<Sample> {
    let count = SAMPLES.min(points.len());
    let start = |k: usize| k * points.len() / count;
    let mut samples: Vec<Sample> = Vec::new();
    for k in 0..count {
        // A stretch makes up for those before it that had no new point.
        for at in start(k)..start(k + 1) {
            if samples.len() > k {
                break;
            } else if samples.iter().any(|sample| sample.point == points[at]) {
                continue;
            }
            let mut sample = Sample {
                point: points[at],
                squares: [f64::INFINITY; NEIGHBOURS],
            };
            let window = points[at.saturating_sub(WINDOW / 2)..].iter().take(WINDOW);
            window.for_each(|point| sample.meet(point));
            samples.push(sample);
        }
    }
    samples
}

#[derive(Clone)]
struct Sample {
    point: Point3<f64>,
    /// The least squared distances above 0 so far, each once and in rising order.
    squares: [f64; NEIGHBOURS],
}

impl Sample {
    #[inline]
    fn meet(&mut self, other: &Point3<f64>) {
        let from = &self.point;
        let (x, y, z) = (other.x - from.x, other.y - from.y, other.z - from.z);
        self.insert(x * x + y * y + z * z);
    }

    #[inline]
    fn insert(&mut self, square: f64) {
        if square < self.squares[NEIGHBOURS - 1] && square > 0.0 && !self.squares.contains(&square)
        {
            let rank = self.squares.partition_point(|&less| less < square);
            self.squares.copy_within(rank..NEIGHBOURS - 1, rank + 1);
            self.squares[rank] = square;
        }
    }
}

/// Rules out most samples for most points, so that one pass serves all samples in any order of points.
struct Slices {
    origin: [f64; 3],
    per_unit: [f64; 3],
    /// For each slice of each axis, a bit for each sample whose bound reaches into it.
    masks: [[u64; SLICES]; 3],
}

impl Slices {
    fn new(samples: &[Sample], bounds: Bounds) -> Self {
        let per_unit = |size: f64| (SLICES as f64 / size).min(f64::MAX);
        let mut slices = Self {
            origin: bounds.min.into(),
            per_unit: bounds.size().map(per_unit).into(),
            masks: [[0; SLICES]; 3],
        };
        for (k, sample) in samples.iter().enumerate() {
            let reach = sample.squares[NEIGHBOURS - 1].sqrt();
            for axis in 0..3 {
                let [first, last] =
                    [-reach, reach].map(|offset| slices.slice(axis, sample.point[axis] + offset));
                slices.masks[axis][first..=last]
                    .iter_mut()
                    .for_each(|mask| *mask |= 1 << k);
            }
        }
        slices
    }

    #[inline]
    fn slice(&self, axis: usize, coordinate: f64) -> usize {
        (((coordinate - self.origin[axis]) * self.per_unit[axis]) as u32 as usize).min(SLICES - 1)
    }

    #[inline]
    fn samples_near(&self, point: &Point3<f64>) -> u64 {
        let mask = |axis: usize, coordinate| self.masks[axis][self.slice(axis, coordinate)];
        mask(0, point.x) & mask(1, point.y) & mask(2, point.z)
    }
}
