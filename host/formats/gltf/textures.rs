//! Textures: their images, samplers and transforms.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::buffers::{Buffers, Resource};
use super::document::{Document, Lookup, TextureInfo};
use crate::assets::Assets;
use crate::model_images::{self, Encoded};
use crate::warnings::Warnings;
use crate::{Result, uv};
use gridray_scene::{Bitmap, Texels, Texture, Wrap};

/// The decoded images.
pub struct Images<'a> {
    document: &'a Document,
    /// By the index of the image; those that failed are left out.
    bitmaps: HashMap<usize, Arc<Bitmap>>,
}

impl<'a> Images<'a> {
    /// Checks the indices of `uses`, and decodes their images.
    pub fn load(
        buffers: &'a Buffers,
        assets: Assets,
        uses: impl Iterator<Item = &'a TextureInfo>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let document = &buffers.document;
        let mut wanted = BTreeSet::new();
        for used in uses {
            let texture = document.textures.item("textures", used.index)?;
            if let Some(sampler) = texture.sampler {
                document.samplers.item("samplers", sampler)?;
            }
            match texture.image() {
                Some(image) => _ = wanted.insert(image),
                None => {
                    warnings.add("textures without a PNG, JPEG, WebP or KTX2 image are ignored")
                }
            }
        }
        let encoded = wanted
            .iter()
            .map(|&index| find_image(buffers, assets, index));
        let encoded = encoded.collect::<Result<Vec<_>>>()?;
        let decoded = wanted
            .into_iter()
            .zip(model_images::decode_all(&encoded, warnings));
        Ok(Self {
            document,
            bitmaps: decoded
                .filter_map(|(index, bitmap)| Some((index, bitmap?)))
                .collect(),
        })
    }

    /// `used` is one of those given to [`Self::load`], and `uv_sets` are its material's.
    pub fn texture(&self, used: &TextureInfo, uv_sets: &[u32]) -> Option<Texture> {
        const NEAREST: u32 = 9728;
        let texture = &self.document.textures[used.index];
        let sampler = texture.sampler.map(|index| &self.document.samplers[index]);
        let wrap = |code| match code {
            Some(33071) => Wrap::Clamp,
            Some(33648) => Wrap::Mirror,
            _ => Wrap::Repeat,
        };
        let placement = &used.extensions.transform;
        Some(Texture {
            texels: Texels::Image {
                bitmap: self.bitmaps.get(&texture.image()?)?.clone(),
                wrap: sampler
                    .map_or([None; 2], |s| [s.wrap_s, s.wrap_t])
                    .map(wrap),
                nearest: sampler.is_some_and(|sampler| sampler.mag_filter == Some(NEAREST)),
            },
            transform: uv::transform(
                placement.scale.unwrap_or([1.0; 2]),
                libm::sincos(placement.rotation),
                placement.offset,
            ),
            uv_set: uv_sets.iter().position(|&set| set == used.uv_set())?,
        })
    }
}

fn find_image<'a>(buffers: &'a Buffers, assets: Assets, index: usize) -> Result<Encoded<'a>> {
    let image = buffers.document.images.item("images", index)?;
    let name = format!("images[{index}]");
    if let Some(view) = image.buffer_view {
        return Ok(Encoded::Bytes(name, Cow::Borrowed(buffers.view(view)?.0)));
    }
    let resource = image.uri.as_ref().map(|uri| Resource::find(assets, uri));
    Ok(match resource.transpose()? {
        Some(Resource::Data(bytes)) => Encoded::Bytes(name, Cow::Owned(bytes)),
        Some(Resource::File(path)) => Encoded::File(path),
        Some(Resource::Missing(fault)) => Encoded::Missing(format!("{name} {fault}")),
        None => Encoded::Missing(format!("{name} has no data")),
    })
}
