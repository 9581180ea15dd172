//! Random numbers, and turning them into choices, points and directions.

mod distribution;
mod sobol;
pub mod warp;

pub use distribution::{DiscreteSample, Distribution1D, cumulate};
pub use sobol::{Sampler, unit};
