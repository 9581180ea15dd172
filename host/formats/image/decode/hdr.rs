//! Radiance HDR. The `image` crate decodes the scanlines. The header is read here, because that
//! crate knows only one signature, orientation and colour space.

use std::io::Read;

use ::image::codecs::hdr::HdrDecoder;
use ::image::metadata::Orientation;
use ::image::{DynamicImage, Rgb32FImage};

use super::Decoded;
use super::primaries::{self, Chromaticities};

pub struct Header<'a> {
    pub size: [u32; 2],
    /// The number of scanlines, and the length of each.
    scanlines: [u32; 2],
    orientation: Orientation,
    /// What each channel has been multiplied by since it was radiance.
    exposure: [f32; 3],
    chromaticities: Option<Chromaticities>,
    body: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn read(bytes: &'a [u8]) -> Decoded<Self> {
        let mut body = bytes;
        let mut next_line = || {
            let end = memchr::memchr(b'\n', body).ok_or("the HDR header is cut short")?;
            let line = String::from_utf8_lossy(body[..end].trim_ascii_end());
            body = &body[end + 1..];
            Ok::<_, &str>(line)
        };
        let (mut exposure, mut chromaticities, mut is_xyz) = ([1.0; 3], None, false);
        while let line = next_line()?
            && !line.is_empty()
        {
            // An indented line is quoted from the header of an input, and matches no key.
            let (key, value) = line.split_once('=').unwrap_or_default();
            let numbers: Vec<f32> = value
                .split_whitespace()
                .map_while(|word| word.parse().ok())
                .collect();
            let mut multiply = |factors: [f32; 3]| {
                // Some programs write 0 where they have no exposure.
                if factors
                    .iter()
                    .all(|&factor| factor > 0.0 && factor.is_finite())
                {
                    exposure = [0, 1, 2].map(|k| exposure[k] * factors[k]);
                }
            };
            match (key, &numbers[..]) {
                ("EXPOSURE", &[factor, ..]) => multiply([factor; 3]),
                ("COLORCORR", &[red, green, blue, ..]) => multiply([red, green, blue]),
                ("PRIMARIES", _) => chromaticities = numbers.as_chunks().0.try_into().ok(),
                ("FORMAT", _) => is_xyz = value.trim() == "32-bit_rle_xyze",
                _ => {}
            }
        }
        let resolution = next_line()?;
        let damaged = "the HDR header does not end in a size such as `-Y 512 +X 1024`";
        let [first, count, second, length] = resolution.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(damaged.into());
        };
        // Y points up, and the first axis is the one along which scanlines follow each other.
        let orientation = match (first, second) {
            ("-Y", "+X") => Orientation::NoTransforms,
            ("-Y", "-X") => Orientation::FlipHorizontal,
            ("+Y", "+X") => Orientation::FlipVertical,
            ("+Y", "-X") => Orientation::Rotate180,
            ("+X", "-Y") => Orientation::Rotate90FlipH,
            ("-X", "-Y") => Orientation::Rotate90,
            ("+X", "+Y") => Orientation::Rotate270,
            ("-X", "+Y") => Orientation::Rotate270FlipH,
            _ => return Err(damaged.into()),
        };
        let (Ok(count), Ok(length)) = (count.parse(), length.parse()) else {
            return Err(damaged.into());
        };
        Ok(Self {
            size: if first.ends_with('Y') {
                [length, count]
            } else {
                [count, length]
            },
            scanlines: [count, length],
            orientation,
            exposure,
            chromaticities: if is_xyz {
                Some(primaries::XYZ)
            } else {
                chromaticities
            },
            body,
        })
    }

    /// The radiance. The size must have been checked.
    pub fn pixels(&self) -> Decoded<Rgb32FImage> {
        let [count, length] = self.scanlines;
        // A run of up to 127 pixels takes two bytes in each of four channels. The obsolete encoding
        // can be denser, so this leaves a wide margin.
        if u64::from(count) * u64::from(length) / 1024 > self.body.len() as u64 {
            return Err(
                format!("the file is too short for {count} scanlines of {length} pixels").into(),
            );
        }
        let plain_header = format!("#?RADIANCE\n\n-Y {count} +X {length}\n");
        let decoder = HdrDecoder::new(plain_header.as_bytes().chain(self.body))?;
        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(self.orientation);
        let mut image = image.into_rgb32f();
        let pixels = image.as_chunks_mut().0;
        if self.exposure != [1.0; 3] {
            for pixel in pixels.iter_mut() {
                *pixel = [0, 1, 2].map(|k| pixel[k] / self.exposure[k]);
            }
        }
        if let Some(chromaticities) = &self.chromaticities {
            primaries::convert(pixels, chromaticities);
        }
        Ok(image)
    }
}
