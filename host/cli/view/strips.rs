//! Encoding a picture for the page. Its strips are files of their own, so that all cores encode them,
//! the browser decodes them side by side, and a slow link can give a picture up part way.

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use rayon::prelude::*;

use crate::formats::image::Picture;

/// A multiple of JPEG's blocks, so that no seam shows.
const ROWS: usize = 32;

pub struct Strip {
    pub top: u32,
    pub file: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Encoding {
    /// With its quality, up to 100.
    Jpeg(u8),
    Png,
}

/// The first `rows` of a picture, with the colours of its PNG file.
pub fn encode(picture: &Picture, rows: u32, encoding: Encoding) -> Vec<Strip> {
    let width = picture.image.width as usize;
    let colors = match picture.to_srgb() {
        (colors, false) => colors,
        (colors, true) => over_checkerboard(&colors, width),
    };
    let encode = |(index, colors): (usize, &[u8])| {
        let (mut file, kind) = (Vec::new(), ExtendedColorType::Rgb8);
        let (width, height) = (width as u32, (colors.len() / 3 / width) as u32);
        match encoding {
            Encoding::Jpeg(quality) => JpegEncoder::new_with_quality(&mut file, quality)
                .write_image(colors, width, height, kind),
            Encoding::Png => {
                PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Paeth)
                    .write_image(colors, width, height, kind)
            }
        }
        .expect("a view's size suits both formats");
        let top = (index * ROWS) as u32;
        Strip { top, file }
    };
    let strips = colors[..3 * width * rows as usize].par_chunks(3 * width * ROWS);
    strips.with_max_len(1).enumerate().map(encode).collect()
}

/// RGBA as RGB, since JPEG has no alpha. The squares keep their size in a smaller preview.
fn over_checkerboard(colors: &[u8], width: usize) -> Vec<u8> {
    const SQUARES_ACROSS: usize = 80;
    let blend = |(index, &[red, green, blue, alpha]): (usize, &[u8; 4])| {
        let [column, row] = [index % width, index / width].map(|at| at * SQUARES_ACROSS / width);
        let (behind, alpha) = ([204, 240][(column + row) % 2], u32::from(alpha));
        [red, green, blue]
            .map(|own| ((u32::from(own) * alpha + behind * (255 - alpha)) / 255) as u8)
    };
    let pixels = colors.as_chunks().0.par_iter().enumerate();
    pixels.map(blend).collect::<Vec<_>>().into_flattened()
}
