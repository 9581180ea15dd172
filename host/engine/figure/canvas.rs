//! A transparent layer that is painted on, back to front.

use std::ops::Range;

use rayon::prelude::*;

use crate::device::{DeviceError, host_zeros};
use crate::scene::{Channel, Color, OVERLAY, Values};

pub struct Canvas {
    size: [usize; 2],
    /// Linear colours that are multiplied by the alpha, and the alpha.
    pixels: Vec<[f32; 4]>,
}

/// The alpha in linear light at which ink that covers this share of a pixel looks so, as it does in
/// print. Otherwise thin dark strokes would look pale, and light ones bold.
pub fn as_seen(coverage: f32, is_dark: bool) -> f32 {
    let coverage = coverage.clamp(0.0, 1.0);
    if is_dark {
        coverage * (2.0 - coverage)
    } else {
        coverage * coverage.sqrt()
    }
}

fn cover(pixel: &mut [f32; 4], color: Color, alpha: f32) {
    for (own, new) in pixel.iter_mut().zip(&color.push(1.0)) {
        *own = *own * (1.0 - alpha) + new * alpha;
    }
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Result<Self, DeviceError> {
        let size = size.map(|side| side as usize);
        Ok(Self {
            pixels: host_zeros(size[0] * size[1])?,
            size,
        })
    }

    /// Paints one pixel, if there is one at that place.
    pub fn paint(&mut self, [x, y]: [i64; 2], color: Color, alpha: f32) {
        let [width, height] = self.size;
        if (0..width as i64).contains(&x) && (0..height as i64).contains(&y) {
            cover(
                &mut self.pixels[y as usize * width + x as usize],
                color,
                alpha,
            );
        }
    }

    /// Paints rows with the alphas that `fill` puts in place of zeros.
    pub fn paint_rows(
        &mut self,
        rows: Range<u32>,
        color: Color,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) {
        let (width, first) = (self.size[0], rows.start as usize);
        let lines = self
            .pixels
            .par_chunks_mut(width)
            .enumerate()
            .skip(first)
            .take(rows.len());
        lines.for_each(|(row, pixels)| {
            let mut alphas = vec![0.0; width];
            fill(row, &mut alphas);
            (pixels.iter_mut().zip(alphas)).for_each(|(pixel, alpha)| cover(pixel, color, alpha));
        });
    }

    /// Paints a rectangle between two corners, which may cut through pixels. `color` is given the
    /// share of the way from its top to its bottom.
    pub fn rectangle(
        &mut self,
        [low, high]: [[f32; 2]; 2],
        alpha: f32,
        color: impl Fn(f32) -> Color,
    ) {
        let span = |axis: usize| {
            let pixels =
                low[axis].max(0.0) as i64..high[axis].min(self.size[axis] as f32).ceil() as i64;
            pixels.map(move |it| {
                (
                    it,
                    high[axis].min(it as f32 + 1.0) - low[axis].max(it as f32),
                )
            })
        };
        let columns = Vec::from_iter(span(0));
        for (y, down) in Vec::from_iter(span(1)) {
            let color = color(((y as f32 + 0.5 - low[1]) / (high[1] - low[1])).clamp(0.0, 1.0));
            for &(x, across) in &columns {
                self.paint([x, y], color, alpha * across * down);
            }
        }
    }

    pub fn into_channels(self) -> Vec<Channel> {
        let channel = |(index, name)| Channel {
            name,
            values: Values::Floats(
                self.pixels
                    .par_iter()
                    .map(|pixel: &[f32; 4]| pixel[index])
                    .collect(),
            ),
        };
        OVERLAY.into_iter().enumerate().map(channel).collect()
    }
}
