//! How much light a rough lobe scatters in all, by the view and the roughness.
//!
//! The layer under a lobe gets only the rest. glTF's own formula, which weighs the diffuse layer facet
//! by facet, gains energy at grazing angles. The rest is also what facets scatter more than once.

use bytemuck::{Pod, Zeroable};

use super::{Ggx, Sheen};
use crate::math::{Vec3, dot, fma, max, min, reflect, sin_cos, sqrt};
use crate::sampling::Sampler;
use crate::shading::{fresnel, refract};
use crate::slice::Slice;

/// The weights of the head-on and of the grazing reflectance in a reflection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Albedo {
    pub head_on: f32,
    pub grazing: f32,
}

impl Albedo {
    /// [`AlbedoTables::reflection`] is too high by this factor, which covers the errors of integrating
    /// and interpolating.
    pub const MARGIN: f32 = 1.02;

    /// Of one facet, by Schlick's approximation.
    #[inline(always)]
    pub fn of_mirror(cosine: f32) -> Self {
        let rest = max(1.0 - cosine, 0.0);
        let grazing = (rest * rest) * (rest * rest) * rest;
        Self {
            head_on: 1.0 - grazing,
            grazing,
        }
    }
}

/// Two integrals, whose meaning depends on the [`Lobe`].
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct AlbedoEntry([f32; 2]);

impl AlbedoEntry {
    #[inline(always)]
    fn mix(self, other: Self, share: f32) -> Self {
        let ([a, b], [c, d]) = (self.0, other.0);
        Self([fma(c - a, share, a), fma(d - b, share, b)])
    }
}

/// What a table is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lobe {
    /// GGX facets that reflect. An entry is an [`Albedo`].
    Reflection,
    /// GGX facets of solid glass, with this ratio of indices as in [`fresnel`]. An entry is the albedo
    /// for a `specular` of 0, and what a `specular` of 1 adds.
    Glass(f32),
    /// White sheen. An entry is its albedo, and zero.
    Sheen,
}

/// The entries along each side of a table.
const SIDE: u32 = 32;

impl Lobe {
    /// The entries of a table.
    pub const ENTRIES: u32 = SIDE * SIDE;

    /// Integrates one entry. Rows go by the roughness, and columns by the square root of the cosine.
    pub fn entry(self, index: u32) -> AlbedoEntry {
        let step = |count: u32| count as f32 / (SIDE - 1) as f32;
        let (root, roughness) = (step(index % SIDE), step(index / SIDE));
        let cosine = max(root * root, 1e-4);
        let view = Vec3::new(sqrt(1.0 - cosine * cosine), 0.0, cosine);
        AlbedoEntry(match self {
            Self::Reflection => integrate_reflection(Ggx::new(roughness), view),
            Self::Glass(ratio) => integrate_glass(Ggx::new(roughness), view, ratio),
            Self::Sheen => [integrate_sheen(Sheen::at_row(roughness, view)), 0.0],
        })
    }
}

const SAMPLES: u32 = 256;

#[inline(always)]
fn visible_normal(ggx: Ggx, view: Vec3, sample: u32) -> Vec3 {
    ggx.visible_normal(view, Sampler::new(0, [0; 2], sample).square(0))
}

fn integrate_reflection(ggx: Ggx, view: Vec3) -> [f32; 2] {
    let mut sum = [0.0; 2];
    for sample in 0..SAMPLES {
        let normal = visible_normal(ggx, view, sample);
        let light = reflect(-view, normal);
        if light.z > 0.0 {
            let weight = ggx.unshadowed(view, light) * (Albedo::MARGIN / SAMPLES as f32);
            let facet = Albedo::of_mirror(dot(view, normal));
            sum[0] += weight * facet.head_on;
            sum[1] += weight * facet.grazing;
        }
    }
    sum
}

fn integrate_glass(ggx: Ggx, view: Vec3, ratio: f32) -> [f32; 2] {
    let mut sum = [0.0; 2];
    for sample in 0..SAMPLES {
        let normal = visible_normal(ggx, view, sample);
        let weight = |light: Vec3, side: f32| match light.z * side > 0.0 {
            true => ggx.unshadowed(view, light) / SAMPLES as f32,
            false => 0.0,
        };
        let reflected = weight(reflect(-view, normal), 1.0);
        let Some(bent) = refract(-view, normal, ratio) else {
            sum[0] += reflected;
            continue;
        };
        let transmitted = weight(bent, -1.0);
        sum[0] += transmitted;
        sum[1] += fresnel(dot(view, normal), ratio) * (reflected - transmitted);
    }
    sum
}

/// By the midpoint rule over half the hemisphere, with more rings near the horizon.
fn integrate_sheen(sheen: Sheen) -> f32 {
    const RINGS: u32 = 32;
    const SECTORS: u32 = 16;
    let mut sum = 0.0;
    for ring in 0..RINGS {
        let root = (ring as f32 + 0.5) / RINGS as f32;
        let (cosine, mut around) = (root * root, 0.0);
        let sine = sqrt(1.0 - cosine * cosine);
        for sector in 0..SECTORS {
            let (sin, cos) = sin_cos((sector as f32 + 0.5) / (2 * SECTORS) as f32);
            around += sheen.distribution(Vec3::new(sine * cos, sine * sin, cosine));
        }
        sum += around * sheen.visibility(cosine) * 2.0 * root;
    }
    sum * (core::f32::consts::TAU / (RINGS * SECTORS) as f32)
}

/// Tables of [`Lobe`]s, one after another. The first is of [`Lobe::Reflection`].
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct AlbedoTables<'a> {
    pub entries: Slice<'a, AlbedoEntry>,
    /// Which is of [`Lobe::Sheen`], if any material has that.
    pub sheen_table: u32,
}

impl AlbedoTables<'_> {
    #[inline(always)]
    pub fn reflection(&self, cosine: f32, roughness: f32) -> Albedo {
        let [head_on, grazing] = self.at(0, cosine, roughness);
        Albedo { head_on, grazing }
    }

    /// The share of light that facets of glass reflect or transmit at the first try.
    #[inline(always)]
    pub fn glass(&self, table: u32, cosine: f32, roughness: f32, specular: f32) -> f32 {
        let [without, added] = self.at(table, cosine, roughness);
        fma(added, specular, without)
    }

    #[inline(always)]
    pub fn sheen(&self, cosine: f32, roughness: f32) -> f32 {
        self.at(self.sheen_table, cosine, Sheen::row_of(roughness))[0]
    }

    #[inline(always)]
    fn at(&self, table: u32, cosine: f32, roughness: f32) -> [f32; 2] {
        let (column, across) = locate(sqrt(cosine));
        let (row, down) = locate(roughness);
        let (entries, first) = (&self.entries, (table * SIDE + row) * SIDE + column);
        let upper = entries.get(first).mix(entries.get(first + 1), across);
        let lower = (entries.get(first + SIDE)).mix(entries.get(first + SIDE + 1), across);
        upper.mix(lower, down).0
    }
}

#[inline(always)]
fn locate(fraction: f32) -> (u32, f32) {
    let place = min(fraction, 1.0) * (SIDE - 1) as f32;
    let index = (place as u32).min(SIDE - 2);
    (index, place - index as f32)
}
