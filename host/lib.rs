//! A grid ray tracer whose CUDA kernels are written in Rust.

pub mod formats;
pub mod limits;
pub mod output;
pub mod scene;
