//! The reference device: the same kernels on rayon's threads.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gridray_kernels::entry::Kernel;
use gridray_kernels::math::Float4;
use rayon::prelude::*;

use super::{Device, DeviceError, Memory};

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

    fn is_gpu(&self) -> bool {
        false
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
            start: address - words.as_ptr() as usize,
            address,
            words,
        }))
    }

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
    words: Vec<u64>,
    /// The first aligned byte, as an offset and as an address.
    start: usize,
    address: usize,
}

impl HostMemory {
    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.start..]
    }

    fn first_bytes(&mut self, count: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.start..][..count]
    }
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.address as u64
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<(), DeviceError> {
        self.first_bytes(bytes.len()).copy_from_slice(bytes);
        Ok(())
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<(), DeviceError> {
        bytes.copy_from_slice(&self.bytes()[offset..][..bytes.len()]);
        Ok(())
    }

    fn zero(&mut self, bytes: usize) -> Result<(), DeviceError> {
        self.first_bytes(bytes).fill(0);
        Ok(())
    }

    fn copy_from(&mut self, source: &dyn Memory, bytes: usize) -> Result<(), DeviceError> {
        let source: &Self = (source as &dyn Any)
            .downcast_ref()
            .expect("memory of the same device");
        self.upload(&source.bytes()[..bytes])
    }
}
