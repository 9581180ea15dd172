//! Packing a scene's materials for the kernels.

use std::sync::{Arc, OnceLock};

use gridray_kernels::material::{
    self as packed, Bsdf, BsdfParams, Ggx, HIGHEST_IOR, Layers, Rgba16,
};
use gridray_kernels::math::Float4;
use gridray_kernels::shading::{PhongMaterial, TriangleShading};
use rayon::prelude::*;

use super::albedos::PackedAlbedos;
use super::backed::backed_faces;
use super::emitters::PackedEmitters;
use super::tangents::corner_tangents;
use super::textures::{self, PackedTextures};
use crate::accel::{PackedGeometry, RenderSpace};
use crate::engine::once::once;
use crate::engine::parts::{Part, Slots};
use crate::scene::{AlphaMode, Attenuation, Color, Integrator, Material, Scene};

/// The arrays of the kernels' `Appearance`, and the same materials in Whitted's terms.
#[derive(Clone, Debug)]
pub struct PackedMaterials {
    pub list: Arc<Vec<packed::Material>>,
    pub phong: Arc<Vec<PhongMaterial>>,
    pub textures: PackedTextures,
    pub albedos: PackedAlbedos,
    /// One for each part.
    pub attributes: Vec<ShapeAttributes>,
    /// The flags of all materials together.
    pub flags: u32,
    /// Whether any lets light through under Whitted shading.
    pub any_transmits: bool,
    pub emitters: PackedEmitters,
    pub(in crate::engine) bends_normals: OnceLock<bool>,
}

/// What varies the materials over the shapes of one part.
#[derive(Clone, Debug)]
pub struct ShapeAttributes {
    pub corner_tangents: Arc<Vec<Float4>>,
    pub corner_colors: Arc<Vec<Rgba16>>,
    pub sphere_colors: Arc<Vec<Rgba16>>,
    pub backed: Arc<Vec<u32>>,
}

impl PackedMaterials {
    pub fn new(
        scene: &Scene,
        (parts, slots): (&[Part], Option<&Slots>),
        space: &RenderSpace,
    ) -> Self {
        let (mut textures, mut albedos) = (PackedTextures::default(), PackedAlbedos::default());
        let mut list: Vec<_> = (scene.materials.iter())
            .map(|material| pack(material, space, &mut textures, &mut albedos))
            .collect();
        let flags = list
            .iter()
            .fold(0, |flags, material| flags | material.flags);
        let own = scene.materials.iter().zip(&list);
        let phong: Vec<_> = own
            .map(|(material, packed)| phong(material, &packed.params))
            .collect();
        let attributes = |part: &Part| {
            let (shapes, packed) = (part.shapes(&scene.geometry), &part.geometry);
            ShapeAttributes {
                corner_tangents: corner_tangents(&scene.materials, shapes, packed).into(),
                corner_colors: textures::corner_colors(shapes, packed).into(),
                sphere_colors: Arc::new(
                    shapes
                        .sphere_colors
                        .par_iter()
                        .map(textures::quantize)
                        .collect(),
                ),
                backed: backed_faces(shapes, packed, &list).into(),
            }
        };
        Self {
            attributes: parts.par_iter().map(attributes).collect(),
            emitters: PackedEmitters::new((parts, slots), space, &mut list),
            any_transmits: phong.iter().any(|phong| phong.transmission.amax() > 0.0),
            list: list.into(),
            phong: phong.into(),
            textures,
            albedos,
            flags,
            bends_normals: OnceLock::new(),
        }
    }

    /// Whether any material has any of the flags.
    pub fn have(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether each material is the same all over, and on both sides unless it is culled.
    pub fn are_plain(&self) -> bool {
        use packed::Material as Flags;
        !self.have(!(Flags::THIN_GLASS | Flags::SOLID_GLASS | Flags::CULLED))
            && (self.attributes.iter())
                .all(|own| own.corner_colors.is_empty() && own.sphere_colors.is_empty())
            && !self.have_backed_faces()
    }

    /// Whether any two faces that differ lie back to back.
    pub fn have_backed_faces(&self) -> bool {
        self.attributes.iter().any(|own| !own.backed.is_empty())
    }

    /// Whether any is rough solid glass.
    pub fn have_frosted_glass(&self) -> bool {
        self.list.iter().any(|own| own.glass_table != 0)
    }

    /// Whether an integrator reads `albedos`.
    pub fn need_albedos(&self, integrator: Integrator) -> bool {
        let has_facets =
            |own: &packed::Material| own.params.has_facets() || own.layers.clearcoat > 0.0;
        self.albedos.has_sheen()
            || (integrator == Integrator::Path && self.list.iter().any(has_facets))
    }

    /// Whether a path may meet rough facets that make up for the light that they miss.
    pub fn compensate(&self) -> bool {
        self.list.iter().any(|packed::Material { params, .. }| {
            !Ggx::new(params.roughness).is_smooth()
                && Bsdf::compensates(params, params.reflectance(None))
        })
    }

    /// Whether a path may meet facets under a normal that is not its triangle's own, and so bend that.
    pub fn bend_normals(&self, geometry: &PackedGeometry) -> bool {
        /// A smaller angle, in radians, never takes a reflection below the surface.
        const LEAST_LEAN: f32 = 1e-4;
        let shapes = geometry.shapes();
        let leans = |(shape, shading): (usize, &TriangleShading)| {
            shading.normals[0] != TriangleShading::FLAT
                && self.list[shading.material as usize].params.has_facets()
                && {
                    let own = shapes.pair(shape as u32 / 2).area_normal(shape % 2 == 1);
                    let lean =
                        |normal: &u32| geometry.normals[*normal as usize].xyz().cross(&own).norm();
                    shading
                        .normals
                        .iter()
                        .any(|normal| lean(normal) > LEAST_LEAN * own.norm())
                }
        };
        *once(&self.bends_normals, || {
            geometry.triangle_shading.par_iter().enumerate().any(leans)
        })
    }
}

fn pack(
    material: &Material,
    space: &RenderSpace,
    textures: &mut PackedTextures,
    albedos: &mut PackedAlbedos,
) -> packed::Material {
    use packed::Material as Flags;
    let unlit;
    let material = if material.unlit {
        unlit = material.clone().into_unlit();
        &unlit
    } else {
        material
    };
    let (params, slots) = (params(material), &material.textures);
    let layers = Layers {
        specular_color: material.specular_color,
        clearcoat: material.clearcoat,
        sheen: material.sheen,
        sheen_roughness: material.sheen_roughness,
        clearcoat_roughness: material.clearcoat_roughness,
    };
    let (holes, cutoff) = match material.alpha_mode {
        AlphaMode::Opaque => (0, 0.0),
        AlphaMode::Mask { cutoff } => (Flags::MASKED, cutoff),
        AlphaMode::Blend => (Flags::BLENDED, 0.0),
    };
    let is_smooth = Ggx::new(params.roughness).is_smooth();
    let (is_glass, is_thin) = (params.transmission > 0.0, params.thin != 0);
    let is_clear = is_glass && (is_smooth || slots.roughness.is_some());
    let is_frosted = is_glass && !is_thin && (!is_smooth || slots.glossiness.is_some());
    let is_layered = layers.specular_color != Layers::NONE.specular_color
        || slots.specular_color.is_some()
        || params.ior > HIGHEST_IOR
        || layers.clearcoat + layers.sheen.max() > 0.0;
    if layers.sheen.max() > 0.0 {
        albedos.add_sheen();
    }
    let attenuation = material.attenuation.filter(|_| is_glass && !material.thin);
    let absorption = attenuation.map_or(Color::zeros(), |own| absorption(own, space));
    let first_texture = textures.list.len() as u32;
    textures.add(material);
    let end_texture = textures.list.len() as u32;
    let flags = [
        (Flags::THIN_GLASS, is_clear && is_thin),
        (Flags::SOLID_GLASS, is_clear && !is_thin),
        (Flags::TEXTURED, first_texture < end_texture),
        (
            Flags::ONE_SIDED,
            material.one_sided && material.emission.max() > 0.0,
        ),
        (Flags::CULLED, material.cull_backfaces),
        (Flags::UNLIT, material.unlit),
        (Flags::LAYERED, is_layered),
        (Flags::ABSORBING, absorption.max() > 0.0),
    ];
    packed::Material {
        params,
        emission: material.emission,
        emitter_density: 0.0,
        flags: (flags.into_iter()).fold(holes, |all, (flag, is_set)| {
            all | if is_set { flag } else { 0 }
        }),
        alpha: material.alpha,
        cutoff,
        glass_table: if is_frosted {
            albedos.glass(params.ior)
        } else {
            0
        },
        layers,
        absorption,
        first_texture,
        end_texture,
        padding: [0; 2],
    }
}

/// How many times light is halved per unit of render space.
fn absorption(Attenuation { color, distance }: Attenuation, space: &RenderSpace) -> Color {
    let distance = f64::from(distance) * space.scale;
    color.map(|left| (-libm::log2(left.into()) / distance).clamp(0.0, 1e30) as f32)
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
