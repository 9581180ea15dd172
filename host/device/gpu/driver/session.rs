//! One GPU in use: its context, its one stream, and whether it has faulted.

use super::discovery::{DeviceInfo, devices};
use super::error::{Code, GpuError, check};
use super::modules::Modules;
use super::options::KernelOptions;
use super::range_note::RangeNote;
use cust::context::{Context, CurrentContext};
use cust::device::Device;
use cust::event::{Event, EventFlags};
use cust::stream::{Stream, StreamFlags};
use cust::sys;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// An open GPU. Clones share it, any thread may use it, and its work happens in order.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    info: DeviceInfo,
    state: Mutex<State>,
}

/// Fields drop in order, and the context must go last.
pub(super) struct State {
    pub(super) modules: Modules,
    pub(super) stream: Stream,
    /// The kernels launched since the stream was last known to be idle.
    pub(super) in_flight: Vec<Arc<str>>,
    /// Present once a module of checked kernels is loaded.
    pub(super) range_note: Option<RangeNote>,
    /// Whether to wait after each launch, so that a fault can have come from one kernel only.
    pub(super) waits_for_each: bool,
    faulted: bool,
    context: Context,
}

/// A point in a session's work.
pub struct Timer {
    start: Event,
    /// Keeps the event's context alive.
    _session: Session,
}

impl Session {
    /// Opens `gpu:ordinal`, with the kernels of [`KernelOptions::current`].
    pub fn open(ordinal: u32) -> Result<Self, GpuError> {
        Self::open_with(ordinal, KernelOptions::current()?)
    }

    /// Opens `gpu:ordinal`, and loads kernels as `options` say.
    pub fn open_with(ordinal: u32, options: KernelOptions) -> Result<Self, GpuError> {
        let all = devices()?;
        let last = all.len() as u32 - 1;
        let info = all.into_iter().nth(ordinal as usize);
        let info = info.ok_or(GpuError::BadOrdinal { ordinal, last })?;
        info.check_supported()?;
        let failed = |error| GpuError::CannotOpen {
            ordinal,
            cause: Code::from(error).name(),
        };
        let context = Device::get_device(ordinal)
            .and_then(Context::new)
            .map_err(failed)?;
        let state = Mutex::new(State {
            modules: Modules::new(options),
            stream: Stream::new(StreamFlags::NON_BLOCKING, None).map_err(failed)?,
            in_flight: Vec::new(),
            range_note: None,
            waits_for_each: std::env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|it| it == "1"),
            faulted: false,
            context,
        });
        Ok(Self(Arc::new(Shared { info, state })))
    }

    /// The GPU's name, multiprocessors and so on.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// Waits for all work so far.
    pub fn synchronize(&self) -> Result<(), GpuError> {
        self.enter()?.synchronize()
    }

    /// Marks the end of the work so far, without waiting for it.
    pub fn start_timer(&self) -> Result<Timer, GpuError> {
        Ok(Timer {
            start: self.enter()?.record_event()?,
            _session: self.clone(),
        })
    }

    /// Waits for all work so far, and returns the GPU's time since `timer`.
    pub fn elapsed(&self, timer: &Timer) -> Result<Duration, GpuError> {
        let mut state = self.enter()?;
        let end = state.record_event()?;
        state.synchronize()?;
        let milliseconds = state.outcome("time its work", end.elapsed_time_f32(&timer.start))?;
        Ok(Duration::from_secs_f64(
            f64::from(milliseconds.max(0.0)) / 1e3,
        ))
    }

    /// Takes the session for this thread and makes its context current.
    pub(super) fn enter(&self) -> Result<MutexGuard<'_, State>, GpuError> {
        let mut state = self.0.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.faulted {
            return Err(GpuError::AfterFault);
        }
        let current = CurrentContext::set_current(&state.context);
        state.outcome("select the GPU", current)?;
        Ok(state)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl State {
    /// Interprets a call's result. A kernel's fault surfaces in whichever call comes next.
    pub(super) fn outcome<T>(
        &mut self,
        action: &'static str,
        result: Result<T, impl Into<Code>>,
    ) -> Result<T, GpuError> {
        result.map_err(|error| match error.into() {
            code if code.is_fault() && !self.in_flight.is_empty() => {
                self.faulted = true;
                let note = self.range_note.as_ref().and_then(RangeNote::read);
                GpuError::Fault {
                    cause: note.unwrap_or_else(|| code.name()),
                    kernels: self.in_flight.join(" or "),
                }
            }
            code => {
                self.faulted = code.is_fault();
                code.during(action)
            }
        })
    }

    pub(super) fn synchronize(&mut self) -> Result<(), GpuError> {
        let finished = self.stream.synchronize();
        self.outcome("finish its work", finished)?;
        self.in_flight.clear();
        Ok(())
    }

    pub(super) fn free_memory(&mut self) -> Result<usize, GpuError> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        let result = check(unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) });
        self.outcome("measure free memory", result).map(|()| free)
    }

    fn record_event(&mut self) -> Result<Event, GpuError> {
        let event = Event::new(EventFlags::DEFAULT)
            .and_then(|event| event.record(&self.stream).map(|()| event));
        self.outcome("time its work", event)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // Modules unload from the current context, and may not be in use. Errors no longer matter.
        let _ = CurrentContext::set_current(&self.context);
        let _ = self.stream.synchronize();
    }
}
