//! The CPU and the GPU behind one small trait, and the data that lives on them.

mod buffer;
mod choice;
mod counting;
pub mod cpu;
pub mod gpu;
mod layouts;
mod list;

pub use buffer::{Buffer, host_zeros};
pub use choice::{DeviceChoice, first_usable_gpu};
pub use counting::Meter;
pub use layouts::layout_difference;
pub use list::{DeviceList, OpenedList, all_devices};

use std::any::Any;
use std::time::Duration;

use gridray_kernels::entry::Kernel;

/// Something that runs kernels. Launches, and copies to and from its memory, happen in order.
pub trait Device: Send + Sync {
    /// Such as `gpu:0 (NVIDIA H100)`.
    fn name(&self) -> &str;

    /// Whether its threads run in lockstep, which favours other schedules than a CPU does.
    fn is_gpu(&self) -> bool {
        true
    }

    /// How many threads a launch should have: enough to fill the device, and few enough to bound
    /// its memory and show progress.
    fn batch_size(&self) -> u32;

    /// Memory aligned for any kernel's type.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError>;

    /// Runs a kernel whose views are of this device's memory. With no threads it is only loaded.
    fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError>;

    /// How long the device takes over what `work` gives it.
    fn time(
        &self,
        work: &mut dyn FnMut() -> Result<(), DeviceError>,
    ) -> Result<Duration, DeviceError>;
}

/// One allocation. Offsets and lengths are in bytes, and within it.
pub trait Memory: Any + Send + Sync {
    fn address(&self) -> u64;

    fn upload(&mut self, bytes: &[u8]) -> Result<(), DeviceError>;

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), DeviceError>;

    fn zero(&mut self, bytes: usize) -> Result<(), DeviceError>;

    /// Copies from other memory of the same device.
    fn copy_from(&mut self, source: &dyn Memory, bytes: usize) -> Result<(), DeviceError>;
}

/// Why a device could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error(transparent)]
    Gpu(#[from] gpu::GpuError),
    #[error(
        "out of memory: {0} more bytes are needed; try a smaller scene or picture, or a lower --grid-memory"
    )]
    HostMemory(usize),
    #[error("an array of {0} elements is more than a device can index")]
    TooManyElements(usize),
}

impl DeviceError {
    /// Whether asking for less might succeed.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(
            self,
            Self::HostMemory(_) | Self::Gpu(gpu::GpuError::OutOfMemory { .. })
        )
    }
}
