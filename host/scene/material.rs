//! What a surface is made of.

use super::{Color, Textures};

/// A surface in glTF's metallic-roughness terms. With only `color` set it is Lambertian.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// Diffuse albedo, a metal's reflectance, and the tint of transmitted light.
    pub color: Color,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// 0 is polished, 1 is matt.
    pub roughness: f32,
    /// Strength of a dielectric's surface reflection: 0 leaves it purely diffuse, 1 is physical.
    pub specular: f32,
    /// Multiplies that reflection where the surface faces the view. It may be above 1.
    pub specular_color: Color,
    /// The share of the light entering a dielectric that passes through it.
    pub transmission: f32,
    /// Index of refraction.
    pub ior: f32,
    /// What the inside of a transmitting solid absorbs.
    pub attenuation: Option<Attenuation>,
    /// The colour of the soft reflection of cloth; black for none.
    pub sheen: Color,
    /// 0 keeps the sheen to the rim, 1 spreads it.
    pub sheen_roughness: f32,
    /// Strength of a layer of varnish over all else, from 0 to 1.
    pub clearcoat: f32,
    /// 0 is polished, 1 is matt.
    pub clearcoat_roughness: f32,
    /// Whether it shows its colour under any light, and neither scatters nor emits.
    pub unlit: bool,
    /// Whether the camera sees through its triangles from behind. All other rays still hit them.
    pub cull_backfaces: bool,
    /// Emitted radiance.
    pub emission: Color,
    /// Whether only the outside emits.
    pub one_sided: bool,
    /// Whether what is transmitted passes straight through, as through a pane or a bubble, in
    /// place of entering a solid. glTF's transmission is thin unless the material has a volume.
    pub thin: bool,
    /// How much of the surface is there, from 0 to 1.
    pub alpha: f32,
    /// What `alpha` does.
    pub alpha_mode: AlphaMode,
    /// What varies over the surface.
    pub textures: Textures,
    /// Scales the tilt that a normal map gives.
    pub normal_scale: f32,
    /// The same for the clear coat's.
    pub clearcoat_normal_scale: f32,
    /// The file's own Phong terms, which Whitted shading prefers to the fields above.
    pub phong: Option<Phong>,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: Color::repeat(0.7),
            metallic: 0.0,
            roughness: 1.0,
            specular: 0.0,
            specular_color: Color::repeat(1.0),
            transmission: 0.0,
            ior: 1.5,
            attenuation: None,
            sheen: Color::zeros(),
            sheen_roughness: 0.0,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            unlit: false,
            cull_backfaces: false,
            emission: Color::zeros(),
            one_sided: false,
            thin: false,
            alpha: 1.0,
            alpha_mode: AlphaMode::Opaque,
            textures: Textures::default(),
            normal_scale: 1.0,
            clearcoat_normal_scale: 1.0,
            phong: None,
        }
    }
}

impl Material {
    /// An index of refraction at which a surface reflects all light, so that `specular_color` alone
    /// gives its reflectance.
    pub const MIRROR_IOR: f32 = 1e8;

    /// The unlit material with its colour, holes and sides, and nothing else.
    #[must_use]
    pub fn into_unlit(self) -> Self {
        Self {
            color: self.color,
            alpha: self.alpha,
            alpha_mode: self.alpha_mode,
            cull_backfaces: self.cull_backfaces,
            unlit: true,
            textures: Textures {
                color: self.textures.color,
                alpha: self.textures.alpha,
                ..Textures::default()
            },
            ..Self::default()
        }
    }
}

/// Absorption with depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attenuation {
    /// What is left of white light after `distance`.
    pub color: Color,
    /// In scene units, and positive.
    pub distance: f32,
}

/// What the product of a material's, its texture's and the vertices' alpha does, to shadows too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface has a hole wherever alpha is below the cutoff.
    Mask {
        /// The least alpha of the surface that stays.
        cutoff: f32,
    },
    /// Alpha is the share of rays that meet the surface.
    Blend,
}

/// The classic Whitted terms, as NFF and MTL give them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phong {
    /// Diffuse albedo.
    pub diffuse: Color,
    /// Colour at the centre of a highlight from a light of irradiance π.
    pub highlight: Color,
    /// Phong exponent of the highlight.
    pub shininess: f32,
    /// Weight of the mirror ray.
    pub reflection: Color,
    /// Weight of the refracted ray, and of a shadow ray that passes through.
    pub transmission: Color,
}
