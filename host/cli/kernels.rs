//! The flags that choose a GPU's kernels, and what `--version` says of the embedded ones.

use std::path::PathBuf;
use std::sync::LazyLock;

use clap::value_parser;

use crate::device::gpu::{KernelOptions, ptx};

/// The package's version, then all that tells one build of the kernels from another.
pub static VERSION: LazyLock<String> = LazyLock::new(|| {
    format!(
        "{}\nPTX {} for {}, ISA {}, from libNVVM {}",
        env!("CARGO_PKG_VERSION"),
        ptx::FINGERPRINT,
        ptx::TARGET,
        ptx::ISA_VERSION,
        ptx::NVVM_VERSION
    )
});

#[derive(clap::Args)]
#[command(next_help_heading = "GPU kernels")]
pub struct KernelArgs {
    /// Load the kernels from this folder, such as checked ones or those of libNVVM's level 0
    #[arg(long, global = true, value_name = "DIR", value_parser = folder)]
    ptx: Option<PathBuf>,
    /// How hard the driver optimises the kernels, from 0 to 4 [default: 4]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u8).range(0..=4))]
    jit_level: Option<u8>,
}

impl KernelArgs {
    pub fn options(self) -> KernelOptions {
        KernelOptions {
            ptx_folder: self.ptx,
            jit_level: self.jit_level,
        }
    }
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.join("fingerprint").is_file() {
        Ok(path)
    } else {
        Err("expected a folder made by `cargo run -p gridray-ptx -- compile --out DIR`")
    }
}
