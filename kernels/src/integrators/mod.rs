//! The kernels that trace rays.

mod aov;
pub mod path;
mod whitted;

pub use aov::{AccumulateAovs, AovPixel};
pub use whitted::{Branch, PlainWhitted, RichWhitted, Whitted};
