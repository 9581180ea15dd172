//! What can go wrong with a GPU, and what to do about it.

use std::ffi::CStr;
use std::fmt;

use cust::error::CudaError;
use cust::sys::{self, CUresult};

/// Why a GPU could not be used.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("no NVIDIA driver was found; install release 530 or later")]
    NoDriver,
    #[error(
        "the NVIDIA driver supports CUDA {found}, and the kernels need {needed}; \
         update it to release 530 or later"
    )]
    OldDriver {
        found: CudaVersion,
        needed: CudaVersion,
    },
    #[error(
        "the NVIDIA driver did not start ({cause}); check that nvidia-smi works, and restart \
         the machine if the driver was just updated"
    )]
    BrokenDriver { cause: String },
    #[error(
        "{name} has compute capability {major}.{minor}, and the kernels need 6.0; \
         use a newer GPU"
    )]
    OldCard {
        name: String,
        major: u32,
        minor: u32,
    },
    #[error("the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES")]
    NoDevice,
    #[error(
        "there is no gpu:{ordinal}; choose {}, as `gridray doctor` lists",
        if *.last == 0 { "gpu:0".to_owned() } else { format!("from gpu:0 to gpu:{}", .last) }
    )]
    BadOrdinal { ordinal: u32, last: u32 },
    #[error(
        "cannot open gpu:{ordinal} ({cause}); see in nvidia-smi whether another program holds it \
         or fills its memory"
    )]
    CannotOpen { ordinal: u32, cause: String },
    #[error("GRIDRAY_JIT_LEVEL is {0:?}; set it to 0, 1, 2, 3 or 4, or unset it")]
    BadJitLevel(String),
    #[error(
        "the driver could not compile the PTX module `{module}` ({cause}); update the driver, and please report this log:\n{log}"
    )]
    Jit {
        module: String,
        cause: String,
        log: String,
    },
    #[error(
        "out of GPU memory: {} more are needed and {} are free; close other programs on the \
         GPU, or use a smaller scene or picture",
        amount(*.needed), amount(*.free)
    )]
    OutOfMemory { needed: usize, free: usize },
    #[error(
        "out of GPU memory: the kernels do not fit in the {} that are free; close other \
         programs on the GPU",
        amount(*.free)
    )]
    NoRoomForKernels { free: usize },
    #[error(
        "the kernels do not fit this program: {difference}; if they are from a \
         folder of PTX, compile them again from this program's source"
    )]
    OtherLayout { difference: String },
    #[error("cannot load the kernel `{kernel}`: {cause}")]
    BadKernel { kernel: String, cause: String },
    #[error(
        "the GPU faulted ({cause}) while running {kernels}; please report this with the output \
         of `gridray doctor`"
    )]
    Fault { cause: String, kernels: String },
    #[error("the GPU is not used again after a fault")]
    AfterFault,
    #[error("the NVIDIA driver could not {action} ({cause})")]
    Call { action: &'static str, cause: String },
}

impl GpuError {
    /// Whether the CPU could do what the GPU could not, so that a caller may advise it.
    pub fn suggests_the_cpu(&self) -> bool {
        !matches!(
            self,
            Self::BadJitLevel(_)
                | Self::OtherLayout { .. }
                | Self::BadKernel { .. }
                | Self::Jit { .. }
                | Self::AfterFault
        )
    }
}

/// The release of CUDA that a driver supports.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct CudaVersion(pub(super) u32);

impl fmt::Display for CudaVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}

fn amount(bytes: usize) -> String {
    match bytes {
        ..0x10_0000 => format!("{bytes} bytes"),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}

/// The number of a driver's error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Code(pub(super) u32);

impl Code {
    pub(super) const OUT_OF_MEMORY: Self = Self(2);
    pub(super) const STUB_LIBRARY: Self = Self(34);
    pub(super) const NO_DEVICE: Self = Self(100);

    /// Whether the driver's manual says that the context cannot be used again: after a bad address or
    /// instruction, a trap, a timeout, bad or leaked memory, a contained error, or its end under MPS.
    pub(super) fn is_fault(self) -> bool {
        matches!(
            self.0,
            214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911 | 999
        )
    }

    /// Such as `CUDA_ERROR_ILLEGAL_ADDRESS`.
    pub(super) fn name(self) -> String {
        let mut name = std::ptr::null();
        // SAFETY: it writes one pointer, which on success is to a static C string.
        unsafe {
            match check(sys::cuGetErrorName(self.0, &mut name)) {
                Ok(()) if !name.is_null() => CStr::from_ptr(name).to_string_lossy().into_owned(),
                _ => format!("CUDA error {}", self.0),
            }
        }
    }

    pub(super) fn during(self, action: &'static str) -> GpuError {
        let cause = self.name();
        GpuError::Call { action, cause }
    }
}

// Neither `cust`'s enum nor the bindings' holds every code, so the bindings keep the number.
impl From<CudaError> for Code {
    fn from(_: CudaError) -> Self {
        Self(sys::last_error())
    }
}

/// The result of a raw call.
pub(super) fn check(result: CUresult) -> Result<(), Code> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Code(sys::last_error())),
    }
}
