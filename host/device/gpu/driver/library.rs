//! First contact with the driver's library.
//!
//! The bindings panic if it is absent, and hold its results in an enum that lacks newer codes.
//! So these calls, which fail in the most varied ways, use plain integers.

use super::error::{Code, GpuError};
use libloading::Library;
use std::ffi::{CStr, c_char};
use std::fmt;
use std::sync::LazyLock;

/// The release of CUDA that a driver supports.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct CudaVersion(u32);

/// The first release that reads the embedded PTX, whose ISA version is 8.1.
const NEEDED: CudaVersion = CudaVersion(12_010);

impl fmt::Display for CudaVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}

/// # Safety
/// `T` is the function's type in cuda.h.
unsafe fn function<T: Copy>(name: &str) -> Result<T, GpuError> {
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
        let file = if cfg!(windows) {
            "nvcuda.dll"
        } else {
            "libcuda.so.1"
        };
        // SAFETY: loading NVIDIA's driver has no conditions.
        unsafe { Library::new(file) }.ok()
    });
    let library = LIBRARY.as_ref().ok_or(GpuError::NoDriver)?;
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    let symbol = unsafe { library.get::<T>(name) };
    symbol
        .map(|symbol| *symbol)
        .map_err(|_| GpuError::BrokenDriver {
            cause: format!("it lacks {name}"),
        })
}

/// The newest CUDA that the installed driver supports.
pub fn driver_version() -> Result<CudaVersion, GpuError> {
    type GetVersion = unsafe extern "C" fn(*mut u32) -> u32;
    let mut version = 0;
    // SAFETY: this is the function's type, and it writes one integer.
    started(unsafe { function::<GetVersion>("cuDriverGetVersion")?(&mut version) })?;
    Ok(CudaVersion(version))
}

/// Starts the driver, if it is there and new enough. Only then may `cust` be called.
pub(super) fn start() -> Result<(), GpuError> {
    let found = driver_version()?;
    if found < NEEDED {
        return Err(GpuError::OldDriver {
            found,
            needed: NEEDED,
        });
    }
    // SAFETY: this is the function's type, and it may be called any number of times.
    started(unsafe { function::<unsafe extern "C" fn(u32) -> u32>("cuInit")?(0) })
}

fn started(result: u32) -> Result<(), GpuError> {
    match Code(result) {
        Code(0) => Ok(()),
        Code::STUB_LIBRARY => Err(GpuError::NoDriver),
        Code::NO_DEVICE => Err(GpuError::NoDevice),
        code => Err(GpuError::BrokenDriver { cause: code.name() }),
    }
}

/// Such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
pub(super) fn error_name(code: u32) -> String {
    type GetName = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
    let mut name = std::ptr::null();
    // SAFETY: this is the function's type, and on success it gives a static C string.
    unsafe {
        match function::<GetName>("cuGetErrorName") {
            Ok(get) if get(code, &mut name) == 0 && !name.is_null() => {
                CStr::from_ptr(name).to_string_lossy().into_owned()
            }
            _ => format!("CUDA error {code}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::ptx;
    use super::*;

    #[test]
    fn the_stated_requirements_are_those_of_the_embedded_ptx() {
        assert_eq!((ptx::TARGET, ptx::ISA_VERSION), ("sm_60", "8.1"));
        assert!(ptx::NVVM_VERSION.starts_with(&format!("{NEEDED}.")));
    }
}
