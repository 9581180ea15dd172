//! PNG, in sRGB.

use std::io::{self, Write};

use png::{ColorType, Compression, Encoder, SrgbRenderingIntent};
use rayon::prelude::*;

use super::Picture;
use gridray_scene::srgb_to_linear;

/// Rounds linear values to the nearest 8-bit sRGB code, by tables instead of a power per value.
struct Quantizer {
    /// The linear value at which each code gives way to the next.
    ends: [f64; 256],
    /// The code at the start of each equal bin. A bin is narrower than any code, so the right code
    /// is this one or the next.
    starts: Vec<u8>,
}

impl Quantizer {
    const BINS: usize = 4096;

    fn new() -> Self {
        let ends: [f64; 256] =
            std::array::from_fn(|code| srgb_to_linear((code as f64 + 0.5) / 255.0));
        let start = |bin| ends.partition_point(|&end| end <= bin as f64 / Self::BINS as f64) as u8;
        Self {
            starts: (0..=Self::BINS).map(start).collect(),
            ends,
        }
    }

    /// NaN gives 0.
    #[inline]
    fn code(&self, linear: f32) -> u8 {
        let linear = f64::from(linear.clamp(0.0, 1.0));
        let code = self.starts[(linear * Self::BINS as f64) as usize];
        code + u8::from(linear >= self.ends[usize::from(code)])
    }
}

/// The bytes of each pixel, and whether they are RGBA rather than RGB.
pub fn to_srgb(picture: &Picture) -> (Vec<u8>, bool) {
    let (image, quantizer, curve) = (picture.image, Quantizer::new(), picture.tone.curve());
    let encode = |color: [f32; 3]| {
        let [red, green, blue] = curve(color);
        [
            quantizer.code(red),
            quantizer.code(green),
            quantizer.code(blue),
        ]
    };
    let pixels = image.pixels.par_iter();
    let codes = match picture.alpha {
        None => pixels
            .map(|&color| encode(color))
            .collect::<Vec<_>>()
            .into_flattened(),
        Some(alpha) => {
            // A PNG's colours are not multiplied by its alpha.
            let with_alpha = |(color, &alpha): (&[f32; 3], &f32)| {
                let [red, green, blue] = encode(color.map(|value| value / alpha.max(f32::EPSILON)));
                [red, green, blue, (alpha * 255.0).round() as u8]
            };
            pixels
                .zip(alpha)
                .map(with_alpha)
                .collect::<Vec<_>>()
                .into_flattened()
        }
    };
    (codes, picture.alpha.is_some())
}

pub fn encode(picture: &Picture, writer: &mut dyn Write) -> io::Result<()> {
    let (codes, has_alpha) = to_srgb(picture);
    let mut encoder = Encoder::new(writer, picture.image.width, picture.image.height);
    encoder.set_color(if has_alpha {
        ColorType::Rgba
    } else {
        ColorType::Rgb
    });
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    encoder.set_compression(Compression::Fast);
    if let Some(stamp) = picture.stamp {
        encoder.add_text_chunk(super::label::STAMP_KEY.into(), stamp.digits())?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&codes)?;
    Ok(writer.finish()?)
}
