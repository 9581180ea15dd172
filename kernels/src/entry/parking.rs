//! Keeping a thread's long-lived values in shared memory while it needs its registers for something else.
//!
//! The assembler would spill them by itself, but every spill is written through to the L2 cache.

/// The threads in a block of any step or tracer.
pub const BLOCK_SIZE: u32 = 128;

/// Calls `work` on a copy of `value`, which on a GPU lies in shared memory. `work` must park nothing itself.
#[inline(always)]
pub(crate) fn parked<T: Copy, R>(value: T, work: impl FnOnce(&mut T) -> R) -> R {
    #[cfg(target_os = "cuda")]
    {
        /// With an odd length, the lanes that load together use different banks.
        type Place = [crate::math::Float4; 9];
        const { assert!(size_of::<T>() <= size_of::<Place>() && align_of::<T>() <= align_of::<Place>()) };
        let places = cuda_std::shared_array![Place; BLOCK_SIZE as usize];
        // SAFETY: each thread has a place of its own that fits a `T`, and one value there at a time.
        unsafe {
            let place = places
                .add(cuda_std::thread::thread_idx_x() as usize)
                .cast::<T>();
            place.write(value);
            forget_parked();
            work(&mut *place)
        }
    }
    #[cfg(not(target_os = "cuda"))]
    work(&mut { value })
}

/// Has the parked value read from memory after this, so that no register holds any of it before.
#[inline(always)]
pub(crate) fn forget_parked() {
    // SAFETY: it does nothing.
    #[cfg(target_os = "cuda")]
    unsafe {
        core::arch::asm!("", options(nostack))
    };
}
