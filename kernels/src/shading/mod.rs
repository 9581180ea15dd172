//! What a hit looks like: its surface, its Phong material and its shadows.

mod optics;
mod phong;
mod shadow;
mod surface;

pub use optics::{fresnel, refract};
pub use phong::PhongMaterial;
pub use shadow::{Filter, transmittance};
pub use surface::{Surface, Surfaces, TriangleShading};
