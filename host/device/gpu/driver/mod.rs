//! The CUDA driver behind a small interface with clear errors. Nothing else names `cust`.

mod discovery;
mod error;
mod launch;
mod library;
mod memory;
mod modules;
mod options;
mod probes;
mod range_note;
mod session;

pub use discovery::{DeviceInfo, devices};
pub use error::GpuError;
pub use library::{CudaVersion, driver_version};
pub use memory::Allocation;
pub use modules::LoadedKernel;
pub use options::KernelOptions;
pub use probes::{PROBES, Probe, ProbeError, provoke_fault};
pub use session::{Session, Timer};

/// The kernels that the build script embedded.
pub mod ptx {
    include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
}
