//! File operations whose errors name the path.

use crate::error::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Files by their path below some folder, written with `/` on every system.
pub(crate) type Tree = BTreeMap<String, Vec<u8>>;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).context(path.display())
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).context(path.display())
}

pub(crate) fn read_toml(path: &Path) -> Result<toml::Table> {
    read_text(path)?.parse().context(path.display())
}

/// Writes a file whole or not at all. An equal file keeps its date, so cargo sees no change.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).context(folder.display())?;
    }
    let partial = path.with_added_extension("partial");
    fs::write(&partial, contents).context(partial.display())?;
    fs::rename(&partial, path).context(path.display())
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    fs::remove_file(path).context(path.display())
}

/// A folder's entries in order of name, less hidden ones such as editors' swap files.
pub(crate) fn list(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).context(folder.display())? {
        let entry = entry.context(folder.display())?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && !name.ends_with('~') {
            entries.push((name, entry.path()));
        }
    }
    entries.sort();
    Ok(entries)
}

pub(crate) fn read_tree(folder: &Path) -> Result<Tree> {
    let mut tree = Tree::new();
    for (name, path) in list(folder)? {
        if path.is_dir() {
            let below = read_tree(&path)?.into_iter();
            tree.extend(below.map(|(rest, bytes)| (format!("{name}/{rest}"), bytes)));
        } else {
            tree.insert(name, read(&path)?);
        }
    }
    Ok(tree)
}

/// Makes `folder` hold `tree` and nothing else.
pub(crate) fn write_tree(folder: &Path, tree: &Tree) -> Result<()> {
    for (name, bytes) in tree {
        write(&folder.join(name), bytes)?;
    }
    read_tree(folder)?
        .keys()
        .filter(|name| !tree.contains_key(*name))
        .try_for_each(|name| remove(&folder.join(name)))
}

/// Waits until no other process works in `folder`. The lock lasts as long as the file.
pub(crate) fn lock(folder: &Path) -> Result<fs::File> {
    fs::create_dir_all(folder).context(folder.display())?;
    let path = folder.join("lock");
    let file = fs::File::create(&path).context(path.display())?;
    file.lock().context(path.display())?;
    Ok(file)
}
