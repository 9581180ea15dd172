//! Memory and streams of a device.

use std::fmt;
use std::sync::Arc;

use super::{Device, Error, Result};
use crate::device::{self, Array, ArrayMut, Number};

/// An array that a [`Device`] owns. `&buffer` is an [`Array`], and `&mut buffer` an [`ArrayMut`].
///
/// Reading or dropping it first waits for all work on its device.
pub struct Buffer<T: Number>(device::Buffer<T>, Dropping);

#[derive(PartialEq, Eq)]
enum Dropping {
    WaitsForDevice,
    FollowsOwnStream,
}

impl<T: Number> Buffer<T> {
    /// A copy of `items`.
    ///
    /// # Errors
    /// The device fails or has too little memory.
    pub fn from_slice(device: &Device, items: &[T]) -> Result<Self> {
        device::Buffer::from_slice(&device.inner, items)
            .map(|buffer| Self(buffer, Dropping::WaitsForDevice))
            .map_err(Error::device)
    }

    /// `len` zeros.
    ///
    /// # Errors
    /// The device fails or has too little memory.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let mut buffer = device::Buffer::empty(&device.inner);
        let len = u32::try_from(len).map_err(|_| device::DeviceError::TooManyElements(len));
        let zeroed = len.and_then(|len| buffer.prepare_zeroed(len));
        zeroed
            .and_then(|()| device.inner.stream().synchronize())
            .map_err(Error::device)?;
        Ok(Self(buffer, Dropping::WaitsForDevice))
    }

    /// `len` items of any value, which are allocated and freed in the order of the device's own stream, so
    /// that the host waits for neither.
    ///
    /// # Safety
    /// Any other stream waits for the device's own before it uses them, and is done before they are dropped.
    ///
    /// # Errors
    /// The device fails or has too little memory.
    pub unsafe fn on_own_stream(device: &Device, len: usize) -> Result<Self> {
        let len = u32::try_from(len).map_err(|_| device::DeviceError::TooManyElements(len));
        let buffer = len.and_then(|len| device::Buffer::with_len(&device.inner, len));
        Ok(Self(
            buffer.map_err(Error::device)?,
            Dropping::FollowsOwnStream,
        ))
    }

    /// Its number of items.
    pub fn len(&self) -> usize {
        self.0.len() as usize
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The address of its first item on the device, for other libraries.
    pub fn address(&self) -> u64 {
        self.0.address()
    }

    /// Copies it to the host.
    ///
    /// # Errors
    /// The device fails, as when a query that wrote to it has.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let idle = self.0.device().wait_until_idle();
        idle.and_then(|()| self.0.to_vec()).map_err(Error::device)
    }
}

impl<T: Number> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.1 == Dropping::WaitsForDevice {
            // After a fault nothing runs any more.
            let _ = self.0.device().wait_until_idle();
        }
    }
}

impl<'a, T: Number> From<&'a Buffer<T>> for Array<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.0.array()
    }
}

impl<'a, T: Number> From<&'a mut Buffer<T>> for ArrayMut<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.0.array_mut()
    }
}

impl<T: Number> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "Buffer({} on {})",
            self.len(),
            self.0.device().name()
        )
    }
}

/// A queue of work on a device, from [`Device::stream`] or [`Device::borrow_stream`].
pub struct Stream {
    pub(super) device: Arc<dyn device::Device>,
    pub(super) borrowed: Option<Box<dyn device::Stream>>,
}

impl Stream {
    /// Waits for the work so far.
    ///
    /// # Errors
    /// The device has failed.
    pub fn synchronize(&self) -> Result<()> {
        self.inner().synchronize().map_err(Error::device)
    }

    /// The point after the work so far.
    ///
    /// # Errors
    /// The device has failed.
    pub fn mark(&self) -> Result<Event> {
        self.inner().mark().map(Event).map_err(Error::device)
    }

    /// Makes later work wait for a point of any stream of the same GPU. The host does not wait.
    ///
    /// # Errors
    /// The device has failed.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event
            .0
            .as_ref()
            .map_or(Ok(()), |event| self.inner().wait_for(&**event))
            .map_err(Error::device)
    }

    /// Its `CUstream`, for other libraries; none on the CPU.
    pub fn handle(&self) -> Option<usize> {
        self.inner().raw()
    }

    pub(super) fn inner(&self) -> &dyn device::Stream {
        self.borrowed.as_deref().unwrap_or(self.device.stream())
    }
}

/// A point in the work of a [`Stream`].
pub struct Event(Option<Box<dyn device::Event>>);

impl Event {
    /// Whether the work before it has ended. This does not wait.
    pub fn has_passed(&self) -> bool {
        self.0.as_ref().is_none_or(|event| event.has_passed())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Stream({})", self.device.name())
    }
}
