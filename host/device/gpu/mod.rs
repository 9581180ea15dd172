//! The GPU as a device. Nothing outside this folder names `cust`.

mod context;
mod discovery;
mod error;
mod memory;
mod modules;
mod options;
mod range_note;
mod stream;

pub use discovery::{DeviceInfo, devices};
pub use error::GpuError;
pub use modules::LoadedKernel;
pub use options::KernelOptions;
pub use stream::CudaStream;

/// The kernels that the build script embedded.
pub mod ptx {
    include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
}

use std::sync::Arc;

use self::context::CudaContext;
use self::memory::{Allocator, Pinned};
use super::{Device, DeviceError, Location, Memory, Stream};

/// The newest CUDA release that the driver supports, if there is a driver.
pub fn driver_name() -> Option<String> {
    Some(format!("CUDA {}", discovery::driver_version().ok()?))
}

pub struct Gpu {
    name: String,
    context: Arc<CudaContext>,
    allocator: Arc<Allocator>,
}

impl Gpu {
    /// Opens the primary context of `gpu:ordinal`, which other libraries in the process share.
    pub fn open(ordinal: u32, options: KernelOptions) -> Result<Self, GpuError> {
        let context = Arc::new(CudaContext::open(ordinal, options)?);
        Ok(Self {
            name: format!("gpu:{ordinal} ({})", context.info.name),
            allocator: Arc::new(Allocator::new(CudaStream::new(&context)?)?),
            context,
        })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.context.info
    }

    pub fn own_stream(&self) -> &CudaStream {
        &self.allocator.stream
    }

    /// The kernels that have been wanted so far, in order of name.
    pub fn loaded_kernels(&self) -> Result<Vec<LoadedKernel>, GpuError> {
        self.context.loaded_kernels()
    }
}

impl Device for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn location(&self) -> Location {
        Location::Gpu(self.info().ordinal)
    }

    fn batch_size(&self) -> u32 {
        1 << 22
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        Ok(Box::new(self.allocator.allocate(bytes)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        Ok(Box::new(Pinned::new(&self.context, bytes)?))
    }

    fn stream(&self) -> &dyn Stream {
        self.own_stream()
    }

    fn twin(&self) -> Result<Option<Arc<dyn Device>>, DeviceError> {
        Ok(Some(Arc::new(Self {
            name: self.name.clone(),
            allocator: Arc::new(Allocator::new(CudaStream::new(&self.context)?)?),
            context: Arc::clone(&self.context),
        })))
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        Ok(Box::new(CudaStream::new(&self.context)?))
    }

    unsafe fn borrow_stream(&self, handle: usize) -> Box<dyn Stream> {
        // SAFETY: the caller's promise.
        Box::new(unsafe { CudaStream::borrowed(&self.context, handle) })
    }

    fn wait_until_idle(&self) -> Result<(), DeviceError> {
        Ok(self.context.synchronize()?)
    }
}
