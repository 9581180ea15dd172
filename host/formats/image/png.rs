//! PNG, in sRGB.

use std::io::{self, BufRead, Cursor, Seek, Write};

use png::{
    BitDepth, ColorType, Compression, Decoder, Encoder, Limits, SrgbRenderingIntent,
    Transformations,
};
use rayon::prelude::*;

use super::{Decoded, Image, Picture};
use gridray_scene::limits::check_image_size;
use gridray_scene::srgb_to_linear;

/// The most that deflate can compress by.
const MAX_DEFLATE_RATIO: usize = 1032;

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

pub fn encode(picture: &Picture, writer: &mut dyn Write) -> io::Result<()> {
    let (image, quantizer, curve) = (picture.image, Quantizer::new(), picture.tone.curve());
    let encode = |color: [f32; 3]| curve(color).map(|value| quantizer.code(value));
    let pixels = image.pixels.par_iter();
    let (color_type, codes) = match picture.alpha {
        None => (
            ColorType::Rgb,
            pixels
                .map(|&color| encode(color))
                .collect::<Vec<_>>()
                .into_flattened(),
        ),
        Some(alpha) => {
            // A PNG's colours are not multiplied by its alpha.
            let with_alpha = |(color, &alpha): (&[f32; 3], &f32)| {
                let [red, green, blue] = encode(color.map(|value| value / alpha.max(f32::EPSILON)));
                [red, green, blue, (alpha * 255.0).round() as u8]
            };
            (
                ColorType::Rgba,
                pixels
                    .zip(alpha)
                    .map(with_alpha)
                    .collect::<Vec<_>>()
                    .into_flattened(),
            )
        }
    };
    let mut encoder = Encoder::new(writer, image.width, image.height);
    encoder.set_color(color_type);
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    encoder.set_compression(Compression::Fast);
    if let Some(stamp) = picture.stamp {
        encoder.add_text_chunk(super::label::STAMP_KEY.into(), stamp.digits())?;
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&codes)?;
    Ok(writer.finish()?)
}

pub fn measure(file: impl BufRead + Seek) -> Decoded<[u32; 2]> {
    Ok(Decoder::new(file).read_header_info()?.size().into())
}

/// Reads every colour type and bit depth, taking the values as sRGB.
pub fn decode(bytes: &[u8]) -> Decoded {
    let mut decoder = Decoder::new_with_limits(Cursor::new(bytes), Limits::default());
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    check_image_size([width, height])?;
    if reader.info().raw_bytes() / MAX_DEFLATE_RATIO > bytes.len() {
        return Err(format!("the file is too short for {width}x{height} pixels").into());
    }
    let mut buffer = vec![
        0;
        reader
            .output_buffer_size()
            .ok_or("the image is too large")?
    ];
    let frame = reader.next_frame(&mut buffer)?;

    let (sample_size, top) = if frame.bit_depth == BitDepth::Sixteen {
        (2, u16::MAX)
    } else {
        (1, 255)
    };
    let linear: Vec<f32> = (0..=top)
        .map(|code| srgb_to_linear(f64::from(code) / f64::from(top)) as f32)
        .collect();
    let samples = frame.color_type.samples();
    let pixel = |bytes: &[u8]| {
        let sample = |k: usize| {
            bytes[k * sample_size..][..sample_size]
                .iter()
                .fold(0, |high, &low| high << 8 | usize::from(low))
        };
        let alpha = if samples % 2 == 0 {
            sample(samples - 1) as f32 / f32::from(top)
        } else {
            1.0
        };
        (if samples < 3 { [0; 3] } else { [0, 1, 2] }).map(|k| linear[sample(k)] * alpha)
    };
    let pixels = buffer[..frame.buffer_size()]
        .chunks_exact(samples * sample_size)
        .map(pixel)
        .collect();
    Ok(Image {
        width: frame.width,
        height: frame.height,
        pixels,
    })
}
