//! The one list of the files that a job names. Every output is checked against it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::error::{JobError, shown};
use crate::formats::write::{check_writable, file_id, resolve};

#[derive(Default)]
pub struct JobFiles {
    /// Inputs, whether or not they exist, and the outputs so far, with links followed.
    paths: HashSet<PathBuf>,
    /// Of the inputs that exist, which finds them under any other name.
    ids: HashSet<(u64, u64)>,
    /// Folders in which a new file is known to be writable.
    writable: HashSet<PathBuf>,
}

impl JobFiles {
    pub fn reading(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut files = Self::default();
        for input in inputs {
            files.paths.insert(resolve(input.as_ref()));
            files
                .ids
                .extend(file_id(input.as_ref()).filter(|_| input.as_ref().is_file()));
        }
        files
    }

    /// Whether writing to `path` would replace an input or another output.
    pub fn has(&self, path: &Path) -> bool {
        self.paths.contains(&resolve(path))
            || file_id(path).is_some_and(|id| self.ids.contains(&id))
    }

    /// Adds an output, and finds out before any work is done whether it may and can be written.
    pub fn claim(&mut self, output: &Path) -> Result<(), JobError> {
        if self.has(output) {
            return Err(JobError::Usage(format!(
                "{} is also an input or another output, and would be overwritten; choose another name",
                shown(output)
            )));
        }
        let path = resolve(output);
        let folder = path.parent().unwrap_or(&path).to_owned();
        if path.exists() || self.writable.insert(folder) {
            check_writable(output)?;
        }
        self.paths.insert(path);
        Ok(())
    }
}
