//! How a point scatters light: GGX facets that reflect and transmit, over a diffuse layer.
//!
//! Directions are unit vectors that point away from the surface, whose normal is +z. Transmission
//! follows Walter and others, *Microfacet Models for Refraction through Rough Surfaces*, 2007.
//!
//! Some of the light that a rough facet scatters runs into another. Under paint, the diffuse layer
//! gets that light. Metal and glass give it a second try at the same lobe, and scatter what is left
//! after that diffusely. Inside glass it is mostly caught by total reflection, and is scattered at once.
//! Sampling takes the same steps, so a white surface gives every sample a weight of 1.

use core::f32::consts::FRAC_1_PI;

use super::{Albedo, AlbedoTables, BsdfParams, Ggx, metallic_part};
use crate::math::{
    Vec3, add_scaled, dot, fma, largest_magnitude, max, max_each, min, min_each, normalize_or,
    reflect, sqrt,
};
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
    grazing: Vec3,
    /// The share of the facets that is glass.
    clear: f32,
    tint: Vec3,
    specular: f32,
    /// What a specular colour adds to the head-on reflectance of that glass.
    shift: Option<Vec3>,
    /// The index of refraction on the view's side over that on the far side.
    ratio: f32,
    is_thin: bool,
    /// Whether `missed` counts.
    is_compensated: bool,
    missed: Missed,
}

/// The light that the first facet does not send away from the surface.
#[derive(Clone, Copy, Debug, Default)]
struct Missed {
    /// Its share at the opaque facets, and at those of glass.
    opaque: f32,
    glass: f32,
    /// Samples choose their side at glass as if its reflection had this `strength`, and a share `boost` of
    /// its facets were mirrors. That stands in for a specular colour, and the tables then tell exactly how
    /// many are missed.
    strength: f32,
    boost: f32,
    /// Whether what glass misses gets a second try.
    tries_twice: bool,
    /// The share of the facets' samples that go to glass.
    glass_chance: f32,
    /// The share of what glass scatters diffusely that stays on the view's side.
    staying: f32,
}

/// What a surface does with light from one direction, leaving out perfect mirrors and lenses.
#[derive(Clone, Copy, Debug)]
pub struct BsdfEval {
    /// The BSDF times the cosine.
    pub value: Vec3,
    /// How densely that direction is sampled, per steradian.
    pub density: f32,
}

/// A sampled direction.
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

/// A sampled direction whose response is yet to be worked out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub direction: Vec3,
    pub squeeze: f32,
    /// Whether it comes from a perfect mirror or lens. Only then does `weight` count.
    pub is_sharp: bool,
    pub weight: Vec3,
}

/// What a facet does with the light that it gets.
struct Split {
    reflected: Vec3,
    transmitted: Vec3,
    /// The share of the samples of its glass that are reflected.
    mirrored: f32,
}

impl Bsdf {
    /// `view.z` must be positive. `glass_table` is the material's. A kernel for scenes in which nothing
    /// [compensates](Self::compensates) leaves that code out by `may_compensate`.
    #[inline(always)]
    pub fn new(
        params: &BsdfParams,
        specular_color: Option<Vec3>,
        (view, is_entering): (Vec3, bool),
        (albedos, glass_table): (&AlbedoTables, u32),
        may_compensate: bool,
    ) -> Self {
        let BsdfParams {
            color,
            metallic,
            specular,
            roughness,
            ior,
            ..
        } = *params;
        let (is_thin, clear) = (params.thin != 0, (1.0 - metallic) * params.transmission);
        let opaque = (1.0 - metallic) - clear;
        let grazing = fma(opaque, specular, metallic);
        let mut bsdf = Self {
            view,
            diffuse: color * opaque,
            diffuse_chance: 1.0,
            ggx: Ggx::new(roughness),
            head_on: Vec3::zeros(),
            grazing: Vec3::repeat(grazing),
            clear,
            tint: params.tint,
            specular,
            shift: specular_color.map(
                #[inline(always)]
                |color| {
                    let whole = BsdfParams {
                        specular: 1.0,
                        ..*params
                    };
                    whole.reflectance(Some(color)) - whole.reflectance(None)
                },
            ),
            ratio: ior,
            is_thin,
            is_compensated: false,
            missed: Missed::default(),
        };
        if grazing + clear == 0.0 {
            return bsdf;
        }
        let coat = params.reflectance(specular_color);
        bsdf.head_on = color * metallic + coat * opaque;
        if is_entering || is_thin {
            bsdf.ratio = 1.0 / ior;
        }
        let is_smooth = bsdf.ggx.is_smooth();
        let albedo = if is_smooth {
            Albedo::of_mirror(view.z)
        } else {
            albedos.reflection(view.z, roughness)
        };
        let facets = fma(
            largest_magnitude(bsdf.head_on),
            albedo.head_on,
            fma(grazing, albedo.grazing, clear),
        );
        let mut coated = fma(
            largest_magnitude(coat),
            albedo.head_on,
            specular * albedo.grazing,
        );
        let mut rescattered = Vec3::zeros();
        bsdf.is_compensated = may_compensate && !is_smooth && Self::compensates(params, coat);
        if bsdf.is_compensated {
            let kept = min((albedo.head_on + albedo.grazing) / Albedo::MARGIN, 1.0);
            let [metal, paint] = [
                Rescattering::new(color, 1.0, color, albedo, kept),
                Rescattering::new(coat, specular, metallic_part(coat), albedo, kept),
            ];
            let (metal_gain, paint_gain) = (metal.gain * metallic, paint.gain * opaque);
            bsdf.head_on = color.component_mul(&metal_gain) + coat.component_mul(&paint_gain);
            bsdf.grazing = add_scaled(metal_gain, paint_gain, specular);
            rescattered = add_scaled(metal.diffuse * metallic, paint.diffuse, opaque);
            coated = largest_magnitude(paint.total);
            bsdf.missed.opaque = 1.0 - kept;
            if clear > 0.0 {
                let (strength, boost) = bsdf.strength_and_boost(params, albedo);
                let table = glass_table + u32::from(!is_entering);
                let plain = match is_thin {
                    true => kept,
                    false => albedos.glass(table, view.z, roughness, strength),
                };
                (bsdf.missed.strength, bsdf.missed.boost) = (strength, boost);
                bsdf.missed.glass = 1.0 - min(max(fma(kept - plain, boost, plain), 0.0), 1.0);
                bsdf.missed.glass_chance = clear / facets;
                bsdf.missed.tries_twice = bsdf.ratio <= 1.0 || is_thin;
                bsdf.missed.staying = if bsdf.missed.tries_twice {
                    largest_magnitude(coat)
                } else {
                    // This fits the share that a random walk leaves inside, for indices from 1.2 to 2.4.
                    let squared = bsdf.ratio * bsdf.ratio;
                    max(0.97 - 1.45 * view.z / (squared * squared), 0.05)
                };
                rescattered = rescattered.add_scalar(clear * bsdf.missed.diffused(false));
                bsdf.clear = clear * bsdf.missed.tries();
            }
        }
        bsdf.diffuse *= max(1.0 - coated, 0.0);
        let diffuse = largest_magnitude(bsdf.diffuse);
        // A highlight is faint in all but bright where it is, so it gets more than its share.
        bsdf.diffuse_chance = if diffuse > 0.0 {
            min(diffuse / (diffuse + facets), 0.75)
        } else {
            0.0
        };
        bsdf.diffuse += rescattered;
        bsdf
    }

    /// The fields of [`Missed`] with which glass reflects about as much as it does with its specular colour.
    #[inline(always)]
    fn strength_and_boost(&self, params: &BsdfParams, albedo: Albedo) -> (f32, f32) {
        let Some(shift) = self.shift else {
            return (self.specular, 0.0);
        };
        let amplitude = (params.ior - 1.0) / (params.ior + 1.0);
        let (head_on, shift) = (amplitude * amplitude, max(max(shift.x, shift.y), shift.z));
        let plain = fma(head_on, albedo.head_on, albedo.grazing);
        let dimming = 1.0 + min(shift, 0.0) * albedo.head_on / max(plain, 1e-6);
        let boost = self.specular * max(shift, 0.0) / max(fma(-self.specular, head_on, 1.0), 1e-6);
        (self.specular * max(dimming, 0.0), min(boost, 1.0))
    }

    /// Whether rough facets make up for the light that they miss, given a dielectric's reflectance.
    #[inline(always)]
    pub fn compensates(params: &BsdfParams, reflectance: Vec3) -> bool {
        params.metallic + params.transmission > 0.0
            || largest_magnitude(reflectance) > super::DULL_REFLECTANCE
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

    /// The share of light that it lets through, if it is smooth.
    #[inline(always)]
    pub fn straight_through(&self) -> Vec3 {
        self.split(self.view.z).transmitted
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
        let (facet_chance, squeeze) = (1.0 - self.diffuse_chance, self.squeeze(is_transmitted));
        if self.is_compensated {
            let cosine = light.z.abs() * FRAC_1_PI;
            if is_transmitted {
                let clear = self.clear / self.missed.tries();
                response.value =
                    self.tint * (clear * self.missed.diffused(true) * squeeze * cosine);
            }
            let chance = facet_chance * self.missed.diffuse_chance(is_transmitted);
            response.density = fma(chance, cosine, response.density);
        }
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
        let spread = if is_bent {
            let length = fma(self.ratio, facing, leaving);
            -facing * leaving / (length * length)
        } else {
            0.25
        };
        let density = self.ggx.visible_density(view, normal) * spread;
        let (split, unshadowed) = (self.split(facing), self.ggx.unshadowed(view, light));
        let strength = density * unshadowed * squeeze;
        response.value = add_scaled(response.value, split.side(is_transmitted), strength);
        let chance = if self.is_compensated {
            facet_chance * unshadowed * self.missed.lobe_chance(split.mirrored, is_transmitted)
        } else {
            facet_chance
        };
        response.density = fma(chance, density, response.density);
        response
    }

    /// Chooses where light comes from. `choice` is even between 0 and 1. `square` and each of
    /// `more(0)` to `more(3)` is a point of the unit square of its own.
    #[inline(always)]
    pub fn sample(
        &self,
        choice: f32,
        square: [f32; 2],
        more: impl Fn(u32) -> [f32; 2],
    ) -> Option<BsdfSample> {
        let choice = self.choose(choice, square, more)?;
        choice.weighed(
            #[inline(always)]
            |light| self.respond(light),
        )
    }

    #[inline(always)]
    pub(super) fn choose(
        &self,
        choice: f32,
        square: [f32; 2],
        more: impl Fn(u32) -> [f32; 2],
    ) -> Option<Choice> {
        if choice < self.diffuse_chance {
            return Some(Choice::spread(warp::cosine(square), 1.0));
        }
        let (choice, facet_chance) = (choice - self.diffuse_chance, 1.0 - self.diffuse_chance);
        if self.is_compensated {
            let is_glass = choice < self.missed.glass_chance * facet_chance;
            let direction = self.try_twice(is_glass, square, more);
            return Some(Choice::spread(direction, self.squeeze(direction.z < 0.0)));
        }
        let is_sharp = self.ggx.is_smooth();
        let normal = if is_sharp {
            Vec3::z()
        } else {
            self.ggx.visible_normal(self.view, square)
        };
        let split = self.split(dot(self.view, normal));
        let (back, on) = (
            largest_magnitude(split.reflected),
            largest_magnitude(split.transmitted),
        );
        let reflect_chance = if on > 0.0 { back / (back + on) } else { 1.0 };
        let is_transmitted = choice >= reflect_chance * facet_chance;
        let chance = if is_transmitted {
            1.0 - reflect_chance
        } else {
            reflect_chance
        };
        let (direction, squeeze) = (
            self.turn(normal, is_transmitted)?,
            self.squeeze(is_transmitted),
        );
        (chance != 0.0).then_some(Choice {
            direction,
            squeeze,
            is_sharp,
            weight: split.side(is_transmitted) * (squeeze / (chance * facet_chance)),
        })
    }

    /// The direction of light that gets away from one of two facets, or else a diffuse one.
    #[inline(always)]
    fn try_twice(
        &self,
        is_glass: bool,
        mut square: [f32; 2],
        more: impl Fn(u32) -> [f32; 2],
    ) -> Vec3 {
        let mut draw = 0;
        loop {
            let (normal, [side, luck]) = (self.ggx.visible_normal(self.view, square), more(draw));
            let is_transmitted = is_glass && side >= self.split(dot(self.view, normal)).mirrored;
            let mut missed = luck;
            if let Some(direction) = self.turn(normal, is_transmitted) {
                let unshadowed = self.ggx.unshadowed(self.view, direction);
                if luck < unshadowed {
                    return direction;
                }
                missed = (luck - unshadowed) / (1.0 - unshadowed);
            }
            (square, draw) = (more(draw + 1), draw + 2);
            if draw == 4 || (is_glass && !self.missed.tries_twice) {
                let direction = warp::cosine(square);
                let passes = is_glass && missed >= self.missed.staying;
                return if passes { -direction } else { direction };
            }
        }
    }

    /// Where a facet sends light, unless that is to the wrong side of the surface.
    #[inline(always)]
    fn turn(&self, normal: Vec3, is_transmitted: bool) -> Option<Vec3> {
        let mut direction = reflect(-self.view, normal);
        if is_transmitted && self.is_thin {
            direction.z = -direction.z;
        } else if is_transmitted {
            direction = refract(-self.view, normal, self.ratio)?;
        }
        ((direction.z < 0.0) == is_transmitted).then_some(direction)
    }

    #[inline(always)]
    fn squeeze(&self, is_transmitted: bool) -> f32 {
        if is_transmitted && !self.is_thin {
            self.ratio * self.ratio
        } else {
            1.0
        }
    }

    #[inline(always)]
    fn has_rough_facets(&self) -> bool {
        self.diffuse_chance < 1.0 && !self.ggx.is_smooth()
    }

    #[inline(always)]
    fn split(&self, cosine: f32) -> Split {
        let facet = Albedo::of_mirror(cosine);
        let reflected = self.head_on * facet.head_on + self.grazing * facet.grazing;
        if self.clear == 0.0 {
            return Split {
                reflected,
                transmitted: Vec3::zeros(),
                mirrored: 0.0,
            };
        }
        let plain = fresnel(cosine, self.ratio);
        let mut colored = Vec3::repeat(plain);
        if let Some(shift) = self.shift {
            // A gain turns a share of what would pass into reflection, as `Missed::boost` does.
            let passing =
                (1.0 - plain) * (1.0 + self.ratio) * (1.0 + self.ratio) / (4.0 * self.ratio);
            let (gain, loss) = (
                max_each(shift, Vec3::zeros()),
                min_each(shift, Vec3::zeros()),
            );
            let shifted = add_scaled(add_scaled(colored, gain, passing), loss, facet.head_on);
            colored = min_each(max_each(shifted, Vec3::zeros()), Vec3::repeat(1.0));
        }
        // Total reflection cannot be turned down, since the light has no other way to go.
        let mut mirrored = 1.0;
        if plain < 1.0 || self.ratio < 1.0 / HIGHEST_IOR {
            let dimmed = plain * self.missed.strength;
            colored *= self.specular;
            mirrored = fma(1.0 - dimmed, self.missed.boost, dimmed);
        } else {
            colored = Vec3::repeat(1.0);
        }
        Split {
            reflected: reflected + colored * self.clear,
            transmitted: self.tint * (self.clear * (1.0 - largest_magnitude(colored))),
            mirrored,
        }
    }
}

/// A higher index is no medium's, but a way to give the reflectance by the specular colour alone.
pub const HIGHEST_IOR: f32 = 10.0;

/// What opaque facets reflect when the light that they miss is made up for.
struct Rescattering {
    /// The factor on their lobe.
    gain: Vec3,
    /// The albedo of what they scatter diffusely.
    diffuse: Vec3,
    total: Vec3,
}

impl Rescattering {
    /// Each further facet reflects `later`. White facets send `kept` away at the first try.
    #[inline(always)]
    fn new(head_on: Vec3, grazing: f32, later: Vec3, albedo: Albedo, kept: f32) -> Self {
        // Light escapes a later facet more easily than the first; the root fits a random walk.
        let (escaping, missed) = (sqrt(kept), 1.0 - kept);
        let series = |share: f32| share * escaping / fma(share, escaping - 1.0, 1.0);
        let surviving = Vec3::new(series(later.x), series(later.y), series(later.z));
        let mean = (head_on * albedo.head_on).add_scalar(grazing * albedo.grazing)
            * (1.0 / (albedo.head_on + albedo.grazing));
        let gain = (surviving * missed).add_scalar(1.0);
        let diffuse = mean.component_mul(&surviving) * (missed * missed);
        Self {
            gain,
            diffuse,
            total: add_scaled(diffuse, mean.component_mul(&gain), kept),
        }
    }
}

impl Missed {
    /// How often light meets a facet of glass.
    #[inline(always)]
    fn tries(&self) -> f32 {
        if self.tries_twice {
            1.0 + self.glass
        } else {
            1.0
        }
    }

    /// The share of light that such facets scatter diffusely to one side.
    #[inline(always)]
    fn diffused(&self, is_transmitted: bool) -> f32 {
        let share = if is_transmitted {
            1.0 - self.staying
        } else {
            self.staying
        };
        self.glass * if self.tries_twice { self.glass } else { 1.0 } * share
    }

    /// The share of the facets' samples that end diffusely on one side.
    #[inline(always)]
    fn diffuse_chance(&self, is_transmitted: bool) -> f32 {
        let opaque = if is_transmitted { 0.0 } else { self.opaque };
        fma(
            self.glass_chance,
            self.diffused(is_transmitted),
            (1.0 - self.glass_chance) * opaque * opaque,
        )
    }

    /// How many times one sample of the facets is expected to try a direction on one side, relative
    /// to the density of visible normals.
    #[inline(always)]
    fn lobe_chance(&self, mirrored: f32, is_transmitted: bool) -> f32 {
        let glass = self.glass_chance * self.tries();
        if is_transmitted {
            glass * (1.0 - mirrored)
        } else {
            fma(
                glass,
                mirrored,
                (1.0 - self.glass_chance) * (1.0 + self.opaque),
            )
        }
    }
}

impl Choice {
    #[inline(always)]
    pub fn spread(direction: Vec3, squeeze: f32) -> Self {
        Self {
            direction,
            squeeze,
            is_sharp: false,
            weight: Vec3::zeros(),
        }
    }

    /// The sample, given the response of all lobes that might have chosen the direction.
    #[inline(always)]
    pub fn weighed(&self, respond: impl FnOnce(Vec3) -> BsdfEval) -> Option<BsdfSample> {
        let (mut weight, mut density) = (self.weight, 0.0);
        if !self.is_sharp {
            let response = respond(self.direction);
            if response.density < f32::MIN_POSITIVE {
                return None;
            }
            (weight, density) = (response.value * (1.0 / response.density), response.density);
        }
        Some(BsdfSample {
            direction: self.direction,
            weight,
            density,
            squeeze: self.squeeze,
        })
    }
}

impl Split {
    /// The share of light that takes one way.
    #[inline(always)]
    fn side(&self, is_transmitted: bool) -> Vec3 {
        if is_transmitted {
            self.transmitted
        } else {
            self.reflected
        }
    }
}
