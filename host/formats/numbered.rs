//! File names in which `####` stands for a number.

use std::path::{Path, PathBuf};

use super::{ErrorKind, LoadError, Result};

/// A path whose file name has a run of two or more `#`. A lone one is an ordinary character.
#[derive(Clone, Debug)]
pub struct NumberedName {
    folder: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl NumberedName {
    /// Takes the last such run, if there is one.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        let end = name.rfind("##")? + 2;
        let before = name[..end].trim_end_matches('#');
        Some(Self {
            folder: path.parent()?.to_owned(),
            before: before.to_owned(),
            digits: end - before.len(),
            after: name[end..].to_owned(),
        })
    }

    /// The same for an input, which may also be a file of that very name.
    pub fn of_input(path: &Path) -> Option<Self> {
        Self::of(path).filter(|_| !path.exists())
    }

    /// The path with `number`, padded with zeros to the length of the run.
    pub fn with(&self, number: usize) -> PathBuf {
        let (before, digits, after) = (&self.before, self.digits, &self.after);
        self.folder
            .join(format!("{before}{number:0digits$}{after}"))
    }

    /// The files that have any number of digits in the run's place, by rising number.
    pub fn files(&self) -> Vec<PathBuf> {
        self.numbered_files()
            .into_iter()
            .map(|(_, path)| path)
            .collect()
    }

    /// The same, each with its number.
    pub fn numbered_files(&self) -> Vec<(usize, PathBuf)> {
        let number = |name: &str| -> Option<u128> {
            let digits = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
            digits.parse().ok().filter(|_| !digits.starts_with('+'))
        };
        let entries = self.folder.join(".").read_dir().into_iter().flatten();
        let mut found: Vec<_> = entries
            .flatten()
            .map(|entry| entry.file_name())
            .filter_map(|name| Some((number(name.to_str()?)?, self.folder.join(name))))
            .collect();
        found.sort();
        let narrow = |(number, path): (u128, _)| (number.try_into().unwrap_or(usize::MAX), path);
        found.into_iter().map(narrow).collect()
    }
}

/// The files that `path` stands for, if it is a numbered name.
pub(super) fn files(path: &Path) -> Result<Option<Vec<PathBuf>>> {
    match NumberedName::of_input(path).map(|name| name.files()) {
        Some(files) if files.is_empty() => {
            let cause = "no file has this name with a number in place of the # signs";
            let error = LoadError::new(ErrorKind::Io, cause).advise("Check the path");
            Err(error.in_file(path))
        }
        files => Ok(files),
    }
}
