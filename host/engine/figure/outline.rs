//! Outlines: lines of even width wherever the depth jumps.

use rayon::prelude::*;

use super::depths::{Depths, Layer};
use crate::engine::camera::Frustum;

/// A line's width, over the picture's height.
const WIDTH: f32 = 1.0 / 520.0;
/// Jumps between these shares of the view's height get a line that fades in.
const JUMPS: [f32; 2] = [0.006, 0.018];

/// In pixels.
pub fn width([width, height]: [u32; 2]) -> f32 {
    (WIDTH * height.min(width) as f32).max(0.7)
}

/// A dab of ink, in samples from the picture's top left corner.
struct Dab {
    center: [f32; 2],
    strength: f32,
}

/// The edges of a strip.
pub struct Edges<'a> {
    /// For each row of samples.
    rows: Vec<Vec<Dab>>,
    raster: &'a Depths,
    /// A dab's, in samples.
    radius: f32,
}

impl<'a> Edges<'a> {
    /// `clearness` is the share of a line that is left at a depth.
    pub fn find(
        layers: &'a [Layer],
        frustum: &Frustum,
        width: f32,
        clearness: impl Fn(f32) -> f32 + Sync,
    ) -> Self {
        let raster = &layers[0].depths;
        let (columns, count) = (raster.width, raster.values.len() / raster.width);
        let radius = width * raster.factor as f32 / 2.0;
        let dabs_of_row = |y: usize| {
            let mut dabs = Vec::new();
            for (Layer { depths, visibility }, x) in layers
                .iter()
                .flat_map(|layer| (0..columns).map(move |x| (layer, x)))
            {
                for (axis, place, end, stride) in [(0, x, columns, 1), (1, y, count, columns)] {
                    let index = y * columns + x;
                    if place + 1 == end || depths.values[index] == depths.values[index + stride] {
                        continue;
                    }
                    let around = [
                        index - stride * usize::from(place > 0),
                        index,
                        index + stride,
                        index + stride * (1 + usize::from(place + 2 < end)),
                    ];
                    let around @ [_, a, b, _] = around.map(|index| depths.values[index]);
                    let (near, sense) = (a.min(b), (b - a).signum());
                    let jump = jump(around) / frustum.height_at(near.into()) as f32;
                    if jump > JUMPS[0] {
                        // The line lies mostly outside the nearer shape, so that a thin one keeps its colour.
                        let mut center = [x as f32, (raster.top + y) as f32];
                        center[axis] += 0.5 + sense * 0.4 * radius;
                        let strength = ((jump - JUMPS[0]) / (JUMPS[1] - JUMPS[0])).min(1.0);
                        dabs.push(Dab {
                            center,
                            strength: strength * visibility * clearness(near),
                        });
                    }
                }
            }
            dabs
        };
        Self {
            rows: (0..count).into_par_iter().map(dabs_of_row).collect(),
            raster,
            radius,
        }
    }

    /// Adds the share of each pixel of a row that lines cover.
    pub fn ink(&self, row: usize, alphas: &mut [f32]) {
        let Depths {
            width, top, factor, ..
        } = *self.raster;
        let reach = (1.4 * self.radius + 1.0) as usize;
        let mut samples = vec![0.0_f32; width];
        for y in row * factor..(row + 1) * factor {
            samples.fill(0.0);
            let near = &self.rows
                [(y - top).saturating_sub(reach + 1)..self.rows.len().min(y - top + reach + 1)];
            for Dab { center, strength } in near.iter().flatten() {
                let first = (center[0] - self.radius) as usize;
                for (x, sample) in (first..).zip(
                    samples
                        .iter_mut()
                        .skip(first)
                        .take(2 * self.radius as usize + 3),
                ) {
                    let distance =
                        ((x as f32 - center[0]).powi(2) + (y as f32 - center[1]).powi(2)).sqrt();
                    *sample = sample.max(strength * (self.radius + 0.5 - distance).clamp(0.0, 1.0));
                }
            }
            for (alpha, samples) in alphas.iter_mut().zip(samples.chunks(factor)) {
                *alpha += samples.iter().sum::<f32>() / (factor * factor) as f32;
            }
        }
        alphas
            .iter_mut()
            .for_each(|alpha| *alpha = super::canvas::as_seen(*alpha, true));
    }
}

/// The step between the middle two of four depths in a line, less what a slanted surface explains.
fn jump([before, a, b, after]: [f32; 4]) -> f32 {
    let (step, sense) = ((b - a).abs(), (b - a).signum());
    let slope = (sense * (a - before)).min(sense * (after - b)).max(0.0);
    if step.is_finite() {
        step - 2.0 * slope
    } else {
        step
    }
}
