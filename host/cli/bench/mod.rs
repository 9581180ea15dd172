//! The benchmark cases, shared by `gridray bench` and the criterion benches.

mod cases;
mod command;
mod export;
mod meshes;
mod rays;
mod workload;

pub use cases::{Case, cases};
pub(super) use command::{Args, run};
pub use rays::RaySets;
pub use workload::{Measure, Stopwatch, Workload};
