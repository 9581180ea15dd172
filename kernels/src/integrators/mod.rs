//! The kernels that trace rays.

mod layers;
pub mod path;
mod query;
mod whitted;

pub use layers::{AddToLayers, LayerPixel};
pub use query::{Answer, FindHits, FindOcclusion, Query};
pub use whitted::{Branch, PlainWhitted, RichWhitted, Whitted};
