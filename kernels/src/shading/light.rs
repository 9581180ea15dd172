//! Lights that have no shape.

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, dot, largest_magnitude, sqrt};
use crate::ray::Ray;

use super::Surface;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct LightKind(u32);

impl LightKind {
    /// Falls off with the square of the distance.
    pub const POINT: Self = Self(0);
    /// A point that is equally bright at any distance.
    pub const UNATTENUATED: Self = Self(1);
    pub const DIRECTIONAL: Self = Self(2);
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Light {
    /// Its position, or the unit vector towards a directional light.
    pub place: Vec3,
    pub kind: LightKind,
    /// Irradiance on a surface that faces it; for a point light, from one unit away.
    pub strength: Vec3,
    pub padding: u32,
}

/// The light that one lamp sends to a surface if nothing is in the way.
#[derive(Clone, Copy, Debug)]
pub struct Illumination {
    /// The unit vector towards the light.
    pub direction: Vec3,
    /// Irradiance on a surface that faces it.
    pub irradiance: Vec3,
    pub shadow_ray: Ray,
}

impl Light {
    #[inline(always)]
    pub fn illuminate(&self, surface: &Surface) -> Illumination {
        let origin = surface.above();
        if self.kind == LightKind::DIRECTIONAL {
            let direction = self.place;
            return Illumination {
                direction,
                irradiance: self.strength,
                shadow_ray: Ray::new(origin, direction),
            };
        }
        let to_light = self.place - surface.position;
        let per_distance = 1.0 / sqrt(dot(to_light, to_light));
        let falloff = if self.kind == LightKind::POINT {
            per_distance * per_distance
        } else {
            1.0
        };
        // Stopping short lets a light lie exactly on a ceiling, even as seen at a grazing angle.
        const GRAZING: f32 = 16.0;
        let short =
            GRAZING * Surface::CLEARANCE * (1.0 + largest_magnitude(self.place) * per_distance);
        Illumination {
            direction: to_light * per_distance,
            irradiance: self.strength * falloff,
            shadow_ray: Ray {
                far: 1.0 - short,
                ..Ray::new(origin, self.place - origin)
            },
        }
    }
}
