//! Writing a file so that it holds either its old contents or all of the new ones.

use std::fs::OpenOptions;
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

/// Finds out before a long job whether `path` can be written. No file is changed or left behind.
///
/// # Errors
/// Writing would fail.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    let checked = target(path).and_then(|target| match target {
        Target::File(file) => AtomicWriteFile::open(file)?.discard(),
        // Opening and closing a pipe would end its reader's input.
        Target::Stream => Ok(()),
    });
    checked.map_err(|cause| WriteError {
        path: path.to_owned(),
        cause,
    })
}

/// Replaces the file at `path` with what `write` produces, in one step and only on success.
/// Pipes and devices, such as `/dev/stdout`, are written directly.
///
/// # Errors
/// `write` or the file system failed; a regular file is then as it was.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), WriteError> {
    let fill = |file: &mut dyn Write| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush()
    };
    let written = target(path).and_then(|target| match target {
        Target::File(file) => {
            let mut file = AtomicWriteFile::open(file)?;
            fill(&mut file)?;
            file.commit()
        }
        // Opened anew, a redirected stream would get a second file position, and what is printed
        // afterwards would overwrite this.
        Target::Stream if path == Path::new("/dev/stdout") => fill(&mut io::stdout()),
        Target::Stream if path == Path::new("/dev/stderr") => fill(&mut io::stderr()),
        Target::Stream => fill(&mut OpenOptions::new().append(true).open(path)?),
    });
    written.map_err(|cause| WriteError {
        path: path.to_owned(),
        cause,
    })
}
