//! Typed arrays in a device's memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use gridray_kernels::slice::{Slice, SliceMut};

use super::{Array, ArrayMut, Device, DeviceError, Memory, Number, Stream, Transfer};

/// An array on one device, which is used in the order of that device's own stream. It keeps its
/// memory when it shrinks, so that frames can reuse it.
pub struct Buffer<T> {
    device: Arc<dyn Device>,
    memory: Option<Box<dyn Memory>>,
    len: u32,
    capacity: u32,
    element: PhantomData<T>,
}

impl<T: Copy> Buffer<T> {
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

    /// `len` elements of any value.
    pub fn with_len(device: &Arc<dyn Device>, len: u32) -> Result<Self, DeviceError> {
        let mut buffer = Self::empty(device);
        buffer.prepare(len)?;
        Ok(buffer)
    }

    pub fn zeroed(device: &Arc<dyn Device>, len: u32) -> Result<Self, DeviceError> {
        let buffer = Self::with_len(device, len)?;
        buffer.zero(device.stream())?;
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
        self.zero(self.device.stream())
    }

    /// Zeroes it in the order of any stream, whose work must end before the buffer is dropped or grows.
    pub fn zero(&self, stream: &dyn Stream) -> Result<(), DeviceError> {
        // SAFETY: the memory is ours, and outlives the stream's work.
        unsafe { stream.zero(self.address(), bytes_of::<T>(self.len)) }
    }

    /// Keeps the elements that it has; new ones have any value.
    pub fn resize(&mut self, len: u32) -> Result<(), DeviceError> {
        if len > self.capacity {
            // Room to spare, so that a count that wavers from frame to frame allocates once.
            let capacity = len.saturating_add(len / 16);
            self.capacity = 0;
            let kept = std::mem::take(&mut self.len);
            let old = self.memory.take().filter(|_| kept > 0);
            let memory = self.device.allocate(bytes_of::<T>(capacity))?;
            if let Some(old) = old {
                let (to, from) = (memory.address(), old.address());
                // SAFETY: both have room for what is kept, and outlive the stream's work.
                unsafe {
                    self.device.stream().copy(
                        Transfer::DeviceToDevice,
                        to,
                        from,
                        bytes_of::<T>(kept),
                    )
                }?;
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
        self.write(0, values)
    }

    /// Replaces the elements from `first` on, and waits for that.
    pub fn write(&mut self, first: u32, values: &[T]) -> Result<(), DeviceError> {
        let to = self.address_of(&(first..first + values.len() as u32));
        self.transfer(
            Transfer::HostToDevice,
            to,
            values.as_ptr() as u64,
            size_of_val(values),
        )
    }

    /// The same for the one field of an element that lies `offset` bytes into it.
    pub fn write_field<F: Copy>(
        &mut self,
        index: u32,
        offset: usize,
        value: &F,
    ) -> Result<(), DeviceError> {
        assert!(offset + size_of::<F>() <= size_of::<T>());
        let to = self.address_of(&(index..index + 1)) + offset as u64;
        self.transfer(
            Transfer::HostToDevice,
            to,
            std::ptr::from_ref(value) as u64,
            size_of::<F>(),
        )
    }

    /// A copy on the same device, which is complete on return.
    pub fn try_clone(&self) -> Result<Self, DeviceError> {
        let copy = Self::with_len(&self.device, self.len)?;
        self.transfer(
            Transfer::DeviceToDevice,
            copy.address(),
            self.address(),
            bytes_of::<T>(self.len),
        )?;
        Ok(copy)
    }

    /// Like [`Buffer::write`], for elements that are given as their bytes.
    pub fn write_bytes(&mut self, first: u32, values: &[u8]) -> Result<(), DeviceError> {
        let count = values.len().div_ceil(size_of::<T>());
        let to = self.address_of(&(first..first + count as u32));
        self.transfer(
            Transfer::HostToDevice,
            to,
            values.as_ptr() as u64,
            size_of_val(values),
        )
    }

    fn transfer(&self, way: Transfer, to: u64, from: u64, bytes: usize) -> Result<(), DeviceError> {
        if bytes == 0 {
            return Ok(());
        }
        let stream = self.device.stream();
        // SAFETY: one range lies in this buffer, and the other is borrowed until the copy has ended.
        unsafe { stream.copy(way, to, from, bytes) }?;
        stream.synchronize()
    }

    pub fn slice(&self) -> Slice<'_, T> {
        self.slice_of(0..self.len)
    }

    pub fn slice_of(&self, range: Range<u32>) -> Slice<'_, T> {
        // SAFETY: the range lies in this buffer, which the borrow keeps alive and unwritten. A
        // GPU runs launches and copies in order, so that holds while the kernel runs.
        unsafe { Slice::from_address(self.address_of(&range), range.end - range.start) }
    }

    pub fn slice_mut(&mut self) -> SliceMut<'_, T> {
        self.slice_mut_of(0..self.len)
    }

    pub fn slice_mut_of(&mut self, range: Range<u32>) -> SliceMut<'_, T> {
        // SAFETY: as in `slice_of`, and the borrow is exclusive.
        unsafe { SliceMut::from_address(self.address_of(&range), range.end - range.start) }
    }

    /// A view that may be stored in a record on the device.
    ///
    /// # Safety
    /// No kernel uses it after the buffer has grown or been dropped.
    pub unsafe fn stored<'a>(&self) -> Slice<'a, T> {
        // SAFETY: the caller's promise.
        unsafe { Slice::from_address(self.address(), self.len) }
    }

    /// The first element's address on the device. It is never zero.
    pub fn address(&self) -> u64 {
        self.memory
            .as_ref()
            .map_or(align_of::<T>() as u64, |memory| memory.address())
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.device
    }

    fn address_of(&self, range: &Range<u32>) -> u64 {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "a range past the end of a buffer"
        );
        self.address() + bytes_of::<T>(range.start) as u64
    }
}

impl<T: Pod> Buffer<T> {
    /// Copies elements from `first` on, once earlier launches have finished.
    pub fn read_into(&self, first: u32, values: &mut [T]) -> Result<(), DeviceError> {
        let from = self.address_of(&(first..first + values.len() as u32));
        self.transfer(
            Transfer::DeviceToHost,
            values.as_mut_ptr() as u64,
            from,
            size_of_val(values),
        )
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
}

impl<T: Number> Buffer<T> {
    /// For work on the device's own stream, or work that ends before the buffer is changed or dropped.
    pub fn array(&self) -> Array<'_> {
        // SAFETY: the buffer is changed and freed in the order of that stream.
        unsafe { Array::of_items::<T>(self.device.location(), self.address(), self.len as usize) }
    }

    pub fn array_mut(&mut self) -> ArrayMut<'_> {
        // SAFETY: as above, and it is read in that order too.
        unsafe {
            ArrayMut::of_items::<T>(self.device.location(), self.address(), self.len as usize)
        }
    }
}

fn bytes_of<T>(count: u32) -> usize {
    count as usize * size_of::<T>()
}

/// Zeros in the host's memory, or the error for too little of it.
pub fn host_zeros<T: Pod>(count: usize) -> Result<Vec<T>, DeviceError> {
    bytemuck::try_zeroed_vec(count).map_err(|()| DeviceError::HostMemory(count * size_of::<T>()))
}
