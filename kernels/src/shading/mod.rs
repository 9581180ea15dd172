//! What a hit looks like: its surface, its Phong material, its medium and its shadows.

mod medium;
mod optics;
mod phong;
mod shadow;
mod shadow_cache;
mod surface;

pub use medium::{Crossings, Medium};
pub use optics::{fresnel, refract};
pub use phong::PhongMaterial;
pub use shadow::Filter;
pub(crate) use shadow::transmittance;
pub use shadow_cache::ShadowCache;
pub use surface::{Surface, Surfaces, TriangleShading};
