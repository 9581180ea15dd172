//! The probes' entries.
//!
//! Each must be launched in blocks of [`BLOCK_SIZE`], with `count` operands at `params.input`
//! and room at `params.output` for the results that it describes.

use super::{BLOCK_SIZE, OPERATIONS, Operands, Params, WARP_RESULTS, evaluate};
use crate::entry::intrinsics::{
    ALL_LANES, active_mask, ballot, block_barrier, lane_id, load_read_only, permute_bytes, shuffle,
};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use cuda_std::{kernel, shared_array, thread};

/// This thread's index and operands, unless it lies past the end.
#[inline(always)]
unsafe fn work(params: &Params, count: u32) -> Option<(usize, Operands)> {
    let index = thread::index_1d() as usize;
    // SAFETY: there are `count` operands, and no probe writes them.
    (index < count as usize).then(|| (index, unsafe { load_read_only(params.input.add(index)) }))
}

/// Writes each thread's result of every operation.
#[kernel]
pub unsafe fn probe_arithmetic(params: &Params, count: u32) {
    // SAFETY: each thread writes its own row of the output.
    unsafe {
        if let Some((index, operands)) = work(params, count) {
            let mut next = params.output.add(index * OPERATIONS.len());
            evaluate(operands, |bits| {
                next.write(bits);
                next = next.add(1);
            });
        }
    }
}

/// Writes one word for each thread, from a parameter and from loads of every width.
#[kernel]
pub unsafe fn probe_memory(params: &Params, count: u32) {
    // SAFETY: all loads lie within this thread's operands, and it writes its own word.
    unsafe {
        if let Some((index, operands)) = work(params, count) {
            let own = params.input.add(index);
            let sum = u64::from(params.table[operands.a as usize % params.table.len()])
                + u64::from(load_read_only(own.cast::<u8>()))
                + u64::from(load_read_only(own.cast::<u16>()))
                + u64::from(load_read_only(own.cast::<[u32; 3]>())[2]);
            let mixed = sum ^ load_read_only(own.cast::<u64>()) ^ (*own).b.rotate_left(1);
            params.output.add(index).write(mixed);
        }
    }
}

/// Folds all `a` into ten words: sum, maximum, minimum, union
/// and a sum by compare-and-swap, first in 64 bits and then in 32.
#[kernel]
pub unsafe fn probe_atomics(params: &Params, count: u32) {
    macro_rules! fold {
        ($atomic:ty, $first:expr, $value:expr) => {{
            let word = |n: usize| {
                // SAFETY: the output has ten words, which are only accessed atomically.
                unsafe { <$atomic>::from_ptr(params.output.add($first + n).cast()) }
            };
            word(0).fetch_add($value, Relaxed);
            word(1).fetch_max($value, Relaxed);
            word(2).fetch_min($value, Relaxed);
            word(3).fetch_or($value, Relaxed);
            word(4).update(Relaxed, Relaxed, |sum| sum.wrapping_add($value));
        }};
    }
    // SAFETY: the launch supplies the operands.
    if let Some((_, operands)) = unsafe { work(params, count) } {
        fold!(AtomicU64, 0, operands.a);
        fold!(AtomicU32, 5, operands.a as u32);
    }
}

/// Writes [`WARP_RESULTS`] words for each thread. `count` is a multiple of the block size.
#[kernel]
pub unsafe fn probe_warp(params: Params, count: u32) {
    // SAFETY: whole warps run this without branching, and each thread writes its own row.
    unsafe {
        if let Some((index, Operands { a, b })) = work(&params, count) {
            let results: [u32; WARP_RESULTS] = [
                lane_id(),
                (active_mask() >> lane_id()) & 1,
                ballot(ALL_LANES, a & 1 == 1),
                shuffle(ALL_LANES, a as u32, b as u32 % 32),
                shuffle(ALL_LANES, a as f32, 31 - lane_id()).to_bits(),
                permute_bytes(a as u32, (a >> 32) as u32, b as u32 & 0x7777),
            ];
            let rows = params.output.cast::<[u64; WARP_RESULTS]>();
            rows.add(index).write(results.map(u64::from));
        }
    }
}

/// Writes each block's `a` in reverse. `count` is a multiple of the block size.
#[kernel]
pub unsafe fn probe_shared(params: &Params, count: u32) {
    let shared = shared_array![u64; BLOCK_SIZE as usize];
    let thread = thread::thread_idx_x() as usize;
    // SAFETY: whole blocks reach the barrier, which parts the writes from the reads.
    unsafe {
        if let Some((index, operands)) = work(params, count) {
            shared.add(thread).write(operands.a);
            block_barrier();
            let opposite = shared.add(BLOCK_SIZE as usize - 1 - thread).read();
            params.output.add(index).write(opposite);
        }
    }
}

/// Writes `table[count]`, and so panics if `count` is out of range.
#[kernel]
pub unsafe fn probe_panic(params: &Params, count: u32) {
    if thread::index_1d() == 0 {
        // SAFETY: one thread writes one word.
        unsafe { params.output.write(params.table[count as usize].into()) }
    }
}
