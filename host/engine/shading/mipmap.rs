//! The smaller levels of an image's mipmap.

use rayon::prelude::*;

use crate::scene::{Bitmap, srgb_to_linear};

/// How texels are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Linear,
    Srgb,
    /// sRGB, in which a texel counts by its alpha, so that the colour of holes does not bleed.
    SrgbCutout,
}

/// The size of each level after the image itself, down to one texel.
fn sizes(bitmap: &Bitmap) -> impl Iterator<Item = [usize; 2]> + use<> {
    let whole = [bitmap.width as usize, bitmap.height as usize];
    let halved = |&size: &[usize; 2]| (size != [1; 2]).then(|| size.map(|side| (side / 2).max(1)));
    std::iter::successors(Some(whole), halved).skip(1)
}

/// The length of [`smaller_levels`].
pub fn texel_count(bitmap: &Bitmap) -> usize {
    sizes(bitmap).map(|[width, height]| width * height).sum()
}

/// The levels after the image itself, one after another. A texel is the mean of the area that it covers.
pub fn smaller_levels(bitmap: &Bitmap, encoding: Encoding) -> Vec<[u8; 4]> {
    let codec = Codec::new(encoding);
    let mut levels = vec![[0; 4]; texel_count(bitmap)];
    let (mut larger, mut rest) = (&bitmap.texels[..], &mut levels[..]);
    let [mut old_width, mut old_height] = [bitmap.width as usize, bitmap.height as usize];
    for [width, height] in sizes(bitmap) {
        let level = rest
            .split_off_mut(..width * height)
            .expect("there is room for each level");
        let columns = Vec::from_iter((0..width).map(|x| span(x, width, old_width)));
        level
            .par_chunks_mut(width)
            .enumerate()
            .for_each(|(y, texels)| {
                let rows = span(y, height, old_height);
                for (texel, columns) in texels.iter_mut().zip(&columns) {
                    let mut sum = [0.0; 5];
                    for &(row, down) in &rows {
                        for &(column, across) in columns {
                            codec.add(&mut sum, larger[row * old_width + column], down * across);
                        }
                    }
                    *texel = codec.mean(sum);
                }
            });
        (larger, old_width, old_height) = (level, width, height);
    }
    levels
}

/// The texels of a side of `old` that texel `index` of `new` covers, with weights that add up to 1.
fn span(index: usize, new: usize, old: usize) -> Vec<(usize, f32)> {
    let (start, end) = (index * old, (index + 1) * old);
    let weight =
        |texel: usize| (end.min((texel + 1) * new) - start.max(texel * new)) as f32 / old as f32;
    (start / new..end.div_ceil(new))
        .map(|texel| (texel, weight(texel)))
        .collect()
}

struct Codec {
    is_cutout: bool,
    /// The linear value of each code.
    values: [f32; 256],
    /// The nearest code to each of [`Codec::STEPS`] even steps, and to 1.
    codes: Vec<u8>,
}

impl Codec {
    const STEPS: usize = 1 << 14;

    fn new(encoding: Encoding) -> Self {
        let values: [f32; 256] = std::array::from_fn(|code| match encoding {
            Encoding::Linear => code as f32 / 255.0,
            _ => srgb_to_linear(code as f64 / 255.0) as f32,
        });
        let mut codes = Vec::new();
        for (code, pair) in values.windows(2).enumerate() {
            let halfway = (pair[0] + pair[1]) / 2.0 * Self::STEPS as f32;
            codes.resize(halfway.ceil() as usize, code as u8);
        }
        codes.resize(Self::STEPS + 1, u8::MAX);
        Self {
            is_cutout: encoding == Encoding::SrgbCutout,
            values,
            codes,
        }
    }

    /// `sum` holds the three colours, their weight, and alpha.
    #[inline]
    fn add(&self, sum: &mut [f32; 5], [red, green, blue, alpha]: [u8; 4], area: f32) {
        /// A level with nothing but holes keeps their colour.
        const HOLE: f32 = 1e-3;
        let alpha = f32::from(alpha);
        let weight = if self.is_cutout {
            area * (alpha + HOLE)
        } else {
            area
        };
        sum[0] += weight * self.values[usize::from(red)];
        sum[1] += weight * self.values[usize::from(green)];
        sum[2] += weight * self.values[usize::from(blue)];
        sum[3] += weight;
        sum[4] += area * alpha;
    }

    #[inline]
    fn mean(&self, [red, green, blue, weight, alpha]: [f32; 5]) -> [u8; 4] {
        let scale = Self::STEPS as f32 / weight;
        let code = |sum: f32| self.codes[((sum * scale + 0.5) as usize).min(Self::STEPS)];
        [code(red), code(green), code(blue), (alpha + 0.5) as u8]
    }
}
