//! Finding a dataset's objects, and naming their folders.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::batch::error::{JobError, shown};
use crate::formats::write::resolve;
use crate::formats::{LoadOptions, is_model_file, is_scene_file, read_text, stem};

/// One object's file.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    /// Its path below the input.
    pub file: PathBuf,
    /// Its folder below the output.
    pub name: PathBuf,
}

impl Source {
    /// Random bits for one `purpose`, which depend on nothing but the seed and its name.
    pub fn luck(&self, seed: u64, purpose: &str) -> u64 {
        let name = self.name.as_os_str().as_encoded_bytes();
        xxh3_64_with_seed(&[purpose.as_bytes(), b":", name].concat(), seed)
    }
}

/// All objects, in the order of their paths. A folder is searched for models, or for files of any name if it
/// `takes_all`, but not where the `output` lies.
pub fn list(input: &Path, output: &Path, takes_all: bool) -> Result<Vec<Source>, JobError> {
    let mut files = if input.is_dir() {
        let paths = search(input, output, |path| takes_all || is_model_file(path))?;
        let below = |path: PathBuf| {
            (
                path.strip_prefix(input)
                    .expect("it was found there")
                    .to_owned(),
                path,
            )
        };
        paths.into_iter().map(below).collect()
    } else if is_model_file(input) || is_scene_file(input, &LoadOptions::default()) {
        input.metadata().map_err(|error| unreadable(input, error))?;
        vec![(
            input.file_name().unwrap_or_default().into(),
            input.to_owned(),
        )]
    } else {
        listed(input)?
    };
    files.sort();
    files.dedup_by(|a, b| a.0 == b.0);
    let source = |(file, path): (PathBuf, PathBuf)| Source {
        name: file.with_file_name(stem(&file)),
        file,
        path,
    };
    let mut sources = Vec::from_iter(files.into_iter().map(source));
    while keep_extensions_of_namesakes(&mut sources) {}
    Ok(sources)
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> JobError {
    JobError::Io(format!("cannot read {}: {error}", shown(path)))
}

/// The files in and below a folder that are not hidden, in order. A link that leads nowhere is among them, so
/// that it is reported.
pub fn search(
    folder: &Path,
    output: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, JobError> {
    let output = resolve(output);
    let is_searched = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0
            || !(is_hidden || entry.file_type().is_dir() && resolve(entry.path()) == output)
    };
    if resolve(folder) == output {
        return Err(JobError::Usage(format!(
            "{} is also the output; choose another folder for that",
            shown(folder)
        )));
    }
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_searched)
    {
        match entry {
            Ok(entry) => paths.extend(Some(entry.into_path()).filter(|path| !path.is_dir())),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path() {
                Some(path) if path.is_symlink() && !path.exists() => paths.push(path.to_owned()),
                path => return Err(unreadable(path.unwrap_or(folder), &error)),
            },
        }
    }
    paths.retain(|path| is_wanted(path));
    Ok(paths)
}

/// The paths of a list, each after its part below the list's folder, or below the deepest that holds them all.
fn listed(list: &Path) -> Result<Vec<(PathBuf, PathBuf)>, JobError> {
    let text = String::from_utf8(read_text(list)?)
        .map_err(|_| unreadable(list, "a list of paths must be UTF-8 or UTF-16 text"))?;
    let folder = list.parent().unwrap_or(Path::new(""));
    let lines = text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty());
    // `find` writes paths from the working folder, and a list that ships with its models from its own.
    let locate = |line: &str| {
        Some(folder.join(line))
            .filter(|beside| beside.exists())
            .unwrap_or(line.into())
    };
    let paths = Vec::from_iter(lines.map(locate));
    let whole = Vec::from_iter(paths.iter().map(|path| normalized(path)));
    let mut root = normalized(folder);
    if !whole
        .iter()
        .all(|path| path.starts_with(&root) && *path != root)
    {
        root.clone_from(&whole[0]);
        while whole
            .iter()
            .any(|path| !path.starts_with(&root) || *path == root)
            && root.pop()
        {}
    }
    let below = |(whole, path): (PathBuf, PathBuf)| {
        Some((whole.strip_prefix(&root).ok()?.to_owned(), path))
    };
    Ok(whole
        .into_iter()
        .zip(paths)
        .filter_map(below)
        .filter(|(file, _)| file.file_name().is_some())
        .collect())
}

/// An absolute path without `..`. Links stay, since they are how datasets name their files.
fn normalized(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in std::env::current_dir()
        .unwrap_or_default()
        .join(path)
        .components()
    {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole
}

/// Gives its file's whole name to each object whose folder would be another's, or be no plain folder of its
/// own. Returns whether any changed.
fn keep_extensions_of_namesakes(sources: &mut [Source]) -> bool {
    let mut counts = HashMap::<PathBuf, usize>::new();
    sources
        .iter()
        .for_each(|source| *counts.entry(source.name.clone()).or_default() += 1);
    let is_taken = |Source { name, file, .. }: &Source| {
        let is_ours = name.extension().is_some_and(|it| {
            ["json", "jsonl", "png", "exr"]
                .map(std::ffi::OsStr::new)
                .contains(&it)
        });
        name != file && (counts[name] > 1 || is_ours || name.file_name() != Some(stem(file)))
    };
    let taken = sources.iter_mut().filter(|source| is_taken(source));
    taken
        .map(|source| source.name.clone_from(&source.file))
        .count()
        > 0
}
