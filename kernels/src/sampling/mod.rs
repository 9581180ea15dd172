//! Random numbers, and turning them into choices, points and directions.

mod sobol;
mod table;
pub mod warp;

pub use sobol::{Sampler, unit};
pub use table::{Pick, Table, cumulate};
