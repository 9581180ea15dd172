//! Finds what `toolchain/setup` installs.

use crate::error::{Context, Result, bail};
use crate::project::Project;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The only rustc whose IR the lowering is given.
pub(crate) const RUST_VERSION: &str = "1.95.0";
/// The release of libNVVM, libdevice and ptxas.
pub(crate) const NVCC_VERSION: &str = "12.1.105";
/// The release of a second ptxas, for the shipped machine code and the architectures that the first does not know.
const NEW_PTXAS_VERSION: &str = "12.9.86";
/// The oldest GPU architecture that the PTX runs on.
pub(crate) const ARCHITECTURE: u32 = 60;

/// The pinned compiler parts, all present.
pub struct Tools {
    nvcc: PathBuf,
    /// The standard library's source, if rustc lacks its own.
    pub(crate) rust_library: Option<PathBuf>,
}

impl Tools {
    /// Looks in `GRIDRAY_TOOLS`, else in `toolchain/tools`. The error says what is missing.
    pub fn find(project: &Project) -> Result<Self> {
        let folder = env::var_os("GRIDRAY_TOOLS").filter(|folder| !folder.is_empty());
        let folder = project
            .root
            .join(folder.unwrap_or("toolchain/tools".into()));
        let nvcc = folder.join(format!("nvcc-{NVCC_VERSION}"));
        if !nvcc.is_dir() {
            bail!("libNVVM {NVCC_VERSION} is not in {}", folder.display());
        }
        let version = ask_rustc("--version")?;
        if version.split(' ').nth(1) != Some(RUST_VERSION) {
            bail!("the kernels need rustc {RUST_VERSION}, and this is {version}");
        }
        let own = Path::new(&ask_rustc("--print=sysroot")?).join("lib/rustlib/src/rust/library");
        let installed = folder.join(format!("rust-src-{RUST_VERSION}/library"));
        let rust_library = installed.is_dir().then_some(installed);
        if rust_library.is_none() && !own.is_dir() {
            bail!("rust-src {RUST_VERSION} is not installed");
        }
        Ok(Self { nvcc, rust_library })
    }

    pub(crate) fn libnvvm(&self) -> PathBuf {
        self.nvcc.join("libnvvm.so")
    }

    pub(crate) fn libdevice(&self) -> PathBuf {
        self.nvcc.join("libdevice.10.bc")
    }

    /// The PTX assembler.
    pub fn ptxas(&self) -> PathBuf {
        self.nvcc.join("ptxas")
    }

    /// The oldest assembler that knows `sm_architecture`.
    pub fn ptxas_for(&self, architecture: u32) -> Result<PathBuf> {
        match architecture {
            ..=90 => Ok(self.ptxas()),
            _ => self.new_ptxas(),
        }
    }

    /// Its code is as fast as that of a recent driver, which the first one's is not.
    pub(crate) fn new_ptxas(&self) -> Result<PathBuf> {
        let folder = self
            .nvcc
            .with_file_name(format!("ptxas-{NEW_PTXAS_VERSION}"));
        if !folder.is_dir() {
            bail!("ptxas {NEW_PTXAS_VERSION} is missing; run toolchain/setup");
        }
        Ok(folder.join("ptxas"))
    }
}

fn ask_rustc(question: &str) -> Result<String> {
    let rustc = env::var_os("RUSTC").unwrap_or(OsString::from("rustc"));
    let output = Command::new(rustc).arg(question).output();
    let answer = output.context("could not run rustc")?.stdout;
    Ok(String::from_utf8_lossy(&answer).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::read_text;

    #[test]
    fn every_file_pins_the_same_versions() {
        let project = Project::current().unwrap();
        let setup = read_text(&project.root.join("toolchain/setup")).unwrap();
        assert!(setup.contains(&format!("rust_version={RUST_VERSION}")));
        assert!(setup.contains(&format!("nvcc_version={NVCC_VERSION}")));
        assert!(setup.contains(&format!("new_ptxas_version={NEW_PTXAS_VERSION}")));
        let pinned = project.toml("rust-toolchain.toml").unwrap();
        assert_eq!(pinned["toolchain"]["channel"].as_str(), Some(RUST_VERSION));
    }
}
