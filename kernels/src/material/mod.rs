//! glTF's metallic-roughness material: its parameters, textures and scattering.

mod albedo;
mod appearance;
mod bsdf;
mod ggx;
mod layered;
mod mapping;
mod sheen;
mod texture;

pub use albedo::{Albedo, AlbedoEntry, AlbedoTables, Lobe};
pub use appearance::{Appearance, Lookup, Point, Rgba16};
pub use bsdf::{Bsdf, BsdfEval, BsdfSample, HIGHEST_IOR};
pub use ggx::Ggx;
pub use layered::LayeredBsdf;
pub use mapping::Uv;
pub use sheen::Sheen;
pub use texture::{Footprint, Slots, Texture, TextureKind, Textures, Wrap};

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, max_each, min_each};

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

impl BsdfParams {
    /// Whether it is more than a diffuse layer.
    #[inline(always)]
    pub fn has_facets(&self) -> bool {
        self.metallic + self.specular + self.transmission > 0.0
    }

    /// The head-on reflectance of a dielectric. `color` tints it, but cannot raise it above the
    /// grazing reflectance, which is `specular`.
    #[inline(always)]
    pub fn reflectance(&self, color: Option<Vec3>) -> Vec3 {
        let amplitude = (self.ior - 1.0) / (self.ior + 1.0);
        let plain = self.specular * amplitude * amplitude;
        match color {
            Some(color) => min_each(color * plain, Vec3::repeat(self.specular)),
            None => Vec3::repeat(plain),
        }
    }
}

/// The most that paint, plastic and the like reflect head-on.
pub const DULL_REFLECTANCE: f32 = 0.08;

/// How far a dielectric's reflectance has come from [`DULL_REFLECTANCE`] towards 1. Specular-glossiness
/// materials make their metals in this way.
#[inline(always)]
pub fn metallic_part(reflectance: Vec3) -> Vec3 {
    max_each(reflectance.add_scalar(-DULL_REFLECTANCE), Vec3::zeros())
        * (1.0 / (1.0 - DULL_REFLECTANCE))
}

/// What glTF's extensions add to [`BsdfParams`].
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Layers {
    pub specular_color: Vec3,
    pub clearcoat: f32,
    pub sheen: Vec3,
    pub sheen_roughness: f32,
    pub clearcoat_roughness: f32,
}

impl Layers {
    /// What a clear coat reflects head-on.
    pub const COAT_REFLECTANCE: f32 = 0.04;

    /// Those that change nothing.
    pub const NONE: Self = Self {
        specular_color: Vec3::new(1.0, 1.0, 1.0),
        clearcoat: 0.0,
        sheen: Vec3::new(0.0, 0.0, 0.0),
        sheen_roughness: 0.0,
        clearcoat_roughness: 0.0,
    };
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
    /// The first of its own [`AlbedoTables`], if it is rough solid glass.
    pub glass_table: u32,
    pub layers: Layers,
    /// The light inside it is halved so many times per unit of length.
    pub absorption: Vec3,
    /// Its textures are those of the scene's list from the first up to the end.
    pub first_texture: u32,
    pub end_texture: u32,
    pub padding: [u32; 2],
}

impl Material {
    /// It has holes where alpha is below the cutoff.
    pub const MASKED: u32 = 1;
    /// Alpha is the share of rays that meet it.
    pub const BLENDED: u32 = 2;
    /// Light may pass straight through it, as through a pane.
    pub const THIN_GLASS: u32 = 4;
    /// Any way that every shadow ray gets through.
    pub const NON_OPAQUE: u32 = Self::MASKED | Self::BLENDED | Self::THIN_GLASS;
    /// It has a texture.
    pub const TEXTURED: u32 = 8;
    /// Only its outside emits.
    pub const ONE_SIDED: u32 = 16;
    /// It may be smooth solid glass, which the shadow rays of punctual lights get through.
    pub const SOLID_GLASS: u32 = 32;
    /// The camera does not see the backs of its triangles.
    pub const CULLED: u32 = 64;
    /// It shows its colour under any light, and scatters nothing.
    pub const UNLIT: u32 = 128;
    /// It has [`Layers`], or reflects as only they explain.
    pub const LAYERED: u32 = 256;
    /// It bounds a medium that absorbs light.
    pub const ABSORBING: u32 = 512;
    /// All that only the full integrators know. The others need fewer registers.
    pub const FULL: u32 = Self::TEXTURED | Self::UNLIT | Self::LAYERED | Self::ABSORBING;

    /// Whether any of the flags is set.
    #[inline(always)]
    pub fn is(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }
}
