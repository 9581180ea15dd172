//! Packing the environment, with the tables that sample its image by brightness.

use std::sync::Arc;

use gridray_kernels::lights::EnvironmentLight;
use gridray_kernels::math::Float4;
use gridray_kernels::sampling::{Distribution1D, GuideTables, cumulate};
use gridray_kernels::slice::Slice;
use nalgebra::Vector3;
use rayon::prelude::*;

use crate::scene::{Color, Environment, Image, sin_cos_degrees};

/// The fields of the kernels' [`EnvironmentLight`].
#[derive(Clone, Debug, Default)]
pub struct PackedEnvironment {
    pub pixels: Arc<Vec<Float4>>,
    pub rows: Arc<Vec<u32>>,
    pub columns: Arc<Vec<u32>>,
    pub guides: Arc<Vec<u32>>,
    width: u32,
    turn: f32,
    color: Color,
    /// The mean radiance over all directions.
    pub mean: Color,
}

impl PackedEnvironment {
    pub fn new(environment: &Environment) -> Self {
        let color = environment.color;
        let Some(image) = &environment.image else {
            return Self {
                color,
                mean: color,
                ..Self::default()
            };
        };
        let height = image.height as usize;
        let band = |row: usize| sin_cos_degrees(180.0 * (row as f64 + 0.5) / height as f64).0;
        let (sums, columns): (Vec<Vector3<f64>>, Vec<Vec<u32>>) = (0..height)
            .into_par_iter()
            .map(|row| {
                let means = filtered_row(image, row, color);
                let weights: Vec<_> = means.iter().map(|mean| mean.sum()).collect();
                (
                    means.iter().sum::<Vector3<f64>>() * band(row),
                    cumulate(&weights).collect(),
                )
            })
            .unzip();
        let whole = (0..height).map(band).sum::<f64>() * f64::from(image.width);
        let rows = Vec::from_iter(cumulate(&Vec::from_iter(sums.iter().map(|sum| sum.sum()))));
        let guides = rayon::iter::once(&rows)
            .chain(&columns)
            .flat_map_iter(|ends| {
                let distribution = Distribution1D::whole(Slice::from_slice(ends));
                GuideTables::table(distribution, guide_parts(image.width))
            });
        Self {
            guides: Arc::new(guides.collect()),
            pixels: Arc::new(
                image
                    .pixels
                    .par_iter()
                    .map(|&pixel| Float4::new(pixel.into(), 0.0))
                    .collect(),
            ),
            rows: Arc::new(rows),
            columns: columns.concat().into(),
            width: image.width,
            turn: (environment.rotation / 360.0).rem_euclid(1.0) as f32,
            color,
            mean: (sums.iter().sum::<Vector3<f64>>() / whole).cast(),
        }
    }

    pub fn has_image(&self) -> bool {
        !self.pixels.is_empty()
    }

    /// The sky over copies of its arrays.
    pub fn over<'a>(
        &self,
        pixels: Slice<'a, Float4>,
        [rows, columns, guides]: [Slice<'a, u32>; 3],
    ) -> EnvironmentLight<'a> {
        EnvironmentLight {
            pixels,
            rows,
            columns,
            guides: GuideTables {
                items: guides,
                parts: guide_parts(self.width),
            },
            width: self.width,
            turn: self.turn,
            color: self.color,
        }
    }
}

/// With four pixels to a part, the rest of a search mostly stays within one sector of a GPU's cache.
fn guide_parts(width: u32) -> u32 {
    width.div_ceil(4)
}

/// The mean of the bilinearly filtered image over each pixel of a row, so that no light that
/// spills over from a bright neighbour goes unsampled.
fn filtered_row(image: &Image, row: usize, color: Color) -> Vec<Vector3<f64>> {
    let width = image.width as usize;
    let blur = |[before, own, after]: [Vector3<f64>; 3]| own * 0.75 + (before + after) * 0.125;
    let rows = [
        row.saturating_sub(1),
        row,
        (row + 1).min(image.height as usize - 1),
    ];
    let down: Vec<_> = (0..width)
        .map(|x| {
            blur(rows.map(|y| Color::from(image.pixels[y * width + x]).cast()))
                .component_mul(&color.cast())
        })
        .collect();
    (0..width)
        .map(|x| blur([x + width - 1, x, x + 1].map(|x| down[x % width])))
        .collect()
}
