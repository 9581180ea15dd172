//! A grid ray tracer whose CUDA kernels are written in Rust.

pub mod animation;
pub mod bench;
pub mod checkpoint;
mod cli;
pub mod device;
pub mod doctor;
pub mod formats;
pub mod grid;
pub mod limits;
pub mod output;
pub mod query;
pub mod render;
pub mod scene;

/// For the project's own binary, tests and benches. It promises nothing.
#[doc(hidden)]
pub mod internals {
    pub mod cli {
        pub use crate::cli::main;
    }
}
