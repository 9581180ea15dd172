//! The kernels that the host launches.
//!
//! A kernel's name up to its last underscore is its PTX module: `probe_warp` is in `probe`. Kernels exist on
//! the device only, and are declared as in `probe/kernels.rs`.

#[cfg(target_os = "cuda")]
pub mod intrinsics;
pub mod probe;
