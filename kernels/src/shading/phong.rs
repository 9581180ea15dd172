//! The material of Whitted shading.

use core::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};

use crate::material::{BsdfParams, Point};
use crate::math::{Vec3, add_scaled, dot, largest_magnitude, max, min, pow};

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct PhongMaterial {
    pub diffuse: Vec3,
    pub shininess: f32,
    /// The centre of the highlight from a light of irradiance π.
    pub highlight: Vec3,
    pub ior: f32,
    /// The weight of the mirror ray.
    pub reflection: Vec3,
    /// How much Fresnel reflection is added to that, and taken from the refracted ray.
    pub fresnel: f32,
    /// The weight of the refracted ray, and of a shadow ray that passes through.
    pub transmission: Vec3,
    /// 1 if it comes from [`PhongMaterial::resembling`], 0 if a file gave it.
    pub is_derived: u32,
    pub emission: Vec3,
    /// 1 if the refracted ray is not bent, else 0.
    pub thin: u32,
}

impl PhongMaterial {
    /// Terms that look like a metallic-roughness finish. Whitted rays cannot blur, so as a surface
    /// gets rougher its mirror image fades.
    #[inline(always)]
    pub fn resembling(params: &BsdfParams, emission: Vec3) -> Self {
        /// Point lights would give a polished surface no highlight at all.
        const LEAST_ROUGHNESS: f32 = 0.2;
        let BsdfParams {
            color,
            metallic,
            tint,
            transmission,
            roughness,
            specular,
            ior,
            thin,
        } = *params;
        let square = |x: f32| x * x;
        let polish = square(max(1.0 - 2.0 * roughness, 0.0));
        let dielectric = 1.0 - metallic;
        let head_on = specular * dielectric * square((ior - 1.0) / (ior + 1.0));
        // The lobe of the same width and energy as a GGX highlight.
        let shininess = max(
            0.5 / square(square(max(roughness, LEAST_ROUGHNESS))) - 0.5,
            1.0,
        );
        let peak = (shininess + 2.0) / 2.0 * (1.0 - roughness);
        Self {
            diffuse: color
                * (dielectric * (1.0 - transmission)
                    + metallic * (1.0 - polish) * max(roughness, 0.3)),
            shininess,
            highlight: (color * metallic).add_scalar(head_on) * peak,
            ior,
            reflection: color * (metallic * polish),
            fresnel: specular * dielectric * polish,
            transmission: tint * (dielectric * transmission),
            is_derived: 1,
            emission,
            thin,
        }
    }

    /// The terms at one point, with its textures and vertex colours.
    #[inline(always)]
    pub fn varied(&self, point: &Point) -> Self {
        let dye = point.dye();
        if self.is_derived == 0 {
            Self {
                diffuse: self.diffuse.component_mul(&dye),
                ..*self
            }
        } else {
            Self::resembling(&point.params(dye), self.emission)
        }
    }

    /// Radiance towards the eye per unit of irradiance from `to_light`, which is at `cosine` to
    /// the normal. `mirror` is the primary ray's reflection.
    #[inline(always)]
    pub fn response(&self, to_light: Vec3, cosine: f32, mirror: Vec3) -> Vec3 {
        let mut response = self.diffuse * cosine;
        if largest_magnitude(self.highlight) > 0.0 {
            let alignment = min(dot(mirror, to_light), 1.0);
            response = add_scaled(response, self.highlight, pow(alignment, self.shininess));
        }
        response * FRAC_1_PI
    }
}
