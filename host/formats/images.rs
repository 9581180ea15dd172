//! Decoding the images of a model. One that is missing or broken costs a warning, never the model.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::warnings::Warnings;
use crate::limits::MAX_MODEL_TEXELS;
use crate::scene::Bitmap;

/// An image that is yet to be decoded.
pub enum Encoded<'a> {
    File(PathBuf),
    /// A name for messages, and the contents.
    Bytes(String, Cow<'a, [u8]>),
    /// A sentence that names the image and says why it is not there.
    Missing(String),
}

impl Encoded<'_> {
    fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Bytes(name, _) | Self::Missing(name) => name.clone(),
        }
    }

    fn bytes(&self) -> Result<Cow<'_, [u8]>, String> {
        match self {
            Self::File(path) => super::files::read(path)
                .map(Cow::Owned)
                .map_err(|e| e.into_cause()),
            Self::Bytes(_, bytes) => Ok(Cow::Borrowed(bytes)),
            Self::Missing(fault) => Err(fault.clone()),
        }
    }
}

/// Decodes in parallel, each file only once. Sizes are read first, so that the images that exceed
/// the limit for a model are the same on every run and are never allocated.
pub fn decode_all(images: &[Encoded], warnings: &mut Warnings) -> Vec<Option<Arc<Bitmap>>> {
    let mut first_uses = HashMap::new();
    let mut distinct = Vec::new();
    let mut places = Vec::new();
    for image in images {
        let place = match image {
            Encoded::File(path) => *first_uses.entry(path).or_insert(distinct.len()),
            _ => distinct.len(),
        };
        if place == distinct.len() {
            distinct.push(image);
        }
        places.push(place);
    }

    let mut room = MAX_MODEL_TEXELS;
    let mut admit = |image| -> Result<_, String> {
        let bytes = Encoded::bytes(image)?;
        let [width, height] = Bitmap::measure(&bytes)?;
        room = (room.checked_sub(u64::from(width) * u64::from(height))).ok_or_else(|| {
            format!("the model's images have more than {MAX_MODEL_TEXELS} pixels together")
        })?;
        Ok(bytes)
    };
    let admitted: Vec<_> = distinct.iter().map(|&image| admit(image)).collect();
    let decoded: Vec<_> = (admitted.into_par_iter())
        .map(|bytes| Bitmap::decode(&bytes?).map(Arc::new))
        .collect();

    for (image, result) in distinct.iter().zip(&decoded) {
        match (image, result) {
            (_, Ok(_)) => {}
            (Encoded::Missing(fault), _) => warnings.add_first("missing image", || {
                format!("textures without their image are left out; first, {fault}")
            }),
            (_, Err(cause)) => warnings.add_first("broken image", || {
                let name = image.name();
                format!("textures whose image cannot be read are left out; first, {name}: {cause}")
            }),
        }
    }
    places
        .into_iter()
        .map(|place| decoded[place].clone().ok())
        .collect()
}

/// Rounds a texture's transform, with 0 for what is not finite.
pub fn finite_rows(rows: [[f64; 3]; 2]) -> [[f32; 3]; 2] {
    rows.map(|row| row.map(finite))
}

/// Exporters write NaN for the coordinates of faces that were never unwrapped; they become 0.
#[inline(always)]
pub fn finite_uv([u, v]: [f64; 2]) -> [f32; 2] {
    [finite(u), finite(v)]
}

/// For OBJ and PLY, whose v runs up the image.
#[inline(always)]
pub fn flipped_uv([u, v]: [f64; 2]) -> [f32; 2] {
    finite_uv([u, 1.0 - v])
}

#[inline(always)]
fn finite(value: f64) -> f32 {
    let value = value as f32;
    if value.is_finite() { value } else { 0.0 }
}
