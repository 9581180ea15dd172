//! The one way to read an image, for textures, environment maps and comparisons alike.
//!
//! The `image` crate decodes the pixels of most formats. The modules here add what it lacks.

mod exr;
mod hdr;
mod ktx2;
mod pfm;
mod primaries;

use std::io::Cursor;
use std::path::Path;

use ::image::{DynamicImage, ImageFormat, ImageReader, Limits};

use crate::files::extension;
use gridray_scene::limits::{MAX_IMAGE_PIXELS, MAX_TEXTURE_PIXELS, check_image_size};
use gridray_scene::{Bitmap, Image, srgb_to_linear};

/// What was read from a file, or what is wrong with it.
pub type Decoded<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// An image file whose header has been read. Nothing is allocated for its pixels until their
/// number has been checked against the limits and the size of the file.
pub struct ImageFile<'a> {
    /// The width and height.
    pub size: [u32; 2],
    bytes: &'a [u8],
    format: Format<'a>,
}

enum Format<'a> {
    /// One of the `image` crate's, with integer samples.
    Integer(ImageFormat),
    Ktx2,
    Exr(exr::Header),
    Hdr(hdr::Header<'a>),
    Pfm(pfm::Header<'a>),
}

impl<'a> ImageFile<'a> {
    /// The contents tell the format, except that TGA has no signature and goes by the file's `name`.
    pub fn open(name: &Path, bytes: &'a [u8]) -> Decoded<Self> {
        let (size, format) = match bytes {
            [0x76, 0x2F, 0x31, 0x01, ..] => {
                exr::Header::read(bytes).map(|it| (it.size, Format::Exr(it)))?
            }
            [b'#', b'?', ..] => hdr::Header::read(bytes).map(|it| (it.size, Format::Hdr(it)))?,
            [b'P', b'F' | b'f', ..] => {
                pfm::Header::read(bytes).map(|it| (it.size, Format::Pfm(it)))?
            }
            _ if bytes.starts_with(ktx2::SIGNATURE) => (ktx2::size(bytes)?, Format::Ktx2),
            _ => {
                let is_tga = extension(name).eq_ignore_ascii_case("tga");
                let format = (::image::guess_format(bytes).ok())
                    .filter(|format| format.reading_enabled())
                    .or(is_tga.then_some(ImageFormat::Tga))
                    .ok_or("it is not a PNG, JPEG, WebP, BMP, TGA, KTX2, HDR, EXR or PFM image; convert it to one")?;
                (
                    reader(bytes, format).into_dimensions()?.into(),
                    Format::Integer(format),
                )
            }
        };
        Ok(Self {
            size,
            bytes,
            format,
        })
    }

    /// Whether the file says that it holds the six faces of a cube.
    pub fn is_cube_map(&self) -> bool {
        matches!(&self.format, Format::Exr(header) if header.is_cube_map)
    }

    /// The number of pixels, if it is within the limit for a texture.
    pub fn texel_count(&self) -> Decoded<u64> {
        let [width, height] = self.size;
        match u64::from(width) * u64::from(height) {
            0 => Err("the image has no pixels".into()),
            1..=MAX_TEXTURE_PIXELS => self.plausible_pixel_count(),
            _ => Err(format!(
                "it is {width}x{height}, but a texture may have at most {MAX_TEXTURE_PIXELS} pixels"
            )
            .into()),
        }
    }

    /// The pixels as a texture, with eight bits to a channel and their encoding unchanged.
    pub fn to_bitmap(&self) -> Decoded<Bitmap> {
        self.texel_count()?;
        let image = self.integer_pixels()?.into_rgba8();
        Ok(Bitmap {
            width: image.width(),
            height: image.height(),
            texels: grouped(image.into_raw()),
        })
    }

    /// The pixels in linear RGB with sRGB's primaries. Transparent ones are laid over black.
    pub fn to_linear(&self) -> Decoded<Image> {
        check_image_size(self.size)?;
        self.plausible_pixel_count()?;
        let pixels = match &self.format {
            Format::Exr(header) => header.pixels(self.bytes)?,
            Format::Hdr(header) => grouped(header.pixels()?.into_raw()),
            Format::Pfm(header) => header.pixels()?,
            Format::Integer(_) | Format::Ktx2 => self.srgb_pixels()?,
        };
        let [width, height] = self.size;
        Ok(Image {
            width,
            height,
            pixels,
        })
    }

    /// The number of pixels, unless the file is too short to hold that many.
    fn plausible_pixel_count(&self) -> Decoded<u64> {
        // Deflate packs at most 1032 bytes into one, and a byte holds at most eight pixels.
        const MOST_PIXELS_PER_BYTE: u64 = 8 * 1032;
        // Some formats need next to no bits for an area of one colour.
        const MOST_PLAIN_PIXELS: u64 = 8192 * 8192;
        let ([width, height], size) = (self.size, self.bytes.len() as u64);
        let most = (size * MOST_PIXELS_PER_BYTE).max(match self.format {
            Format::Integer(ImageFormat::WebP) | Format::Ktx2 => MOST_PLAIN_PIXELS,
            // Its pixels take 12 bytes each.
            Format::Exr(_) => MOST_PLAIN_PIXELS / 4,
            _ => 0,
        });
        match u64::from(width) * u64::from(height) {
            pixels if pixels <= most => Ok(pixels),
            _ => Err(format!(
                "the file is too short: its {size} bytes cannot hold {width}x{height} pixels"
            )
            .into()),
        }
    }

    fn integer_pixels(&self) -> Decoded<DynamicImage> {
        match self.format {
            Format::Integer(format) => Ok(reader(self.bytes, format).decode()?),
            Format::Ktx2 => Ok(ktx2::pixels(self.bytes)?.into()),
            _ => Err("a texture cannot be a floating-point image; convert it to PNG".into()),
        }
    }

    fn srgb_pixels(&self) -> Decoded<Vec<[f32; 3]>> {
        let image = self.integer_pixels()?;
        // Stored checkpoints hash the values, which for JPEG are rounded to f32 before decoding.
        if matches!(self.format, Format::Integer(ImageFormat::Jpeg)) {
            let values = image.into_rgb32f().into_raw().into_iter();
            return Ok(grouped(
                values
                    .map(|value| srgb_to_linear(value.into()) as f32)
                    .collect(),
            ));
        }
        let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
        let top = if is_deep { u16::MAX } else { 255 };
        let linear = Vec::from_iter(
            (0..=top).map(|code| srgb_to_linear(f64::from(code) / f64::from(top)) as f32),
        );
        let over_black = |[red, green, blue, alpha]: [u16; 4]| {
            [red, green, blue]
                .map(|code| linear[usize::from(code)] * (f32::from(alpha) / f32::from(top)))
        };
        Ok(if is_deep {
            image
                .into_rgba16()
                .pixels()
                .map(|pixel| over_black(pixel.0))
                .collect()
        } else {
            image
                .into_rgba8()
                .pixels()
                .map(|pixel| over_black(pixel.0.map(u16::from)))
                .collect()
        })
    }
}

fn reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    // Four channels of 16 bits.
    limits.max_alloc = Some(8 * MAX_IMAGE_PIXELS);
    reader.limits(limits);
    reader
}

/// Groups samples into pixels, without a copy if the allocation allows it.
fn grouped<T: bytemuck::Pod, const N: usize>(samples: Vec<T>) -> Vec<[T; N]>
where
    [T; N]: bytemuck::Pod,
{
    bytemuck::try_cast_vec(samples).unwrap_or_else(|(_, samples)| samples.as_chunks().0.to_vec())
}
