//! One GPU in use: its primary context, its loaded kernels, and whether it has faulted.

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use cust::sys;

use super::discovery::{DeviceInfo, devices};
use super::error::{Code, GpuError, check};
use super::modules::{Function, LoadError, LoadedKernel, Modules};
use super::options::KernelOptions;
use super::range_note::RangeNote;

/// Any thread may use it.
pub struct CudaContext {
    pub info: DeviceInfo,
    device: sys::CUdevice,
    handle: usize,
    /// They are unloaded while the context is current.
    modules: ManuallyDrop<Mutex<Modules>>,
    /// The kernels launched since a stream was last found idle, which a fault is blamed on.
    in_flight: Mutex<Vec<&'static str>>,
    /// Present once a module of checked kernels is loaded.
    range_note: OnceLock<RangeNote>,
    is_blocking: bool,
    has_faulted: AtomicBool,
}

/// While it lives, the context is the thread's current one. Then the caller's is again.
pub struct Current {
    previous: Option<sys::CUcontext>,
}

impl CudaContext {
    pub fn open(ordinal: u32, options: KernelOptions) -> Result<Self, GpuError> {
        let all = devices()?;
        let last = all.len() as u32 - 1;
        let info = all.into_iter().nth(ordinal as usize);
        let info = info.ok_or(GpuError::BadOrdinal { ordinal, last })?;
        info.check_supported()?;
        let (mut device, mut handle) = (0, ptr::null_mut());
        // SAFETY: each call writes one handle.
        let opened = unsafe {
            check(sys::cuDeviceGet(&mut device, ordinal.cast_signed()))
                .and_then(|()| check(sys::cuDevicePrimaryCtxRetain(&mut handle, device)))
        };
        opened.map_err(|code| GpuError::CannotOpen {
            ordinal,
            cause: code.name(),
        })?;
        Ok(Self {
            modules: ManuallyDrop::new(Mutex::new(Modules::new(options, info.capability))),
            info,
            device,
            handle: handle as usize,
            in_flight: Mutex::default(),
            range_note: OnceLock::new(),
            is_blocking: std::env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|it| it == "1"),
            has_faulted: AtomicBool::new(false),
        })
    }

    pub fn enter(&self) -> Result<Current, GpuError> {
        if self.has_faulted.load(Relaxed) {
            return Err(GpuError::AfterFault);
        }
        self.outcome("select the GPU", self.make_current())
    }

    fn make_current(&self) -> Result<Current, Code> {
        let (ours, mut previous) = (self.handle as sys::CUcontext, ptr::null_mut());
        // SAFETY: it writes one handle. If it fails, the thread has no context to come back to.
        unsafe { sys::cuCtxGetCurrent(&mut previous) };
        if previous == ours {
            return Ok(Current { previous: None });
        }
        // SAFETY: the context is retained for as long as `self` lives.
        check(unsafe { sys::cuCtxSetCurrent(ours) })?;
        Ok(Current {
            previous: Some(previous),
        })
    }

    /// Makes one call of the driver in this context. `action` completes "could not".
    pub fn call(
        &self,
        action: &'static str,
        call: impl FnOnce() -> sys::CUresult,
    ) -> Result<(), GpuError> {
        let _current = self.enter()?;
        self.outcome(action, check(call()))
    }

    /// Interprets a call's result. A kernel's fault surfaces in whichever call comes next.
    pub fn outcome<T>(&self, action: &'static str, result: Result<T, Code>) -> Result<T, GpuError> {
        result.map_err(|code| {
            let in_flight = lock(&self.in_flight);
            self.has_faulted.fetch_or(code.is_fault(), Relaxed);
            if !code.is_fault() || in_flight.is_empty() {
                return code.during(action);
            }
            let note = self.range_note.get().and_then(RangeNote::read);
            GpuError::Fault {
                cause: note.unwrap_or_else(|| code.name()),
                kernels: in_flight.join(" or "),
            }
        })
    }

    /// Notes that a kernel is about to run. Returns whether to wait for it, so that a fault can have
    /// come from that kernel alone.
    pub fn note_launch(&self, kernel: &'static str) -> bool {
        let mut in_flight = lock(&self.in_flight);
        if !in_flight.contains(&kernel) {
            in_flight.push(kernel);
        }
        self.is_blocking || self.range_note.get().is_some()
    }

    /// Makes a call that waits for kernels to finish.
    pub fn wait(&self, call: impl FnOnce() -> sys::CUresult) -> Result<(), GpuError> {
        self.call("finish its work", call)?;
        lock(&self.in_flight).clear();
        Ok(())
    }

    /// Waits for all streams.
    pub fn synchronize(&self) -> Result<(), GpuError> {
        // SAFETY: it has no conditions.
        self.wait(|| unsafe { sys::cuCtxSynchronize() })
    }

    pub fn free_memory(&self) -> Result<usize, GpuError> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        self.call("measure free memory", || unsafe {
            sys::cuMemGetInfo_v2(&mut free, &mut total)
        })?;
        Ok(free)
    }

    /// A kernel by its name. Its module is loaded if this is the first of its kernels to be wanted.
    pub fn function(&self, name: &'static str) -> Result<Function, GpuError> {
        let mut modules = lock(&self.modules);
        if let Some(function) = modules.function(name) {
            return Ok(function);
        }
        let _current = self.enter()?;
        modules
            .load(name, &self.range_note)
            .or_else(|error| match error {
                LoadError::Unusable(cause) => Err(GpuError::BadKernel {
                    kernel: name.to_owned(),
                    cause,
                }),
                // An earlier kernel's fault is no fault of this module.
                LoadError::Driver { code, .. } if code.is_fault() => {
                    self.outcome("load a kernel", Err(code))
                }
                LoadError::Driver {
                    code: Code::OUT_OF_MEMORY,
                    ..
                } => Err(GpuError::NoRoomForKernels {
                    free: self.free_memory()?,
                }),
                LoadError::Driver { code, module, log } => Err(GpuError::Jit {
                    module: module.to_owned(),
                    cause: code.name(),
                    log,
                }),
            })
    }

    pub fn loaded_kernels(&self) -> Result<Vec<LoadedKernel>, GpuError> {
        let _current = self.enter()?;
        self.outcome("describe a kernel", lock(&self.modules).describe())
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        if let Some(previous) = self.previous {
            // SAFETY: the thread had this context, or none, a moment ago.
            unsafe { sys::cuCtxSetCurrent(previous) };
        }
    }
}

impl Drop for CudaContext {
    fn drop(&mut self) {
        let current = self.make_current();
        // SAFETY: this is their last use.
        unsafe { ManuallyDrop::drop(&mut self.modules) };
        drop((self.range_note.take(), current));
        // SAFETY: `open` retained it, and all that used it held this value alive.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
