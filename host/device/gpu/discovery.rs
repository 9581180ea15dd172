//! Starts the driver, and lists the machine's GPUs.

use super::error::{Code, CudaVersion, GpuError, check};
use cust::device::{Device, DeviceAttribute};
use cust::error::CudaResult;
use cust::sys;

/// The oldest architecture that the kernels are compiled for.
const OLDEST_CAPABILITY: (u32, u32) = (6, 0);

/// The first release that reads the embedded PTX, whose ISA version is 8.1.
const NEEDED: CudaVersion = CudaVersion(12_010);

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
    start()?;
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

/// The newest CUDA that the installed driver supports.
pub fn driver_version() -> Result<CudaVersion, GpuError> {
    let mut version = 0;
    // SAFETY: it writes one integer.
    started(unsafe { sys::cuDriverGetVersion(&mut version) })?;
    Ok(CudaVersion(version.unsigned_abs()))
}

/// Starts the driver, if it is there and new enough.
fn start() -> Result<(), GpuError> {
    let found = driver_version()?;
    if found < NEEDED {
        return Err(GpuError::OldDriver {
            found,
            needed: NEEDED,
        });
    }
    // SAFETY: it may be called any number of times.
    started(unsafe { sys::cuInit(0) })
}

fn started(result: sys::CUresult) -> Result<(), GpuError> {
    check(result).map_err(|code| match code {
        Code::STUB_LIBRARY => GpuError::NoDriver,
        Code::NO_DEVICE => GpuError::NoDevice,
        code => GpuError::BrokenDriver { cause: code.name() },
    })
}

#[cfg(test)]
mod tests {
    use super::super::ptx;
    use super::*;

    #[test]
    fn the_stated_requirements_are_those_of_the_embedded_ptx() {
        assert_eq!((ptx::TARGET, ptx::ISA_VERSION), ("sm_60", "8.1"));
        assert!(ptx::NVVM_VERSION.starts_with(&format!("{NEEDED}.")));
    }
}
