//! Packing textures, and the coordinates and colours at the corners of triangles.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::material::{self as packed, Maps, Rgba16, TextureKind, Uv};
use gridray_kernels::math::Float4;
use rayon::prelude::*;

use crate::accel::PackedGeometry;
use crate::scene::{Bitmap, Geometry, NO_UVS, Rgba, Texels, Texture, Triangle, Uvs, WHITE, Wrap};

/// Textures in the kernels' form. A picture that several use is there once.
#[derive(Clone, Debug, Default)]
pub struct PackedTextures {
    pub list: Vec<packed::Texture>,
    pub texels: Vec<u32>,
    first_texels: HashMap<usize, u32>,
}

impl PackedTextures {
    /// The index of a texture in `list`, or [`Maps::NONE`].
    pub fn add(&mut self, texture: Option<&Texture>) -> u32 {
        let Some(Texture {
            texels,
            transform: [to_u, to_v],
        }) = texture
        else {
            return Maps::NONE;
        };
        let placed = packed::Texture {
            to_u: (*to_u).into(),
            to_v: (*to_v).into(),
            ..Zeroable::zeroed()
        };
        let texture = match texels {
            Texels::Image {
                bitmap,
                wrap,
                nearest,
            } => packed::Texture {
                kind: if *nearest {
                    TextureKind::NEAREST
                } else {
                    TextureKind::BILINEAR
                },
                first_texel: self.first_texel(bitmap),
                size: [bitmap.width, bitmap.height],
                wrap: wrap.map(|wrap| match wrap {
                    Wrap::Repeat => packed::Wrap::REPEAT,
                    Wrap::Mirror => packed::Wrap::MIRROR,
                    Wrap::Clamp => packed::Wrap::CLAMP,
                }),
                ..placed
            },
            Texels::Checker([even, odd]) => packed::Texture {
                kind: TextureKind::CHECKER,
                even: Float4::new(*even, 1.0),
                odd: Float4::new(*odd, 1.0),
                ..placed
            },
        };
        self.list.push(texture);
        self.list.len() as u32 - 1
    }

    /// Too many texels for a `u32` are refused when they are copied to a device.
    fn first_texel(&mut self, bitmap: &Arc<Bitmap>) -> u32 {
        *self
            .first_texels
            .entry(Arc::as_ptr(bitmap).addr())
            .or_insert_with(|| {
                let first = self.texels.len() as u32;
                self.texels.par_extend(
                    bitmap
                        .texels
                        .par_iter()
                        .map(|&texel| u32::from_le_bytes(texel)),
                );
                first
            })
    }
}

/// Three for each half of a pair.
pub fn corner_uvs(geometry: &Geometry, packed: &PackedGeometry) -> Vec<Uv> {
    at_corners(packed, |index| {
        let own = geometry.uvs.get(index).filter(|&&uvs| uvs != NO_UVS);
        own.copied()
            .unwrap_or_else(|| projected(geometry, &geometry.triangles[index]))
            .map(Uv)
    })
}

/// Three for each half of a pair, or none if no vertex has a colour.
pub fn corner_colors(geometry: &Geometry, packed: &PackedGeometry) -> Vec<Rgba16> {
    if geometry.colors.is_empty() {
        return Vec::new();
    }
    let color = |vertex: u32| quantize(geometry.colors.get(vertex as usize).unwrap_or(&WHITE));
    at_corners(packed, |index| geometry.triangles[index].corners.map(color))
}

pub fn quantize(color: &Rgba) -> Rgba16 {
    Rgba16(color.map(|channel| (channel * 65535.0 + 0.5) as u16))
}

/// Puts the values at each triangle's corners in the order of the pairs.
fn at_corners<T: Copy + Send>(
    packed: &PackedGeometry,
    of_triangle: impl Fn(usize) -> [T; 3] + Sync,
) -> Vec<T> {
    let halves = packed
        .triangle_sources
        .par_iter()
        .enumerate()
        .map(|(shape, source)| {
            let values = of_triangle(source.triangle() as usize);
            source.corners(shape % 2 == 1).map(|corner| values[corner])
        });
    halves.collect::<Vec<_>>().into_flattened()
}

/// Coordinates for a triangle that has none: its corners in scene units, as seen from the +x, +y or
/// +z side, whichever it faces most.
fn projected(geometry: &Geometry, triangle: &Triangle) -> Uvs {
    let [a, b, c] = triangle
        .corners
        .map(|corner| geometry.positions[corner as usize]);
    let axis = (b - a).cross(&(c - a)).iamax();
    [a, b, c].map(|point| {
        match axis {
            0 => [-point.z, -point.y],
            1 => [point.x, point.z],
            _ => [point.x, -point.y],
        }
        .map(|coordinate| coordinate as f32)
    })
}
