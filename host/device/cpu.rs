//! The reference device: the same kernels on rayon's threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gridray_kernels::entry::Kernel;
use gridray_kernels::math::Float4;
use rayon::prelude::*;

use super::{Device, DeviceError, Location, Memory, Stream, Transfer};

pub struct Cpu {
    name: String,
}

/// The CPU, with the threads of the current rayon pool.
pub fn open() -> Arc<dyn Device> {
    let threads = rayon::current_num_threads();
    Arc::new(Cpu {
        name: format!(
            "cpu ({threads} thread{})",
            if threads == 1 { "" } else { "s" }
        ),
    })
}

impl Device for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn location(&self) -> Location {
        Location::Host
    }

    fn batch_size(&self) -> u32 {
        (rayon::current_num_threads() as u32).max(4) << 14
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        // Words, not `Float4`s, because only then does the allocator hand out untouched pages.
        let words = bytemuck::try_zeroed_vec((bytes + ALIGNMENT).div_ceil(size_of::<u64>()));
        let mut words = words.map_err(|()| DeviceError::HostMemory(bytes))?;
        let address = (words.as_mut_ptr() as usize).next_multiple_of(ALIGNMENT);
        Ok(Box::new(HostMemory {
            address,
            _words: words,
        }))
    }

    fn stream(&self) -> &dyn Stream {
        &Immediate
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, DeviceError> {
        Ok(Box::new(Immediate))
    }
}

/// The CPU's stream, whose work is done by the time each call returns.
pub struct Immediate;

impl Stream for Immediate {
    fn launch(&self, kernel: &dyn Kernel, threads: u32) -> Result<(), DeviceError> {
        // Whole 8 × 8 squares of pixels, and enough pieces to share out uneven work.
        let piece = (threads / (64 * rayon::current_num_threads() as u32))
            .clamp(64, 4096)
            .next_multiple_of(64);
        (0..threads.div_ceil(piece))
            .into_par_iter()
            .with_max_len(1)
            .for_each(|index| {
                kernel
                    .run_on_cpu(index * piece..(index * piece).saturating_add(piece).min(threads));
            });
        Ok(())
    }

    unsafe fn copy(
        &self,
        _: Transfer,
        to: u64,
        from: u64,
        bytes: usize,
    ) -> Result<(), DeviceError> {
        // SAFETY: the caller's promise.
        unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<(), DeviceError> {
        // SAFETY: the caller's promise.
        unsafe { (address as *mut u8).write_bytes(0, bytes) };
        Ok(())
    }

    fn synchronize(&self) -> Result<(), DeviceError> {
        Ok(())
    }

    fn time(
        &self,
        work: &mut dyn FnMut() -> Result<(), DeviceError>,
    ) -> Result<Duration, DeviceError> {
        let start = Instant::now();
        work()?;
        Ok(start.elapsed())
    }
}

const ALIGNMENT: usize = align_of::<Float4>();

struct HostMemory {
    _words: Vec<u64>,
    /// That of the first aligned byte.
    address: usize,
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.address as u64
    }
}
