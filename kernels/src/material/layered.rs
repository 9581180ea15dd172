//! A clear coat over sheen over a [`Bsdf`]. Each layer gets the light that those above it do not
//! reflect. Directions are in the base's frame.

use core::f32::consts::TAU;

use super::bsdf::Choice;
use super::{Albedo, AlbedoTables, Bsdf, BsdfEval, BsdfSample, Ggx, Layers, Sheen};
use crate::math::{
    Basis, Vec3, add_scaled, dot, fma, largest_magnitude, max, min, normalize_or, reflect,
};
use crate::sampling::warp;

/// Without layers, it gives the same bits as its base.
#[derive(Clone, Copy, Debug)]
pub struct LayeredBsdf {
    base: Bsdf,
    /// The share of light that reaches the base, and how often that is sampled.
    base_share: f32,
    base_chance: f32,
    sheen: Option<SheenLayer>,
    coat: Option<Coat>,
}

#[derive(Clone, Copy, Debug)]
struct SheenLayer {
    lobe: Sheen,
    color: Vec3,
    chance: f32,
}

/// Facets of varnish, whose index of refraction is 1.5.
#[derive(Clone, Copy, Debug)]
struct Coat {
    strength: f32,
    ggx: Ggx,
    normal: Vec3,
    /// In the frame around that normal.
    view: Vec3,
    /// The normal of the shape itself, below which the coat sends nothing.
    zenith: Vec3,
    chance: f32,
}

impl LayeredBsdf {
    #[inline(always)]
    pub fn bare(base: Bsdf) -> Self {
        Self {
            base,
            base_share: 1.0,
            base_chance: 1.0,
            sheen: None,
            coat: None,
        }
    }

    /// The coat has a `normal` of its own, which faces the view. `zenith` is that of the shape itself.
    #[inline(always)]
    pub fn new(
        base: Bsdf,
        layers: &Layers,
        [view, normal, zenith]: [Vec3; 3],
        albedos: &AlbedoTables,
    ) -> Self {
        /// A layer is faint in all but bright where it is, and often lies on a dark base.
        const LEAST_CHANCE: f32 = 0.25;
        let mut bsdf = Self::bare(base);
        if layers.clearcoat > 0.0 {
            let (ggx, view) = (
                Ggx::new(layers.clearcoat_roughness),
                Basis::around(normal).to_local(view),
            );
            let albedo = if ggx.is_smooth() {
                Albedo::of_mirror(view.z)
            } else {
                albedos.reflection(view.z, layers.clearcoat_roughness)
            };
            let share = min(layers.clearcoat * Coat::reflectance(albedo), 1.0);
            let chance = min(max(share, LEAST_CHANCE), 1.0 - LEAST_CHANCE);
            bsdf.coat = Some(Coat {
                strength: layers.clearcoat,
                ggx,
                normal,
                view,
                zenith,
                chance,
            });
            (bsdf.base_share, bsdf.base_chance) = (1.0 - share, 1.0 - chance);
        }
        let brightest = largest_magnitude(layers.sheen);
        if brightest > 0.0 {
            // At grazing angles the fit of the fibres' shadows would return more light than it gets.
            let albedo = albedos.sheen(view.z, layers.sheen_roughness);
            let share = brightest * min(albedo, 1.0);
            let chance = min(max(share, LEAST_CHANCE), 1.0 - LEAST_CHANCE);
            bsdf.sheen = Some(SheenLayer {
                lobe: Sheen::new(layers.sheen_roughness, view),
                color: layers.sheen * (bsdf.base_share / max(albedo, 1.0)),
                chance: bsdf.base_chance * chance,
            });
            bsdf.base_share *= 1.0 - share;
            bsdf.base_chance *= 1.0 - chance;
        }
        bsdf
    }

    /// Whether [`LayeredBsdf::respond`] is ever above zero.
    #[inline(always)]
    pub fn spreads_light(&self) -> bool {
        self.base.spreads_light()
            || self.sheen.is_some()
            || matches!(&self.coat, Some(coat) if !coat.ggx.is_smooth())
    }

    /// Whether it transmits light without turning it.
    #[inline(always)]
    pub fn is_pane(&self) -> bool {
        self.base.is_pane()
    }

    /// Whether light from a direction has passed through the surface.
    #[inline(always)]
    pub fn transmits(&self, light: Vec3) -> bool {
        light.z < 0.0 && !matches!(&self.coat, Some(coat) if dot(light, coat.zenith) > 0.0)
    }

    /// The share of light that it lets through, if it is smooth.
    #[inline(always)]
    pub fn straight_through(&self) -> Vec3 {
        self.base.straight_through() * self.base_share
    }

    #[inline(always)]
    pub fn respond(&self, light: Vec3) -> BsdfEval {
        let BsdfEval { value, density } = self.base.respond(light);
        let (mut value, mut density) = (value * self.base_share, density * self.base_chance);
        if let Some(sheen) = &self.sheen
            && light.z > 0.0
        {
            value = add_scaled(value, sheen.color, sheen.lobe.respond(light));
            density = fma(sheen.chance, 1.0 / TAU, density);
        }
        if let Some(coat) = &self.coat {
            let own = coat.respond(light);
            (value, density) = (value + own.value, fma(coat.chance, own.density, density));
        }
        BsdfEval { value, density }
    }

    /// As [`Bsdf::sample`].
    #[inline(always)]
    pub fn sample(
        &self,
        choice: f32,
        square: [f32; 2],
        more: impl Fn(u32) -> [f32; 2],
    ) -> Option<BsdfSample> {
        let chosen = match (&self.sheen, &self.coat) {
            (_, Some(coat)) if choice >= 1.0 - coat.chance => coat.choose(square)?,
            (Some(_), _) if choice >= self.base_chance => {
                Choice::spread(warp::cap(square, 1.0), 1.0)
            }
            _ => {
                let mut own = self.base.choose(choice / self.base_chance, square, more)?;
                own.weight *= self.base_share / self.base_chance;
                own
            }
        };
        chosen.weighed(
            #[inline(always)]
            |light| self.respond(light),
        )
    }
}

impl Coat {
    #[inline(always)]
    fn reflectance(albedo: Albedo) -> f32 {
        fma(Layers::COAT_REFLECTANCE, albedo.head_on, albedo.grazing)
    }

    #[inline(always)]
    fn respond(&self, light: Vec3) -> BsdfEval {
        let local = Basis::around(self.normal).to_local(light);
        let (mut value, mut density) = (0.0, 0.0);
        if !self.ggx.is_smooth() && local.z > 0.0 && dot(light, self.zenith) > 0.0 {
            let facet = normalize_or(local + self.view, Vec3::z());
            let reflectance = Self::reflectance(Albedo::of_mirror(dot(self.view, facet)));
            density = 0.25 * self.ggx.visible_density(self.view, facet);
            value = self.strength * reflectance * density * self.ggx.unshadowed(self.view, local);
        }
        BsdfEval {
            value: Vec3::repeat(value),
            density,
        }
    }

    #[inline(always)]
    fn choose(&self, square: [f32; 2]) -> Option<Choice> {
        let is_sharp = self.ggx.is_smooth();
        let facet = if is_sharp {
            Vec3::z()
        } else {
            self.ggx.visible_normal(self.view, square)
        };
        let local = reflect(-self.view, facet);
        let direction = Basis::around(self.normal).to_scene(local);
        let reflectance = self.strength * Self::reflectance(Albedo::of_mirror(self.view.z));
        (local.z > 0.0 && dot(direction, self.zenith) > 0.0).then_some(Choice {
            direction,
            squeeze: 1.0,
            is_sharp,
            weight: Vec3::repeat(reflectance / self.chance),
        })
    }
}
