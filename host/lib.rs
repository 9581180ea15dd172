//! A grid ray tracer whose CUDA kernels are written in Rust.

pub mod scene;
