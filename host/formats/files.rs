//! Reading files, their names, and finding the ones that other files name.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::{ErrorKind, LoadError, Result, huge_pages};
use gridray_scene::limits::MAX_DECOMPRESSED_BYTES;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub fn unreadable(path: &Path, error: &io::Error) -> LoadError {
    let error = match error.kind() {
        io::ErrorKind::NotFound => {
            LoadError::new(ErrorKind::Io, "there is no such file").advise("Check the path")
        }
        _ => LoadError::new(ErrorKind::Io, format!("cannot read the file: {error}")),
    };
    error.in_file(path)
}

/// Fails for a path that is missing or a folder.
pub fn check_readable(path: &Path) -> Result<()> {
    if path
        .metadata()
        .map_err(|error| unreadable(path, &error))?
        .is_dir()
    {
        return Err(LoadError::new(ErrorKind::Io, "this is a folder")
            .advise("Name a scene file")
            .in_file(path));
    }
    Ok(())
}

/// The bytes of a text file, without a byte order mark and with UTF-16 turned into UTF-8.
pub fn read_text(path: &Path) -> Result<Vec<u8>> {
    Ok(crate::text::decode(&read(path)?).into_owned())
}

/// The file's name without its extension and any `.gz`: `room` for `scans/room.ply.gz`.
pub fn stem(path: &Path) -> &OsStr {
    without_gz(path).file_stem().unwrap_or_default()
}

/// The extension before any `.gz`, as written; empty if there is none.
pub fn extension(path: &Path) -> &OsStr {
    without_gz(path).extension().unwrap_or_default()
}

fn without_gz(path: &Path) -> &Path {
    match (path.extension(), path.file_stem()) {
        (Some(extension), Some(stem)) if extension.eq_ignore_ascii_case("gz") => Path::new(stem),
        _ => path,
    }
}

/// Opens a file, and tells whether it is gzipped. Browsers often unpack a download and keep its
/// name, so the first bytes decide, not the extension.
pub fn open(path: &Path) -> io::Result<(BufReader<File>, bool)> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let is_gzipped = file.fill_buf()?.starts_with(&GZIP_MAGIC);
    Ok((file, is_gzipped))
}

/// The file's contents, decompressed if they are gzipped.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_and_unpack(path, true)
}

/// Like [`read`] for a file of bare numbers, whose first bytes may be anything: only a name that
/// ends in `.gz` allows it to be gzipped.
pub fn read_raw(path: &Path) -> Result<Vec<u8>> {
    read_and_unpack(path, without_gz(path) != path)
}

fn read_and_unpack(path: &Path, may_be_gzip: bool) -> Result<Vec<u8>> {
    let contents = match open(path).map_err(|error| unreadable(path, &error))? {
        (file, true) if may_be_gzip => {
            gunzip(file, MAX_DECOMPRESSED_BYTES).map_err(|error| error.in_file(path))?
        }
        (file, _) => read_whole(file).map_err(|error| unreadable(path, &error))?,
    };
    if contents.starts_with(LFS_POINTER) {
        let error = LoadError::malformed("this is a Git LFS pointer, not the file itself");
        return Err(error.advise("Run `git lfs pull`").in_file(path));
    }
    Ok(contents)
}

fn read_whole(mut file: BufReader<File>) -> io::Result<Vec<u8>> {
    let (size, mut bytes) = (file.get_ref().metadata()?.len(), Vec::new());
    huge_pages::try_reserve(&mut bytes, size.try_into().unwrap_or(usize::MAX))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn gunzip(packed: impl BufRead, limit: u64) -> Result<Vec<u8>> {
    let too_large = |what: String| {
        LoadError::new(
            ErrorKind::Limit,
            format!("the gzip data expands to more than {what}"),
        )
    };
    let mut contents = Vec::new();
    match MultiGzDecoder::new(packed)
        .take(limit + 1)
        .read_to_end(&mut contents)
    {
        Ok(size) if size as u64 <= limit => Ok(contents),
        Ok(_) => Err(too_large(format!("{limit} bytes"))
            .advise("If it really is that large, unpack it first")),
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            Err(too_large("fits in memory".into()))
        }
        Err(error) => Err(LoadError::malformed(format!(
            "the gzip data is damaged or cut short ({error})"
        ))
        .advise("Copy or download the file again")),
    }
}

/// Finds the regular file that `name` means, relative to `folder`. The name may come from another
/// system, so backslashes and the wrong letter case are forgiven, and so is a missing `.gz`.
pub fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let literal = folder.join(name);
    if literal.is_file() {
        return Some(literal);
    }
    let name = name.replace('\\', "/");
    [name.clone(), name + ".gz"]
        .iter()
        .find_map(|name| find_in_any_case(folder, Path::new(name)).filter(|path| path.is_file()))
}

fn find_in_any_case(folder: &Path, name: &Path) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for component in name.components() {
        if matches!(component, Component::Normal(_)) && !path.join(component).exists() {
            let wanted = component.as_os_str().to_string_lossy().to_lowercase();
            let entries = path
                .join(".")
                .read_dir()
                .ok()?
                .flatten()
                .map(|entry| entry.file_name());
            // The least match, because the order of a listing differs between file systems.
            path.push(
                entries
                    .filter(|entry| entry.to_string_lossy().to_lowercase() == wanted)
                    .min()?,
            );
        } else {
            path.push(component);
        }
    }
    Some(path)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn gzip_stops_at_the_limit() {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&[7; 1000]).unwrap();
        let bytes = encoder.finish().unwrap();
        assert_eq!(gunzip(&bytes[..], 1000).unwrap(), [7; 1000]);
        assert_eq!(
            gunzip(&bytes[..], 999).unwrap_err().kind(),
            ErrorKind::Limit
        );
    }
}
