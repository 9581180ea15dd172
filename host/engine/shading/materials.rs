//! Packing a scene's materials for the kernels.

use std::sync::Arc;

use gridray_kernels::material::{self as packed, BsdfParams, Ggx, Maps, Rgba16};
use gridray_kernels::shading::PhongMaterial;
use rayon::prelude::*;

use super::emitters::PackedEmitters;
use super::textures::{self, PackedTextures};
use crate::accel::PackedGeometry;
use crate::scene::{AlphaMode, Color, Material, Scene, Textures};

/// The arrays of the kernels' `Appearance`, and the same materials in Whitted's terms.
#[derive(Clone, Debug)]
pub struct PackedMaterials {
    pub list: Arc<Vec<packed::Material>>,
    pub phong: Arc<Vec<PhongMaterial>>,
    pub textures: PackedTextures,
    pub corner_colors: Arc<Vec<Rgba16>>,
    pub sphere_colors: Arc<Vec<Rgba16>>,
    /// The flags of all materials together.
    pub flags: u32,
    /// Whether any has a microfacet lobe.
    pub has_microfacets: bool,
    /// Whether any lets light through under Whitted shading.
    pub any_transmits: bool,
    pub emitters: PackedEmitters,
}

impl PackedMaterials {
    pub fn new(scene: &Scene, geometry: &PackedGeometry) -> Self {
        let mut textures = PackedTextures::default();
        let mut list: Vec<_> = scene
            .materials
            .iter()
            .map(|material| pack(material, &mut textures))
            .collect();
        let flags = list
            .iter()
            .fold(0, |flags, material| flags | material.flags);
        let has_facets = |packed::Material { params, .. }: &packed::Material| {
            params.metallic + params.specular + params.transmission > 0.0
        };
        let own = scene.materials.iter().zip(&list);
        let phong: Vec<_> = own
            .map(|(material, packed)| phong(material, &packed.params))
            .collect();
        Self {
            emitters: PackedEmitters::new(geometry, &mut list),
            has_microfacets: list.iter().any(has_facets),
            any_transmits: phong.iter().any(|phong| phong.transmission.amax() > 0.0),
            corner_colors: textures::corner_colors(&scene.geometry, geometry).into(),
            sphere_colors: Arc::new(
                scene
                    .geometry
                    .sphere_colors
                    .par_iter()
                    .map(textures::quantize)
                    .collect(),
            ),
            list: list.into(),
            phong: phong.into(),
            textures,
            flags,
        }
    }

    /// Whether each material is the same all over, and on both sides.
    pub fn are_plain(&self) -> bool {
        self.flags & !packed::Material::THIN_GLASS == 0
            && self.corner_colors.is_empty()
            && self.sphere_colors.is_empty()
    }
}

fn pack(material: &Material, textures: &mut PackedTextures) -> packed::Material {
    use packed::Material as Flags;
    let (params, slots) = (params(material), &material.textures);
    let (holes, cutoff) = match material.alpha_mode {
        AlphaMode::Opaque => (0, 0.0),
        AlphaMode::Mask { cutoff } => (Flags::MASKED, cutoff),
        AlphaMode::Blend => (Flags::BLENDED, 0.0),
    };
    let may_be_smooth = Ggx::new(params.roughness).is_smooth() || slots.roughness.is_some();
    let flag = |flag: u32, is_set: bool| if is_set { flag } else { 0 };
    packed::Material {
        params,
        emission: material.emission,
        emitter_density: 0.0,
        flags: holes
            | flag(
                Flags::THIN_GLASS,
                params.transmission > 0.0 && params.thin != 0 && may_be_smooth,
            )
            | flag(Flags::TEXTURED, *slots != Textures::default())
            | flag(
                Flags::ONE_SIDED,
                material.one_sided && material.emission.max() > 0.0,
            ),
        alpha: material.alpha,
        cutoff,
        normal_scale: material.normal_scale,
        maps: Maps {
            color: textures.add(slots.color.as_ref()),
            alpha: textures.add(
                slots
                    .alpha
                    .as_ref()
                    .or(slots.color.as_ref())
                    .filter(|_| holes != 0),
            ),
            emission: textures.add(slots.emission.as_ref()),
            normal: textures.add(slots.normal.as_ref()),
            metallic: textures.add(slots.metallic.as_ref()),
            roughness: textures.add(slots.roughness.as_ref()),
            transmission: textures.add(slots.transmission.as_ref()),
            padding: 0,
        },
    }
}

fn params(material: &Material) -> BsdfParams {
    let Material {
        color,
        metallic,
        roughness,
        specular,
        transmission,
        ..
    } = *material;
    let ior = if material.ior > 0.0 {
        material.ior
    } else {
        1.0
    };
    let unit = |color: Color| color.map(|channel| channel.min(1.0));
    // Phong terms keep the colour of what is reflected apart from that of what passes.
    let (color, tint) = match material.phong {
        Some(phong) if transmission > 0.0 && transmission < 1.0 => (
            unit(phong.diffuse / (1.0 - transmission)),
            unit(phong.transmission / transmission),
        ),
        _ => (color, color),
    };
    // Between two equal media there is nothing to bend light.
    let thin = (material.thin || (ior - 1.0).abs() < 1e-3).into();
    BsdfParams {
        color,
        metallic,
        tint,
        transmission,
        roughness,
        specular,
        ior,
        thin,
    }
}

fn phong(material: &Material, params: &BsdfParams) -> PhongMaterial {
    // A texture may uncover the glass under a metal, so the table must not call that opaque.
    let metallic = if material.textures.metallic.is_some() {
        0.0
    } else {
        params.metallic
    };
    let derived = PhongMaterial::resembling(
        &BsdfParams {
            metallic,
            ..*params
        },
        material.emission,
    );
    material.phong.map_or(derived, |phong| PhongMaterial {
        diffuse: phong.diffuse,
        shininess: phong.shininess,
        highlight: phong.highlight,
        reflection: phong.reflection,
        fresnel: 0.0,
        transmission: phong.transmission,
        is_derived: 0,
        thin: material.thin.into(),
        ..derived
    })
}
