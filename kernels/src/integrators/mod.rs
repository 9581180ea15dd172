//! The kernels that trace rays.

mod query;
mod whitted;

pub use query::{Answer, FindHits, FindOcclusion, Query};
pub use whitted::{Branch, Whitted};
