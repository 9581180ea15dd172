//! The sheen of cloth: Conty Estevez and Kulla's fibres, as KHR_materials_sheen has them
//! (*Production Friendly Microfacet Sheen BRDF*, 2017).

use core::f32::consts::{LOG2_E, TAU};

use crate::math::{Vec3, dot, exp2, fma, max, pow, sqrt};

/// White sheen around +z, as seen from one direction.
#[derive(Clone, Copy, Debug)]
pub struct Sheen {
    view: Vec3,
    alpha: f32,
    /// 1 plus Smith's Λ of the view.
    masking: f32,
}

/// Smoother sheen is drawn with this roughness, as in Khronos' viewer.
const LEAST_ROUGHNESS: f32 = 0.07;

impl Sheen {
    #[inline(always)]
    pub fn new(roughness: f32, view: Vec3) -> Self {
        let roughness = max(roughness, LEAST_ROUGHNESS);
        let alpha = roughness * roughness;
        Self {
            view,
            alpha,
            masking: 1.0 + lambda(view.z, alpha),
        }
    }

    /// Where a roughness lies in a table, from 0 to 1. Rows are closer where the lobe changes fast.
    #[inline(always)]
    pub(super) fn row_of(roughness: f32) -> f32 {
        sqrt(max(roughness - LEAST_ROUGHNESS, 0.0) * (1.0 / (1.0 - LEAST_ROUGHNESS)))
    }

    pub(super) fn at_row(row: f32, view: Vec3) -> Self {
        Self::new(fma(row * row, 1.0 - LEAST_ROUGHNESS, LEAST_ROUGHNESS), view)
    }

    /// The BRDF times the cosine.
    #[inline(always)]
    pub fn respond(&self, light: Vec3) -> f32 {
        if light.z > 0.0 {
            self.distribution(light) * self.visibility(light.z)
        } else {
            0.0
        }
    }

    /// The density of the fibres' normals that reflect `light` into the view.
    #[inline(always)]
    pub(super) fn distribution(&self, light: Vec3) -> f32 {
        let half = light + self.view;
        let sine_squared = fma(half.x, half.x, half.y * half.y) / dot(half, half);
        let exponent = 1.0 / self.alpha;
        (2.0 + exponent) * (1.0 / TAU) * pow(sine_squared, 0.5 * exponent)
    }

    /// The rest of [`Sheen::respond`], for light with this cosine.
    #[inline(always)]
    pub(super) fn visibility(&self, cosine: f32) -> f32 {
        0.25 / (self.view.z * (self.masking + lambda(cosine, self.alpha)))
    }
}

/// The paper's fit to Smith's Λ.
#[inline(always)]
fn lambda(cosine: f32, alpha: f32) -> f32 {
    let logarithm = if cosine < 0.5 {
        curve(cosine, alpha)
    } else {
        fma(2.0, curve(0.5, alpha), -curve(1.0 - cosine, alpha))
    };
    exp2(logarithm * LOG2_E)
}

#[inline(always)]
fn curve(x: f32, alpha: f32) -> f32 {
    let smoothness = (1.0 - alpha) * (1.0 - alpha);
    let blend = |rough: f32, smooth: f32| fma(smooth - rough, smoothness, rough);
    let divisor = fma(
        blend(3.82987, 3.32435),
        pow(x, blend(0.19823, 0.16801)),
        1.0,
    );
    blend(21.5473, 25.3245) / divisor + fma(blend(-1.9776, -1.27393), x, blend(-4.32054, -4.85967))
}
