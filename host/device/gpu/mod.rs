//! The GPU as a device.

pub mod driver;

use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("the GPU is out of memory")]
    OutOfMemory {},
    #[error("this build has no GPU driver layer")]
    Unsupported,
}

pub const PTX_FINGERPRINT: &str = "";

pub fn open(_ordinal: u32) -> Result<Arc<dyn super::Device>, GpuError> {
    Err(GpuError::Unsupported)
}

pub fn count() -> Result<u32, GpuError> {
    Err(GpuError::Unsupported)
}

pub fn driver_version() -> Option<String> {
    None
}
