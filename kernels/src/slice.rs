//! How kernels see device memory: a pointer and a length.
//!
//! Indices are checked on the CPU, and on the GPU with the `checked` feature.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytemuck::Pod;

#[cfg(target_os = "cuda")]
pub(crate) use crate::entry::intrinsics::load_read_only;
#[cfg(not(target_os = "cuda"))]
pub(crate) use core::ptr::read as load_read_only;

const CHECKED: bool = cfg!(any(not(target_os = "cuda"), feature = "checked"));

/// An array that no thread writes while the kernel runs.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Slice<'a, T> {
    start: *const T,
    len: u32,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: a view only copies plain data in and out, under the contracts of its constructors.
unsafe impl<T: Copy> Sync for Slice<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Copy> Send for Slice<'_, T> {}

impl<'a, T: Copy> Slice<'a, T> {
    /// Views `len` elements at `address`.
    ///
    /// # Safety
    /// They must be aligned, valid and unchanged for `'a` on the device that uses the view.
    pub unsafe fn from_address(address: u64, len: u32) -> Self {
        Self {
            start: address as *const T,
            len,
            borrow: PhantomData,
        }
    }

    /// Views host memory, for code that runs on the CPU.
    pub fn from_slice(slice: &'a [T]) -> Self {
        let len = u32::try_from(slice.len()).unwrap_or(u32::MAX);
        Self {
            start: slice.as_ptr(),
            len,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        // SAFETY: `element` is in bounds, and nothing writes to a view.
        unsafe { load_read_only(self.element(index)) }
    }

    /// The elements from `index` on, in one load. They must be aligned for a `U`.
    #[inline(always)]
    pub fn get_as<U: Pod>(&self, index: u32) -> U
    where
        T: Pod,
    {
        // SAFETY: as for `get`, and any bytes make a `U`.
        unsafe { load_read_only(self.elements(index)) }
    }

    /// A large record, of which only the fields that are used get loaded.
    #[inline(always)]
    pub fn at(&self, index: u32) -> &'a T {
        // SAFETY: as above.
        unsafe { &*self.element(index) }
    }

    /// All but the first `count` elements.
    #[inline(always)]
    pub fn skip(self, count: u32) -> Self {
        let count = count.min(self.len);
        Self {
            start: self.start.wrapping_add(count as usize),
            len: self.len - count,
            ..self
        }
    }

    #[inline(always)]
    fn element(&self, index: u32) -> *mut T {
        if CHECKED && index >= self.len {
            out_of_range(index, self.len);
        }
        self.start.wrapping_add(index as usize).cast_mut()
    }

    #[inline(always)]
    fn elements<U>(&self, index: u32) -> *mut U {
        let start = self.element(index).cast::<U>();
        if CHECKED {
            self.element(index + (size_of::<U>() / size_of::<T>()) as u32 - 1);
            assert!(start.is_aligned());
        }
        start
    }
}

/// An array that threads write. A kernel gives each element to one thread, or uses atomics.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct SliceMut<'a, T>(Slice<'a, T>);

impl<T: Copy> SliceMut<'_, T> {
    pub const EMPTY: Self = Self(Slice {
        start: core::ptr::null(),
        len: 0,
        borrow: PhantomData,
    });

    /// Views `len` elements at `address` for writing.
    ///
    /// # Safety
    /// They must be aligned and valid on the device that uses them, nothing else may touch them
    /// while a kernel runs, and its threads must share no element but through the atomic methods.
    pub unsafe fn from_address(address: u64, len: u32) -> Self {
        // SAFETY: the inner view is used only for its bounds check.
        Self(unsafe { Slice::from_address(address, len) })
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.0.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        // SAFETY: in bounds, and no other thread writes this element.
        unsafe { self.0.element(index).read() }
    }

    #[inline(always)]
    pub fn pointer(&self, index: u32) -> *mut T {
        self.0.element(index)
    }

    #[inline(always)]
    pub fn set(&self, index: u32, value: T) {
        // SAFETY: in bounds, and no other thread touches this element.
        unsafe { self.0.element(index).write(value) }
    }

    /// Sets the elements from `index` on, in one store. They must be aligned for a `U`.
    #[inline(always)]
    pub fn set_as<U: Pod>(&self, index: u32, value: U)
    where
        T: Pod,
    {
        // SAFETY: as above, and any bytes make a `T`.
        unsafe { self.0.elements::<U>(index).write(value) }
    }
}

macro_rules! atomics {
    ($type:ty, $atomic:ty) => {
        impl SliceMut<'_, $type> {
            #[inline(always)]
            fn atomic(&self, index: u32) -> &$atomic {
                // SAFETY: in bounds and aligned, and every thread reaches this element atomically.
                unsafe { <$atomic>::from_ptr(self.0.element(index)) }
            }

            /// Adds atomically, wrapping around, and returns the value before.
            #[inline(always)]
            pub fn fetch_add(&self, index: u32, amount: $type) -> $type {
                self.atomic(index).fetch_add(amount, Relaxed)
            }

            /// Raises the element to at least `value`, atomically.
            #[inline(always)]
            pub fn raise_to(&self, index: u32, value: $type) {
                // Most calls change nothing, and a load is far cheaper than a contended update.
                if self.atomic(index).load(Relaxed) < value {
                    self.atomic(index).fetch_max(value, Relaxed);
                }
            }
        }
    };
}

atomics!(u32, AtomicU32);
atomics!(u64, AtomicU64);

impl SliceMut<'_, u32> {
    /// Adds 1 atomically to the element at `index`, or else to the next, and returns the value before.
    ///
    /// All lanes of a warp must give the same index. They then add together, which the assembler arranges by itself
    /// only where it can prove that.
    #[inline(always)]
    pub fn count_either(&self, index: u32, takes_next: bool) -> u32 {
        let index = index + u32::from(takes_next);
        #[cfg(target_os = "cuda")]
        // SAFETY: the lanes of the mask are here together, and one of them is this lane's first peer.
        unsafe {
            use crate::entry::intrinsics::{ALL_LANES, active_mask, ballot, lane_id, shuffle};

            let mask = active_mask();
            let peers = ballot(mask, takes_next) ^ if takes_next { 0 } else { mask };
            let before = (peers & !(ALL_LANES << lane_id())).count_ones();
            let first = if before == 0 {
                self.fetch_add(index, peers.count_ones())
            } else {
                0
            };
            before + shuffle(mask, first, peers.trailing_zeros())
        }
        #[cfg(not(target_os = "cuda"))]
        self.fetch_add(index, 1)
    }
}

/// The address of a word of host memory, which outlives a fault. The host sets it by this name.
#[cfg(all(target_os = "cuda", feature = "checked"))]
#[unsafe(no_mangle)]
static mut GRIDRAY_RANGE_NOTE: *mut u64 = core::ptr::null_mut();

#[cold]
#[inline(never)]
fn out_of_range(index: u32, len: u32) -> ! {
    // A GPU's panic has no message. One store keeps the two numbers of one thread together.
    #[cfg(all(target_os = "cuda", feature = "checked"))]
    // SAFETY: the host sets the address before any launch, and keeps the word alive.
    unsafe {
        let note = (&raw const GRIDRAY_RANGE_NOTE).read_volatile();
        note.write_volatile(u64::from(index) << 32 | u64::from(len));
        cuda_std::thread::system_fence();
    }
    panic!("index {index} is out of range for a buffer of {len}")
}
