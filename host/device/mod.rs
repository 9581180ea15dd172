//! The CPU and the GPU behind two small traits. Nothing here knows a scene.

mod array;
mod buffer;
pub mod cpu;
pub mod gpu;
mod layouts;
mod list;
mod mirror;
mod profiler;
mod staging;
mod turns;

pub use array::{Array, ArrayMut, ElementType, Number};
pub use buffer::{Buffer, host_zeros};
pub use layouts::layout_difference;
pub use list::{DeviceList, OpenedList, all_devices, first_usable_gpu, open_gpu};
pub use mirror::Mirror;
pub use profiler::{Launcher, Profiler};
pub use staging::Staging;
pub use turns::Turns;

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::entry::Kernel;

/// Something that has memory and runs kernels.
pub trait Device: Send + Sync {
    /// Such as `gpu:0 (NVIDIA H100)`.
    fn name(&self) -> &str;

    /// Where the memory that its kernels read lies.
    fn location(&self) -> Location;

    /// Whether its threads run in lockstep, which favours other schedules than a CPU does.
    fn is_gpu(&self) -> bool {
        self.location() != Location::Host
    }

    /// How many threads a launch should have: enough to fill the device, and few enough to bound
    /// its memory and show progress.
    fn batch_size(&self) -> u32;

    /// Memory aligned for any kernel's type. It may be used by the device's own stream at once, and
    /// when it is dropped, that stream's earlier work finishes with it first.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError>;

    /// Host memory that a stream can copy to and from without waiting.
    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        self.allocate(bytes)
    }

    /// The device's own stream, which orders all that is done to its [`Buffer`]s.
    fn stream(&self) -> &dyn Stream;

    /// The same device with a stream and memory of its own, if work there can overlap. Kernels are shared.
    fn twin(&self) -> Result<Option<Arc<dyn Device>>, DeviceError> {
        Ok(None)
    }

    /// A stream that runs beside the others.
    fn new_stream(&self) -> Result<Box<dyn Stream>, DeviceError>;

    /// A caller's `CUstream`. A CPU has none, and ignores the handle.
    ///
    /// # Safety
    /// The handle is of a stream of this GPU's primary context, and outlives the result.
    unsafe fn borrow_stream(&self, _handle: usize) -> Box<dyn Stream> {
        Box::new(cpu::Immediate)
    }

    /// Waits for the work of every stream, the callers' included.
    fn wait_until_idle(&self) -> Result<(), DeviceError> {
        Ok(())
    }
}

impl dyn Device + '_ {
    /// Queues a kernel on the device's own stream.
    pub fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError> {
        self.stream().launch(kernel, threads)
    }
}

/// A queue of work that happens in order. On a GPU its methods return before the work is done.
pub trait Stream: Send + Sync {
    /// Runs a kernel whose slices are of this device's memory. With no threads it is only loaded.
    fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError>;

    /// # Safety
    /// Both ranges are valid and disjoint, and nothing else touches them until the copy has ended.
    unsafe fn copy(
        &self,
        way: Transfer,
        to: u64,
        from: u64,
        bytes: usize,
    ) -> Result<(), DeviceError>;

    /// # Safety
    /// The range is valid device memory that nothing else touches until it is zeroed.
    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<(), DeviceError>;

    /// Waits for the work so far.
    fn synchronize(&self) -> Result<(), DeviceError>;

    /// Waits for what `work` queues here, and returns the time that the device took over it.
    fn time(
        &self,
        work: &mut dyn FnMut() -> Result<(), DeviceError>,
    ) -> Result<Duration, DeviceError>;

    /// The point after the work so far. A stream whose work is already done needs none.
    fn mark(&self) -> Result<Option<Box<dyn Event>>, DeviceError> {
        Ok(None)
    }

    /// Makes later work wait for a point of any stream of the same device. The host does not wait.
    fn wait_for(&self, _event: &dyn Event) -> Result<(), DeviceError> {
        Ok(())
    }

    /// Its `CUstream`, if it has one.
    fn raw(&self) -> Option<usize> {
        None
    }

    /// Whether it is a caller's, whose work may still be running when ours is done.
    fn is_borrowed(&self) -> bool {
        false
    }

    /// Whether its work is being recorded into a CUDA graph, to be run later and perhaps often.
    fn is_capturing(&self) -> bool {
        false
    }
}

/// A point in a stream's work.
pub trait Event: Send + Sync {
    fn handle(&self) -> usize;

    /// Whether the work before it has ended, or never will.
    fn has_passed(&self) -> bool;
}

/// Where memory lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// In the host's memory, which is also the CPU device's.
    Host,
    /// On the GPU with this number.
    Gpu(u32),
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Host => formatter.write_str("the host"),
            Self::Gpu(ordinal) => write!(formatter, "gpu:{ordinal}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Transfer {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
}

/// One allocation, which is freed when it is dropped.
pub trait Memory: Send + Sync {
    fn address(&self) -> u64;
}

/// Why a device could not do its work.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error(transparent)]
    Gpu(#[from] gpu::GpuError),
    #[error("out of memory: {0} more bytes are needed; try a smaller scene, picture or grid")]
    HostMemory(usize),
    #[error("an array of {0} elements is more than a device can index")]
    TooManyElements(usize),
    #[error("the call was interrupted")]
    Interrupted,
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
