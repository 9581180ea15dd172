//! A `libcuda.so.1` that computes nothing and fails as `STAND_IN_DRIVER` says. Tests compile it on
//! its own, to reach error paths without a broken machine. No kernel's result comes from it.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type Handle = usize;

/// The handle of every ray query kernel.
const QUERY: Handle = 2;

static LAUNCHED: AtomicBool = AtomicBool::new(false);
static FAULTED: AtomicBool = AtomicBool::new(false);

fn is(mode: &str) -> bool {
    std::env::var("STAND_IN_DRIVER").is_ok_and(|value| value == mode)
}

fn fail_if(mode: &str, code: u32) -> u32 {
    if is(mode) { code } else { 0 }
}

/// The result of a call that gives the GPU work.
fn work() -> u32 {
    if FAULTED.load(Relaxed) {
        eprintln!("stand-in: used after a fault");
        return fault();
    }
    0
}

/// The result of a call that waits for the GPU.
fn wait() -> u32 {
    FAULTED.fetch_or((is("fault") || is("query-fault")) && LAUNCHED.load(Relaxed), Relaxed);
    if FAULTED.load(Relaxed) { fault() } else { 0 }
}

fn fault() -> u32 {
    std::env::var("STAND_IN_FAULT").map_or(700, |code| code.parse().unwrap())
}

fn set<T>(place: *mut T, value: T) -> u32 {
    unsafe { place.write(value) };
    0
}

fn copy_text(text: &CStr, to: *mut c_char) -> u32 {
    unsafe { to.copy_from(text.as_ptr(), text.count_bytes() + 1) };
    0
}

/// Arguments after those that are named are ignored, which C's calling convention allows.
macro_rules! driver {
    ($($name:ident($($argument:ident: $type:ty),*) => $result:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> u32 {
            $result
        }
    )*};
}

driver! {
    cuDriverGetVersion(version: *mut u32) => {
        set(version, if is("old-driver") { 11_040 } else { 12_040 }) + fail_if("stub", 34)
    };
    cuInit() => fail_if("no-device", 100) + fail_if("mismatch", 803) + fail_if("no-mps", 805);
    cuGetErrorName(code: u32, name: *mut *const c_char) => set(name, match code {
        2 => c"CUDA_ERROR_OUT_OF_MEMORY",
        46 => c"CUDA_ERROR_DEVICE_UNAVAILABLE",
        218 => c"CUDA_ERROR_INVALID_PTX",
        700 => c"CUDA_ERROR_ILLEGAL_ADDRESS",
        803 => c"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
        805 => c"CUDA_ERROR_MPS_CONNECTION_FAILED",
        _ => return 1,
    }.as_ptr());

    cuDeviceGetCount(count: *mut i32) => set(count, 2);
    cuDeviceGet(device: *mut i32, ordinal: i32) => set(device, ordinal);
    cuDeviceGetName(name: *mut c_char) => copy_text(c"Stand-in", name);
    cuDeviceTotalMem_v2(bytes: *mut usize) => set(bytes, 8 << 30);
    // 75 and 76 are the two numbers of the compute capability.
    cuDeviceGetAttribute(value: *mut i32, attribute: u32) => set(value, match attribute {
        75 if is("old-card") => 5,
        75 if is("hopper") || is("only-ptx") => 9,
        75 => 7,
        76 if is("hopper") || is("only-ptx") => 0,
        _ => 2,
    });
    cuDevicePrimaryCtxRetain(context: *mut Handle, ordinal: i32) => {
        set(context, 1) + fail_if("full", 2) + fail_if("held", 46) + if ordinal == 0 { fail_if("first-full", 2) } else { 0 }
    };
    cuDevicePrimaryCtxRelease_v2() => 0;
    cuCtxGetCurrent(context: *mut Handle) => set(context, 0);
    cuCtxSetCurrent() => 0;
    cuCtxSynchronize() => wait();

    cuStreamCreateWithPriority(stream: *mut Handle) => set(stream, 1);
    cuStreamDestroy_v2() => 0;
    cuStreamSynchronize() => wait();
    cuEventCreate(event: *mut Handle) => set(event, 1) + work();
    cuEventRecord() => work();
    cuEventElapsedTime(milliseconds: *mut f32) => set(milliseconds, 1.0);
    cuEventDestroy_v2() => 0;

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) => set(free, 100) + set(total, 8 << 30);
    cuMemAlloc_v2(address: *mut u64, bytes: usize) => {
        set(address, 256) + work() + if bytes > 100 { fail_if("little-memory", 2) } else { 0 }
    };
    cuMemFree_v2() => 0;
    // Like an old GPU, it has no pools.
    cuMemPoolCreate() => 801;
    cuMemHostAlloc(pointer: *mut *mut u128, bytes: usize) => set(pointer, vec![0; bytes.div_ceil(16)].leak().as_mut_ptr());
    cuMemFreeHost() => 0;
    cuMemcpyHtoDAsync_v2() => work();
    cuMemcpyDtoHAsync_v2() => work();
    cuMemcpyDtoDAsync_v2() => work();
    cuMemsetD8Async() => work();

    cuModuleLoadDataEx(module: *mut Handle, image: *const [u8; 4], count: usize, keys: *const u32, values: *const usize) => {
        let is_machine_code = unsafe { *image } == *b"\x7fELF";
        if is("hopper") || is("only-ptx") {
            eprintln!("stand-in: {}", if is_machine_code { "machine code" } else { "PTX" });
        }
        for option in 0..count as u32 as usize {
            match unsafe { (*keys.add(option), *values.add(option)) } {
                (5, log) => _ = copy_text(c"ptxas fatal: the stand-in refuses", log as _),
                (7, level) => eprintln!("stand-in: JIT level {level}"),
                _ => {}
            }
        }
        set(module, 1) + work() + fail_if("jit", 218) + fail_if("no-room", 2) + if is_machine_code { fail_if("only-ptx", 209) } else { 0 }
    };
    cuModuleUnload() => 0;
    cuModuleGetFunction(function: *mut Handle, _module: Handle, name: *const c_char) => {
        let is_query = unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"query_");
        set(function, if is_query { QUERY } else { 1 })
    };
    cuFuncGetAttribute(value: *mut i32) => set(value, 0);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32) => set(blocks, 1);
    cuLaunchKernel(function: Handle) => {
        LAUNCHED.store(!is("query-fault") || function == QUERY, Relaxed);
        work()
    };
}
