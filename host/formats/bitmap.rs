//! The image files of textures.

use std::io::Cursor;
use std::path::Path;

use ::image::{ImageFormat, ImageReader, Limits};

use super::extension;
use gridray_scene::Bitmap;
use gridray_scene::limits::MAX_TEXTURE_PIXELS;

/// The number of pixels in the header of an image file, checked so that it is safe to allocate for.
/// The contents tell the format, except that TGA has no mark and goes by the file's `name`.
pub fn measure(name: &Path, bytes: &[u8]) -> Result<u64, String> {
    // Deflate packs at most 1032 bytes into one, and a byte holds at most eight pixels.
    const MOST_PIXELS_PER_BYTE: u64 = 8 * 1032;
    // WebP needs no bits at all for an area of one colour.
    const MOST_PLAIN_WEBP_PIXELS: u64 = 8192 * 8192;
    let reader = open(name, bytes)?;
    let is_webp = reader.format() == Some(ImageFormat::WebP);
    let (width, height) = reader
        .into_dimensions()
        .map_err(|error| error.to_string())?;
    let (pixels, size) = (u64::from(width) * u64::from(height), bytes.len() as u64);
    if pixels == 0 {
        Err("the image has no pixels".to_owned())
    } else if pixels > MAX_TEXTURE_PIXELS {
        Err(format!(
            "it is {width}x{height}, but a texture may have at most {MAX_TEXTURE_PIXELS} pixels"
        ))
    } else if pixels > size * MOST_PIXELS_PER_BYTE && !(is_webp && pixels <= MOST_PLAIN_WEBP_PIXELS)
    {
        Err(format!(
            "its {size} bytes cannot hold {width}x{height} pixels"
        ))
    } else {
        Ok(pixels)
    }
}

/// Decodes an image file that passes [`measure`].
pub fn decode(name: &Path, bytes: &[u8]) -> Result<Bitmap, String> {
    measure(name, bytes)?;
    let image = open(name, bytes)?
        .decode()
        .map_err(|error| error.to_string())?;
    Ok(Bitmap {
        width: image.width(),
        height: image.height(),
        texels: bytemuck::try_cast_vec(image.into_rgba8().into_raw())
            .unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec()),
    })
}

fn open<'a>(name: &Path, bytes: &'a [u8]) -> Result<ImageReader<Cursor<&'a [u8]>>, String> {
    let is_tga = extension(name).eq_ignore_ascii_case("tga");
    let format = (::image::guess_format(bytes).ok())
        .filter(|format| format.reading_enabled())
        .or(is_tga.then_some(ImageFormat::Tga))
        .ok_or("it is not a PNG, JPEG, WebP, BMP or TGA image; convert it to one")?;
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    // Four channels of 16 bits.
    limits.max_alloc = Some(8 * MAX_TEXTURE_PIXELS);
    reader.limits(limits);
    Ok(reader)
}
