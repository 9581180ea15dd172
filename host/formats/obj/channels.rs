//! MTL's maps may hold their values in any channel, or as heights; the scene's are in fixed ones.

use std::sync::Arc;

use nalgebra::Vector3;

use gridray_scene::Bitmap;

/// The height of white over black in a bump map, as a share of its width. MTL gives it no unit.
const BUMP_HEIGHT: f32 = 1.0 / 256.0;

/// What a map varies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Color,
    Alpha,
    Emission,
    Roughness,
    Metallic,
    Normal,
}

impl Slot {
    /// `keyword` is in lower case.
    pub fn named(keyword: &[u8]) -> Option<Self> {
        Some(match keyword {
            b"map_kd" => Self::Color,
            b"map_d" | b"map_opacity" => Self::Alpha,
            b"map_ke" => Self::Emission,
            b"map_pr" => Self::Roughness,
            b"map_pm" => Self::Metallic,
            b"norm" | b"map_norm" | b"map_kn" | b"bump" | b"map_bump" => Self::Normal,
            _ => return None,
        })
    }
}

/// What `-imfchan` selects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    /// Red, green, blue or alpha.
    Index(usize),
    Luminance,
}

pub fn named(word: &[u8]) -> Option<Channel> {
    match word.to_ascii_lowercase().as_slice() {
        b"l" => Some(Channel::Luminance),
        [letter] => b"rgbm"
            .iter()
            .position(|known| known == letter)
            .map(Channel::Index),
        _ => None,
    }
}

impl Channel {
    fn of(self, texel: [u8; 4]) -> u8 {
        let [red, green, blue, _] = texel.map(u32::from);
        match self {
            Self::Index(index) => texel[index],
            Self::Luminance => ((54 * red + 183 * green + 19 * blue) >> 8) as u8,
        }
    }
}

/// The image in the form that `slot` reads.
pub fn adapt(bitmap: &Arc<Bitmap>, slot: Slot, channel: Option<Channel>) -> Arc<Bitmap> {
    let chosen = channel.unwrap_or(Channel::Luminance);
    let has_alpha = || bitmap.texels.iter().any(|texel| texel[3] < u8::MAX);
    let texels = match slot {
        Slot::Color | Slot::Emission => return bitmap.clone(),
        Slot::Alpha if channel.is_none() && has_alpha() => return bitmap.clone(),
        Slot::Normal if channel.is_none() && is_normal_map(bitmap) => return bitmap.clone(),
        Slot::Normal => normals_from_heights(bitmap, chosen),
        _ => bitmap
            .texels
            .iter()
            .map(|&texel| [chosen.of(texel); 4])
            .collect(),
    };
    Arc::new(Bitmap { texels, ..**bitmap })
}

/// Exporters write both heights and normals after `bump`. Normals point out of the surface on the
/// whole, so their mean colour is a light blue.
fn is_normal_map(bitmap: &Bitmap) -> bool {
    let mut sums = [0_u64; 3];
    for texel in &bitmap.texels {
        sums = std::array::from_fn(|channel| sums[channel] + u64::from(texel[channel]));
    }
    let [red, green, blue] = sums.map(|sum| sum / bitmap.texels.len() as u64);
    blue > 160 && blue > (red + green) / 2 + 24
}

/// The normal map of the heights in `channel`, from central differences that wrap around.
fn normals_from_heights(bitmap: &Bitmap, channel: Channel) -> Vec<[u8; 4]> {
    let (width, height) = (bitmap.width as usize, bitmap.height as usize);
    let heights: Vec<_> = bitmap
        .texels
        .iter()
        .map(|&texel| channel.of(texel))
        .collect();
    let level = |x: usize, y: usize| f32::from(heights[y % height * width + x % width]);
    let steepness = BUMP_HEIGHT * width as f32 / (2.0 * 255.0);
    let normal = |index: usize| {
        let (x, y) = (index % width, index / width);
        let rightwards = level(x + 1, y) - level(x + width - 1, y);
        let upwards = level(x, y + height - 1) - level(x, y + 1);
        let normal = Vector3::new(-rightwards * steepness, -upwards * steepness, 1.0).normalize();
        let byte = |component: f32| (component * 127.5 + 128.0) as u8;
        [byte(normal.x), byte(normal.y), byte(normal.z), u8::MAX]
    };
    (0..heights.len()).map(normal).collect()
}
