//! The one way that files are written: to a temporary file of their own, which then takes the name in
//! one step. Where the file system allows, that file has no name until then, so not even a kill leaves
//! anything behind.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use gridray_scene::printable;

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", printable(&path.to_string_lossy()))]
pub struct WriteError {
    /// The path as it was given.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: io::Error,
}

enum Target {
    /// A regular file, or none yet, with links followed so that they survive.
    File(PathBuf),
    /// A pipe, a device or an open descriptor, which cannot be replaced.
    Stream,
}

fn target(path: &Path) -> io::Result<Target> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // `/dev/stdout` leads here, even when the shell has redirected it to a regular file.
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return path.metadata().map(|_| Target::Stream);
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => path = folder.join(path.read_link()?),
            Ok(found) if found.is_dir() => {
                return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder"));
            }
            Ok(found) if !found.is_file() => return Ok(Target::Stream),
            // A rename would replace it regardless.
            Ok(found) if found.permissions().readonly() => {
                return Err(io::Error::new(
                    ErrorKind::PermissionDenied,
                    "the file is read-only",
                ));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if !folder.join(".").is_dir() => {
                let cause = format!(
                    "the folder {} does not exist",
                    printable(&folder.to_string_lossy())
                );
                return Err(io::Error::new(ErrorKind::NotFound, cause));
            }
            _ => return Ok(Target::File(path)),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Where a write to `path` would land, as an absolute path without links. The file need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MAX_LINKS {
        if let (Some(Ok(folder)), Some(name)) =
            (path.parent().map(Path::canonicalize), path.file_name())
        {
            path = folder.join(name);
        }
        match path.read_link() {
            Ok(target) => path = path.with_file_name(target),
            Err(_) => break,
        }
    }
    path
}

/// The numbers of the device and the inode, which are the same under each of a file's names.
pub fn file_id(path: &Path) -> Option<(u64, u64)> {
    #[cfg(unix)]
    return path.metadata().ok().map(|file| {
        (
            std::os::unix::fs::MetadataExt::dev(&file),
            std::os::unix::fs::MetadataExt::ino(&file),
        )
    });
    #[cfg(not(unix))]
    None
}

/// `NAME.unfinished.EXTENSION`, where work that was stopped goes if `path` must stay.
pub fn unfinished_name(path: &Path) -> PathBuf {
    let extension = path.extension().unwrap_or_default();
    path.with_extension("unfinished")
        .with_added_extension(extension)
}

/// A file that is being written. Unless it is committed, the one at its path stays as it was.
/// Pipes and devices, such as `/dev/stdout`, are written directly.
pub struct Output {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    File(AtomicWriteFile),
    Stream(Box<dyn Write + Send>),
}

impl Output {
    pub fn create(path: &Path) -> Result<Self, WriteError> {
        let stream = |stream: Box<dyn Write + Send>| Ok(Sink::Stream(stream));
        let sink = target(path).and_then(|target| match target {
            Target::File(file) => AtomicWriteFile::options()
                .read(true)
                .open(file)
                .map(Sink::File),
            // Opened anew, a redirected stream would get a second file position, and what is printed
            // afterwards would overwrite this.
            Target::Stream if path == Path::new("/dev/stdout") => stream(Box::new(io::stdout())),
            Target::Stream if path == Path::new("/dev/stderr") => stream(Box::new(io::stderr())),
            Target::Stream => stream(Box::new(OpenOptions::new().append(true).open(path)?)),
        });
        Ok(Self {
            path: path.to_owned(),
            sink: sink.map_err(|cause| failed(path, cause))?,
        })
    }

    /// Appends `bytes` without buffering them.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        self.writer()
            .write_all(bytes)
            .map_err(|cause| failed(&self.path, cause))
    }

    /// The temporary file, for another program to write. A pipe or a device has none.
    pub fn temporary(&self) -> Option<&File> {
        match &self.sink {
            Sink::File(file) => Some(file.as_file()),
            Sink::Stream(_) => None,
        }
    }

    /// Writes what `write` produces, and commits it.
    pub fn fill(
        mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let mut writer = BufWriter::new(self.writer());
        let written = write(&mut writer).and_then(|()| writer.flush());
        drop(writer);
        written.map_err(|cause| failed(&self.path, cause))?;
        self.commit()
    }

    pub fn commit(self) -> Result<(), WriteError> {
        let committed = match self.sink {
            Sink::File(file) => file.commit(),
            Sink::Stream(mut stream) => stream.flush(),
        };
        committed.map_err(|cause| failed(&self.path, cause))
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::File(file) => file,
            Sink::Stream(stream) => stream,
        }
    }
}

fn failed(path: &Path, cause: io::Error) -> WriteError {
    WriteError {
        path: path.to_owned(),
        cause,
    }
}

/// Finds out before a long job whether `path` can be written. No file is changed or left behind.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    match target(path) {
        // Opening and closing a pipe would end its reader's input.
        Ok(Target::Stream) => Ok(()),
        _ => Output::create(path).map(drop),
    }
}

/// Replaces the file at `path` with what `write` produces, in one step and only on success.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    Output::create(path)?.fill(write)
}

/// Removes the temporary files, named `.NAME.XXXXXX`, that a kill can leave on a file system that has
/// no nameless files. Nothing may be writing to `path`.
pub fn remove_fragments(path: &Path) {
    let prefix = [
        b".",
        path.file_name().unwrap_or_default().as_encoded_bytes(),
        b".",
    ]
    .concat();
    for entry in path
        .with_file_name(".")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        let suffix = name.as_encoded_bytes().strip_prefix(prefix.as_slice());
        if suffix
            .is_some_and(|suffix| suffix.len() == 6 && suffix.iter().all(u8::is_ascii_alphanumeric))
        {
            // One that stays only takes room.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
