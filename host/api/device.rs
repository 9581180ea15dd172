//! Picking a device.

use std::fmt;
use std::sync::Arc;

use super::{Error, Result, Stream};
use crate::device::gpu::KernelOptions;
use crate::device::{self, DeviceList, Location, cpu};

/// The CPU or one GPU. Both give the same bits.
///
/// A GPU takes a good part of a second to open, so open it once: clones share it.
#[derive(Clone)]
pub struct Device {
    pub(crate) inner: Arc<dyn device::Device>,
    no_gpu_because: Option<Error>,
}

impl Device {
    /// The first GPU that can be used, else the CPU. [`Device::no_gpu_because`] tells why.
    pub fn auto() -> Self {
        let (inner, no_gpu_because) = match device::first_usable_gpu(&KernelOptions::default()) {
            Ok(gpu) => (gpu, None),
            Err(reason) => (cpu::open(), Some(Error::device(reason.into()))),
        };
        Self {
            inner,
            no_gpu_because,
        }
    }

    /// Every GPU that works, or else the CPU.
    pub fn all() -> Vec<Self> {
        let list: DeviceList = "auto".parse().expect("it is a list");
        let devices = list
            .open(&KernelOptions::default())
            .map_or_else(|_| vec![cpu::open()], |opened| opened.devices);
        devices
            .into_iter()
            .map(|inner| Self {
                inner,
                no_gpu_because: None,
            })
            .collect()
    }

    /// The CPU. It works on the current `rayon` pool, which by default has a thread for each core.
    pub fn cpu() -> Self {
        Self {
            inner: cpu::open(),
            no_gpu_because: None,
        }
    }

    /// The GPU with this number, counted from 0 as `gridray doctor` lists them.
    ///
    /// # Errors
    /// [`NoGpu`](super::ErrorKind::NoGpu) if there is none, or it or its driver is too old.
    pub fn gpu(number: u32) -> Result<Self> {
        Ok(Self {
            inner: device::open_gpu(number, &KernelOptions::default())
                .map_err(|error| Error::device(error.into()))?,
            no_gpu_because: None,
        })
    }

    /// A name for people to read, such as `gpu:0 (NVIDIA H200)`.
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.inner.is_gpu()
    }

    /// Where the arrays lie that it reads and writes in place.
    pub fn location(&self) -> Location {
        self.inner.location()
    }

    /// Its own stream.
    pub fn stream(&self) -> Stream {
        Stream {
            device: Arc::clone(&self.inner),
            borrowed: None,
        }
    }

    /// Another library's `CUstream`, where 0 is CUDA's default stream. The CPU ignores the handle.
    ///
    /// gridray works in the GPU's primary context, as the CUDA runtime does, and each call leaves the
    /// thread with the context that it had.
    ///
    /// # Safety
    /// The stream belongs to this GPU's primary context, and outlives the result.
    pub unsafe fn borrow_stream(&self, handle: usize) -> Stream {
        // SAFETY: the caller's promise.
        let borrowed = Some(unsafe { self.inner.borrow_stream(handle) });
        Stream {
            borrowed,
            ..self.stream()
        }
    }

    /// Why [`Device::auto`] gave the CPU.
    pub fn no_gpu_because(&self) -> Option<&Error> {
        self.no_gpu_because.as_ref()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Device").field(&self.name()).finish()
    }
}
