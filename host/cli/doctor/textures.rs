//! A device's texture lookups against bilinear filtering in f64.

use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::entry::probe::SampleTextures;
use gridray_kernels::material::{Texture, TextureKind, Textures, Wrap};
use gridray_kernels::math::Vec3;

use super::{Finding, scattered};
use crate::device::{Buffer, Device};
use crate::scene::Bitmap;
use crate::scene::srgb_to_linear;

const SIZE: [u32; 2] = [7, 5];
const WRAPS: [Wrap; 3] = [Wrap::REPEAT, Wrap::MIRROR, Wrap::CLAMP];
/// Rounding a place to f32 moves it by about a millionth of a texel.
const TOLERANCE: f64 = 1e-5;

/// A small opaque picture of noise.
pub fn bitmap() -> Bitmap {
    let code = |index, channel| (256.0 * scattered(index, channel)) as u8;
    let texel = |index| [code(index, 0), code(index, 1), code(index, 2), 255];
    let [width, height] = SIZE;
    let texels = (0..width * height).map(texel).collect();
    Bitmap {
        width,
        height,
        texels,
    }
}

pub fn check(device: &Arc<dyn Device>) -> Finding {
    let bitmap = bitmap();
    let list = WRAPS.map(|wrap| Texture {
        to_u: Vec3::x(),
        to_v: Vec3::y(),
        kind: TextureKind::BILINEAR,
        size: SIZE,
        wrap: [wrap; 2],
        ..Texture::zeroed()
    });
    let texels: Vec<_> = bitmap
        .texels
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect();
    let srgb: Vec<_> = (0..=255)
        .map(|code| srgb_to_linear(f64::from(code) / 255.0) as f32)
        .collect();
    // In the picture and well beyond each edge, and on its corners.
    let place = |index| [0, 1].map(|axis| (5.0 * scattered(index, axis) - 2.0) as f32);
    let places: Vec<_> = (0..3000)
        .map(place)
        .chain([[0.0; 2]; 3])
        .chain([[1.0; 2]; 3])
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
        colors: colors.slice_mut(),
    };
    device.launch(&kernel, on_device.len())?;

    for ((&uv, colors), &wrap) in places
        .iter()
        .zip(colors.to_vec()?)
        .zip(WRAPS.iter().cycle())
    {
        let decodings: [fn(f64) -> f64; 2] = [srgb_to_linear, |value| value];
        for (found, decode) in colors.into_iter().zip(decodings) {
            let expected = filter(&bitmap, uv, wrap, decode);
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
        "{} lookups match bilinear filtering in f64",
        2 * places.len()
    ))
}

fn filter(bitmap: &Bitmap, uv: [f32; 2], wrap: Wrap, decode: fn(f64) -> f64) -> [f64; 4] {
    // The two nearest columns or rows, with their weights.
    let neighbours = |axis: usize| {
        let count = i64::from(SIZE[axis]);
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
            for (sum, code) in color.iter_mut().zip(texel) {
                *sum += across * down * decode(f64::from(code) / 255.0);
            }
        }
    }
    color
}
