//! Packing textures, and the coordinates and colours at the corners of triangles.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::material::{self as packed, Maps, Rgba16, TextureKind, Uv};
use gridray_kernels::math::Float4;
use rayon::prelude::*;

use crate::accel::PackedGeometry;
use crate::device::{Buffer, Device, DeviceError, Mirror};
use crate::scene::{
    Bitmap, Geometry, NO_UVS, Rgba, Scene, Texels, Texture, Textures, Triangle, Uvs, WHITE, Wrap,
    srgb_to_linear,
};

/// Textures in the kernels' form. A picture that several use is there once.
#[derive(Clone, Debug, Default)]
pub struct PackedTextures {
    pub list: Arc<Vec<packed::Texture>>,
    /// Their texels follow one another on the device.
    bitmaps: Vec<Arc<Bitmap>>,
    first_texels: HashMap<usize, u32>,
    texel_count: usize,
}

pub struct DeviceTextures {
    list: Mirror<packed::Texture>,
    /// What `texels` holds.
    bitmaps: Vec<Arc<Bitmap>>,
    texels: Buffer<u32>,
    /// The linear value of each sRGB code.
    srgb: Buffer<f32>,
}

impl DeviceTextures {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            list: Mirror::new(device),
            bitmaps: Vec::new(),
            texels: Buffer::empty(device),
            srgb: Buffer::empty(device),
        }
    }

    /// Uploads the pictures unless it holds the same ones.
    pub fn update(&mut self, textures: &PackedTextures) -> Result<(), DeviceError> {
        self.list.update(&textures.list)?;
        if std::mem::take(&mut self.bitmaps) != textures.bitmaps {
            let srgb: Vec<_> = (0..=255)
                .map(|code| srgb_to_linear(f64::from(code) / 255.0) as f32)
                .collect();
            self.srgb.assign(&srgb)?;
            let count = textures.texel_count;
            self.texels.prepare(
                count
                    .try_into()
                    .map_err(|_| DeviceError::TooManyElements(count))?,
            )?;
            let mut first = 0;
            for bitmap in &textures.bitmaps {
                self.texels
                    .write_bytes(first, bitmap.texels.as_flattened())?;
                first += bitmap.texels.len() as u32;
            }
        }
        self.bitmaps.clone_from(&textures.bitmaps);
        Ok(())
    }

    pub fn bytes(&self) -> u64 {
        self.texels.bytes()
    }

    pub fn view(&self) -> packed::Textures<'_> {
        packed::Textures {
            list: self.list.slice(),
            texels: self.texels.slice(),
            srgb: self.srgb.slice(),
        }
    }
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
        Arc::make_mut(&mut self.list).push(texture);
        self.list.len() as u32 - 1
    }

    /// Too many texels for a `u32` are refused when they are copied to a device.
    fn first_texel(&mut self, bitmap: &Arc<Bitmap>) -> u32 {
        *self
            .first_texels
            .entry(Arc::as_ptr(bitmap).addr())
            .or_insert_with(|| {
                let first = self.texel_count as u32;
                self.texel_count += bitmap.texels.len();
                self.bitmaps.push(Arc::clone(bitmap));
                first
            })
    }
}

/// Three for each half of a pair.
pub fn corner_uvs(scene: &Scene, packed: &PackedGeometry) -> Vec<Uv> {
    let geometry = &scene.geometry;
    let is_textured: Vec<_> = scene
        .materials
        .iter()
        .map(|material| material.textures != Textures::default())
        .collect();
    at_corners(packed, |index| {
        let (own, triangle) = (
            *geometry.uvs.get(index).unwrap_or(&NO_UVS),
            &geometry.triangles[index],
        );
        let needs_some = own == NO_UVS && is_textured[triangle.material as usize];
        if needs_some {
            projected(geometry, triangle)
        } else {
            own
        }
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
