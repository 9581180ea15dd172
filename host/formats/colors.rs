//! Colours as files and people give them.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::warnings::Warnings;
use super::{Result, check_counts, reserve};
use gridray_scene::{Color, Geometry, Material, Rgba, Triangle};

/// The linear value of each sRGB byte.
pub static LINEAR_BYTES: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| linear(byte as f32 / 255.0)));

/// The linear colour of an sRGB one that is given as 0xRRGGBB.
pub fn from_hex(srgb: u32) -> Color {
    let [_, channels @ ..] = srgb.to_be_bytes();
    Color::from(channels.map(|channel| LINEAR_BYTES[usize::from(channel)]))
}

/// The sRGB byte that is nearest above a linear value.
pub fn to_byte(linear: f32) -> u8 {
    LINEAR_BYTES[..255].partition_point(|&level| level < linear) as u8
}

/// The linear colour of a CSS name, of `#rrggbb`, or of `R,G,B` in sRGB.
///
/// # Errors
/// Says what a colour looks like.
pub fn parse_color(text: &str) -> std::result::Result<Color, String> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
    let color = match numbers.as_deref() {
        Some(&[red, green, blue]) => from_srgb([red, green, blue]),
        Some(_) => None,
        None => (csscolorparser::parse(text).ok())
            .filter(|color| color.a == 1.0)
            .map(|color| from_hex(u32::from_be_bytes(color.to_rgba8()) >> 8)),
    };
    color.ok_or_else(|| {
        let found = super::text::quote(text.as_bytes());
        format!("{found} is no colour; give a name such as white, #rrggbb, or R,G,B from 0 to 1 or to 255")
    })
}

/// The linear colour of three sRGB numbers, which are fractions unless one is above 1.
pub fn from_srgb(channels: [f64; 3]) -> Option<Color> {
    let are_within = |most: f64| channels.iter().all(|it| (0.0..=most).contains(it));
    let white = [1.0, 255.0].into_iter().find(|&white| are_within(white))?;
    Some(channels.map(|it| linear((it / white) as f32)).into())
}

/// The material under vertex colours, which leaves them as they are.
pub fn white_material() -> Material {
    Material {
        color: Color::repeat(1.0),
        ..Material::default()
    }
}

/// The material of shapes that their file gives none.
pub fn plain_material(geometry: &Geometry) -> Material {
    if geometry.colors.is_empty() && geometry.sphere_colors.is_empty() {
        Material::default()
    } else {
        white_material()
    }
}

/// Scans often hold the same colours twice, in a texture and on the vertices, and their product
/// would be too dark. This drops the vertices' if every triangle has a texture.
pub fn drop_under_textures(
    geometry: &mut Geometry,
    materials: &[Material],
    warnings: &mut Warnings,
) {
    let is_textured = |triangle: &Triangle| {
        materials[triangle.material as usize]
            .textures
            .color
            .is_some()
    };
    if !geometry.colors.is_empty() && geometry.triangles.iter().all(is_textured) {
        geometry.colors = Vec::new();
        warnings.add("vertex and face colours are ignored, because the model has textures");
    }
}

/// Clamps to 0 to 1, with 0 for NaN.
#[inline(always)]
pub fn fraction(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// Decodes one channel.
pub fn linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 {
        srgb / 12.92
    } else {
        libm::powf((srgb + 0.055) / 1.055, 2.4).min(1.0)
    }
}

/// The value of full strength among colours that do not state it, given the brightest channel of
/// each: the least of 1, 255 and 65,535 that fits them. Filters and rounding overshoot, and a few
/// strays must not darken all the others.
pub fn white_level(brightest: impl Iterator<Item = f32>) -> f32 {
    let (mut lit, mut beyond_fractions, mut beyond_bytes) = (0_usize, 0, 0);
    for level in brightest.filter(|level| level.is_finite()) {
        lit += usize::from(level > 0.0);
        beyond_fractions += usize::from(level >= 2.0);
        beyond_bytes += usize::from(level >= 1024.0);
    }
    match lit / 100 {
        strays if beyond_bytes > strays => 65_535.0,
        strays if beyond_fractions > strays => 255.0,
        _ => 1.0,
    }
}

/// Turns sRGB colours on any scale that [`white_level`] knows into bytes. A colour that lacks a
/// channel is grey.
pub fn to_bytes(colors: impl Iterator<Item = [f32; 3]> + Clone) -> Vec<[u8; 3]> {
    let scale = 255.0 / white_level(colors.clone().map(|[r, g, b]| r.max(g).max(b)));
    let bytes = |[r, g, b]: [f32; 3]| match (r + g + b).is_nan() {
        true => [0x99; 3],
        false => [r, g, b].map(|level| (level * scale + 0.5) as u8),
    };
    colors.map(bytes).collect()
}

/// Turns sRGB colours as a file stores them into linear ones, and leaves alpha. `white` is the value
/// of full strength; without it, [`white_level`] decides.
pub fn make_linear(colors: &mut [Rgba], white: Option<f32>) {
    let brightest = colors.iter().map(|&[r, g, b, _]| r.max(g).max(b));
    let white = white.unwrap_or_else(|| white_level(brightest));
    let bytes = &*LINEAR_BYTES;
    colors.par_chunks_mut(4096).for_each(|colors| {
        for color in colors {
            for channel in &mut color[..3] {
                let byte = *channel as u8;
                *channel = if white == 255.0 && f32::from(byte) == *channel {
                    bytes[usize::from(byte)]
                } else {
                    linear(fraction(*channel / white))
                };
            }
        }
    });
}

/// Colours each triangle evenly, for which it needs vertices of its own.
pub fn color_triangles(geometry: &mut Geometry, colors: &[Rgba]) -> Result<()> {
    let shared = std::mem::take(&mut geometry.positions);
    check_counts([0, 3 * colors.len(), 0, 0])?;
    reserve(&mut geometry.positions, 3 * colors.len(), "vertices")?;
    reserve(&mut geometry.colors, 3 * colors.len(), "colours")?;
    (geometry.colors).extend(colors.iter().flat_map(|&color| [color; 3]));
    for corner in geometry
        .triangles
        .iter_mut()
        .flat_map(|triangle| &mut triangle.corners)
    {
        geometry.positions.push(shared[*corner as usize]);
        *corner = geometry.positions.len() as u32 - 1;
    }
    Ok(())
}
