//! Decoding the images of a model. One that is missing or broken costs a warning, never the model.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::assets::{Asset, Assets};
use super::image::decode::{Decoded, ImageFile};
use super::text::quote;
use super::warnings::Warnings;
use gridray_scene::Bitmap;
use gridray_scene::limits::MAX_MODEL_TEXELS;

/// An image that is yet to be decoded.
pub enum Encoded<'a> {
    File(PathBuf),
    /// A name for messages, and the contents.
    Bytes(String, Cow<'a, [u8]>),
    /// A sentence that names the image and says why it is not there.
    Missing(String),
}

impl Encoded<'_> {
    /// The image file that [`Assets::find`] gave for `name`. Fails if the model may not read it.
    pub fn of_asset(assets: Assets, asset: Asset, name: &str) -> crate::Result<Self> {
        let missing = || Self::Missing(format!("{} was not found", quote(name.as_bytes())));
        Ok(assets.open(asset, name)?.map_or_else(missing, Self::File))
    }

    fn name(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Bytes(name, _) | Self::Missing(name) => name.as_ref(),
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
    let mut admit = |image| -> Decoded<_> {
        let bytes = Encoded::bytes(image)?;
        let pixels = ImageFile::open(Encoded::name(image), &bytes)?.texel_count()?;
        room = room.checked_sub(pixels).ok_or_else(|| {
            format!("the model's images have more than {MAX_MODEL_TEXELS} pixels together")
        })?;
        Ok(bytes)
    };
    let admitted: Vec<_> = distinct.iter().map(|&image| admit(image)).collect();
    let decoded: Vec<_> = (admitted.into_par_iter())
        .zip(&distinct)
        .map(|(bytes, image)| -> Decoded<_> {
            Ok(Arc::new(
                ImageFile::open(image.name(), &bytes?)?.to_bitmap()?,
            ))
        })
        .collect();

    for (image, result) in distinct.iter().zip(&decoded) {
        match (image, result) {
            (_, Ok(_)) => {}
            (Encoded::Missing(fault), _) => warnings.add_first("missing image", || {
                format!("textures without their image are left out; first, {fault}")
            }),
            (_, Err(cause)) => warnings.add_first("broken image", || {
                let name = image.name().display();
                format!("textures whose image cannot be read are left out; first, {name}: {cause}")
            }),
        }
    }
    places
        .into_iter()
        .map(|place| decoded[place].as_ref().ok().cloned())
        .collect()
}
