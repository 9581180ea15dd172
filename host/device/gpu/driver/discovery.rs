//! Lists the machine's GPUs.

use super::error::{Code, GpuError};
use super::library;
use cust::device::{Device, DeviceAttribute};
use cust::error::CudaResult;

/// The oldest architecture that the kernels are compiled for.
const OLDEST_CAPABILITY: (u32, u32) = (6, 0);

/// One GPU, as the driver describes it.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// The `N` of `gpu:N`.
    pub ordinal: u32,
    pub name: String,
    /// The compute capability's major and minor numbers.
    pub capability: (u32, u32),
    /// The number of streaming multiprocessors.
    pub multiprocessors: u32,
    /// In bytes.
    pub total_memory: usize,
}

impl DeviceInfo {
    /// Fails if the card is too old for the kernels.
    pub fn check_supported(&self) -> Result<(), GpuError> {
        if self.capability < OLDEST_CAPABILITY {
            let (name, (major, minor)) = (self.name.clone(), self.capability);
            return Err(GpuError::OldCard { name, major, minor });
        }
        Ok(())
    }
}

/// Every GPU, those that are too old included. If there is none, the error says why.
pub fn devices() -> Result<Vec<DeviceInfo>, GpuError> {
    library::start()?;
    let all = Device::num_devices().and_then(|count| (0..count).map(describe).collect());
    let all: Vec<_> = all.map_err(|error| Code::from(error).during("list the GPUs"))?;
    if all.is_empty() {
        return Err(GpuError::NoDevice);
    }
    Ok(all)
}

fn describe(ordinal: u32) -> CudaResult<DeviceInfo> {
    let device = Device::get_device(ordinal)?;
    let number = |attribute| device.get_attribute(attribute).map(i32::unsigned_abs);
    Ok(DeviceInfo {
        ordinal,
        name: device.name()?,
        capability: (
            number(DeviceAttribute::ComputeCapabilityMajor)?,
            number(DeviceAttribute::ComputeCapabilityMinor)?,
        ),
        multiprocessors: number(DeviceAttribute::MultiprocessorCount)?,
        total_memory: device.total_memory()?,
    })
}
