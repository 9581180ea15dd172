//! The texture maps of an MTL material.

use std::sync::Arc;

use super::channels::{self, Channel, Slot};
use crate::assets::{Asset, Assets};
use crate::text::{quote, to_text};
use crate::tokens::Tokens;
use crate::uv;
use crate::warnings::Warnings;
use gridray_scene::{Bitmap, Texels, Texture, Textures, Wrap};

#[derive(Clone)]
pub struct Map {
    pub slot: Slot,
    /// The file's name as the library gives it.
    pub name: String,
    pub file: Asset,
    pub options: Options,
}

#[derive(Clone)]
pub struct Options {
    offset: [f64; 2],
    scale: [f64; 2],
    clamp: bool,
    pub bump_scale: f32,
    channel: Option<Channel>,
}

/// Whether `keyword`, in lower case, starts a map.
pub fn is_map(keyword: &[u8]) -> bool {
    keyword.starts_with(b"map_")
        || matches!(keyword, b"bump" | b"disp" | b"decal" | b"refl" | b"norm")
}

impl Map {
    /// Reads what follows a `keyword` for which [`is_map`] holds.
    pub fn read(
        keyword: &[u8],
        tokens: &mut Tokens,
        assets: Assets,
        warnings: &mut Warnings,
    ) -> Option<Self> {
        let slot = Slot::named(keyword);
        // Like `Ka`, its map has no use.
        if slot.is_none() && keyword != b"map_ka" {
            warnings.add_first("map", || {
                format!("some kinds of map are ignored, first {}", quote(keyword))
            });
        }
        // The file of an ignored map is still looked for, which keeps outputs from replacing it.
        let mut discarded = Warnings::default();
        let warnings = if slot.is_some() {
            warnings
        } else {
            &mut discarded
        };
        let mut options = Options {
            offset: [0.0; 2],
            scale: [1.0; 2],
            clamp: false,
            bump_scale: 1.0,
            channel: None,
        };
        options.read(tokens, warnings);
        let mut name = tokens.name();
        // Blender writes a full stop for a texture without a file.
        if name.is_empty() || name == b"." {
            return None;
        }
        let find = |name| assets.find(&[&to_text(name)]);
        let mut file = find(name);
        // Options belong before the name, but some exporters put them after it.
        let trailing = |&at: &usize| {
            let mut rest = Tokens::new(&name[at..]);
            options.clone().read(&mut rest, &mut Warnings::default());
            !rest.has_word()
        };
        let starts =
            (1..name.len().min(1024)).filter(|&at| matches!(name[at - 1..=at], [..=b' ', b'-']));
        if file == Asset::Missing
            && let Some(at) = starts.into_iter().find(trailing)
        {
            options.read(&mut Tokens::new(&name[at..]), warnings);
            name = name[..at].trim_ascii_end();
            file = find(name);
        }
        Some(Self {
            slot: slot?,
            name: to_text(name).into_owned(),
            file,
            options,
        })
    }

    /// The channel to read, if that is known. Opacity from the image of the colour is its alpha,
    /// even where that is all opaque.
    pub fn channel(&self, all: &[Self]) -> Option<Channel> {
        let is_same_image = |other: &Self| other.slot == Slot::Color && other.file == self.file;
        let is_alpha = self.slot == Slot::Alpha && all.iter().any(is_same_image);
        self.options
            .channel
            .or(is_alpha.then_some(Channel::Index(3)))
    }

    /// Puts the map into its slot. `bitmap` comes from [`channels::adapt`].
    pub fn apply(&self, bitmap: Arc<Bitmap>, textures: &mut Textures) {
        let Options {
            offset,
            scale,
            clamp,
            ..
        } = self.options;
        let texture = Texture {
            texels: Texels::Image {
                bitmap,
                wrap: [if clamp { Wrap::Clamp } else { Wrap::Repeat }; 2],
                nearest: false,
            },
            // The options count v upwards, and the scene counts it downwards.
            transform: uv::transform(scale, (0.0, 1.0), [offset[0], 1.0 - scale[1] - offset[1]]),
            uv_set: 0,
        };
        *match self.slot {
            Slot::Color => &mut textures.color,
            Slot::Alpha => &mut textures.alpha,
            Slot::Emission => &mut textures.emission,
            Slot::Roughness => &mut textures.roughness,
            Slot::Metallic => &mut textures.metallic,
            Slot::Normal => &mut textures.normal,
        } = Some(texture);
    }
}

impl Options {
    /// Reads options up to the first word that is none.
    fn read(&mut self, tokens: &mut Tokens, warnings: &mut Warnings) {
        loop {
            let mut rest = tokens.clone();
            let option = rest.word().unwrap_or_default().to_ascii_lowercase();
            let mut numbers =
                |defaults: [f64; 3]| defaults.map(|value| rest.try_number().unwrap_or(value));
            let mut is_ignored = false;
            match option.as_slice() {
                b"-o" => [self.offset[0], self.offset[1], _] = numbers([0.0; 3]),
                b"-s" => [self.scale[0], self.scale[1], _] = numbers([1.0; 3]),
                b"-t" => is_ignored = numbers([0.0; 3]) != [0.0; 3],
                b"-mm" => is_ignored = numbers([0.0, 1.0, 0.0]) != [0.0, 1.0, 0.0],
                b"-bm" => {
                    let scale = rest.try_number().map(|scale| scale as f32);
                    self.bump_scale = scale.filter(|scale| scale.is_finite()).unwrap_or(1.0);
                }
                b"-clamp" => {
                    self.clamp = rest
                        .word()
                        .is_some_and(|word| word.eq_ignore_ascii_case(b"on"))
                }
                b"-imfchan" => self.channel = rest.word().and_then(channels::named),
                b"-type" | b"-colorspace" => is_ignored = rest.word().is_some(),
                // These only tune filtering.
                b"-blendu" | b"-blendv" | b"-boost" | b"-cc" | b"-texres" => _ = rest.word(),
                _ => return,
            }
            if is_ignored {
                warnings.add_first("map option", || {
                    format!("some options of maps are ignored, first {}", quote(&option))
                });
            }
            *tokens = rest;
        }
    }
}
