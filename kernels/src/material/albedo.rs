//! How much light a rough surface reflects in all, so that the diffuse layer gets only the rest.
//! glTF's own formula, which weighs that layer facet by facet, gains energy at grazing angles.

use bytemuck::{Pod, Zeroable};

use super::Ggx;
use crate::math::{Vec3, dot, fma, max, min, reflect, sqrt};
use crate::sampling::Sampler;
use crate::slice::Slice;

/// The weights of the head-on and of the grazing reflectance in a reflection.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Albedo {
    pub head_on: f32,
    pub grazing: f32,
}

impl Albedo {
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

    #[inline(always)]
    fn mix(self, other: Self, share: f32) -> Self {
        Self {
            head_on: fma(other.head_on - self.head_on, share, self.head_on),
            grazing: fma(other.grazing - self.grazing, share, self.grazing),
        }
    }
}

/// The [`Albedo`] of all facets, by roughness and by the square root of the view's cosine.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct AlbedoTable<'a>(pub Slice<'a, Albedo>);

const SIDE: u32 = 32;

impl AlbedoTable<'_> {
    pub const LEN: u32 = SIDE * SIDE;

    /// Integrates one entry.
    pub fn entry(index: u32) -> Albedo {
        const SAMPLES: u32 = 256;
        /// Covers the errors of integrating and interpolating.
        const MARGIN: f32 = 1.02;
        let step = |count: u32| count as f32 / (SIDE - 1) as f32;
        let (root, ggx) = (step(index % SIDE), Ggx::new(step(index / SIDE)));
        let cosine = max(root * root, 1e-4);
        let view = Vec3::new(sqrt(1.0 - cosine * cosine), 0.0, cosine);
        let mut sum = Albedo::zeroed();
        for sample in 0..SAMPLES {
            let normal = ggx.visible_normal(view, Sampler::new(0, [0; 2], sample).square(0));
            let light = reflect(-view, normal);
            if light.z > 0.0 {
                let weight = ggx.unshadowed(view, light) * (MARGIN / SAMPLES as f32);
                let facet = Albedo::of_mirror(dot(view, normal));
                sum.head_on += weight * facet.head_on;
                sum.grazing += weight * facet.grazing;
            }
        }
        sum
    }

    #[inline(always)]
    pub fn at(&self, cosine: f32, roughness: f32) -> Albedo {
        let (column, across) = locate(sqrt(cosine));
        let (row, down) = locate(roughness);
        let first = row * SIDE + column;
        let upper = self.0.get(first).mix(self.0.get(first + 1), across);
        let lower = self
            .0
            .get(first + SIDE)
            .mix(self.0.get(first + SIDE + 1), across);
        upper.mix(lower, down)
    }
}

#[inline(always)]
fn locate(fraction: f32) -> (u32, f32) {
    let place = min(fraction, 1.0) * (SIDE - 1) as f32;
    let index = (place as u32).min(SIDE - 2);
    (index, place - index as f32)
}
