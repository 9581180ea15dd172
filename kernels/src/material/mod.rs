//! glTF's metallic-roughness material: its parameters, textures and scattering.

mod albedo;
mod appearance;
mod bsdf;
mod ggx;
mod texture;

pub use albedo::{Albedo, AlbedoTable};
pub use appearance::{Appearance, Point, Rgba16, Uv};
pub use bsdf::{Bsdf, BsdfEval, BsdfSample};
pub use ggx::Ggx;
pub use texture::{Texture, TextureKind, Textures, Wrap};

use bytemuck::{Pod, Zeroable};

use crate::math::Vec3;

/// The values that decide how one point of a surface scatters light.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct BsdfParams {
    pub color: Vec3,
    pub metallic: f32,
    /// What transmitted light is multiplied by at each crossing.
    pub tint: Vec3,
    pub transmission: f32,
    pub roughness: f32,
    pub specular: f32,
    pub ior: f32,
    /// 1 if transmitted light is not bent, else 0.
    pub thin: u32,
}

/// A finish, and how it varies over a surface.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Material {
    pub params: BsdfParams,
    pub emission: Vec3,
    /// How densely the points chosen among all emitters lie on this material, per unit of area.
    pub emitter_density: f32,
    pub flags: u32,
    pub alpha: f32,
    pub cutoff: f32,
    pub normal_scale: f32,
    pub maps: Maps,
}

impl Material {
    /// It has holes where alpha is below the cutoff.
    pub const MASKED: u32 = 1;
    /// Alpha is the share of rays that meet it.
    pub const BLENDED: u32 = 2;
    /// Light may pass straight through it, as through a pane.
    pub const THIN_GLASS: u32 = 4;
    /// Any way that a shadow ray gets through.
    pub const NON_OPAQUE: u32 = Self::MASKED | Self::BLENDED | Self::THIN_GLASS;
    /// It has a texture.
    pub const TEXTURED: u32 = 8;
    /// Only its outside emits.
    pub const ONE_SIDED: u32 = 16;

    /// Whether any of the flags is set.
    #[inline(always)]
    pub fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}

/// Indices of textures, or [`Maps::NONE`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Maps {
    pub color: u32,
    pub alpha: u32,
    pub emission: u32,
    pub normal: u32,
    pub metallic: u32,
    pub roughness: u32,
    pub transmission: u32,
    pub padding: u32,
}

impl Maps {
    pub const NONE: u32 = u32::MAX;
}
