//! Memory and streams of a device.

use std::fmt;
use std::sync::Arc;

use super::{Device, Error, Result};
use crate::device::{self, Array, ArrayMut, Number};

/// An array that a [`Device`] owns. `&buffer` is an [`Array`], and `&mut buffer` an [`ArrayMut`].
///
/// Reading or dropping it first waits for all work on its device.
pub struct Buffer<T: Number>(device::Buffer<T>);

impl<T: Number> Buffer<T> {
    /// A copy of `items`.
    ///
    /// # Errors
    /// The device fails or has too little memory.
    pub fn from_slice(device: &Device, items: &[T]) -> Result<Self> {
        device::Buffer::from_slice(&device.inner, items)
            .map(Self)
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
        Ok(Self(buffer))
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
        // After a fault nothing runs any more.
        let _ = self.0.device().wait_until_idle();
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

    pub(super) fn inner(&self) -> &dyn device::Stream {
        self.borrowed.as_deref().unwrap_or(self.device.stream())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Stream({})", self.device.name())
    }
}
