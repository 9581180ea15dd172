//! Running the library's calls without the GIL, on threads that belong to this process, and ending them
//! on Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use gridray::{Error, ErrorKind};
use pyo3::exceptions::{
    PyFileNotFoundError, PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError,
    PyValueError,
};
use pyo3::prelude::*;
use rayon::ThreadPool;

pub fn raise(error: Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Io if error.file().is_some_and(|file| !file.exists()) => {
            PyFileNotFoundError::new_err(message)
        }
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::NoGpu | ErrorKind::Device | ErrorKind::Denoiser => {
            PyRuntimeError::new_err(message)
        }
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// A forked child has none of its parent's threads, so it gets a pool of its own. The GIL, which a fork
/// holds too, keeps the lock from being inherited while it is held.
pub fn pool(_: Python) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut known, process) = (
        POOL.lock().unwrap_or_else(PoisonError::into_inner),
        std::process::id(),
    );
    if let Some((_, pool)) = known.filter(|&(owner, _)| owner == process) {
        return Ok(pool);
    }
    let pool = rayon::ThreadPoolBuilder::new().panic_handler(drop).build();
    let pool = Box::leak(Box::new(
        pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?,
    ));
    Ok(known.insert((process, pool)).1)
}

/// The result, or the exception of a signal's handler. Only the main thread ever gets one.
fn wait<T>(result: &Receiver<T>) -> PyResult<T> {
    loop {
        match result.recv_timeout(Duration::from_millis(50)) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err(
                    "gridray has met a fault of its own",
                ));
            }
        }
    }
}

/// Runs `work` on the pool, and sets `interrupt` for as long as a signal waits for it to end. The caller
/// does not hold the GIL.
pub fn run<T: Send>(
    pool: &ThreadPool,
    interrupt: &AtomicBool,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    let (sender, result) = mpsc::channel();
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        wait(&result).inspect_err(|_| interrupt.store(true, Relaxed))
    });
    interrupt.store(false, Relaxed);
    outcome?.map_err(raise)
}

/// The same for work that cannot be interrupted and changes nothing, called with the GIL.
pub fn finish<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    let pool = pool(py)?;
    py.detach(|| run(pool, &AtomicBool::new(false), work))
}

/// The same for work that owns all it uses. After a signal it is left to end by itself.
pub fn finish_or_abandon<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let (sender, result) = mpsc::channel();
    pool(py)?.spawn(move || drop(sender.send(work())));
    py.detach(move || wait(&result))?.map_err(raise)
}
