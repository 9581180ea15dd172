//! Packing textures, and the coordinates and colours at the corners of triangles.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use gridray_kernels::material::{self as packed, Rgba16, Slots, TextureKind, Uv};
use gridray_kernels::math::Float4;
use rayon::prelude::*;

use super::mipmap::{self, Encoding};
use crate::accel::PackedGeometry;
use crate::device::{Buffer, Device, DeviceError, Mirror};
use crate::scene::{
    AlphaMode, Bitmap, Geometry, Material, NO_UVS, Rgba, Texels, Texture, Textures, Triangle, Uvs,
    WHITE, Wrap, srgb_to_linear,
};

/// Textures in the kernels' form. A picture that several use is there once.
#[derive(Clone, Debug, Default)]
pub struct PackedTextures {
    pub list: Arc<Vec<packed::Texture>>,
    /// Their texels follow one another on the device.
    blocks: Vec<Block>,
    first_texels: HashMap<(usize, Option<Encoding>), u32>,
    texel_count: usize,
}

/// A picture, or with an encoding the smaller levels of its mipmap.
type Block = (Arc<Bitmap>, Option<Encoding>);

pub struct DeviceTextures {
    list: Mirror<packed::Texture>,
    /// What `texels` holds.
    blocks: Vec<Block>,
    texels: Buffer<u32>,
    /// The linear value of each sRGB code.
    srgb: Buffer<f32>,
}

impl DeviceTextures {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            list: Mirror::new(device),
            blocks: Vec::new(),
            texels: Buffer::empty(device),
            srgb: Buffer::empty(device),
        }
    }

    /// Uploads the pictures unless it holds the same ones.
    pub fn update(&mut self, textures: &PackedTextures) -> Result<(), DeviceError> {
        self.list.update(&textures.list)?;
        if std::mem::take(&mut self.blocks) != textures.blocks {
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
            for (bitmap, encoding) in &textures.blocks {
                let levels = encoding.map(|encoding| mipmap::smaller_levels(bitmap, encoding));
                let texels = levels.as_ref().unwrap_or(&bitmap.texels);
                self.texels.write_bytes(first, texels.as_flattened())?;
                first += texels.len() as u32;
            }
        }
        self.blocks.clone_from(&textures.blocks);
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

/// A material's textures, each with all that it varies. One lookup serves slots that read the same.
fn uses(material: &Material) -> Vec<(&Texture, Slots)> {
    let Textures {
        color,
        alpha,
        metallic,
        roughness,
        transmission,
        emission,
        normal,
        specular,
        specular_color,
        glossiness,
        sheen,
        sheen_roughness,
        clearcoat,
        clearcoat_roughness,
        clearcoat_normal,
    } = &material.textures;
    let has_holes = material.alpha_mode != AlphaMode::Opaque;
    let slots = [
        (color, Slots::COLOR),
        (emission, Slots::EMISSION),
        (specular_color, Slots::SPECULAR_COLOR),
        (sheen, Slots::SHEEN),
        (metallic, Slots::METALLIC),
        (roughness, Slots::ROUGHNESS),
        (glossiness, Slots::GLOSSINESS),
        (transmission, Slots::TRANSMISSION),
        (specular, Slots::SPECULAR),
        (sheen_roughness, Slots::SHEEN_ROUGHNESS),
        (clearcoat, Slots::CLEARCOAT),
        (clearcoat_roughness, Slots::CLEARCOAT_ROUGHNESS),
    ];
    let mut uses: Vec<(&Texture, Slots)> = Vec::new();
    for (texture, slot) in slots {
        let Some(texture) = texture else { continue };
        let is_alike = |(other, slots): &&mut (&Texture, Slots)| {
            slots.has(Slots::SRGB) == slot.has(Slots::SRGB) && *other == texture
        };
        match uses.iter_mut().find(is_alike) {
            Some((_, slots)) => *slots = slots.with(slot),
            None => uses.push((texture, slot)),
        }
    }
    let lone = [
        (
            alpha.as_ref().or(color.as_ref()).filter(|_| has_holes),
            Slots::ALPHA,
        ),
        (normal.as_ref(), Slots::NORMAL),
        (clearcoat_normal.as_ref(), Slots::CLEARCOAT_NORMAL),
    ];
    uses.extend(
        lone.into_iter()
            .filter_map(|(texture, slot)| Some((texture?, slot))),
    );
    uses
}

impl PackedTextures {
    /// Adds a material's textures to the end of `list`.
    pub fn add(&mut self, material: &Material) {
        let is_cutout =
            material.alpha_mode != AlphaMode::Opaque && material.textures.alpha.is_none();
        for (texture, slots) in uses(material) {
            let encoding = match slots {
                Slots::ALPHA => None,
                Slots::COLOR if is_cutout => Some(Encoding::SrgbCutout),
                _ if slots.has(Slots::SRGB) => Some(Encoding::Srgb),
                _ => Some(Encoding::Linear),
            };
            let texture = packed::Texture {
                slots,
                uv_set: texture.uv_set as u32,
                normal_scale: match slots {
                    Slots::CLEARCOAT_NORMAL => material.clearcoat_normal_scale,
                    _ => material.normal_scale,
                },
                ..self.pack(texture, encoding)
            };
            Arc::make_mut(&mut self.list).push(texture);
        }
    }

    /// Whether any is filtered by a ray's footprint.
    pub fn are_filtered(&self) -> bool {
        self.list
            .iter()
            .any(|texture| texture.slots != Slots::ALPHA)
    }

    /// Without an `encoding`, it gets no mipmap.
    fn pack(&mut self, texture: &Texture, encoding: Option<Encoding>) -> packed::Texture {
        let Texture {
            texels,
            transform: [to_u, to_v],
            ..
        } = texture;
        let placed = packed::Texture {
            to_u: (*to_u).into(),
            to_v: (*to_v).into(),
            ..Zeroable::zeroed()
        };
        match texels {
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
                first_texel: self.first_texel(bitmap, None),
                first_mip: self.first_texel(bitmap, encoding),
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
        }
    }

    /// Too many texels for a `u32` are refused when they are copied to a device.
    fn first_texel(&mut self, bitmap: &Arc<Bitmap>, encoding: Option<Encoding>) -> u32 {
        let key = (Arc::as_ptr(bitmap).addr(), encoding);
        *self.first_texels.entry(key).or_insert_with(|| {
            let first = self.texel_count as u32;
            self.texel_count += match encoding {
                Some(_) => mipmap::texel_count(bitmap),
                None => bitmap.texels.len(),
            };
            self.blocks.push((Arc::clone(bitmap), encoding));
            first
        })
    }
}

/// Three for each half of a pair, and then the same for each further set that a texture uses.
pub fn corner_uvs(materials: &[Material], geometry: &Geometry, packed: &PackedGeometry) -> Vec<Uv> {
    let last_set = |material| {
        uses(material)
            .iter()
            .map(|(texture, _)| texture.uv_set)
            .max()
    };
    let last_sets = Vec::from_iter(materials.iter().map(last_set));
    let of_set = |set: usize| {
        at_corners(packed, |index| {
            let is_used = last_sets[geometry.triangles[index].material as usize] >= Some(set);
            match is_used {
                true => uvs_of(geometry, set, index),
                false => *geometry.uvs.get(index).unwrap_or(&NO_UVS),
            }
            .map(Uv)
        })
    };
    let mut corners = of_set(0);
    for set in 1..=last_sets.iter().flatten().copied().max().unwrap_or(0) {
        corners.append(&mut of_set(set));
    }
    corners
}

/// The coordinates at which a texture on some set is read.
pub fn uvs_of(geometry: &Geometry, set: usize, triangle: usize) -> Uvs {
    let own = geometry
        .uv_sets()
        .nth(set)
        .and_then(|uvs| uvs.get(triangle));
    let own = own.copied().filter(|&own| own != NO_UVS);
    own.unwrap_or_else(|| projected(geometry, &geometry.triangles[triangle]))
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
pub fn at_corners<T: Copy + Send>(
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
