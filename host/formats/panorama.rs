//! Environment maps.

use std::path::Path;

use super::image::decode::{Decoded, ImageFile};
use super::{LoadError, Result, files};
use gridray_scene::Image;

/// Reads a latitude-longitude image of any format as finite, non-negative radiance.
///
/// # Errors
/// The file is missing, damaged, too large, in an unknown format, or a cube map.
pub fn load_panorama(path: &Path) -> Result<Image> {
    decode(path, &files::read(path)?).map_err(|cause| {
        LoadError::malformed(format!("cannot read the environment image: {cause}")).in_file(path)
    })
}

fn decode(path: &Path, bytes: &[u8]) -> Decoded<Image> {
    const LARGEST_HALF: f32 = 65504.0;
    let file = ImageFile::open(path, bytes)?;
    if file.is_cube_map() {
        return Err("its `envmap` attribute says that it is a cube map. \
            Convert it to a latitude-longitude map, as `exrenvmap -l` does"
            .into());
    }
    let mut image = file.to_linear()?;
    // Resampling leaves negative values, and a half float overflows in the sun.
    for value in image.pixels.as_flattened_mut() {
        *value = if *value == f32::INFINITY {
            LARGEST_HALF
        } else {
            value.max(0.0)
        };
    }
    Ok(image)
}
