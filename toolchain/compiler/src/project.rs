//! The checkout that holds the kernels, and what their manifest asks for.

use crate::error::{Context, Result, bail};
use crate::files;
use crate::lower::Limit;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// A checkout of gridray.
pub struct Project {
    pub(crate) root: PathBuf,
}

impl Project {
    /// The checkout whose top folder is `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The checkout of the package that cargo is building, running or testing.
    pub fn current() -> Result<Self> {
        let package = std::env::var_os("CARGO_MANIFEST_DIR");
        let start = package.map_or_else(std::env::current_dir, |folder| Ok(folder.into()));
        let start = start.context("the current folder")?;
        let is_root = |folder: &&Path| folder.join("kernels/Cargo.toml").is_file();
        let root = start.ancestors().find(is_root);
        root.map(Self::new)
            .context("run this inside a checkout of gridray")
    }

    /// Where the committed PTX lies.
    pub fn snapshot_folder(&self) -> PathBuf {
        self.root.join("toolchain/snapshot")
    }

    pub(crate) fn toml(&self, path: &str) -> Result<Table> {
        files::read_toml(&self.root.join(path))
    }

    /// A crate's manifest without what only its tests and benches use.
    pub(crate) fn library_manifest(&self, folder: &str) -> Result<Table> {
        let mut manifest = self.toml(&format!("{folder}/Cargo.toml"))?;
        for key in ["dev-dependencies", "test", "bench", "example"] {
            manifest.remove(key);
        }
        Ok(manifest)
    }

    /// The launch bounds under `[package.metadata.ptx]`.
    pub(crate) fn limits(&self) -> Result<Vec<Limit>> {
        limits(&self.library_manifest("kernels")?).context("kernels/Cargo.toml")
    }

    /// The modules that `[package.metadata.cubin]` lists.
    pub(crate) fn assembled_modules(&self) -> Result<Vec<String>> {
        let manifest = self.library_manifest("kernels")?;
        let names = (manifest.get("package"))
            .and_then(|package| package.get("metadata")?.get("cubin")?.get("modules"));
        names
            .cloned()
            .map_or(Ok(Vec::new()), Value::try_into)
            .context("kernels/Cargo.toml")
    }
}

fn limits(manifest: &Table) -> Result<Vec<Limit>> {
    let tables = manifest
        .get("package")
        .and_then(|package| package.get("metadata")?.get("ptx")?.as_table());
    let mut limits = Vec::new();
    for (key, kernels) in tables.into_iter().flatten() {
        let annotation = match key.as_str() {
            "max-threads" => "maxntidx",
            "min-blocks" => "minctasm",
            _ => bail!("`{key}` is not max-threads or min-blocks"),
        };
        let kernels = kernels.as_table();
        for (kernel, value) in kernels.context(format!("`{key}` must be a table of kernels"))? {
            let &Value::Integer(value @ 1..=1024) = value else {
                bail!("`{key}.{kernel}` must be a whole number from 1 to 1024");
            };
            limits.push(Limit {
                kernel: kernel.clone(),
                annotation,
                value,
            });
        }
    }
    Ok(limits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_read_and_misspelt_ones_refused() {
        let read = |line| limits(&format!("[package.metadata.ptx]\n{line}").parse().unwrap());
        let limit = &read("max-threads.path_trace = 64").unwrap()[0];
        assert_eq!((limit.annotation, limit.value), ("maxntidx", 64));
        assert_eq!(limit.kernel, "path_trace");
        assert!(read("max-registers.path_trace = 64").is_err());
        assert!(read("min-blocks.path_trace = 0").is_err());
    }
}
