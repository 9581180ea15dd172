//! The kernels that trace rays.

mod aov;
pub mod path;
mod whitted;

pub use aov::{AccumulateAovs, AovPixel, BasicAovs, FullAovs, InstancedAovs};
pub use whitted::{Branch, FullWhitted, InstancedWhitted, PlainWhitted, RichWhitted, Whitted};
