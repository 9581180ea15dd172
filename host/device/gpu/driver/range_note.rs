//! How a checked kernel tells which index was out of range.
//!
//! A fault takes the GPU's memory with it, so the kernel writes to a word of the host's.

use super::error::{GpuError, check};
use super::session::State;
use cust::memory::CopyDestination;
use cust::module::Module;
use cust::sys;
use std::ffi::CStr;
use std::ptr;

/// The variable of the kernels' `view.rs` that holds the word's address.
const VARIABLE: &CStr = c"GRIDRAY_RANGE_NOTE";
/// Index 0 of a buffer of 1, which is in range.
const NOTHING: u64 = 1;

/// A word of pinned memory. It has the same address on the host and on the GPU.
pub(super) struct RangeNote(*mut u64);

// SAFETY: the word belongs to a context, not to a thread.
unsafe impl Send for RangeNote {}

pub(super) fn is_used_by(ptx: &str) -> bool {
    ptx.contains(&*VARIABLE.to_string_lossy())
}

impl RangeNote {
    pub(super) fn read(&self) -> Option<String> {
        // SAFETY: the word lives as long as `self`.
        let word = unsafe { self.0.read_volatile() };
        let (index, len) = (word >> 32, word as u32);
        (word != NOTHING).then(|| format!("index {index} is out of range for a buffer of {len}"))
    }
}

impl Drop for RangeNote {
    fn drop(&mut self) {
        // SAFETY: it came from `cuMemHostAlloc`, and the session has waited for its kernels.
        unsafe { sys::cuMemFreeHost(self.0.cast()) };
    }
}

impl State {
    /// Gives a module of checked kernels the word's address. Other modules are left alone.
    pub(super) fn connect_range_note(
        &mut self,
        module: &Module,
        ptx: &str,
    ) -> Result<(), GpuError> {
        if !is_used_by(ptx) {
            return Ok(());
        }
        let address = match &self.range_note {
            Some(note) => note.0,
            None => self.allocate_range_note()?,
        };
        self.waits_for_each = true;
        let variable = module.get_global::<u64>(VARIABLE);
        let set = variable.and_then(|mut variable| variable.copy_from(&(address as u64)));
        // The copy is not on the session's stream.
        let set = set.and_then(|()| cust::context::CurrentContext::synchronize());
        self.outcome("prepare the checked kernels", set)
    }

    fn allocate_range_note(&mut self) -> Result<*mut u64, GpuError> {
        let (mut word, flags) = (ptr::null_mut(), sys::CU_MEMHOSTALLOC_DEVICEMAP);
        // SAFETY: it writes one address.
        let result = check(unsafe { sys::cuMemHostAlloc(&mut word, size_of::<u64>(), flags) });
        self.outcome("allocate host memory", result)?;
        let word = word.cast::<u64>();
        // SAFETY: the word was just allocated.
        unsafe { word.write(NOTHING) };
        self.range_note = Some(RangeNote(word));
        Ok(word)
    }
}
