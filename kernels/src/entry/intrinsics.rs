//! What only a GPU can do, beyond `cuda_std`'s `thread` and `shared_array!`.
//!
//! Warp operations are LLVM's convergent intrinsics, which no optimiser copies into the arms
//! of a branch. That holds for a function around them only once it is inlined, so mark such
//! functions `#[inline(always)]`.

use core::arch::asm;
use core::mem::MaybeUninit;

/// The threads in a warp.
pub const WARP_SIZE: u32 = 32;
/// The mask that names every lane of a warp.
pub const ALL_LANES: u32 = u32::MAX;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn read_lane_id() -> u32;
    #[link_name = "llvm.nvvm.activemask"]
    safe fn read_active_mask() -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn vote_ballot(mask: u32, predicate: bool) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle_index(mask: u32, value: u32, lane: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
    fn barrier(number: u32);
    #[link_name = "llvm.nvvm.prmt"]
    safe fn permute(low: u32, high: u32, selector: u32) -> u32;
    #[link_name = "llvm.trap"]
    safe fn trap() -> !;
}

/// Defines the functions that `cuda_std::thread` expects of the compiler.
macro_rules! supply {
    ($($name:ident $(-> $result:ty)? = $intrinsic:literal;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() $(-> $result)? {
            unsafe extern "C" {
                #[link_name = $intrinsic]
                safe fn intrinsic() $(-> $result)?;
            }
            intrinsic()
        }
    )*};
}

supply! {
    __nvvm_thread_idx_x -> u32 = "llvm.nvvm.read.ptx.sreg.tid.x";
    __nvvm_thread_idx_y -> u32 = "llvm.nvvm.read.ptx.sreg.tid.y";
    __nvvm_thread_idx_z -> u32 = "llvm.nvvm.read.ptx.sreg.tid.z";
    __nvvm_block_dim_x -> u32 = "llvm.nvvm.read.ptx.sreg.ntid.x";
    __nvvm_block_dim_y -> u32 = "llvm.nvvm.read.ptx.sreg.ntid.y";
    __nvvm_block_dim_z -> u32 = "llvm.nvvm.read.ptx.sreg.ntid.z";
    __nvvm_block_idx_x -> u32 = "llvm.nvvm.read.ptx.sreg.ctaid.x";
    __nvvm_block_idx_y -> u32 = "llvm.nvvm.read.ptx.sreg.ctaid.y";
    __nvvm_block_idx_z -> u32 = "llvm.nvvm.read.ptx.sreg.ctaid.z";
    __nvvm_grid_dim_x -> u32 = "llvm.nvvm.read.ptx.sreg.nctaid.x";
    __nvvm_grid_dim_y -> u32 = "llvm.nvvm.read.ptx.sreg.nctaid.y";
    __nvvm_grid_dim_z -> u32 = "llvm.nvvm.read.ptx.sreg.nctaid.z";
    __nvvm_warp_size -> u32 = "llvm.nvvm.read.ptx.sreg.warpsize";
    __nvvm_grid_fence = "llvm.nvvm.membar.gl";
    __nvvm_device_fence = "llvm.nvvm.membar.gl";
    __nvvm_system_fence = "llvm.nvvm.membar.sys";
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __nvvm_block_barrier() {
    // SAFETY: the caller of `thread::sync_threads` brings the whole block here.
    unsafe { block_barrier() }
}

#[unsafe(no_mangle)]
extern "C" fn __nvvm_trap() -> ! {
    trap()
}

/// Waits for the whole block, whose earlier writes are then visible to it.
///
/// # Safety
/// Every thread of the block makes this same call.
#[inline(always)]
pub unsafe fn block_barrier() {
    // SAFETY: the caller's promise.
    unsafe { barrier(0) }
}

/// This thread's place in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    read_lane_id()
}

/// The lanes that happen to run together with this one.
#[inline(always)]
pub fn active_mask() -> u32 {
    read_active_mask()
}

/// The lanes of `mask` whose `predicate` is true.
///
/// # Safety
/// `mask` names this lane, and all its lanes make this same call with the same mask.
#[inline(always)]
pub unsafe fn ballot(mask: u32, predicate: bool) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { vote_ballot(mask, predicate) }
}

/// The `value` that `lane` holds, for any type of four bytes.
///
/// # Safety
/// As for [`ballot`], and `mask` names `lane`.
#[inline(always)]
pub unsafe fn shuffle<T: bytemuck::Pod>(mask: u32, value: T, lane: u32) -> T {
    const { assert!(size_of::<T>() == 4) };
    // SAFETY: the caller's promise.
    bytemuck::cast(unsafe { shuffle_index(mask, bytemuck::cast(value), lane, WARP_SIZE - 1) })
}

/// Four of the eight bytes of `low` and `high`, each chosen by a nibble of `selector` from 0 to 7.
#[inline(always)]
pub fn permute_bytes(low: u32, high: u32, selector: u32) -> u32 {
    permute(low, high, selector)
}

/// Reads through the read-only cache, in pieces as wide as `T`'s alignment, up to 16 bytes.
///
/// # Safety
/// `source` points to a `T` in global memory (not to a parameter, a local or shared memory)
/// that nothing writes while the kernel runs.
#[inline(always)]
#[expect(clippy::pointers_in_nomem_asm_block, reason = "the memory is constant")]
pub unsafe fn load_read_only<T: Copy>(source: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    /// Fills `value` piece by piece. Pure loads let the optimiser drop unused pieces.
    macro_rules! load {
        ($piece:ty, $instruction:literal, $class:ident: $($word:ident),+) => {
            for index in 0..size_of::<T>() / size_of::<$piece>() {
                // SAFETY: a size is a multiple of the alignment, so the pieces tile a `T`.
                unsafe {
                    let ($($word,)+);
                    asm!(
                        $instruction,
                        $(out($class) $word,)+
                        in(reg64) source.cast::<$piece>().add(index),
                        options(pure, nomem, nostack),
                    );
                    value.as_mut_ptr().cast::<$piece>().add(index).write([$($word),+]);
                }
            }
        };
    }
    match align_of::<T>() {
        1 => load!([u8; 1], "ld.global.nc.u8 {}, [{}];", reg16: a),
        2 => load!([u16; 1], "ld.global.nc.u16 {}, [{}];", reg16: a),
        4 => load!([u32; 1], "ld.global.nc.b32 {}, [{}];", reg32: a),
        8 => load!([u32; 2], "ld.global.nc.v2.b32 {{{}, {}}}, [{}];", reg32: a, b),
        _ => load!([u32; 4], "ld.global.nc.v4.b32 {{{}, {}, {}, {}}}, [{}];", reg32: a, b, c, d),
    }
    // SAFETY: every byte has been copied from a `T`.
    unsafe { value.assume_init() }
}

/// `1 / x` within one ulp.
#[inline(always)]
pub fn estimate_reciprocal(x: f32) -> f32 {
    let estimate;
    // SAFETY: it only computes.
    unsafe {
        asm!("rcp.approx.ftz.f32 {}, {};", out(reg32) estimate, in(reg32) x, options(pure, nomem, nostack));
    }
    estimate
}

/// The same value, by a way that no optimiser sees through.
#[inline(always)]
pub fn opaque(value: u32) -> u32 {
    let same;
    // SAFETY: it only computes.
    unsafe {
        asm!("prmt.b32 {}, {1}, {1}, 0x7610;", out(reg32) same, in(reg32) value, options(pure, nomem, nostack));
    }
    same
}
