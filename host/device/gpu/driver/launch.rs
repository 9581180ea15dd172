//! Launches kernels by name. Each takes one struct and a count.

use super::error::{GpuError, check};
use super::session::Session;
use cust::sys;
use std::ptr;

impl Session {
    /// Queues `kernel(*params, count)` and returns at once. With no blocks it is only loaded.
    ///
    /// # Safety
    /// `params` has the kernel's type, or is its bytes, and the launch meets the kernel's
    /// conditions. Its pointers are into allocations of this session.
    pub unsafe fn launch<Params: ?Sized>(
        &self,
        kernel: &str,
        blocks: u32,
        threads_per_block: u32,
        params: &Params,
        count: u32,
    ) -> Result<(), GpuError> {
        let mut state = self.enter()?;
        let kernel = state.kernel(kernel)?;
        let (taken, given) = (kernel.params_size, size_of_val(params));
        if taken != given {
            return Err(GpuError::BadKernel {
                kernel: kernel.name.to_string(),
                cause: format!(
                    "it takes {taken} bytes, not {given}; is the PTX of another version?"
                ),
            });
        }
        if blocks == 0 {
            return Ok(());
        }
        let mut arguments = [
            ptr::from_ref(params).cast_mut().cast(),
            ptr::from_ref(&count).cast_mut().cast(),
        ];
        let (stream, arguments) = (state.stream.as_inner(), arguments.as_mut_ptr());
        // SAFETY: the driver copies both arguments now, and they have the sizes that it reads.
        let result = check(unsafe {
            sys::cuLaunchKernel(
                kernel.function,
                blocks,
                1,
                1,
                threads_per_block,
                1,
                1,
                0,
                stream,
                arguments,
                ptr::null_mut(),
            )
        });
        // First, because under a debugger a launch reports its own kernel's fault.
        if !state.in_flight.contains(&kernel.name) {
            state.in_flight.push(kernel.name);
        }
        state.outcome("launch a kernel", result)?;
        if state.waits_for_each {
            state.synchronize()?;
        }
        Ok(())
    }

    /// How many blocks of a kernel one multiprocessor runs at once.
    pub fn resident_blocks(&self, kernel: &str, threads_per_block: u32) -> Result<u32, GpuError> {
        let mut state = self.enter()?;
        let function = state.kernel(kernel)?.function;
        let (mut blocks, threads) = (0, threads_per_block.cast_signed());
        // SAFETY: the function is loaded, and the call writes one integer.
        let result = check(unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function, threads, 0)
        });
        state.outcome("measure occupancy", result)?;
        Ok(blocks.unsigned_abs())
    }
}
