//! All sources of light, and choosing among them.

mod emitters;
mod environment;
mod punctual;

pub use emitters::{EmissiveSlot, Emitters};
pub use environment::EnvironmentLight;
pub use punctual::{PunctualKind, PunctualLight};

use crate::aggregate::Aggregate;
use crate::math::{Vec3, dot, largest_magnitude, max};
use crate::ray::Ray;
use crate::sampling::unit;
use crate::shading::Surface;
use crate::shapes::Content;
use crate::slice::Slice;

/// The light that one sample of a source sends to a surface if nothing is in the way.
#[derive(Clone, Copy, Debug)]
pub struct Illumination {
    /// The unit vector towards the light.
    pub direction: Vec3,
    /// Irradiance on a surface that faces it; for a source with a size, radiance over `density`.
    pub irradiance: Vec3,
    /// How densely such directions are chosen, per steradian; 0 for a source that no ray can hit.
    pub density: f32,
    /// It starts above the surface.
    pub shadow_ray: Ray,
}

impl Illumination {
    /// Light from infinitely far away, in a direction chosen with a positive density.
    #[inline(always)]
    pub fn distant(surface: &Surface, direction: Vec3, radiance: Vec3, density: f32) -> Self {
        Self {
            direction,
            irradiance: radiance * (1.0 / density),
            density,
            shadow_ray: Ray::new(surface.above(), direction),
        }
    }

    #[inline(always)]
    pub fn dark(surface: &Surface) -> Self {
        Self::distant(surface, surface.normal, Vec3::zeros(), 1.0)
    }
}

/// How often each kind of source is sampled. They add up to 1, or all are 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceLayout)]
pub struct LightPmf {
    /// Lamps without a size.
    pub lamps: f32,
    pub suns: f32,
    pub emitters: f32,
    /// 0 for a constant sky, which the directions that surfaces choose find best.
    pub environment: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Lights<'a> {
    /// Suns with a size come last.
    pub lamps: Slice<'a, PunctualLight>,
    pub first_sun: u32,
    pub emitters: Emitters<'a>,
    pub environment: EnvironmentLight<'a>,
    pub pmf: LightPmf,
}

impl Lights<'_> {
    /// One sample that stands for all sources. Both arguments are pairs of fractions of 2³².
    #[inline(always)]
    pub fn sample<const FULL: bool>(
        &self,
        scene: &impl Aggregate,
        content: Content,
        surface: &Surface,
        [kind, which]: [u32; 2],
        place: [u32; 2],
    ) -> Illumination {
        let LightPmf {
            lamps,
            suns,
            emitters,
            environment,
        } = self.pmf;
        let (kind, square) = (unit(kind), [unit(place[0]), unit(place[1])]);
        let (mut light, chance) = if kind < lamps + suns {
            let (index, chance) = if kind < lamps {
                let (index, chance) = self.choose_lamp(surface, unit(which));
                (index, chance * lamps)
            } else {
                let index = (u64::from(which) * u64::from(self.sun_count())) >> 32;
                (
                    self.first_sun + index as u32,
                    suns / self.sun_count() as f32,
                )
            };
            (self.lamps.get(index).sample(surface, square), chance)
        } else if kind < lamps + suns + emitters {
            (
                self.emitters.sample::<FULL, _>(
                    scene,
                    content,
                    surface,
                    [which, place[0], place[1]],
                ),
                emitters,
            )
        } else if environment > 0.0 {
            let (direction, density) = self.environment.sample(place);
            (
                Illumination::distant(
                    surface,
                    direction,
                    self.environment.radiance(direction),
                    density,
                ),
                environment,
            )
        } else {
            return Illumination::dark(surface);
        };
        light.irradiance *= 1.0 / chance;
        light.density *= chance;
        light
    }

    /// What a ray that hits nothing sees, weighed against the samples of the same sources.
    /// `density` is that of its unit `direction`, or 0 if sampling a light could not have given it.
    #[inline(always)]
    pub fn beyond(&self, direction: Vec3, density: f32) -> Vec3 {
        let mut radiance = self.environment.radiance(direction);
        if density > 0.0 && self.pmf.environment > 0.0 {
            radiance *= power_heuristic(
                density,
                self.pmf.environment * self.environment.density(direction),
            );
        }
        for index in self.first_sun..self.lamps.len() {
            let (sun, rival) = self.lamps.get(index).disc(direction);
            radiance +=
                sun * power_heuristic(density, rival * (self.pmf.suns / self.sun_count() as f32));
        }
        radiance
    }

    #[inline(always)]
    fn sun_count(&self) -> u32 {
        self.lamps.len() - self.first_sun
    }

    /// Picks a lamp without a size by the light that it sends to the surface, in one pass.
    #[inline(always)]
    pub fn choose_lamp(&self, surface: &Surface, mut luck: f32) -> (u32, f32) {
        /// Light from behind may yet pass through the surface.
        const LEAST_COSINE: f32 = 0.05;
        if self.first_sun == 1 {
            return (0, 1.0);
        }
        let (mut chosen, mut chosen_weight, mut total) = (0, 0.0, 0.0);
        for index in 0..self.first_sun {
            let light = self.lamps.get(index).shine(surface);
            let weight = largest_magnitude(light.irradiance)
                * max(dot(light.direction, surface.shading_normal), LEAST_COSINE);
            if weight > 0.0 {
                total += weight;
                let chance = weight / total;
                if luck < chance || chance == 1.0 {
                    (chosen, chosen_weight, luck) = (index, weight, luck / chance);
                } else {
                    luck = (luck - chance) / (1.0 - chance);
                }
            }
        }
        (
            chosen,
            if total > 0.0 {
                chosen_weight / total
            } else {
                1.0
            },
        )
    }
}

/// The weight of a sample whose way of choosing has a rival (Veach and Guibas, 1995). With a
/// density of 0 it has none.
#[inline(always)]
pub fn power_heuristic(density: f32, rival: f32) -> f32 {
    if density == 0.0 {
        return 1.0;
    }
    let ratio = rival / density;
    1.0 / (1.0 + ratio * ratio)
}
