//! Allocating a GPU's memory, and pinned memory on the host.

use std::ptr;
use std::sync::Arc;

use cust::sys;

use super::context::CudaContext;
use super::error::{Code, GpuError, check};
use super::stream::CudaStream;
use crate::device::{DeviceError, Memory};

/// Larger allocations go straight to the driver, so that other libraries get them back at once.
const MOST_POOLED_BYTES: usize = 256 << 20;
/// The pool holds on to this much of what was freed.
const KEPT_BYTES: u64 = 1 << 30;

/// Allocates and frees in the order of one stream, from a pool, so that neither has to wait.
pub struct Allocator {
    pub stream: CudaStream,
    /// `None` on a GPU that has no pools.
    pool: Option<usize>,
}

/// Bytes on a GPU, aligned to 256.
pub struct Allocation {
    allocator: Arc<Allocator>,
    address: u64,
    is_pooled: bool,
}

impl Allocator {
    pub fn new(stream: CudaStream) -> Result<Self, GpuError> {
        let _current = stream.context.enter()?;
        let properties = sys::CUmemPoolProps {
            allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            handleTypes: sys::CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE,
            location: sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: stream.context.info.ordinal.cast_signed(),
            },
            win32SecurityAttributes: ptr::null_mut(),
            reserved: [0; 64],
        };
        let (mut pool, mut kept) = (ptr::null_mut(), KEPT_BYTES);
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        // SAFETY: the first call writes one handle, and the second reads a u64.
        let made = unsafe {
            check(sys::cuMemPoolCreate(&mut pool, &properties)).map(|()| {
                sys::cuMemPoolSetAttribute(pool, threshold, ptr::from_mut(&mut kept).cast())
            })
        };
        Ok(Self {
            pool: made.ok().map(|_| pool as usize),
            stream,
        })
    }

    /// Allocates `bytes` of any value.
    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Allocation, GpuError> {
        let (context, stream) = (&self.stream.context, self.stream.handle());
        let _current = context.enter()?;
        // The driver refuses a size of 0.
        let (size, mut address) = (bytes.max(1), 0);
        let pool = self.pool.map(|pool| pool as sys::CUmemoryPool);
        let is_pooled = pool
            .filter(|_| size <= MOST_POOLED_BYTES)
            .is_some_and(|pool| {
                // SAFETY: it writes one address.
                check(unsafe { sys::cuMemAllocFromPoolAsync(&mut address, size, pool, stream) })
                    .is_ok()
            });
        if !is_pooled {
            // SAFETY: it writes one address.
            let mut direct = || check(unsafe { sys::cuMemAlloc_v2(&mut address, size) });
            let mut result = direct();
            if let (Err(Code::OUT_OF_MEMORY), Some(pool)) = (result, pool) {
                self.stream.wait()?;
                // SAFETY: the pool is alive, and only its unused memory goes.
                unsafe { sys::cuMemPoolTrimTo(pool, 0) };
                result = direct();
            }
            if result == Err(Code::OUT_OF_MEMORY) {
                let free = context.free_memory()?;
                return Err(GpuError::OutOfMemory {
                    needed: bytes,
                    free,
                });
            }
            context.outcome("allocate memory", result)?;
        }
        Ok(Allocation {
            allocator: Arc::clone(self),
            address,
            is_pooled,
        })
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        self.address
    }
}

// In a drop nobody would hear of a fault, so it is left for the next call to meet.
impl Drop for Allocation {
    fn drop(&mut self) {
        let stream = &self.allocator.stream;
        let Ok(_current) = stream.context.enter() else {
            return;
        };
        // SAFETY: the address came from the matching call, and is freed after the stream's work.
        unsafe {
            if self.is_pooled {
                sys::cuMemFreeAsync(self.address, stream.handle());
            } else if check(sys::cuStreamSynchronize(stream.handle())).is_ok() {
                sys::cuMemFree_v2(self.address);
            }
        }
    }
}

impl Drop for Allocator {
    fn drop(&mut self) {
        if let (Some(pool), Ok(_current)) = (self.pool, self.stream.context.enter()) {
            // SAFETY: every allocation is freed, and the driver waits for those frees.
            unsafe { sys::cuMemPoolDestroy(pool as sys::CUmemoryPool) };
        }
    }
}

/// Page-locked host memory.
pub struct Pinned {
    context: Arc<CudaContext>,
    address: u64,
}

impl Pinned {
    pub fn new(context: &Arc<CudaContext>, bytes: usize) -> Result<Self, DeviceError> {
        let (_current, mut pointer) = (context.enter()?, ptr::null_mut());
        // SAFETY: it writes one pointer.
        match check(unsafe { sys::cuMemHostAlloc(&mut pointer, bytes.max(1), 0) }) {
            Err(Code::OUT_OF_MEMORY) => return Err(DeviceError::HostMemory(bytes)),
            result => context.outcome("allocate host memory", result)?,
        }
        Ok(Self {
            context: Arc::clone(context),
            address: pointer as u64,
        })
    }
}

impl Memory for Pinned {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: it came from `cuMemHostAlloc`, and its owner has waited for its copies.
            unsafe { sys::cuMemFreeHost(self.address as _) };
        }
    }
}
