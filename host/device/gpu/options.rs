//! Which PTX is loaded, and how the driver compiles it.

use super::error::GpuError;
use super::ptx;
use cust::module::{ModuleJitOption, OptLevel};
use std::borrow::Cow;
use std::path::PathBuf;

/// Which PTX a GPU loads, and how the driver compiles it.
#[derive(Clone, Debug, Default)]
pub struct KernelOptions {
    /// A folder of `MODULE.ptx` files to use in place of the embedded ones.
    pub ptx_folder: Option<PathBuf>,
    /// The driver's optimisation level, from 0 up to its default of 4.
    pub jit_level: Option<u8>,
}

impl KernelOptions {
    /// What `GRIDRAY_PTX_DIR` and `GRIDRAY_JIT_LEVEL` ask for.
    pub fn from_environment() -> Result<Self, GpuError> {
        Self::default().or_environment()
    }

    /// These options, with those two variables filling in what they leave open.
    pub fn or_environment(mut self) -> Result<Self, GpuError> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        self.ptx_folder = self
            .ptx_folder
            .or_else(|| variable("GRIDRAY_PTX_DIR").map(PathBuf::from));
        if let (None, Some(text)) = (self.jit_level, variable("GRIDRAY_JIT_LEVEL")) {
            let text = text.to_string_lossy();
            let level = text.parse().ok().filter(|&level| level <= 4);
            self.jit_level = Some(level.ok_or(GpuError::BadJitLevel(text.into()))?);
        }
        Ok(self)
    }

    /// The fingerprint of the PTX that would be loaded, unless its folder states none.
    pub fn fingerprint(&self) -> Option<String> {
        let Some(folder) = &self.ptx_folder else {
            return Some(ptx::FINGERPRINT.to_owned());
        };
        let listing = std::fs::read_to_string(folder.join("fingerprint")).ok()?;
        listing.lines().next().map(str::to_owned)
    }

    /// Whether these are kernels that check every index.
    pub fn is_checked(&self) -> bool {
        self.text("build")
            .is_ok_and(|text| super::range_note::is_used_by(&text))
    }

    pub(super) fn text(&self, module: &str) -> Result<Cow<'static, str>, String> {
        let Some(folder) = &self.ptx_folder else {
            let found = ptx::MODULES.iter().find(|(name, _)| *name == module);
            let (_, text) = found.ok_or(format!("there is no module `{module}`"))?;
            return Ok(Cow::Borrowed(text));
        };
        let path = folder.join(format!("{module}.ptx"));
        let text = std::fs::read_to_string(&path).map(Cow::Owned);
        text.map_err(|error| format!("{}: {error}", path.display()))
    }

    /// The machine code of an embedded module, unless the driver is to compile in a chosen way.
    pub(super) fn cubin(&self, module: &str, (major, minor): (u32, u32)) -> Option<&'static [u8]> {
        let found = (ptx::CUBINS.iter())
            .find(|(name, architecture, _)| (*name, *architecture) == (module, 10 * major + minor));
        found
            .filter(|_| self.ptx_folder.is_none() && self.jit_level.is_none())
            .map(|(.., code)| *code)
    }

    pub(super) fn jit_options(&self) -> Option<ModuleJitOption> {
        Some(ModuleJitOption::OptLevel(match self.jit_level? {
            0 => OptLevel::O0,
            1 => OptLevel::O1,
            2 => OptLevel::O2,
            3 => OptLevel::O3,
            _ => OptLevel::O4,
        }))
    }
}
