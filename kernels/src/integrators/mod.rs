//! The kernels that trace rays.

mod aov;
pub mod path;
mod query;
mod whitted;

pub use aov::{AccumulateAovs, AovPixel};
pub use query::{Answer, FindHits, FindOcclusion, Query};
pub use whitted::{Branch, PlainWhitted, RichWhitted, Whitted};
