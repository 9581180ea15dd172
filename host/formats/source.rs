//! A file that is being read, and the files that include it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::sequence::{FrameContext, Memory};
use super::{ErrorKind, LoadError, LoadOptions, Result, stem};
use gridray_scene::limits::MAX_NESTING;

/// What a reader is given.
pub(super) struct Source<'a> {
    pub path: &'a Path,
    /// The contents, already decompressed.
    pub bytes: &'a [u8],
    /// The canonical paths of the files that include this one, outermost first.
    pub includers: &'a [PathBuf],
    pub options: &'a LoadOptions,
    pub memory: &'a Memory,
    /// In a movie, the frame that included models are read at.
    pub context: Option<FrameContext<'a>>,
    /// The files that this one has named so far.
    pub named: &'a Mutex<BTreeSet<PathBuf>>,
}

impl Source<'_> {
    /// The folder that paths in the file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Adds a file to [`Scene::files`](gridray_scene::Scene::files), so that no output replaces it.
    pub fn record(&self, path: PathBuf) {
        self.named
            .lock()
            .expect("inserting does not panic")
            .insert(path);
    }

    /// The name of an object that the file does not name.
    pub fn stem(&self) -> String {
        stem(self.path).to_string_lossy().into_owned()
    }

    /// The chain of includers for `path`, a file that this one includes.
    pub fn chain_to(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let canonical = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let chain = [self.includers, &[canonical(self.path)]].concat();
        if chain.contains(&canonical(path)) {
            let cause = format!("{} includes itself", path.display());
            return Err(
                LoadError::malformed(cause).advise("Remove the model that closes the cycle")
            );
        }
        if chain.len() >= MAX_NESTING {
            return Err(LoadError::new(
                ErrorKind::Limit,
                format!("models are nested more than {MAX_NESTING} files deep"),
            ));
        }
        Ok(chain)
    }
}
