//! Light that is absorbed inside a solid, by the law of Beer and Lambert.

use bytemuck::{Pod, Zeroable};

use super::Surface;
use crate::material::Material;
use crate::math::{Vec3, exp2, length};
use crate::ray::Ray;
use crate::slice::Slice;

/// The absorbing material that a ray is inside, if any. Only the surfaces of such materials change it.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Medium(u32);

impl Medium {
    pub const CLEAR: Self = Self(u32::MAX);

    /// The medium of a ray that has reached a surface. One that meets the inside of a solid was in it,
    /// even if it has not been seen to enter.
    #[inline(always)]
    pub fn before(self, surface: &Surface, material: &Material) -> Self {
        if material.is(Material::ABSORBING) && !surface.is_entering {
            Self(surface.material)
        } else {
            self
        }
    }

    /// The medium on the far side of that surface.
    #[inline(always)]
    pub fn beyond(self, surface: &Surface, material: &Material) -> Self {
        match (material.is(Material::ABSORBING), surface.is_entering) {
            (false, _) => self,
            (true, true) => Self(surface.material),
            (true, false) => Self::CLEAR,
        }
    }

    /// The share of light that is left after a distance. Light from infinitely far away is left whole,
    /// since a solid that it need not enter is an open sheet.
    #[inline(always)]
    pub fn transmittance(self, materials: &Slice<Material>, distance: f32) -> Vec3 {
        if self == Self::CLEAR || !(0.0..f32::INFINITY).contains(&distance) {
            return Vec3::repeat(1.0);
        }
        let halvings = materials.get(self.0).absorption * distance;
        Vec3::new(exp2(-halvings.x), exp2(-halvings.y), exp2(-halvings.z))
    }
}

/// The media along a shadow ray.
pub struct Crossings {
    medium: Medium,
    /// The ray's `t` at the latest surface.
    since: f32,
    far: f32,
    length_per_t: f32,
    /// Whether any surface so far is that of an absorbing solid.
    pub has_met_medium: bool,
}

impl Crossings {
    #[inline(always)]
    pub fn new(ray: &Ray, medium: Medium) -> Self {
        Self {
            medium,
            since: 0.0,
            far: ray.far,
            length_per_t: length(ray.direction),
            has_met_medium: false,
        }
    }

    /// Passes the surface at `t`, and returns the transmittance since the last one.
    #[inline(always)]
    pub fn pass(
        &mut self,
        materials: &Slice<Material>,
        t: f32,
        surface: &Surface,
        material: &Material,
    ) -> Vec3 {
        self.has_met_medium |= material.is(Material::ABSORBING);
        let medium = self.medium.before(surface, material);
        let distance = (t - self.since) * self.length_per_t;
        (self.medium, self.since) = (medium.beyond(surface, material), t);
        medium.transmittance(materials, distance)
    }

    /// The transmittance from the last surface to the light.
    #[inline(always)]
    pub fn rest(&self, materials: &Slice<Material>) -> Vec3 {
        let distance = (self.far - self.since) * self.length_per_t;
        self.medium.transmittance(materials, distance)
    }
}
