//! Making sure that a command's outputs can be written, and destroy nothing that it reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Failure, console};
use crate::formats::write::check_writable;

/// Finds out before any work is done whether each output can be written, and would replace
/// neither an input nor another output.
pub fn check_outputs(
    inputs: impl IntoIterator<Item: AsRef<Path>>,
    outputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<(), Failure> {
    let mut taken: HashSet<_> = inputs.into_iter().map(resolve).collect();
    for output in outputs {
        if !taken.insert(resolve(&output)) {
            let output = console::path(output.as_ref());
            return Err(Failure::Usage(format!(
                "{output} is also an input or another output, and would be overwritten; choose another name"
            )));
        }
        check_writable(output.as_ref())?;
    }
    Ok(())
}

/// Whether two paths lead to one file.
pub fn is_same(a: &Path, b: &Path) -> bool {
    resolve(a) == resolve(b)
}

fn resolve(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let resolved = path.canonicalize().or_else(|_| std::path::absolute(path));
    resolved.unwrap_or_else(|_| path.to_owned())
}
