//! Lights that have no shape.

use core::f32::consts::PI;

use bytemuck::{Pod, Zeroable};

use super::Illumination;
use crate::math::{Basis, Vec3, dot, fma, largest_magnitude, max, min, sqrt};
use crate::ray::Ray;
use crate::sampling::warp;
use crate::shading::Surface;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct PunctualKind(u32);

impl PunctualKind {
    /// Falls off with the square of the distance.
    pub const POINT: Self = Self(0);
    /// A point that is equally bright at any distance.
    pub const UNATTENUATED: Self = Self(1);
    pub const DIRECTIONAL: Self = Self(2);
    /// A point that shines into a cone.
    pub const SPOT: Self = Self(3);
    /// An evenly bright disc in the sky.
    pub const SUN: Self = Self(4);
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct PunctualLight {
    /// Its position, or the unit vector towards a distant light.
    pub place: Vec3,
    pub kind: PunctualKind,
    /// Irradiance on a surface that faces it; for a point or spot, from one unit away.
    pub strength: Vec3,
    /// 1 minus the cosine of the angle from the middle to the rim of a sun or of a spot's cone.
    pub rim: f32,
    /// The unit vector along which a spot shines.
    pub axis: Vec3,
    /// How fast a spot brightens with the cosine, inwards from its rim.
    pub sharpness: f32,
}

impl PunctualLight {
    /// The light of any lamp but a sun.
    #[inline(always)]
    pub fn shine(&self, surface: &Surface) -> Illumination {
        let mut light = self.shine_evenly(surface);
        if self.kind == PunctualKind::SPOT {
            let inside = max(self.rim - gap(self.axis, -light.direction), 0.0);
            let fade = min(inside * self.sharpness, 1.0);
            light.irradiance *= fade * fade;
        }
        light
    }

    /// The light of any lamp but a sun or a spot.
    #[inline(always)]
    pub fn shine_evenly(&self, surface: &Surface) -> Illumination {
        let origin = surface.above();
        if self.kind == PunctualKind::DIRECTIONAL {
            let direction = self.place;
            return Illumination {
                direction,
                irradiance: self.strength,
                density: 0.0,
                shadow_ray: Ray::new(origin, direction),
            };
        }
        let to_light = self.place - surface.position;
        let per_distance = 1.0 / sqrt(max(dot(to_light, to_light), f32::MIN_POSITIVE));
        let direction = to_light * per_distance;
        let falloff = if self.kind == PunctualKind::UNATTENUATED {
            1.0
        } else {
            per_distance * per_distance
        };
        // Stopping short lets a light lie exactly on a ceiling, even as seen at a grazing angle.
        const GRAZING: f32 = 16.0;
        let short =
            GRAZING * Surface::CLEARANCE * (1.0 + largest_magnitude(self.place) * per_distance);
        Illumination {
            direction,
            irradiance: self.strength * falloff,
            density: 0.0,
            shadow_ray: Ray {
                far: 1.0 - short,
                ..Ray::new(origin, self.place - origin)
            },
        }
    }

    /// The light of any lamp; of a sun, from the point that `square` picks.
    #[inline(always)]
    pub fn sample(&self, surface: &Surface, square: [f32; 2]) -> Illumination {
        if self.kind != PunctualKind::SUN {
            return self.shine(surface);
        }
        let direction = Basis::around(self.place).to_scene(warp::cap(square, self.rim));
        Illumination::distant(
            surface,
            direction,
            self.radiance(),
            warp::cap_density(self.rim),
        )
    }

    /// A sun's radiance in a unit direction, and the density of its samples there.
    #[inline(always)]
    pub fn disc(&self, direction: Vec3) -> (Vec3, f32) {
        if gap(self.place, direction) <= self.rim {
            (self.radiance(), warp::cap_density(self.rim))
        } else {
            (Vec3::zeros(), 0.0)
        }
    }

    #[inline(always)]
    fn radiance(&self) -> Vec3 {
        self.strength * (1.0 / (self.rim * fma(-PI, self.rim, 2.0 * PI)))
    }
}

/// 1 minus the cosine between two unit vectors, without cancellation.
#[inline(always)]
fn gap(a: Vec3, b: Vec3) -> f32 {
    0.5 * dot(a - b, a - b)
}
