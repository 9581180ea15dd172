//! Why a job did not finish.

use std::path::Path;

use crate::denoise::DenoiseError;
use crate::device::DeviceError;
use crate::device::gpu::GpuError;
use crate::formats::LoadError;
use crate::formats::image::ImageError;
use crate::formats::npy::RayFileError;
use crate::formats::video::VideoError;
use crate::formats::write::WriteError;
use crate::scene::printable;

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    /// Its options do not go together, or would overwrite an input.
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Denoise(DenoiseError),
    /// Another file could not be read or written.
    #[error("{0}")]
    Io(String),
    /// It does not fit its scene or the work that is stored, or a check failed.
    #[error("{0}")]
    Failed(String),
    /// Its caller stopped it. The message says what was saved.
    #[error("{0}")]
    Interrupted(String),
}

macro_rules! from_io {
    ($($error:ty),*) => {$(
        impl From<$error> for JobError {
            fn from(error: $error) -> Self {
                Self::Io(error.to_string())
            }
        }
    )*};
}

from_io!(ImageError, RayFileError, VideoError, WriteError);

impl From<GpuError> for JobError {
    fn from(error: GpuError) -> Self {
        Self::Device(error.into())
    }
}

impl From<DenoiseError> for JobError {
    fn from(error: DenoiseError) -> Self {
        match error {
            DenoiseError::Cancelled => Self::Interrupted(error.to_string()),
            error => Self::Denoise(error),
        }
    }
}

/// The first error of several writes that were all tried, with the others' messages after its own.
pub fn all_of(outcomes: impl IntoIterator<Item = Result<(), JobError>>) -> Result<(), JobError> {
    let errors = outcomes.into_iter().filter_map(Result::err);
    errors
        .reduce(|first, next| JobError::Io(format!("{first}; {next}")))
        .map_or(Ok(()), Err)
}

/// A path as a message shows it.
pub fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Such as `1 frame` or `2 frames`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
