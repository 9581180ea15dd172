//! Lowers rustc's LLVM IR to the LLVM 7 dialect that libNVVM reads.
//!
//! Each PTX module gets only what its kernels reach, with symbols and values numbered in the
//! order that they are met. So its text depends on neither other modules nor the checkout's
//! path. Whatever the pass does not know is an error that quotes the line.

mod attribute;
mod call;
mod function;
mod instruction;
mod intrinsic;
mod load;
mod memory;
mod module;
mod source;
#[cfg(test)]
mod tests;
mod token;
mod types;
mod value;

use crate::error::{Result, bail};
use source::Source;
use std::collections::BTreeMap;

/// A launch bound or register cap of one kernel.
pub(crate) struct Limit {
    pub(crate) kernel: String,
    /// Its name in `!nvvm.annotations`.
    pub(crate) annotation: &'static str,
    pub(crate) value: i64,
}

/// The NVVM IR of each module, by name. A kernel's name up to its last `_` is its module's.
pub(crate) fn lower(ir: &str, limits: &[Limit]) -> Result<BTreeMap<String, String>> {
    let source = Source::parse(ir)?;
    let is_kernel = |name: &str| source.kernels.iter().any(|kernel| kernel[1..] == *name);
    if let Some(limit) = limits.iter().find(|limit| !is_kernel(&limit.kernel)) {
        let name = &limit.kernel;
        bail!("[package.metadata.ptx] names `{name}`, which is not a kernel");
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &kernel in &source.kernels {
        let prefix = kernel[1..].rsplit_once('_').unwrap_or_default().0;
        if prefix.is_empty() {
            bail!("the kernel {kernel} must be named MODULE_NAME");
        }
        groups.entry(prefix).or_default().push(kernel);
    }
    groups
        .into_iter()
        .map(|(name, kernels)| Ok((name.to_owned(), module::lower(&source, &kernels, limits)?)))
        .collect()
}
