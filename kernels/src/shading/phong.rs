//! The material of Whitted shading.

use core::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};

use crate::material::{
    AlbedoTables, BsdfParams, DULL_REFLECTANCE, Layers, Material, Point, metallic_part,
};
use crate::math::{Vec3, add_scaled, dot, largest_magnitude, max, min, pow, sqrt};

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
        let Gloss {
            polish,
            blur,
            shininess,
            peak,
        } = Gloss::new(roughness);
        let (dielectric, amplitude) = (1.0 - metallic, (ior - 1.0) / (ior + 1.0));
        let head_on = specular * dielectric * (amplitude * amplitude);
        Self {
            diffuse: color * (dielectric * (1.0 - transmission) + metallic * (1.0 - polish) * blur),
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

    /// These terms of a point with its [`Layers`], as seen at some `cosine`, or unlit.
    #[inline(always)]
    pub fn layered(mut self, point: &Point, cosine: f32, albedos: &AlbedoTables) -> Self {
        let Material { params, layers, .. } = &point.material;
        if point.material.is(Material::UNLIT) {
            let emission = point.base_color();
            return Self {
                emission,
                ..Self::zeroed()
            };
        }
        if !point.material.is(Material::LAYERED) {
            return self;
        }
        if self.is_derived != 0 && params.transmission == 0.0 {
            self.tint_reflectance(&point.params(point.dye()), layers.specular_color);
        }
        if largest_magnitude(layers.sheen) > 0.0 {
            let sheen = layers.sheen * min(albedos.sheen(cosine, layers.sheen_roughness), 1.0);
            let under = 1.0 - largest_magnitude(sheen);
            self.diffuse = self.diffuse * under + sheen;
            self.reflection *= under;
            self.transmission *= under;
        }
        if layers.clearcoat > 0.0 {
            let coat = Gloss::new(layers.clearcoat_roughness);
            // There is one highlight, so the brighter one stays.
            let peak = layers.clearcoat * Layers::COAT_REFLECTANCE * coat.peak;
            if peak > largest_magnitude(self.highlight) {
                (self.highlight, self.shininess) = (Vec3::repeat(peak), coat.shininess);
            }
            if layers.clearcoat * coat.polish > self.fresnel && params.transmission == 0.0 {
                (self.fresnel, self.ior) = (layers.clearcoat * coat.polish, 1.5);
            }
        }
        self
    }

    /// Gives an opaque dielectric a specular colour. What it reflects beyond paint counts as metal.
    #[inline(always)]
    fn tint_reflectance(&mut self, params: &BsdfParams, specular_color: Vec3) {
        let (gloss, dielectric) = (Gloss::new(params.roughness), 1.0 - params.metallic);
        let reflectance = params.reflectance(Some(specular_color));
        let metal = metallic_part(reflectance) * dielectric;
        let paint = dielectric - largest_magnitude(metal);
        let metal = add_scaled(metal, params.color, params.metallic);
        let head_on = largest_magnitude(reflectance) / max(params.specular, f32::EPSILON);
        let amplitude = sqrt(min(head_on, DULL_REFLECTANCE));
        self.diffuse = add_scaled(
            params.color * paint,
            metal,
            (1.0 - gloss.polish) * gloss.blur,
        );
        self.highlight =
            add_scaled(params.color * params.metallic, reflectance, dielectric) * gloss.peak;
        self.reflection = metal * gloss.polish;
        self.fresnel = params.specular * paint * gloss.polish;
        self.ior = (1.0 + amplitude) / (1.0 - amplitude);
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

/// A roughness in Whitted's terms.
struct Gloss {
    /// The share of a reflection that stays a mirror image.
    polish: f32,
    /// The share of the rest of a metal's reflection that counts as diffuse.
    blur: f32,
    /// The exponent and height of the lobe with the same width and energy as a GGX highlight.
    shininess: f32,
    peak: f32,
}

impl Gloss {
    #[inline(always)]
    fn new(roughness: f32) -> Self {
        /// Point lights would give a polished surface no highlight at all.
        const LEAST_ROUGHNESS: f32 = 0.2;
        let square = |x: f32| x * x;
        let shininess = max(
            0.5 / square(square(max(roughness, LEAST_ROUGHNESS))) - 0.5,
            1.0,
        );
        Self {
            polish: square(max(1.0 - 2.0 * roughness, 0.0)),
            blur: max(roughness, 0.3),
            shininess,
            peak: (shininess + 2.0) / 2.0 * (1.0 - roughness),
        }
    }
}
