//! Devices, their streams and their memory.

use gridray::{Location, Stream};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::work::{finish, raise};

#[pyclass(frozen)]
#[derive(Clone)]
pub struct Device {
    inner: gridray::Device,
    /// The process that opened it.
    process: u32,
}

impl Device {
    /// A GPU cannot be used across a fork.
    pub fn get(&self) -> PyResult<&gridray::Device> {
        match self.inner.is_gpu() && self.process != std::process::id() {
            true => Err(PyRuntimeError::new_err(
                "a GPU cannot be used in a forked child; start the process with the 'spawn' method",
            )),
            false => Ok(&self.inner),
        }
    }

    /// A caller's stream, or else the device's own.
    pub fn stream(&self, handle: Option<usize>) -> PyResult<Stream> {
        let device = self.get()?;
        // SAFETY: the handle is one that a framework or the caller gave for this GPU, for this call.
        Ok(handle.map_or_else(
            || device.stream(),
            |handle| unsafe { device.borrow_stream(handle) },
        ))
    }
}

#[pymethods]
impl Device {
    /// A GPU's number, −1 for the CPU, or `None` for the first GPU that works and else the CPU.
    #[new]
    fn new(py: Python, location: Option<i32>) -> PyResult<Self> {
        let open = || match location.map(crate::arrays::location) {
            None => Ok(gridray::Device::auto()),
            Some(Location::Host) => Ok(gridray::Device::cpu()),
            Some(Location::Gpu(number)) => gridray::Device::gpu(number),
        };
        Ok(Self {
            inner: finish(py, open)?,
            process: std::process::id(),
        })
    }

    #[getter]
    fn location(&self) -> i64 {
        match self.inner.location() {
            Location::Host => -1,
            Location::Gpu(number) => number.into(),
        }
    }

    #[getter]
    fn name(&self) -> &str {
        self.inner.name()
    }

    #[getter]
    fn own_stream(&self) -> Option<usize> {
        self.inner.stream().handle()
    }

    fn mark(&self, stream: Option<usize>) -> PyResult<Event> {
        self.stream(stream)?.mark().map(Event).map_err(raise)
    }

    fn wait_for(&self, stream: Option<usize>, event: &Event) -> PyResult<()> {
        self.stream(stream)?.wait_for(&event.0).map_err(raise)
    }

    /// Memory for a result, in the order of the device's own stream.
    fn allocate(&self, bytes: usize) -> PyResult<Buffer> {
        // SAFETY: the Python code orders other streams after that one, and a consumer lets go when it is done.
        unsafe {
            gridray::Buffer::on_own_stream(self.get()?, bytes.div_ceil(size_of::<i64>()).max(1))
        }
        .map(Buffer)
        .map_err(raise)
    }

    /// A copy that any stream may read.
    fn upload(&self, py: Python, bytes: PyBackedBytes) -> PyResult<Buffer> {
        let device = self.get()?;
        finish(py, || {
            gridray::Buffer::from_slice(device, &bytemuck::pod_collect_to_vec(&bytes))
        })
        .map(Buffer)
    }
}

#[pyclass(frozen)]
pub struct Buffer(gridray::Buffer<i64>);

#[pymethods]
impl Buffer {
    #[getter]
    fn address(&self) -> u64 {
        self.0.address()
    }
}

#[pyclass(frozen)]
pub struct Event(gridray::Event);

#[pymethods]
impl Event {
    fn has_passed(&self) -> bool {
        self.0.has_passed()
    }
}
