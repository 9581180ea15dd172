//! How a checked kernel tells which index was out of range.
//!
//! A fault takes the GPU's memory with it, so the kernel writes to a word of the host's.

use super::error::{Code, check};
use cust::memory::CopyDestination;
use cust::module::Module;
use cust::sys;
use std::ffi::CStr;
use std::ptr;
use std::sync::OnceLock;

/// The variable of the kernels' `slice.rs` that holds the word's address.
const VARIABLE: &CStr = c"GRIDRAY_RANGE_NOTE";
/// Index 0 of a buffer of 1, which is in range.
const NOTHING: u64 = 1;

/// A word of pinned memory. It has the same address on the host and on the GPU.
pub(super) struct RangeNote(*mut u64);

// SAFETY: the word belongs to a context, not to a thread.
unsafe impl Send for RangeNote {}
// SAFETY: the host only reads it.
unsafe impl Sync for RangeNote {}

pub(super) fn is_used_by(ptx: &str) -> bool {
    ptx.contains(&*VARIABLE.to_string_lossy())
}

impl RangeNote {
    /// Gives a module of checked kernels the address of the context's word, which is made if need be.
    pub(super) fn connect(note: &OnceLock<Self>, module: &Module) -> Result<(), Code> {
        if note.get().is_none() {
            let (mut word, flags) = (ptr::null_mut(), sys::CU_MEMHOSTALLOC_DEVICEMAP);
            // SAFETY: the call writes the address of a new word, which is then ours to write.
            unsafe {
                check(sys::cuMemHostAlloc(&mut word, size_of::<u64>(), flags))?;
                word.cast::<u64>().write(NOTHING);
            }
            note.get_or_init(|| Self(word.cast()));
        }
        let address = note.get().expect("it was just set").0 as u64;
        module.get_global::<u64>(VARIABLE)?.copy_from(&address)?;
        // SAFETY: it has no conditions. The copy is on none of our streams, so it must end first.
        check(unsafe { sys::cuCtxSynchronize() })
    }

    pub(super) fn read(&self) -> Option<String> {
        // SAFETY: the word lives as long as `self`.
        let word = unsafe { self.0.read_volatile() };
        let (index, len) = (word >> 32, word as u32);
        (word != NOTHING).then(|| format!("index {index} is out of range for a buffer of {len}"))
    }
}

impl Drop for RangeNote {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemHostAlloc`, and its context's streams have ended.
        unsafe { sys::cuMemFreeHost(self.0.cast()) };
    }
}
