//! The GPU as a device.

pub mod driver;

pub use driver::GpuError;
pub use driver::ptx::FINGERPRINT as PTX_FINGERPRINT;

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::entry::Kernel;

use self::driver::{Allocation, KernelOptions, Session};
use super::{Device, DeviceError, Memory, layout_difference};

const BLOCK_SIZE: u32 = 128;

struct Gpu {
    session: Session,
    name: String,
}

pub fn open(ordinal: u32) -> Result<Arc<dyn Device>, GpuError> {
    let options = KernelOptions::current()?;
    // The embedded kernels were built with this program. A folder's may be of any age.
    let folder = options.ptx_folder.as_ref();
    let compares = folder.is_some_and(|folder| folder.join("layout.ptx").exists());
    let device = device_of(Session::open_with(ordinal, options)?);
    match compares.then(|| layout_difference(&device)) {
        Some(Ok(Some(difference))) => Err(GpuError::OtherLayout { difference }),
        Some(Err(DeviceError::Gpu(error))) => Err(error),
        _ => Ok(device),
    }
}

/// The device that works through a session.
pub fn device_of(session: Session) -> Arc<dyn Device> {
    let info = session.info();
    let name = format!("gpu:{} ({})", info.ordinal, info.name);
    Arc::new(Gpu { name, session })
}

/// How many GPUs the driver lists.
pub fn count() -> Result<u32, GpuError> {
    Ok(driver::devices()?.len() as u32)
}

/// The newest CUDA release that the driver supports, if there is a driver.
pub fn driver_version() -> Option<String> {
    driver::driver_version()
        .ok()
        .map(|version| format!("CUDA {version}"))
}

impl Device for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn batch_size(&self) -> u32 {
        1 << 22
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        Ok(Box::new(self.session.allocate(bytes)?))
    }

    fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError> {
        let mut blocks = threads.div_ceil(BLOCK_SIZE);
        if kernel.is_persistent() {
            let resident = self.session.resident_blocks(kernel.name(), BLOCK_SIZE)?;
            blocks = blocks.min(resident * self.session.info().multiprocessors);
        }
        // SAFETY: a `Kernel` is the parameter of the function that it names, and the caller gives
        // it views of this device's memory.
        Ok(unsafe {
            self.session
                .launch(kernel.name(), blocks, BLOCK_SIZE, kernel, threads)
        }?)
    }

    fn time(
        &self,
        work: &mut dyn FnMut() -> Result<(), DeviceError>,
    ) -> Result<Duration, DeviceError> {
        let timer = self.session.start_timer()?;
        work()?;
        Ok(self.session.elapsed(&timer)?)
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        Allocation::address(self)
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<(), DeviceError> {
        Ok(Allocation::upload(self, 0, bytes)?)
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), DeviceError> {
        Ok(Allocation::download(self, offset, bytes)?)
    }

    fn zero(&mut self, bytes: usize) -> Result<(), DeviceError> {
        Ok(Allocation::zero(self, 0, bytes)?)
    }

    fn copy_from(&mut self, source: &dyn Memory, bytes: usize) -> Result<(), DeviceError> {
        let source = (source as &dyn Any)
            .downcast_ref()
            .expect("memory of the same device");
        Ok(Allocation::copy_from(self, source, bytes)?)
    }
}
