//! glTF's materials, with the extensions that the renderer has a use for.

use serde::de::IgnoredAny;

use super::buffers::Buffers;
use super::document::optional_keys;
use super::textures::{Library, TextureUse};
use crate::assets::Assets;
use crate::colors::fraction;
use crate::warnings::Warnings;
use crate::{Result, Source};
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{AlphaMode, Color, Textures};

optional_keys! {
    pub struct Material {
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        occlusion_texture: Option<IgnoredAny>,
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        extensions: Extensions,
    }

    struct MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }

    struct Extensions {
        #[serde(rename = "KHR_materials_emissive_strength")]
        emission: Emission,
        #[serde(rename = "KHR_materials_ior")]
        refraction: Refraction,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        glossy: Option<SpecularGlossiness>,
        #[serde(rename = "KHR_materials_specular")]
        specular: Specular,
        #[serde(rename = "KHR_materials_transmission")]
        transmission: Transmission,
        #[serde(rename = "KHR_materials_unlit")]
        unlit: Option<IgnoredAny>,
        #[serde(rename = "KHR_materials_volume")]
        volume: Volume,
    }

    struct Emission {
        emissive_strength: Option<f32>,
    }

    struct Refraction {
        ior: Option<f32>,
    }

    struct SpecularGlossiness {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureUse>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<IgnoredAny>,
    }

    struct Specular {
        specular_factor: Option<f32>,
        specular_color_factor: Option<[f32; 3]>,
        specular_texture: Option<IgnoredAny>,
        specular_color_texture: Option<IgnoredAny>,
    }

    struct Transmission {
        transmission_factor: f32,
        transmission_texture: Option<TextureUse>,
    }

    struct Volume {
        thickness_factor: f32,
        attenuation_distance: Option<f32>,
    }
}

/// What a primitive is coloured with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Paint {
    /// One of the document's materials, whose index has been checked.
    Material(usize),
    /// No material, but vertex colours.
    VertexColors,
    /// Nothing. It gets the grey of all formats, since glTF's default, a rough metal, hides shape.
    Plain,
}

/// A material for each paint. Only the images that these use are decoded.
pub fn convert(
    paints: &[Paint],
    buffers: &Buffers,
    source: &Source,
    warnings: &mut Warnings,
) -> Result<Vec<gridray_scene::Material>> {
    let materials = &buffers.document.materials;
    let uses = paints.iter().flat_map(|paint| match *paint {
        Paint::Material(index) => materials[index].textures(),
        _ => [None; 5],
    });
    let library = Library::load(buffers, Assets::of(source), uses.flatten(), warnings)?;
    let convert = |paint: &Paint| match *paint {
        Paint::Material(index) => materials[index].convert(&library, warnings),
        Paint::VertexColors => crate::colors::white_material(),
        Paint::Plain => gridray_scene::Material::default(),
    };
    Ok(paints.iter().map(convert).collect())
}

impl Material {
    /// Colour, emission, metallic with roughness, transmission and normal, most telling first.
    fn textures(&self) -> [Option<&TextureUse>; 5] {
        let base = &self.pbr_metallic_roughness;
        let (color, metallic_roughness) = match &self.extensions.glossy {
            Some(glossy) => (&glossy.diffuse_texture, &None),
            None => (&base.base_color_texture, &base.metallic_roughness_texture),
        };
        [
            color,
            &self.emissive_texture,
            metallic_roughness,
            &self.extensions.transmission.transmission_texture,
            &self.normal_texture,
        ]
        .map(Option::as_ref)
    }

    /// The one set of texture coordinates that triangles keep.
    pub fn uv_set(&self) -> u32 {
        let first = self.textures().into_iter().flatten().next();
        first.map_or(0, TextureUse::uv_set)
    }

    fn convert(&self, library: &Library, warnings: &mut Warnings) -> gridray_scene::Material {
        self.warn_of_ignored(warnings);
        let (base, extensions) = (&self.pbr_metallic_roughness, &self.extensions);
        let [color, emission, metallic_roughness, transmission, normal] =
            self.textures().map(|used| {
                let used = used?;
                if used.uv_set() != self.uv_set() {
                    warnings.add("textures on a material's second set of coordinates are ignored");
                    return None;
                }
                library.texture(used)
            });
        // With its map lost, the factor alone would make the whole surface a lamp or a metal.
        let [_, lost_emission, lost_metallic, ..] = self.textures().map(|used| used.is_some());
        let lost_emission = lost_emission && emission.is_none();
        let lost_metallic = lost_metallic && metallic_roughness.is_none();

        let unit = |factor: Option<f32>| fraction(factor.unwrap_or(1.0));
        let bounded = |value: f32| value.clamp(0.0, MAX_COORDINATE.sqrt() as f32);
        let strength = bounded(extensions.emission.emissive_strength.unwrap_or(1.0));
        let [red, green, blue, alpha] = match &extensions.glossy {
            Some(glossy) => glossy.diffuse_factor,
            None => base.base_color_factor,
        }
        .map_or([1.0; 4], |color| color.map(fraction));
        let mut material = gridray_scene::Material {
            color: Color::new(red, green, blue),
            metallic: if lost_metallic {
                0.0
            } else {
                unit(base.metallic_factor)
            },
            roughness: unit(base.roughness_factor),
            specular: unit(extensions.specular.specular_factor),
            transmission: fraction(extensions.transmission.transmission_factor),
            ior: extensions
                .refraction
                .ior
                .filter(|&ior| ior >= 1.0)
                .map_or(1.5, bounded),
            emission: Color::from(self.emissive_factor.map(bounded))
                * if lost_emission { 0.0 } else { strength },
            thin: extensions.volume.thickness_factor <= 0.0,
            alpha,
            alpha_mode: match self.alpha_mode.as_deref() {
                Some("BLEND") => AlphaMode::Blend,
                Some("MASK") => AlphaMode::Mask {
                    cutoff: bounded(self.alpha_cutoff.unwrap_or(0.5)),
                },
                _ => AlphaMode::Opaque,
            },
            textures: Textures {
                color,
                metallic: metallic_roughness.clone(),
                roughness: metallic_roughness,
                transmission,
                emission,
                normal,
                ..Textures::default()
            },
            normal_scale: self.normal_texture.as_ref().map_or(1.0, TextureUse::scale),
            ..gridray_scene::Material::default()
        };
        if let Some(glossy) = &extensions.glossy {
            glossy.apply(&mut material);
        }
        if extensions.unlit.is_some() {
            (material.metallic, material.roughness, material.specular) = (0.0, 1.0, 0.0);
        }
        material
    }

    fn warn_of_ignored(&self, warnings: &mut Warnings) {
        let Extensions {
            specular,
            glossy,
            volume,
            unlit,
            ..
        } = &self.extensions;
        let is_tinted = specular
            .specular_color_factor
            .is_some_and(|tint| tint != [1.0; 3]);
        let kinds = [
            (
                self.occlusion_texture.is_some(),
                "occlusion maps are ignored, because shadows are traced",
            ),
            (
                is_tinted
                    || specular
                        .specular_texture
                        .or(specular.specular_color_texture)
                        .is_some(),
                "specular colours and maps are ignored",
            ),
            (
                glossy.is_some(),
                "specular-glossiness materials are approximated, without their specular maps",
            ),
            (
                volume.attenuation_distance.is_some(),
                "absorption inside volumes is ignored",
            ),
            (unlit.is_some(), "unlit materials are drawn as matt ones"),
        ];
        for (_, message) in kinds.into_iter().filter(|&(applies, _)| applies) {
            warnings.add(message);
        }
    }
}

impl SpecularGlossiness {
    /// A surface whose specular colour outshines its diffuse one is a metal; others are plastic.
    fn apply(&self, material: &mut gridray_scene::Material) {
        let specular = Color::from(self.specular_factor.unwrap_or([1.0; 3]).map(fraction));
        let is_mapped = self.specular_glossiness_texture.is_some();
        let is_metal = !is_mapped && specular.max() > material.color.max().max(0.2);
        if is_metal {
            material.color = specular;
            material.textures.color = None;
        }
        material.metallic = f32::from(is_metal);
        material.specular = f32::from(specular.max() > 0.0);
        let mean_of_map = if is_mapped { 0.5 } else { 1.0 };
        material.roughness = 1.0 - fraction(self.glossiness_factor.unwrap_or(1.0)) * mean_of_map;
    }
}
