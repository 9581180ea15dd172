//! The kernels that trace rays.

mod aov;
pub mod path;
mod whitted;

pub use aov::{AccumulateAovs, AovPixel, BasicAovs, FullAovs};
pub use whitted::{Branch, FullWhitted, PlainWhitted, RichWhitted, Whitted};
