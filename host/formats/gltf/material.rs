//! glTF's materials, with the extensions that the renderer has a use for.

use super::buffers::Buffers;
use super::document::{Material, MaterialExtensions, SpecularGlossiness, TextureInfo};
use super::textures::Images;
use crate::Result;
use crate::assets::Assets;
use crate::colors::fraction;
use crate::warnings::Warnings;
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{AlphaMode, Color, Textures};

/// Where a primitive's material comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MaterialSource {
    /// One of the document's materials, whose index has been checked.
    Material(usize),
    /// No material, but vertex colours.
    VertexColors,
    /// Nothing. It gets the grey of all formats, since glTF's default, a rough metal, hides shape.
    Plain,
}

/// A material for each source. Only the images that these use are decoded.
pub fn convert(
    sources: &[MaterialSource],
    buffers: &Buffers,
    assets: Assets,
    warnings: &mut Warnings,
) -> Result<Vec<gridray_scene::Material>> {
    let materials = &buffers.document.materials;
    let uses = sources.iter().flat_map(|origin| match *origin {
        MaterialSource::Material(index) => materials[index].textures(),
        _ => [None; 5],
    });
    let images = Images::load(buffers, assets, uses.flatten(), warnings)?;
    let convert = |origin: &MaterialSource| match *origin {
        MaterialSource::Material(index) => materials[index].convert(&images, warnings),
        MaterialSource::VertexColors => crate::colors::white_material(),
        MaterialSource::Plain => gridray_scene::Material::default(),
    };
    Ok(sources.iter().map(convert).collect())
}

impl Material {
    fn convert(&self, images: &Images, warnings: &mut Warnings) -> gridray_scene::Material {
        self.warn_of_ignored(warnings);
        let (base, extensions) = (&self.pbr_metallic_roughness, &self.extensions);
        let [color, emission, metallic_roughness, transmission, normal] =
            self.textures().map(|used| {
                let used = used?;
                if used.uv_set() != self.uv_set() {
                    warnings.add("textures on a material's second set of coordinates are ignored");
                    return None;
                }
                images.texture(used)
            });
        // Without its map, the factor alone would make the whole surface emissive or metallic.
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
            normal_scale: self.normal_texture.as_ref().map_or(1.0, TextureInfo::scale),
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
        let MaterialExtensions {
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
