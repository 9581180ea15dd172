//! Compiles the kernels crate to PTX: the job of `cuda_builder`, on a released rustc.
//!
//! ```text
//! kernels --rustc--> LLVM IR --lower--> NVVM IR --libNVVM + libdevice--> PTX
//! ```
//!
//! `docs/toolchain.md` describes each stage.

mod cargo;
mod compile;
mod cuda_std;
mod embed;
mod error;
mod files;
mod fingerprint;
mod lower;
mod nvvm;
mod parallel;
mod project;
mod ptx;
mod ptxas;
mod tools;
mod workspace;

pub use compile::{Compiler, NvvmLevel, Options, compile_module};
pub use embed::embed;
pub use error::{Error, Result};
pub use project::Project;
pub use ptx::{Cubin, Module, Ptx};
pub use ptxas::{ARCHITECTURES, Resources, assemble_everywhere, resources};
pub use tools::Tools;
