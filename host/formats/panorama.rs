//! Latitude-longitude images of an environment.

use std::io::Cursor;
use std::path::Path;

use ::image::ImageReader;

use super::{LoadError, Result, files};
use gridray_scene::{Image, srgb_to_linear};

/// Reads a Radiance HDR, EXR or PFM image, or an sRGB one in PNG or JPEG.
///
/// # Errors
/// The file is missing, damaged, too large or in another format.
pub fn load_panorama(path: &Path) -> Result<Image> {
    let bytes = files::read(path)?;
    let Image {
        width,
        height,
        mut pixels,
    } = decode(&bytes).map_err(|cause| {
        LoadError::malformed(format!("cannot read the environment image: {cause}")).in_file(path)
    })?;
    // Resampling leaves negative values, and a half float overflows in the sun.
    const LARGEST_HALF: f32 = 65504.0;
    for value in pixels.as_flattened_mut() {
        *value = if *value == f32::INFINITY {
            LARGEST_HALF
        } else {
            value.max(0.0)
        };
    }
    Ok(Image {
        width,
        height,
        pixels,
    })
}

fn decode(bytes: &[u8]) -> std::result::Result<Image, Box<dyn std::error::Error>> {
    let format = match bytes {
        [b'#', b'?', ..] => ::image::ImageFormat::Hdr,
        [0xFF, 0xD8, ..] => ::image::ImageFormat::Jpeg,
        [0x89 | 0x76 | b'P', ..] => return crate::image::decode(bytes),
        _ => return Err("it is not an HDR, EXR, PFM, PNG or JPEG image".into()),
    };
    let (width, height) = ImageReader::with_format(Cursor::new(bytes), format).into_dimensions()?;
    gridray_scene::limits::check_image_size([width, height])?;
    // Neither format packs pixels more tightly than this.
    if width as usize * height as usize / 1024 > bytes.len() {
        return Err(format!("the file is too short for {width}x{height} pixels").into());
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let mut pixels = reader.decode()?.into_rgb32f().as_chunks().0.to_vec();
    if format == ::image::ImageFormat::Jpeg {
        for value in pixels.as_flattened_mut() {
            *value = srgb_to_linear(f64::from(*value)) as f32;
        }
    }
    Ok(Image {
        width,
        height,
        pixels,
    })
}
