//! Typed arrays in a device's memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use gridray_kernels::slice::{Slice, SliceMut};

use super::{Device, DeviceError, Memory};

/// An array on one device. It keeps its memory when it shrinks, so that frames can reuse it.
pub struct Buffer<T> {
    device: Arc<dyn Device>,
    memory: Option<Box<dyn Memory>>,
    len: u32,
    capacity: u32,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn empty(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            memory: None,
            len: 0,
            capacity: 0,
            element: PhantomData,
        }
    }

    pub fn from_slice(device: &Arc<dyn Device>, values: &[T]) -> Result<Self, DeviceError> {
        let mut buffer = Self::empty(device);
        buffer.assign(values)?;
        Ok(buffer)
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn bytes(&self) -> u64 {
        bytes_of::<T>(self.len) as u64
    }

    /// Makes it `len` elements of any value.
    pub fn prepare(&mut self, len: u32) -> Result<(), DeviceError> {
        self.len = 0;
        self.resize(len)
    }

    /// Makes it `len` zeros.
    pub fn prepare_zeroed(&mut self, len: u32) -> Result<(), DeviceError> {
        self.prepare(len)?;
        self.memory
            .as_mut()
            .map_or(Ok(()), |memory| memory.zero(bytes_of::<T>(len)))
    }

    /// Keeps the elements that it has; new ones have any value.
    pub fn resize(&mut self, len: u32) -> Result<(), DeviceError> {
        if len > self.capacity {
            // Room to spare, so that a count that wavers from frame to frame allocates once.
            let capacity = len.saturating_add(len / 16);
            self.capacity = 0;
            let kept = std::mem::take(&mut self.len);
            let old = self.memory.take().filter(|_| kept > 0);
            let mut memory = self.device.allocate(bytes_of::<T>(capacity))?;
            if let Some(old) = old {
                memory.copy_from(old.as_ref(), bytes_of::<T>(kept))?;
            }
            (self.memory, self.capacity) = (Some(memory), capacity);
        }
        self.len = len;
        Ok(())
    }

    /// Makes it a copy of `values`.
    pub fn assign(&mut self, values: &[T]) -> Result<(), DeviceError> {
        self.prepare(
            u32::try_from(values.len()).map_err(|_| DeviceError::TooManyElements(values.len()))?,
        )?;
        self.memory
            .as_mut()
            .map_or(Ok(()), |memory| memory.upload(bytemuck::cast_slice(values)))
    }

    /// Copies elements from `first` on, once earlier launches have finished.
    pub fn read_into(&self, first: u32, values: &mut [T]) -> Result<(), DeviceError> {
        assert!(
            first as usize + values.len() <= self.len as usize,
            "read past the end of a buffer"
        );
        let read = |memory: &dyn Memory| {
            memory.download(bytes_of::<T>(first), bytemuck::cast_slice_mut(values))
        };
        self.memory.as_deref().map_or(Ok(()), read)
    }

    pub fn read<const COUNT: usize>(&self, first: u32) -> Result<[T; COUNT], DeviceError> {
        let mut values = [T::zeroed(); COUNT];
        self.read_into(first, &mut values)?;
        Ok(values)
    }

    pub fn to_vec(&self) -> Result<Vec<T>, DeviceError> {
        let mut values = host_zeros(self.len as usize)?;
        self.read_into(0, &mut values)?;
        Ok(values)
    }

    pub fn view(&self) -> Slice<'_, T> {
        self.view_of(0..self.len)
    }

    pub fn view_of(&self, range: Range<u32>) -> Slice<'_, T> {
        // SAFETY: the range lies in this buffer, which the borrow keeps alive and unwritten. A
        // GPU runs launches and copies in order, so that holds while the kernel runs.
        unsafe { Slice::from_address(self.address_of(&range), range.end - range.start) }
    }

    pub fn slots(&mut self) -> SliceMut<'_, T> {
        self.slots_of(0..self.len)
    }

    pub fn slots_of(&mut self, range: Range<u32>) -> SliceMut<'_, T> {
        // SAFETY: as in `view_of`, and the borrow is exclusive.
        unsafe { SliceMut::from_address(self.address_of(&range), range.end - range.start) }
    }

    fn address_of(&self, range: &Range<u32>) -> u64 {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "view past the end of a buffer"
        );
        self.memory.as_ref().map_or(0, |memory| memory.address())
            + bytes_of::<T>(range.start) as u64
    }
}

fn bytes_of<T>(count: u32) -> usize {
    count as usize * size_of::<T>()
}

/// Zeros in the host's memory, or the error for too little of it.
pub fn host_zeros<T: Pod>(count: usize) -> Result<Vec<T>, DeviceError> {
    bytemuck::try_zeroed_vec(count).map_err(|()| DeviceError::HostMemory(count * size_of::<T>()))
}
