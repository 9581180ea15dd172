//! The benchmark cases, shared by `gridray bench` and the criterion benches.

mod cases;
mod export;
mod rays;
mod workload;

pub use cases::{Case, cases};
pub use export::export;
pub use rays::RaySets;
pub use workload::{Measure, Stopwatch, Workload};
