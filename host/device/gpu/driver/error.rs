//! What can go wrong with a GPU, and what to do about it.

use super::library::{CudaVersion, error_name};
use cust::error::CudaError;
use cust::sys::CUresult;

/// Why a GPU could not be used.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error("no NVIDIA driver was found; install release 530 or later, or use --device cpu")]
    NoDriver,
    #[error(
        "the NVIDIA driver supports CUDA {found}, and the kernels need {needed}; \
         update it to release 530 or later, or use --device cpu"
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
         use a newer GPU or --device cpu"
    )]
    OldCard {
        name: String,
        major: u32,
        minor: u32,
    },
    #[error("the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES, or use --device cpu")]
    NoDevice,
    #[error(
        "there is no gpu:{ordinal}; choose {}, as `gridray doctor` lists, or use --device cpu",
        if *.last == 0 { "gpu:0".to_owned() } else { format!("from gpu:0 to gpu:{}", .last) }
    )]
    BadOrdinal { ordinal: u32, last: u32 },
    #[error(
        "cannot open gpu:{ordinal} ({cause}); see in nvidia-smi whether another program holds it \
         or fills its memory, or use --device cpu"
    )]
    CannotOpen { ordinal: u32, cause: String },
    #[error("GRIDRAY_JIT_LEVEL is {0:?}; set it to 0, 1, 2, 3 or 4, or unset it")]
    BadJitLevel(String),
    #[error(
        "the driver could not compile the PTX module `{module}` ({cause}); update the driver, \
         or use --device cpu, and please report this log:\n{log}"
    )]
    Jit {
        module: String,
        cause: String,
        log: String,
    },
    #[error(
        "out of GPU memory: {} more are needed and {} are free; close other programs on the \
         GPU, use a smaller scene or picture, or use --device cpu",
        amount(*.needed), amount(*.free)
    )]
    OutOfMemory { needed: usize, free: usize },
    #[error(
        "out of GPU memory: the kernels do not fit in the {} that are free; close other \
         programs on the GPU, or use --device cpu",
        amount(*.free)
    )]
    NoRoomForKernels { free: usize },
    #[error(
        "the kernels do not fit this program: {difference}; if they are from --ptx or \
         GRIDRAY_PTX_DIR, compile them again from this program's source"
    )]
    OtherLayout { difference: String },
    #[error("cannot load the kernel `{kernel}`: {cause}")]
    BadKernel { kernel: String, cause: String },
    #[error(
        "the GPU faulted ({cause}) while running {kernels}; please report this with the output \
         of `gridray doctor`, and use --device cpu meanwhile"
    )]
    Fault { cause: String, kernels: String },
    #[error("the GPU is not used again after a fault")]
    AfterFault,
    #[error("the NVIDIA driver could not {action} ({cause})")]
    Call { action: &'static str, cause: String },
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

    /// Whether the context is lost: a bad address or instruction, a trap, a timeout, bad memory.
    pub(super) fn is_fault(self) -> bool {
        matches!(self.0, 214 | 700 | 702 | 710 | 714..=719 | 999)
    }

    pub(super) fn name(self) -> String {
        error_name(self.0)
    }

    pub(super) fn during(self, action: &'static str) -> GpuError {
        let cause = self.name();
        GpuError::Call { action, cause }
    }
}

impl From<CudaError> for Code {
    fn from(error: CudaError) -> Self {
        Self(error as u32)
    }
}

/// The result of a raw call.
pub(super) fn check(result: CUresult) -> Result<(), Code> {
    match result as u32 {
        0 => Ok(()),
        code => Err(Code(code)),
    }
}
