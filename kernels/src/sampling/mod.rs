//! Random numbers, and turning them into choices, points and directions.

mod distribution;
mod sobol;
pub mod warp;

pub use distribution::{DiscreteSample, Distribution1D, GuideTables, cumulate};
pub use sobol::{Sampler, unit};
