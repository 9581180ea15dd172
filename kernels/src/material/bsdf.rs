//! How a point scatters light: GGX facets that reflect and transmit, over a diffuse layer.
//!
//! Directions are unit vectors that point away from the surface, whose normal is +z. Transmission
//! follows Walter and others, *Microfacet Models for Refraction through Rough Surfaces*, 2007.

use core::f32::consts::FRAC_1_PI;

use super::{Albedo, AlbedoTable, BsdfParams, Ggx};
use crate::math::{Vec3, add_scaled, dot, fma, largest_magnitude, max, min, normalize_or, reflect};
use crate::sampling::warp;
use crate::shading::{fresnel, refract};

/// A [`BsdfParams`] as seen from one direction.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf {
    view: Vec3,
    diffuse: Vec3,
    /// How often the diffuse layer is sampled. At 1 there are no facets.
    diffuse_chance: f32,
    ggx: Ggx,
    /// The reflectance of the opaque share of the facets.
    head_on: Vec3,
    grazing: f32,
    /// The share of the facets that is glass.
    clear: f32,
    tint: Vec3,
    specular: f32,
    /// The index of refraction on the view's side over that on the far side.
    ratio: f32,
    is_thin: bool,
}

/// What a surface does with light from one direction, leaving out perfect mirrors and lenses.
#[derive(Clone, Copy, Debug)]
pub struct BsdfEval {
    /// The BSDF times the cosine.
    pub value: Vec3,
    /// How densely [`Bsdf::sample`] chooses that direction, per steradian.
    pub density: f32,
}

/// A direction chosen by [`Bsdf::sample`].
#[derive(Clone, Copy, Debug)]
pub struct BsdfSample {
    pub direction: Vec3,
    /// The response over the density.
    pub weight: Vec3,
    /// Per steradian; 0 for a perfect mirror or lens.
    pub density: f32,
    /// The factor in `weight` that comes from the beam's widening or narrowing in another medium.
    pub squeeze: f32,
}

/// What a facet does with the light that it gets.
struct Split {
    reflected: Vec3,
    transmitted: Vec3,
    reflect_chance: f32,
}

impl Bsdf {
    /// `view.z` must be positive.
    #[inline(always)]
    pub fn new(params: &BsdfParams, view: Vec3, is_entering: bool, albedos: &AlbedoTable) -> Self {
        let BsdfParams {
            color,
            metallic,
            specular,
            ior,
            ..
        } = *params;
        let (is_thin, clear) = (params.thin != 0, (1.0 - metallic) * params.transmission);
        let opaque = (1.0 - metallic) - clear;
        let mut bsdf = Self {
            view,
            diffuse: color * opaque,
            diffuse_chance: 1.0,
            ggx: Ggx::new(params.roughness),
            head_on: Vec3::zeros(),
            grazing: fma(opaque, specular, metallic),
            clear,
            tint: params.tint,
            specular,
            ratio: ior,
            is_thin,
        };
        if bsdf.grazing + clear > 0.0 {
            let amplitude = (ior - 1.0) / (ior + 1.0);
            let coat = specular * amplitude * amplitude;
            bsdf.head_on = (color * metallic).add_scalar(opaque * coat);
            if is_entering || is_thin {
                bsdf.ratio = 1.0 / ior;
            }
            let Albedo { head_on, grazing } = if bsdf.ggx.is_smooth() {
                Albedo::of_mirror(view.z)
            } else {
                albedos.at(view.z, params.roughness)
            };
            bsdf.diffuse *= max(1.0 - fma(coat, head_on, specular * grazing), 0.0);
            let diffuse = largest_magnitude(bsdf.diffuse);
            let facets = fma(
                largest_magnitude(bsdf.head_on),
                head_on,
                fma(bsdf.grazing, grazing, clear),
            );
            // A highlight is faint in all but bright where it is, so it gets more than its share.
            bsdf.diffuse_chance = if diffuse > 0.0 {
                min(diffuse / (diffuse + facets), 0.75)
            } else {
                0.0
            };
        }
        bsdf
    }

    /// Whether [`Bsdf::respond`] is ever above zero.
    #[inline(always)]
    pub fn spreads_light(&self) -> bool {
        largest_magnitude(self.diffuse) > 0.0 || self.has_rough_facets()
    }

    /// Whether it transmits light without turning it.
    #[inline(always)]
    pub fn is_pane(&self) -> bool {
        self.is_thin && self.ggx.is_smooth()
    }

    /// The share of light that passes straight through.
    #[inline(always)]
    pub fn straight_through(&self) -> Vec3 {
        if self.is_pane() {
            self.split(self.view.z).transmitted
        } else {
            Vec3::zeros()
        }
    }

    #[inline(always)]
    pub fn respond(&self, light: Vec3) -> BsdfEval {
        let cosine = max(light.z, 0.0) * FRAC_1_PI;
        let mut response = BsdfEval {
            value: self.diffuse * cosine,
            density: self.diffuse_chance * cosine,
        };
        let is_transmitted = light.z < 0.0;
        if !self.has_rough_facets() || (is_transmitted && self.clear == 0.0) {
            return response;
        }
        let (view, is_bent) = (self.view, is_transmitted && !self.is_thin);
        // A thin sheet transmits the mirror image of what it would reflect.
        let normal = if is_bent {
            add_scaled(light, view, self.ratio)
        } else {
            Vec3::new(light.x, light.y, light.z.abs()) + view
        };
        let normal = normalize_or(if normal.z < 0.0 { -normal } else { normal }, Vec3::z());
        let (facing, leaving) = (dot(view, normal), dot(light, normal));
        if facing <= 0.0 || (is_bent && leaving >= 0.0) {
            return response;
        }
        let (spread, squeeze) = if is_bent {
            let length = fma(self.ratio, facing, leaving);
            (
                -facing * leaving / (length * length),
                self.ratio * self.ratio,
            )
        } else {
            (0.25, 1.0)
        };
        let density = self.ggx.visible_density(view, normal) * spread;
        let (share, chance) = self.split(facing).side(is_transmitted);
        let strength = density * self.ggx.unshadowed(view, light) * squeeze;
        response.value = add_scaled(response.value, share, strength);
        response.density = fma(
            (1.0 - self.diffuse_chance) * chance,
            density,
            response.density,
        );
        response
    }

    /// Chooses where light comes from. `choice` is even between 0 and 1.
    #[inline(always)]
    pub fn sample(&self, choice: f32, square: [f32; 2]) -> Option<BsdfSample> {
        let mut squeeze = 1.0;
        let direction = if choice < self.diffuse_chance {
            warp::cosine(square)
        } else {
            let (view, is_smooth) = (self.view, self.ggx.is_smooth());
            let normal = if is_smooth {
                Vec3::z()
            } else {
                self.ggx.visible_normal(view, square)
            };
            let (split, facet_chance) = (self.split(dot(view, normal)), 1.0 - self.diffuse_chance);
            let is_transmitted =
                choice - self.diffuse_chance >= split.reflect_chance * facet_chance;
            let mut direction = reflect(-view, normal);
            if is_transmitted && self.is_thin {
                direction.z = -direction.z;
            } else if is_transmitted {
                direction = refract(-view, normal, self.ratio)?;
                squeeze = self.ratio * self.ratio;
            }
            let (share, chance) = split.side(is_transmitted);
            if (direction.z < 0.0) != is_transmitted || chance == 0.0 {
                return None;
            }
            if is_smooth {
                let weight = share * (squeeze / (chance * facet_chance));
                return Some(BsdfSample {
                    direction,
                    weight,
                    density: 0.0,
                    squeeze,
                });
            }
            direction
        };
        let BsdfEval { value, density } = self.respond(direction);
        if density < f32::MIN_POSITIVE {
            return None;
        }
        Some(BsdfSample {
            direction,
            weight: value * (1.0 / density),
            density,
            squeeze,
        })
    }

    #[inline(always)]
    fn has_rough_facets(&self) -> bool {
        self.diffuse_chance < 1.0 && !self.ggx.is_smooth()
    }

    #[inline(always)]
    fn split(&self, cosine: f32) -> Split {
        let facet = Albedo::of_mirror(cosine);
        let reflected = (self.head_on * facet.head_on).add_scalar(self.grazing * facet.grazing);
        if self.clear == 0.0 {
            return Split {
                reflected,
                transmitted: Vec3::zeros(),
                reflect_chance: 1.0,
            };
        }
        // Total reflection cannot be turned down, since the light has no other way to go.
        let mirrored = fresnel(cosine, self.ratio);
        let mirrored = if mirrored < 1.0 {
            mirrored * self.specular
        } else {
            1.0
        };
        let reflected = reflected.add_scalar(self.clear * mirrored);
        let transmitted = self.tint * (self.clear * (1.0 - mirrored));
        let (back, on) = (largest_magnitude(reflected), largest_magnitude(transmitted));
        Split {
            reflected,
            transmitted,
            reflect_chance: if on > 0.0 { back / (back + on) } else { 1.0 },
        }
    }
}

impl Split {
    /// The share of light that takes one way, and how often that way is sampled.
    #[inline(always)]
    fn side(&self, is_transmitted: bool) -> (Vec3, f32) {
        if is_transmitted {
            (self.transmitted, 1.0 - self.reflect_chance)
        } else {
            (self.reflected, self.reflect_chance)
        }
    }
}
