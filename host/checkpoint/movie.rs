//! The part of a movie's shard: a list of the frames that lie beside it.

use std::path::{Path, PathBuf};

use super::envelope::checksum_of_file;
use super::{FrameFile, Header, Identity, ReadError};
use crate::formats::write::WriteError;
use crate::render::Shard;
use crate::scene::printable;

#[derive(Debug, thiserror::Error)]
pub enum MoviePartError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("{} has changed since shard {shard} saved it", printable(&path.to_string_lossy()))]
    Changed { path: PathBuf, shard: Shard },
}

/// Writes `NAME.part`, which vouches for its frames `NAME.<anything>`. `job.movie` must be set.
pub fn write_movie_part(
    path: &Path,
    shard: Shard,
    job: Identity,
    frames: &[(u32, PathBuf)],
) -> Result<(), MoviePartError> {
    let stem = path.file_stem().unwrap_or_default().len();
    let mut header = Header::new(job, shard);
    for (frame, file) in frames {
        let extension = &file.file_name().unwrap_or_default().as_encoded_bytes()[stem + 1..];
        let extension = String::from_utf8_lossy(extension).into_owned();
        header.files.push(FrameFile {
            frame: *frame,
            extension,
            checksum: checksum_of_file(file)?,
        });
    }
    Ok(header.write(path, &[], &[])?)
}

/// The number and file of each frame of a part, if all are as its shard left them.
pub fn frames_of_movie_part(path: &Path) -> Result<Vec<(u32, PathBuf)>, MoviePartError> {
    let Header { files, shard, .. } = super::Saved::read(path)?.header;
    let verify = |file: FrameFile| {
        let path = path.with_extension(file.extension);
        if checksum_of_file(&path)? == file.checksum {
            Ok((file.frame, path))
        } else {
            Err(MoviePartError::Changed { path, shard })
        }
    };
    files.into_iter().map(verify).collect()
}
