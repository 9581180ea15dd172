//! Finding the files that a model names, without letting it reach the user's other files.
//!
//! A model may have been downloaded, and whatever it names ends up in the picture. So after links
//! are resolved, its files must lie in its own folder, in a `textures` folder beside that, or in a
//! folder that the user has allowed.

use std::path::{Path, PathBuf};

use super::text::quote;
use super::{ErrorKind, LoadError, Result, Source, files};

/// Resolves the names in a model, or in one of its material libraries.
#[derive(Clone, Copy)]
pub(crate) struct Assets<'a> {
    model: &'a Source<'a>,
    /// The folder that names are relative to.
    folder: &'a Path,
}

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Asset {
    File(PathBuf),
    Missing,
    /// The file exists, but the model may not read it.
    Outside,
}

impl<'a> Assets<'a> {
    pub fn of(model: &'a Source<'a>) -> Self {
        Self {
            model,
            folder: model.folder(),
        }
    }

    /// The same model's assets, with names relative to one of its files.
    pub fn beside(self, file: &'a Path) -> Self {
        let folder = file.parent().unwrap_or(file);
        Self { folder, ..self }
    }

    pub fn folder(self) -> &'a Path {
        self.folder
    }

    /// Looks for the first of some spellings of a name that leads to a file, and records what it
    /// finds among the scene's files. Exporters write paths that held on the author's machine, so
    /// the bare file name is tried too.
    pub fn find(self, spellings: &[&str]) -> Asset {
        let unquoted = || spellings.iter().map(|name| name.trim_matches('"'));
        let bare = || unquoted().filter_map(|name| name.rsplit(['/', '\\']).next());
        let given = spellings.iter().copied().chain(unquoted());
        let allowed = &self.model.options.assets;
        let in_allowed = |folder: &'a PathBuf| {
            let names = unquoted().chain(bare());
            names.map(move |name| (folder.as_path(), name))
        };
        let candidates = (given.chain(bare()).map(|name| (self.folder, name)))
            .chain(allowed.iter().flat_map(in_allowed));

        let mut outcome = Asset::Missing;
        for path in candidates.filter_map(|(folder, name)| files::find(folder, name)) {
            self.model.record(path.clone());
            if self.admits(&path) {
                return Asset::File(path);
            }
            outcome = Asset::Outside;
        }
        // A picture that was saved under such a name would become the model's texture.
        for name in unquoted().chain(bare()) {
            self.model.record(self.folder.join(name.replace('\\', "/")));
        }
        outcome
    }

    /// The file to read for `asset`, which [`Assets::find`] gave for `name`, or `None` if it is
    /// missing.
    pub fn open(self, asset: Asset, name: &str) -> Result<Option<PathBuf>> {
        match asset {
            Asset::File(path) => Ok(Some(path)),
            Asset::Missing => Ok(None),
            Asset::Outside => {
                let name = quote(name.as_bytes());
                let cause = format!("{name} lies outside the model's folder, so it is not read");
                let option = self.model.option_name("assets");
                let advice = format!("If you trust the model, allow that folder with {option} DIR");
                Err(LoadError::new(ErrorKind::Io, cause).advise(advice))
            }
        }
    }

    fn admits(self, path: &Path) -> bool {
        let Ok(path) = path.canonicalize() else {
            return false;
        };
        let is_within = |folder: &Path| path.starts_with(folder);
        // The `textures` folder is not resolved, since a download could make it a link.
        let is_in_textures = |beside: &Path| {
            let rest = path.strip_prefix(beside).ok();
            let first = rest.and_then(|rest| rest.parent()?.iter().next());
            first.is_some_and(|folder| folder.eq_ignore_ascii_case("textures"))
        };
        // A model that is a link, as in a download cache, also owns the folder of its target.
        let target = self.model.path.canonicalize().ok();
        let own = [
            self.model.folder().join(".").canonicalize().ok(),
            target.and_then(|file| Some(file.parent()?.to_owned())),
        ];
        let allowed = self.model.options.assets.iter();
        (own.iter().flatten()).any(|own| is_within(own) || own.parent().is_some_and(is_in_textures))
            || (allowed.flat_map(|folder| folder.canonicalize())).any(|folder| is_within(&folder))
    }
}
