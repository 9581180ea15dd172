//! Turning materials into the terms of Whitted shading.

use gridray_kernels::shading::PhongMaterial;

use crate::scene::{Color, Material, Phong};

/// Point lights would give a polished surface no highlight at all.
const LEAST_ROUGHNESS: f32 = 0.2;

pub fn phong_material(material: &Material) -> PhongMaterial {
    let (phong, fresnel) = material
        .phong
        .map_or_else(|| approximate(material), |phong| (phong, 0.0));
    PhongMaterial {
        diffuse: phong.diffuse,
        shininess: phong.shininess,
        highlight: phong.highlight,
        ior: if material.ior > 0.0 {
            material.ior
        } else {
            1.0
        },
        reflection: phong.reflection,
        fresnel,
        transmission: phong.transmission,
        emission: material.emission,
        ..bytemuck::Zeroable::zeroed()
    }
}

/// Phong terms that look like a metallic-roughness material, and the weight of its Fresnel
/// reflection. Whitted rays cannot blur, so as a surface gets rougher its mirror image fades.
fn approximate(material: &Material) -> (Phong, f32) {
    let Material {
        color,
        metallic,
        roughness,
        specular,
        transmission,
        ior,
        ..
    } = *material;
    let polish = (1.0 - 2.0 * roughness).max(0.0).powi(2);
    let dielectric = 1.0 - metallic;
    let head_on = specular * dielectric * ((ior - 1.0) / (ior + 1.0)).powi(2);
    // The lobe of the same width and energy as a GGX highlight.
    let shininess = (0.5 / roughness.max(LEAST_ROUGHNESS).powi(4) - 0.5).max(1.0);
    let peak = (shininess + 2.0) / 2.0 * (1.0 - roughness);
    let phong = Phong {
        diffuse: color
            * (dielectric * (1.0 - transmission) + metallic * (1.0 - polish) * roughness.max(0.3)),
        highlight: (color * metallic + Color::repeat(head_on)) * peak,
        shininess,
        reflection: color * (metallic * polish),
        transmission: color * (dielectric * transmission),
    };
    (phong, specular * dielectric * polish)
}
