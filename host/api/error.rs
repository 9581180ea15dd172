//! The library's one error.

use std::path::{Path, PathBuf};

use crate::batch::JobError;
use crate::denoise::DenoiseError;
use crate::device::DeviceError;
use crate::device::gpu::GpuError;
use crate::engine::{CameraError, QueryError};
use crate::formats::image::ImageError;
use crate::formats::{self, LoadError, Place};

/// Why a call failed. Its message names the cause, and is safe to print on a terminal.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<usize>,
}

/// The broad reason for an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file cannot be read or written.
    Io,
    /// A file's extension names no known format.
    UnknownFormat,
    /// A file's contents break the rules of its format.
    Malformed,
    /// A scene is larger than the documented limits, or a file than the memory.
    Limit,
    /// The scene has no shapes.
    Empty,
    /// An argument is out of range, is not a number, or names what the file lacks.
    InvalidInput,
    /// The GPU that was asked for is not there, or its driver is missing or too old.
    NoGpu,
    /// The device has too little memory.
    OutOfMemory,
    /// The device failed in another way.
    Device,
    /// A call was told to stop. A [`Job`](crate::Job) has saved what it had.
    Interrupted,
    /// Open Image Denoise is not installed, or has failed.
    Denoiser,
}

impl Error {
    /// The broad reason.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file at fault, which may be one that a scene refers to.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line of that file, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(super) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self {
            kind,
            message: message.to_string(),
            file: None,
            line: None,
        }
    }

    // These are no `From` implementations, which would make the inner errors public.

    pub(super) fn loading(error: LoadError) -> Self {
        let kind = match error.kind() {
            formats::ErrorKind::Io => ErrorKind::Io,
            formats::ErrorKind::UnknownFormat => ErrorKind::UnknownFormat,
            formats::ErrorKind::Malformed => ErrorKind::Malformed,
            formats::ErrorKind::Limit => ErrorKind::Limit,
            formats::ErrorKind::Empty => ErrorKind::Empty,
            formats::ErrorKind::Lacking => ErrorKind::InvalidInput,
        };
        Self {
            file: Some(error.file().to_owned()),
            line: match error.place() {
                Some(Place::Line(line)) => Some(line),
                _ => None,
            },
            ..Self::new(kind, error)
        }
    }

    pub(super) fn keys(error: LoadError) -> Self {
        // A file that the keys name is reported as any other is.
        match error
            .file()
            .extension()
            .is_none_or(|extension| extension == "toml")
        {
            true => Self::new(ErrorKind::InvalidInput, error.without_place()),
            false => Self::loading(error),
        }
    }

    pub(super) fn saving(error: ImageError, path: &Path) -> Self {
        let kind = match error {
            ImageError::UnknownFormat(_) => ErrorKind::UnknownFormat,
            _ => ErrorKind::Io,
        };
        Self {
            file: Some(path.to_owned()),
            ..Self::new(kind, error)
        }
    }

    pub(super) fn query(error: QueryError) -> Self {
        match error {
            QueryError::Argument(message) => Self::new(ErrorKind::InvalidInput, message),
            QueryError::Device(error) => Self::device(error),
        }
    }

    pub(super) fn job(error: JobError) -> Self {
        match error {
            JobError::Usage(message) | JobError::Failed(message) => {
                Self::new(ErrorKind::InvalidInput, message)
            }
            JobError::Load(error) => Self::loading(error),
            JobError::Device(error) => Self::device(error),
            JobError::Denoise(error) => Self::denoising(error),
            JobError::Io(message) => Self::new(ErrorKind::Io, message),
            JobError::Interrupted(message) => Self::new(ErrorKind::Interrupted, message),
        }
    }

    pub(super) fn denoising(error: DenoiseError) -> Self {
        match error {
            DenoiseError::OutOfMemory => Self::new(ErrorKind::OutOfMemory, error),
            _ => Self::new(ErrorKind::Denoiser, error),
        }
    }

    pub(super) fn camera(error: CameraError) -> Self {
        Self::new(ErrorKind::InvalidInput, error)
    }

    pub(super) fn device(error: DeviceError) -> Self {
        let kind = match error {
            _ if error.is_out_of_memory() => ErrorKind::OutOfMemory,
            DeviceError::Gpu(GpuError::NoRoomForKernels { .. }) => ErrorKind::OutOfMemory,
            DeviceError::Gpu(
                GpuError::NoDriver
                | GpuError::OldDriver { .. }
                | GpuError::BrokenDriver { .. }
                | GpuError::OldCard { .. }
                | GpuError::NoDevice
                | GpuError::BadOrdinal { .. }
                | GpuError::CannotOpen { .. },
            ) => ErrorKind::NoGpu,
            DeviceError::TooManyElements(_) => ErrorKind::Limit,
            DeviceError::Interrupted => ErrorKind::Interrupted,
            _ => ErrorKind::Device,
        };
        Self::new(kind, error)
    }
}
