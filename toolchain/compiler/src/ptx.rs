//! Compiled kernels, and the folder that stores them.

use crate::error::{Context, Result, bail};
use crate::files;
use std::path::Path;

/// Symbols that the driver supplies to every module.
pub(crate) const DRIVER_SYMBOLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// The kernels whose names share a prefix. The driver compiles a module as a whole.
#[derive(Debug, PartialEq)]
pub struct Module {
    /// The prefix: `build` for `build_count`.
    pub name: String,
    /// The PTX.
    pub text: String,
}

/// A module's machine code for one GPU generation.
#[derive(Debug, PartialEq)]
pub struct Cubin {
    /// The module's name.
    pub module: String,
    /// The 90 of `sm_90`.
    pub architecture: u32,
    /// What ptxas wrote.
    pub code: Vec<u8>,
}

impl Cubin {
    pub(crate) fn file_name(&self) -> String {
        format!("{}.sm_{}.cubin", self.module, self.architecture)
    }
}

/// Every module, with the fingerprint of what produced them.
#[derive(Debug, PartialEq)]
pub struct Ptx {
    /// A digest of the sources, locked dependencies, tools and options.
    pub fingerprint: String,
    /// The modules, in order of name.
    pub modules: Vec<Module>,
    /// The machine code of some of them.
    pub cubins: Vec<Cubin>,
}

impl Module {
    /// The word after `marker` in the header that libNVVM writes.
    pub(crate) fn header(&self, marker: &str) -> Result<&str> {
        self.text
            .split_once(marker)
            .and_then(|(_, rest)| rest.split_whitespace().next())
            .context(format!("{}.ptx lacks `{marker}`", self.name))
    }

    /// Fails on a symbol that would stop the driver from loading the module.
    pub(crate) fn check_symbols(&self) -> Result<()> {
        for line in self.text.lines().filter(|line| line.starts_with(".extern")) {
            let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
            if !words.any(|word| DRIVER_SYMBOLS.contains(&word)) {
                bail!("the PTX has an undefined symbol: {line}");
            }
        }
        Ok(())
    }
}

impl Ptx {
    /// Reads what [`Ptx::write`] wrote.
    pub fn read(folder: &Path) -> Result<Self> {
        let listing = files::read_text(&folder.join("fingerprint"))?;
        let mut lines = listing.lines().map(str::to_owned);
        let fingerprint = lines.next().unwrap_or_default();
        let (mut modules, mut cubins) = (Vec::new(), Vec::new());
        for name in lines {
            if let Some((module, architecture)) = name
                .strip_suffix(".cubin")
                .and_then(|stem| stem.split_once(".sm_"))
            {
                cubins.push(Cubin {
                    module: module.to_owned(),
                    architecture: architecture.parse().context(&name)?,
                    code: files::read(&folder.join(&name))?,
                });
            } else {
                let text = files::read_text(&folder.join(format!("{name}.ptx")))?;
                modules.push(Module { name, text });
            }
        }
        Ok(Self {
            fingerprint,
            modules,
            cubins,
        })
    }

    /// Writes `NAME.ptx` for each module, the cubins, and `fingerprint`, which also lists both.
    /// Of the folder's other files it removes only those of an earlier write.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = |module: &Module| folder.join(format!("{}.ptx", module.name));
        let listing_path = folder.join("fingerprint");
        if let Ok(earlier) = Self::read(folder) {
            // An interrupted write must not leave a mixture that passes for the earlier one.
            files::remove(&listing_path)?;
            for module in &earlier.modules {
                files::remove(&path(module))?;
            }
            for cubin in &earlier.cubins {
                files::remove(&folder.join(cubin.file_name()))?;
            }
        }
        let mut listing = format!("{}\n", self.fingerprint);
        for module in &self.modules {
            files::write(&path(module), &module.text)?;
            listing += &format!("{}\n", module.name);
        }
        for cubin in &self.cubins {
            files::write(&folder.join(cubin.file_name()), &cubin.code)?;
            listing += &format!("{}\n", cubin.file_name());
        }
        files::write(&listing_path, listing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> Result<()> {
        let (name, text) = ("probe".to_owned(), text.to_owned());
        Module { name, text }.check_symbols()
    }

    #[test]
    fn only_the_drivers_symbols_may_be_undefined() {
        assert!(check(".extern .func  (.param .b32 func_retval0) vprintf\n(\n").is_ok());
        let table = check(".extern .global .align 4 .b8 __cudart_i2opi_f[24];");
        assert!(table.unwrap_err().to_string().contains("__cudart_i2opi_f"));
        assert!(check(".extern .func free_list\n").is_err());
    }
}
