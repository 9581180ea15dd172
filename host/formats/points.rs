//! Point clouds, which are drawn as spheres.

use nalgebra::Point3;
use rayon::prelude::*;

use super::{Result, capacity};
use gridray_scene::{Bounds, Geometry, Sphere};

/// The radius over the spacing. Neighbours overlap a little, so that a scan reads as a surface.
pub const RADIUS_PER_SPACING: f64 = 0.6;
/// How many points are asked for the distance to their nearest neighbour: one for each bit of a
/// `u64`, less one for an odd number.
const SAMPLES: usize = 63;
/// How many points in a row are searched first, for a bound on that distance.
const CHUNK: usize = 1024;
/// How many slices each axis is cut into, to find the samples near a point.
const SLICES: usize = 256;

/// Gives the spheres the radius that [`into_spheres`] would.
pub fn fit_radius(spheres: &mut [Sphere]) {
    let centers: Vec<_> = spheres.iter().map(|sphere| sphere.center).collect();
    let radius = RADIUS_PER_SPACING * spacing(&centers).unwrap_or(1.0);
    spheres.iter_mut().for_each(|sphere| sphere.radius = radius);
}

/// Turns the vertices of a file with no faces into the spheres of one object, with material 0.
pub fn into_spheres(geometry: &mut Geometry, name: String) -> Result<()> {
    let points = std::mem::take(&mut geometry.positions);
    let radius = RADIUS_PER_SPACING * spacing(&points).unwrap_or(1.0);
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

/// The median distance from a point to the nearest different one, which outliers do not move.
pub fn spacing(points: &[Point3<f64>]) -> Option<f64> {
    let count = SAMPLES.min(points.len());
    let indices = (0..count).map(|k| k * points.len() / count);
    let samples: Vec<_> = indices.clone().map(|index| points[index]).collect();
    let nearer = |square: f64, from: &Point3<f64>, to: &Point3<f64>| {
        let (x, y, z) = (to.x - from.x, to.y - from.y, to.z - from.z);
        let other = x * x + y * y + z * z;
        if other < square && other > 0.0 {
            other
        } else {
            square
        }
    };
    let bound = |index: usize| {
        let chunk = points[index.saturating_sub(CHUNK / 2)..].iter().take(CHUNK);
        chunk.fold(f64::INFINITY, |square, to| {
            nearer(square, &points[index], to)
        })
    };
    let bounds: Vec<_> = indices.map(bound).collect();

    let slices = Slices::new(&samples, &bounds)?;
    let search = |chunk: &[Point3<f64>]| {
        let mut squares = bounds.clone();
        for point in chunk {
            let mut near = slices.samples_near(point);
            while near != 0 {
                let k = near.trailing_zeros() as usize;
                squares[k] = nearer(squares[k], &samples[k], point);
                near &= near - 1;
            }
        }
        squares
    };
    let least = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a.min(b)).collect();
    let mut squares = points
        .par_chunks(16 * CHUNK)
        .map(search)
        .reduce_with(least)?;
    squares.retain(|square| square.is_finite());
    squares.sort_by(f64::total_cmp);
    squares.get(squares.len() / 2).map(|square| square.sqrt())
}

/// Rules out most samples for most points, so that one pass serves all samples in any order of points.
struct Slices {
    origin: [f64; 3],
    per_unit: [f64; 3],
    /// For each slice of each axis, a bit for each sample whose bound reaches into it.
    masks: [[u64; SLICES]; 3],
}

impl Slices {
    fn new(samples: &[Point3<f64>], squares: &[f64]) -> Option<Self> {
        let bounds = samples
            .iter()
            .copied()
            .map(Bounds::of_point)
            .reduce(Bounds::union)?;
        let mut slices = Self {
            origin: bounds.min.into(),
            per_unit: bounds
                .size()
                .map(|size| (SLICES as f64 / size).min(f64::MAX))
                .into(),
            masks: [[0; SLICES]; 3],
        };
        for (k, (sample, square)) in samples.iter().zip(squares).enumerate() {
            for axis in 0..3 {
                let [first, last] =
                    [-1.0, 1.0].map(|side| slices.slice(axis, sample[axis] + side * square.sqrt()));
                slices.masks[axis][first..=last]
                    .iter_mut()
                    .for_each(|mask| *mask |= 1 << k);
            }
        }
        Some(slices)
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
