//! The material of Whitted shading.

use core::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, add_scaled, dot, largest_magnitude, min, pow};

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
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
    pub padding: u32,
    pub emission: Vec3,
    pub more_padding: u32,
}

impl PhongMaterial {
    /// Radiance towards the eye per unit of irradiance from `to_light`, which is at `cosine` to
    /// the normal. `mirror` is the eye ray's reflection.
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
