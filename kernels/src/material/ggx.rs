//! The GGX distribution of microfacets, around +z.

use core::f32::consts::PI;

use crate::math::{Vec3, fma, max, normalize_or, sin_cos, sqrt};

#[derive(Clone, Copy, Debug)]
pub struct Ggx {
    alpha: f32,
}

impl Ggx {
    #[inline(always)]
    pub fn new(roughness: f32) -> Self {
        Self {
            alpha: roughness * roughness,
        }
    }

    /// Whether the lobe is too narrow for f32, and so counts as a mirror.
    #[inline(always)]
    pub fn is_smooth(&self) -> bool {
        self.alpha < 1e-3
    }

    /// A facet's normal, chosen by its area as seen from `view` (Dupuy and Benyoub, *Sampling
    /// Visible GGX Normals with Spherical Caps*, 2023).
    #[inline(always)]
    pub fn visible_normal(&self, view: Vec3, [u, v]: [f32; 2]) -> Vec3 {
        let view = self.stretch(view);
        let z = fma(1.0 - u, 1.0 + view.z, -view.z);
        let (radius, (sin, cos)) = (sqrt(max(fma(-z, z, 1.0), 0.0)), sin_cos(v));
        self.stretch(Vec3::new(radius * cos, radius * sin, z) + view)
    }

    /// The density of [`Ggx::visible_normal`], over the cosine between `view` and `normal`.
    #[inline(always)]
    pub fn visible_density(&self, view: Vec3, normal: Vec3) -> f32 {
        let square = self.alpha * self.alpha;
        let spread = fma(
            normal.x,
            normal.x,
            fma(normal.y, normal.y, square * normal.z * normal.z),
        );
        2.0 * square / (PI * spread * spread * (view.z + self.stretched_length(view)))
    }

    /// The share of the facets seen from `view` that `light` reaches, by Smith's
    /// height-correlated model. `light` may lie on either side.
    #[inline(always)]
    pub fn unshadowed(&self, view: Vec3, light: Vec3) -> f32 {
        let (seen, cosine) = (self.stretched_length(view), light.z.abs());
        cosine * (view.z + seen) / fma(cosine, seen, view.z * self.stretched_length(light))
    }

    #[inline(always)]
    fn stretch(&self, v: Vec3) -> Vec3 {
        normalize_or(
            Vec3::new(self.alpha * v.x, self.alpha * v.y, v.z),
            Vec3::z(),
        )
    }

    #[inline(always)]
    fn stretched_length(&self, v: Vec3) -> f32 {
        sqrt(fma(
            self.alpha * self.alpha,
            fma(v.x, v.x, v.y * v.y),
            v.z * v.z,
        ))
    }
}
