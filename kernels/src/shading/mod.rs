//! What a hit looks like: its surface, its material and the light that reaches it.

mod light;
mod optics;
mod phong;
mod shadow;
mod surface;

pub use light::{Illumination, Light, LightKind};
pub use optics::{fresnel, refract};
pub use phong::PhongMaterial;
pub use shadow::{Filter, transmittance};
pub use surface::{Surface, Surfaces, TriangleShading};
