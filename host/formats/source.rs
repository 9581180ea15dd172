//! A file that is being read, and the files that include it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::files::stem;
use super::molecule::{self, Appearance, Purpose, Structure};
use super::{ErrorKind, LoadError, LoadOptions, Result};
use gridray_scene::Scene;
use gridray_scene::limits::MAX_NESTING;

/// Loads a model, given its path, the chain of files that include it, and its options.
pub type Include<'a> = dyn Fn(&Path, &[PathBuf], &LoadOptions) -> Result<Scene> + Sync + 'a;

/// What a reader is given.
pub(super) struct Source<'a> {
    pub path: &'a Path,
    /// The contents, decompressed and without a byte order mark. UTF-16 has become UTF-8.
    pub bytes: &'a [u8],
    /// The canonical paths of the files that include this one, outermost first.
    pub includers: &'a [PathBuf],
    pub options: &'a LoadOptions,
    /// In a movie, this gives the models as they are in the frame that is being read.
    pub include: &'a Include<'a>,
    pub appearance: &'a Mutex<Appearance>,
    /// Whether it is read for a frame of a movie.
    pub is_frame: bool,
    /// The files that this one has named so far.
    pub named: Mutex<BTreeSet<PathBuf>>,
}

impl Source<'_> {
    /// The folder that paths in the file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Adds a file to [`Scene::files`], so that no output replaces it.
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

    /// An option as the user writes it.
    pub fn option_name(&self, key: &str) -> String {
        self.options.name(key)
    }

    /// Turns the file's particles into shapes, as the options say.
    pub fn represent(&self, structure: Structure) -> Result<Scene> {
        let purpose = Purpose {
            name: &self.stem(),
            options: self.options,
            is_frame: self.is_frame,
            is_included: !self.includers.is_empty(),
        };
        molecule::represent(structure, purpose, &mut self.appearance())
    }

    /// Makes a structure the one that later ones are fitted to.
    pub fn fit_to(&self, first: Structure) -> Result<()> {
        molecule::fit_to(first, self.options, &mut self.appearance())
    }

    pub fn appearance(&self) -> MutexGuard<'_, Appearance> {
        self.appearance.lock().expect("only this reader locks it")
    }

    /// The radius of points that by themselves would have their `own`. A movie keeps its first.
    pub fn shared_radius(&self, own: f64) -> f64 {
        *self.appearance().radius.get_or_insert(own)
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
