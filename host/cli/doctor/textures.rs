//! A device's texture lookups against bilinear and trilinear filtering in f64.

use std::f32::consts::SQRT_2;
use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::entry::probe::SampleTextures;
use gridray_kernels::material::{Slots, Texture, TextureKind, Textures, Wrap};
use gridray_kernels::math::Vec3;

use super::{Finding, scattered};
use crate::device::{Buffer, Device};
use crate::scene::Bitmap;
use crate::scene::srgb_to_linear;

const SIZE: [u32; 2] = [7, 5];
const WRAPS: [Wrap; 3] = [Wrap::REPEAT, Wrap::MIRROR, Wrap::CLAMP];
/// Rounding a place to f32 moves it by about a millionth of a texel.
const TOLERANCE: f64 = 1e-5;

/// A small picture of noise, in its alpha too.
pub fn bitmap() -> Bitmap {
    noise(SIZE)
}

fn noise([width, height]: [u32; 2]) -> Bitmap {
    let texel =
        |index| [0, 1, 2, 3].map(|channel| (256.0 * scattered(index + width, channel)) as u8);
    let texels = (0..width * height).map(texel).collect();
    Bitmap {
        width,
        height,
        texels,
    }
}

pub fn check(device: &Arc<dyn Device>) -> Finding {
    // The second level has a noise of its own, so that taking the wrong one shows.
    let levels = [bitmap(), noise(SIZE.map(|side| side / 2))];
    let kinds = [Slots::COLOR, Slots::NORMAL].map(|slots| WRAPS.map(|wrap| (slots, wrap)));
    let kinds = kinds.as_flattened();
    let list = Vec::from_iter(kinds.iter().map(|&(slots, wrap)| Texture {
        to_u: Vec3::x(),
        to_v: Vec3::y(),
        kind: TextureKind::BILINEAR,
        size: SIZE,
        wrap: [wrap; 2],
        slots,
        first_mip: SIZE[0] * SIZE[1],
        ..Texture::zeroed()
    }));
    let texels = levels.iter().flat_map(|level| &level.texels);
    let texels = Vec::from_iter(texels.copied().map(u32::from_le_bytes));
    let srgb: Vec<_> = (0..=255)
        .map(|code| srgb_to_linear(f64::from(code) / 255.0) as f32)
        .collect();
    // In the picture and well beyond each edge, and on its corners.
    let place = |index| [0, 1].map(|axis| (5.0 * scattered(index, axis) - 2.0) as f32);
    let places: Vec<_> = (0..3000)
        .map(place)
        .chain([[0.0; 2]; 6])
        .chain([[1.0; 2]; 6])
        .collect();

    let list = Buffer::from_slice(device, &list)?;
    let texels = Buffer::from_slice(device, &texels)?;
    let srgb = Buffer::from_slice(device, &srgb)?;
    let on_device = Buffer::from_slice(device, &places)?;
    let mut colors = Buffer::empty(device);
    colors.prepare(on_device.len())?;
    let kernel = SampleTextures {
        textures: Textures {
            list: list.slice(),
            texels: texels.slice(),
            srgb: srgb.slice(),
        },
        places: on_device.slice(),
        // It is √2 texels wide, which is halfway between the levels.
        footprint: [
            [SQRT_2 / SIZE[0] as f32, 0.0],
            [0.0, SQRT_2 / SIZE[1] as f32],
        ],
        colors: colors.slice_mut(),
    };
    device.launch(&kernel, on_device.len())?;

    for ((&uv, colors), &(slots, wrap)) in
        (places.iter().zip(colors.to_vec()?)).zip(kinds.iter().cycle())
    {
        let [fine, coarse] = levels
            .each_ref()
            .map(|level| filter(level, uv, wrap, slots == Slots::COLOR));
        let blend = std::array::from_fn(|channel| (fine[channel] + coarse[channel]) / 2.0);
        for (found, expected) in colors.into_iter().zip([fine, blend]) {
            if !(0..4)
                .all(|channel| (f64::from(found.0[channel]) - expected[channel]).abs() < TOLERANCE)
            {
                return Err(format!(
                    "at {uv:?} with {wrap:?}, a texture is {found:?}, not {expected:?}"
                )
                .into());
            }
        }
    }
    Ok(format!(
        "{} lookups match filtering in f64",
        2 * places.len()
    ))
}

fn filter(bitmap: &Bitmap, uv: [f32; 2], wrap: Wrap, is_srgb: bool) -> [f64; 4] {
    // The two nearest columns or rows, with their weights.
    let neighbours = |axis: usize| {
        let count = i64::from([bitmap.width, bitmap.height][axis]);
        let place = f64::from(uv[axis]) * count as f64 - 0.5;
        [place.floor(), place.floor() + 1.0].map(|whole| {
            let (index, doubled) = (whole as i64, (whole as i64).rem_euclid(2 * count));
            let index = match wrap {
                Wrap::REPEAT => index.rem_euclid(count),
                Wrap::MIRROR => doubled.min(2 * count - 1 - doubled),
                _ => index.clamp(0, count - 1),
            };
            (index as usize, 1.0 - (place - whole).abs())
        })
    };
    let mut color = [0.0; 4];
    for (column, across) in neighbours(0) {
        for (row, down) in neighbours(1) {
            let texel = bitmap.texels[row * bitmap.width as usize + column];
            for (channel, code) in texel.into_iter().enumerate() {
                let value = f64::from(code) / 255.0;
                color[channel] += across
                    * down
                    * if is_srgb && channel < 3 {
                        srgb_to_linear(value)
                    } else {
                        value
                    };
            }
        }
    }
    color
}
