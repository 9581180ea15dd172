//! A device that is the CPU inside, and lets a test watch it, stall it or break it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use gridray::Location;
use gridray::internals::device::{Device, DeviceError, Memory, Stream, Transfer, cpu};
use gridray_kernels::entry::Kernel;

type Hook = Box<dyn Fn(&str) -> Result<(), DeviceError> + Send + Sync>;

pub struct Wrapped {
    cpu: Arc<dyn Device>,
    is_gpu: bool,
    pub allocated: AtomicUsize,
    /// The bytes that have been copied to it.
    pub uploaded: AtomicUsize,
    /// Gets the name of each kernel before it runs.
    hook: Hook,
}

pub fn wrapped(
    is_gpu: bool,
    hook: impl Fn(&str) -> Result<(), DeviceError> + Send + Sync + 'static,
) -> Arc<Wrapped> {
    Arc::new(Wrapped {
        cpu: cpu::open(),
        is_gpu,
        allocated: 0.into(),
        uploaded: 0.into(),
        hook: Box::new(hook),
    })
}

impl Device for Wrapped {
    fn name(&self) -> &str {
        "wrapped"
    }

    fn location(&self) -> Location {
        Location::Host
    }

    fn is_gpu(&self) -> bool {
        self.is_gpu
    }

    fn batch_size(&self) -> u32 {
        1024
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        self.allocated.fetch_add(bytes, SeqCst);
        self.cpu.allocate(bytes)
    }

    fn stream(&self) -> &dyn Stream {
        self
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        self.cpu.new_stream()
    }
}

impl Stream for Wrapped {
    unsafe fn copy(
        &self,
        way: Transfer,
        to: u64,
        from: u64,
        bytes: usize,
    ) -> Result<(), DeviceError> {
        if matches!(way, Transfer::HostToDevice) {
            self.uploaded.fetch_add(bytes, SeqCst);
        }
        // SAFETY: the caller's promise.
        unsafe { self.cpu.stream().copy(way, to, from, bytes) }
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<(), DeviceError> {
        // SAFETY: the caller's promise.
        unsafe { self.cpu.stream().zero(address, bytes) }
    }

    fn synchronize(&self) -> Result<(), DeviceError> {
        Ok(())
    }

    fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError> {
        if threads > 0 {
            (self.hook)(&kernel.name().to_lowercase())?;
        }
        self.cpu.launch(kernel, threads)
    }

    fn time(
        &self,
        work: &mut dyn FnMut() -> Result<(), DeviceError>,
    ) -> Result<Duration, DeviceError> {
        // Speeds then do not depend on the machine's load.
        work().map(|()| Duration::from_millis(200))
    }
}
