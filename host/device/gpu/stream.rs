//! A CUDA stream, ours or a caller's.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use cust::sys;
use gridray_kernels::entry::{BLOCK_SIZE, Kernel};

use super::context::CudaContext;
use super::error::GpuError;
use crate::device::{DeviceError, Event, Stream, Transfer};

pub struct CudaStream {
    pub(super) context: Arc<CudaContext>,
    handle: usize,
    is_borrowed: bool,
}

struct CudaEvent {
    context: Arc<CudaContext>,
    handle: usize,
}

impl Event for CudaEvent {
    fn handle(&self) -> usize {
        self.handle
    }

    fn has_passed(&self) -> bool {
        const NOT_READY: u32 = 600;
        // SAFETY: the event is alive.
        self.context.enter().map_or(
            true,
            |_current| unsafe { sys::cuEventQuery(self.handle as _) } as u32 != NOT_READY,
        )
    }
}

impl CudaStream {
    pub(super) fn new(context: &Arc<CudaContext>) -> Result<Self, GpuError> {
        let (mut handle, flags) = (ptr::null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING);
        // SAFETY: it writes one handle.
        context.call("make a stream", || unsafe {
            sys::cuStreamCreateWithPriority(&mut handle, flags as u32, 0)
        })?;
        Ok(Self {
            context: Arc::clone(context),
            handle: handle as usize,
            is_borrowed: false,
        })
    }

    /// # Safety
    /// The handle is of a stream of this context, and outlives the result.
    pub(super) unsafe fn borrowed(context: &Arc<CudaContext>, handle: usize) -> Self {
        Self {
            context: Arc::clone(context),
            handle,
            is_borrowed: true,
        }
    }

    pub(super) fn handle(&self) -> sys::CUstream {
        self.handle as sys::CUstream
    }

    /// Queues `kernel(*params, count)`. With no blocks it is only loaded.
    ///
    /// # Safety
    /// `params` has the kernel's type, and the launch meets the kernel's conditions. Its pointers
    /// are into this GPU's memory.
    pub unsafe fn launch_by_name<Params: ?Sized>(
        &self,
        kernel: &'static str,
        [blocks, threads_per_block]: [u32; 2],
        params: &Params,
        count: u32,
    ) -> Result<(), GpuError> {
        let function = self.context.function(kernel)?;
        let (taken, given) = (function.params_size, size_of_val(params));
        if taken != given {
            return Err(GpuError::BadKernel {
                kernel: kernel.to_owned(),
                cause: format!(
                    "it takes {taken} bytes, not {given}; is the PTX of another version?"
                ),
            });
        }
        if blocks == 0 {
            return Ok(());
        }
        let mut arguments = [
            ptr::from_ref(params).cast_mut().cast(),
            ptr::from_ref(&count).cast_mut().cast(),
        ];
        let (function, stream, arguments) =
            (function.handle(), self.handle(), arguments.as_mut_ptr());
        let must_wait = self.context.note_launch(kernel);
        // SAFETY: the driver copies both arguments now, and they have the sizes that it reads.
        self.context.call("launch a kernel", || unsafe {
            sys::cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads_per_block,
                1,
                1,
                0,
                stream,
                arguments,
                ptr::null_mut(),
            )
        })?;
        if must_wait && !self.is_capturing() {
            self.wait()?;
        }
        Ok(())
    }

    /// How many blocks of a kernel the whole GPU runs at once.
    fn resident_blocks(&self, kernel: &'static str) -> Result<u32, GpuError> {
        let (function, mut blocks) = (self.context.function(kernel)?.handle(), 0);
        // SAFETY: the function is loaded, and the call writes one integer.
        self.context.call("measure occupancy", || unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                function,
                BLOCK_SIZE.cast_signed(),
                0,
            )
        })?;
        Ok(blocks.unsigned_abs() * self.context.info.multiprocessors)
    }

    pub(super) fn wait(&self) -> Result<(), GpuError> {
        // SAFETY: the stream is alive.
        self.context
            .wait(|| unsafe { sys::cuStreamSynchronize(self.handle()) })
    }

    fn record(&self, is_timed: bool) -> Result<CudaEvent, GpuError> {
        const DISABLE_TIMING: u32 = 2;
        let (context, mut handle) = (&self.context, ptr::null_mut());
        // SAFETY: it writes one handle.
        context.call("make an event", || unsafe {
            sys::cuEventCreate(&mut handle, if is_timed { 0 } else { DISABLE_TIMING })
        })?;
        let event = CudaEvent {
            context: Arc::clone(context),
            handle: handle as usize,
        };
        // SAFETY: the event and the stream are alive, and of one context.
        context.call("record an event", || unsafe {
            sys::cuEventRecord(handle, self.handle())
        })?;
        Ok(event)
    }
}

impl Stream for CudaStream {
    fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError> {
        let mut blocks = threads.div_ceil(BLOCK_SIZE);
        if kernel.is_persistent() {
            blocks = blocks.min(self.resident_blocks(kernel.name())?);
        }
        // SAFETY: a `Kernel` is the parameter of the function that it names, and the caller gives
        // it slices of this device's memory.
        Ok(unsafe { self.launch_by_name(kernel.name(), [blocks, BLOCK_SIZE], kernel, threads) }?)
    }

    unsafe fn copy(
        &self,
        way: Transfer,
        to: u64,
        from: u64,
        bytes: usize,
    ) -> Result<(), DeviceError> {
        if bytes == 0 {
            return Ok(());
        }
        let stream = self.handle();
        // SAFETY: the caller's promise.
        Ok(self.context.call("copy memory", || unsafe {
            match way {
                Transfer::HostToDevice => sys::cuMemcpyHtoDAsync_v2(to, from as _, bytes, stream),
                Transfer::DeviceToHost => sys::cuMemcpyDtoHAsync_v2(to as _, from, bytes, stream),
                Transfer::DeviceToDevice => sys::cuMemcpyDtoDAsync_v2(to, from, bytes, stream),
            }
        })?)
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<(), DeviceError> {
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let zero = || unsafe { sys::cuMemsetD8Async(address, 0, bytes, self.handle()) };
        Ok(self.context.call("clear memory", zero)?)
    }

    fn synchronize(&self) -> Result<(), DeviceError> {
        Ok(self.wait()?)
    }

    fn time(
        &self,
        work: &mut dyn FnMut() -> Result<(), DeviceError>,
    ) -> Result<Duration, DeviceError> {
        let start = self.record(true)?;
        work()?;
        let (end, mut milliseconds) = (self.record(true)?, 0.0);
        self.wait()?;
        // SAFETY: both events have happened, and it writes one number.
        self.context.call("time its work", || unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, start.handle as _, end.handle as _)
        })?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }

    fn mark(&self) -> Result<Option<Box<dyn Event>>, DeviceError> {
        Ok(Some(Box::new(self.record(false)?)))
    }

    fn wait_for(&self, event: &dyn Event) -> Result<(), DeviceError> {
        // SAFETY: the event and the stream are alive.
        let wait = || unsafe { sys::cuStreamWaitEvent(self.handle(), event.handle() as _, 0) };
        Ok(self.context.call("order two streams", wait)?)
    }

    fn raw(&self) -> Option<usize> {
        Some(self.handle)
    }

    fn is_borrowed(&self) -> bool {
        self.is_borrowed
    }

    fn is_capturing(&self) -> bool {
        let mut status = 0;
        // SAFETY: it writes one integer.
        let ask = || unsafe { sys::cuStreamIsCapturing(self.handle(), &mut status) };
        self.is_borrowed && self.context.call("inspect a stream", ask).is_ok() && status != 0
    }
}

// In a drop nobody would hear of a fault, so it is left for the next call to meet.
impl Drop for CudaStream {
    fn drop(&mut self) {
        if let (false, Ok(_current)) = (self.is_borrowed, self.context.enter()) {
            // SAFETY: the stream is ours. Its kernels end first, since their modules may go next.
            unsafe {
                sys::cuStreamSynchronize(self.handle());
                sys::cuStreamDestroy_v2(self.handle());
            }
        }
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: the event is ours, and the driver keeps it for as long as a stream needs it.
            unsafe { sys::cuEventDestroy_v2(self.handle as _) };
        }
    }
}
