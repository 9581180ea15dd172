//! glTF's materials, with the extensions that the renderer has a use for.

use super::buffers::Buffers;
use super::document::{Document, Material, SpecularGlossiness, TextureInfo, Volume};
use super::textures::Images;
use crate::Result;
use crate::assets::Assets;
use crate::colors::fraction;
use crate::warnings::Warnings;
use gridray_scene::limits::MAX_COORDINATE;
use gridray_scene::{AlphaMode, Attenuation, Color, Textures};

/// Where a primitive's material comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MaterialSource {
    /// One of the document's materials, whose index has been checked.
    Material(usize),
    /// No material, but vertex colours.
    VertexColors,
    /// Nothing. It gets the two-sided grey of all formats, since glTF's default, a rough metal, hides shape.
    Plain,
}

impl MaterialSource {
    pub fn name(self, document: &Document) -> String {
        match self {
            Self::Material(index) => document.materials[index].name.clone(),
            _ => String::new(),
        }
    }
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
        _ => Default::default(),
    });
    let images = Images::load(buffers, assets, uses.flatten(), warnings)?;
    let convert = |origin: &MaterialSource| match *origin {
        MaterialSource::Material(index) => materials[index].convert(&images, warnings),
        MaterialSource::VertexColors => crate::colors::white_material(),
        MaterialSource::Plain => gridray_scene::Material::default(),
    };
    Ok(sources.iter().map(convert).collect())
}

/// The head-on reflectance of most dielectrics, which stands in for a map that is lost.
const PAINT: f32 = 0.04;

fn bounded(value: f32) -> f32 {
    value.clamp(0.0, MAX_COORDINATE.sqrt() as f32)
}

impl Material {
    fn convert(&self, images: &Images, warnings: &mut Warnings) -> gridray_scene::Material {
        if self.occlusion_texture.is_some() {
            warnings.add("occlusion maps are ignored, because shadows are traced");
        }
        let (base, extensions, sets) = (
            &self.pbr_metallic_roughness,
            &self.extensions,
            self.uv_sets(),
        );
        // Each map, and whether it is named but lost.
        let [
            (color, _),
            (emission, lost_emission),
            (metallic_roughness, lost_metallic),
            (transmission, lost_transmission),
            (normal, _),
            (specular, _),
            (specular_color, lost_specular_color),
            (sheen, lost_sheen),
            (sheen_roughness, _),
            (clearcoat, lost_clearcoat),
            (clearcoat_roughness, _),
            (clearcoat_normal, _),
        ] = self.textures().map(|used| {
            let texture = used.and_then(|used| images.texture(used, &sets));
            let is_lost = used.is_some() && texture.is_none();
            (texture, is_lost)
        });
        // Without its map, the factor alone would make the whole surface emissive, metal or glass.
        let unless = |is_lost: bool| f32::from(!is_lost);
        let unit = |factor: Option<f32>| fraction(factor.unwrap_or(1.0));
        let normal_scale = |map: &Option<TextureInfo>| map.as_ref().map_or(1.0, TextureInfo::scale);
        let strength = bounded(extensions.emission.emissive_strength.unwrap_or(1.0));
        let [red, green, blue, alpha] = match &extensions.glossy {
            Some(glossy) => glossy.diffuse_factor,
            None => base.base_color_factor,
        }
        .map_or([1.0; 4], |color| color.map(fraction));
        let is_solid = extensions.volume.thickness_factor > 0.0;
        let mut material = gridray_scene::Material {
            color: Color::new(red, green, blue),
            metallic: unit(base.metallic_factor) * unless(lost_metallic),
            roughness: unit(base.roughness_factor),
            specular: unit(extensions.specular.specular_factor),
            specular_color: (extensions
                .specular
                .specular_color_factor
                .unwrap_or([1.0; 3]))
            .map(bounded)
            .into(),
            transmission: fraction(extensions.transmission.transmission_factor)
                * unless(lost_transmission),
            ior: match extensions.refraction.ior {
                Some(0.0) => gridray_scene::Material::MIRROR_IOR,
                Some(ior @ 1.0..) => ior.min(gridray_scene::Material::MIRROR_IOR),
                _ => 1.5,
            },
            attenuation: extensions.volume.attenuation(),
            sheen: Color::from(extensions.sheen.sheen_color_factor.map(fraction))
                * unless(lost_sheen),
            sheen_roughness: fraction(extensions.sheen.sheen_roughness_factor),
            clearcoat: fraction(extensions.clearcoat.clearcoat_factor) * unless(lost_clearcoat),
            clearcoat_roughness: fraction(extensions.clearcoat.clearcoat_roughness_factor),
            emission: Color::from(self.emissive_factor.map(bounded))
                * (strength * unless(lost_emission)),
            thin: !is_solid,
            // A volume's boundary has two sides, whatever the material says.
            cull_backfaces: !self.double_sided && !is_solid,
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
                specular,
                specular_color,
                sheen,
                sheen_roughness,
                clearcoat,
                clearcoat_roughness,
                clearcoat_normal,
                ..Textures::default()
            },
            normal_scale: normal_scale(&self.normal_texture),
            clearcoat_normal_scale: normal_scale(&extensions.clearcoat.clearcoat_normal_texture),
            ..gridray_scene::Material::default()
        };
        if let Some(glossy) = &extensions.glossy {
            glossy.apply(&mut material, lost_specular_color);
        }
        if lost_specular_color {
            // With the high index that converters write, the factor alone would make a mirror.
            let amplitude = (material.ior - 1.0) / (material.ior + 1.0);
            material.specular_color *= (PAINT / (amplitude * amplitude)).min(1.0);
        }
        if extensions.unlit.is_some() {
            material = material.into_unlit();
        }
        material
    }
}

impl Volume {
    fn attenuation(&self) -> Option<Attenuation> {
        let color = Color::from(self.attenuation_color?.map(fraction));
        let distance = self
            .attenuation_distance
            .filter(|distance| *distance > 0.0 && distance.is_finite())?;
        (color.min() < 1.0).then_some(Attenuation { color, distance })
    }
}

impl SpecularGlossiness {
    /// It is a dielectric whose specular colour is its whole head-on reflectance.
    fn apply(&self, material: &mut gridray_scene::Material, is_map_lost: bool) {
        let mean_of_map = if is_map_lost { 0.5 } else { 1.0 };
        (material.metallic, material.specular) = (0.0, 1.0);
        material.ior = gridray_scene::Material::MIRROR_IOR;
        material.specular_color = self
            .specular_factor
            .unwrap_or([1.0; 3])
            .map(fraction)
            .into();
        material.roughness = 1.0 - fraction(self.glossiness_factor.unwrap_or(1.0)) * mean_of_map;
        material.textures.glossiness = material.textures.specular_color.clone();
    }
}
