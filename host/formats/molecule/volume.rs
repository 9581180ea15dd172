//! Values on a lattice, and their isosurfaces.

use std::borrow::Cow;
use std::sync::Arc;

use nalgebra::Matrix3;
use rayon::prelude::*;

use crate::colormap::range_of;
use crate::{Result, check_counts};
use gridray_scene::contour::{self, CUBES, Patch, SIDE, first_sample};
use gridray_scene::{Geometry, Transform};

/// A coarser lattice is refined until it has about so many samples, so that its surfaces are smooth.
const SMOOTH_SAMPLES: f64 = 3e6;
const MOST_REFINEMENT: f64 = 6.0;
/// An automatic level is chosen from about so many values.
const LEVEL_SAMPLES: usize = 1 << 20;

#[derive(Clone)]
pub struct Volume {
    /// The samples along each axis of the lattice. The first runs fastest.
    pub shape: [usize; 3],
    /// As the file stores them. They are finite.
    pub values: Arc<Vec<f32>>,
    /// From a sample's indices to its place.
    pub to_scene: Transform,
    pub kind: VolumeKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum VolumeKind {
    /// An orbital, a density or a potential in a box around a molecule. The file lists its axes
    /// from the slowest to the fastest.
    Molecular,
    /// The same in a periodic cell, whose far walls have no samples of their own.
    Periodic,
    /// A measured map, in which values about the mean are noise.
    Measured,
}

impl Volume {
    pub fn range(&self) -> [f32; 2] {
        let range = range_of(self.values.iter().map(|&value| value.into()));
        range.unwrap_or_default().map(|end| end as f32)
    }

    /// In the order of the file's header.
    pub fn shape_as_stored(&self) -> [usize; 3] {
        let [fast, middle, slow] = self.shape;
        if self.kind == VolumeKind::Molecular {
            [slow, middle, fast]
        } else {
            self.shape
        }
    }

    /// For a map, two standard deviations above the mean. For a field of both signs, the pair of
    /// levels around 90% of its square, as for an orbital. Else the level around 80% of its sum.
    /// Neither of these encloses more than a fifth of the box.
    pub fn usual_levels(&self) -> Vec<f64> {
        // An odd stride seldom falls in step with the rows.
        let sample = self
            .values
            .iter()
            .step_by((self.values.len() / LEVEL_SAMPLES) | 1);
        let mut values = Vec::from_iter(sample.map(|&value| f64::from(value)));
        let ([low, high], count) = (self.range().map(f64::from), values.len() as f64);
        let is_signed = self.kind != VolumeKind::Measured
            && low.abs().min(high) > 0.02 * low.abs().max(high)
            && low < 0.0;
        let sign = if high < -low && !is_signed && self.kind != VolumeKind::Measured {
            -1.0
        } else {
            1.0
        };
        let level = if self.kind == VolumeKind::Measured {
            let mean = values.iter().sum::<f64>() / count;
            let variance = values
                .iter()
                .map(|value| (value - mean).powi(2))
                .sum::<f64>()
                / count;
            (mean + 2.0 * variance.sqrt()).min((mean + high) / 2.0)
        } else {
            values.iter_mut().for_each(|value| *value = value.abs());
            values.sort_unstable_by(|a, b| b.total_cmp(a));
            let (power, share) = if is_signed { (2, 0.9) } else { (1, 0.8) };
            let mut left = share * values.iter().map(|value| value.powi(power)).sum::<f64>();
            let enclosed = values[..values.len() / 5].iter().take_while(|value| {
                left -= value.powi(power);
                left > 0.0
            });
            // A level at the very peak would enclose nothing.
            let level = values[enclosed.count()];
            if level < values[0] {
                level
            } else {
                (values[0] + values[values.len() - 1]) / 2.0
            }
        };
        let level = sign
            * rounded(
                level,
                (sign * level - low).abs().min((high - sign * level).abs()),
            );
        let levels = if is_signed {
            vec![level, -level]
        } else {
            vec![level]
        };
        levels
            .into_iter()
            .filter(|level| (low..high).contains(level))
            .collect()
    }

    /// For each level, the surface around the values that lie beyond it, as seen from 0. It is closed
    /// at the walls of the box. A periodic volume fills so many `cells`.
    pub fn isosurfaces(&self, levels: &[f64], cells: [u32; 3]) -> Result<Vec<Geometry>> {
        let is_periodic = self.kind == VolumeKind::Periodic;
        let cells = cells.map(|count| if is_periodic { count as usize } else { 1 });
        let total = cells
            .iter()
            .fold(self.values.len() as f64, |total, &count| {
                total * count as f64
            });
        check_counts([0, if is_periodic { total as usize } else { 0 }, 0, 0])?;
        let factor = libm::cbrt(SMOOTH_SAMPLES / total).clamp(1.0, MOST_REFINEMENT) as usize;
        let (mut values, mut shape) = (Cow::Borrowed(&self.values[..]), self.shape);
        for axis in (0..3).filter(|_| factor > 1) {
            values = refine(&values, &mut shape, axis, factor, is_periodic).into();
        }
        let to_scene = Transform {
            linear: self.to_scene.linear * (Matrix3::identity() / factor as f64),
            ..self.to_scene
        };

        let ends =
            [0, 1, 2].map(|axis| (shape[axis] * cells[axis] + usize::from(is_periodic)) as i64);
        // The lids need a layer of cubes outside each wall.
        let [x, y, z] = ends.map(|end| -1..=((end - 1) / CUBES as i64) as i32);
        let columns = x.flat_map(|x| y.clone().map(move |y| (x, y)));
        let blocks = Vec::from_iter(columns.flat_map(|(x, y)| z.clone().map(move |z| [x, y, z])));
        let surface = |&level: &f64| {
            let (level, sign) = (level as f32, if level < 0.0 { -1.0 } else { 1.0 });
            let patch = |samples: &mut Vec<f32>, &block: &[i32; 3]| {
                let first = first_sample(block);
                let [x, y, z] = [0, 1, 2].map(|axis| -> [_; SIDE] {
                    std::array::from_fn(|step| {
                        let index = first[axis] + step as i64;
                        (0..ends[axis])
                            .contains(&index)
                            .then(|| index as usize % shape[axis])
                    })
                });
                samples.clear();
                for row in z
                    .iter()
                    .flat_map(|z| y.map(|y| Some(((*z)? * shape[1] + y?) * shape[0])))
                {
                    // The difference of two huge values must stay finite.
                    let sample = |x: Option<usize>| {
                        Some((sign * (values[row? + x?] - level)).clamp(-1e37, 1e37))
                    };
                    samples.extend(x.map(|x| sample(x).unwrap_or(f32::NEG_INFINITY)));
                }
                let mut patch = Patch::of(samples, block, &to_scene);
                patch.labels.fill(0);
                patch
            };
            let patches: Vec<_> = blocks.par_iter().map_init(Vec::new, patch).collect();
            check_counts([patches.iter().map(Patch::triangle_count).sum(), 0, 0, 0])?;
            Ok(contour::join(patches, None))
        };
        levels.iter().map(surface).collect()
    }
}

/// `value` with two digits, or with as many more as keep it within a tenth of `room`.
fn rounded(value: f64, room: f64) -> f64 {
    let with = |decimals: usize| format!("{value:.decimals$e}").parse().ok();
    (1..8)
        .filter_map(with)
        .find(|it: &f64| (it - value).abs() <= room / 10.0)
        .unwrap_or(value)
}

/// Cuts each step along an axis into `factor`, on Catmull-Rom splines. A new value keeps the sign of the
/// four that it comes from, so that a cusp at a nucleus makes no lobe of the other sign.
fn refine(
    values: &[f32],
    shape: &mut [usize; 3],
    axis: usize,
    factor: usize,
    is_periodic: bool,
) -> Vec<f32> {
    let (old, stride) = (shape[axis], shape[..axis].iter().product::<usize>());
    let new = if is_periodic {
        old * factor
    } else {
        (old - 1) * factor + 1
    };
    shape[axis] = new;
    let value = |index: usize| {
        let (inner, along, outer) = (index % stride, index / stride % new, index / stride / new);
        let at = |step: usize| f64::from(values[(outer * old + step) * stride + inner]);
        let (start, t) = (along / factor, (along % factor) as f64 / factor as f64);
        let known = [0, 1, 2, 3].map(|k| match is_periodic {
            true => at((start + old + k - 1) % old),
            false => at((start + k).clamp(1, old) - 1),
        });
        let [mut a, b, c, mut d] = known;
        // Beyond its ends a row goes on straight.
        if !is_periodic {
            a = if start == 0 { 2.0 * b - c } else { a };
            d = if start + 2 >= old { 2.0 * c - b } else { d };
        }
        let curve = b + t
            * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
            / 2.0;
        let [low, high] = range_of(known.into_iter()).expect("the values are finite");
        let least = if low >= 0.0 { low / 2.0 } else { f64::MIN };
        let most = if high <= 0.0 { high / 2.0 } else { f64::MAX };
        curve.clamp(least, most) as f32
    };
    (0..shape.iter().product())
        .into_par_iter()
        .map(value)
        .collect()
}
