//! The kernels that trace rays.

mod query;
mod whitted;

pub use query::{FindHits, FindOcclusion};
pub use whitted::{Branch, Whitted};
