//! Images in memory and on disk.

pub(crate) mod decode;
mod exr;
mod label;
mod pfm;
mod picture;
mod plane;
mod png;

pub use self::label::{Label, Stamp, read_label};
pub use self::picture::Picture;
pub use self::plane::Plane;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use gridray_scene::{Image, printable};

use self::decode::ImageFile;
use crate::write::WriteError;

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// 8-bit sRGB, clipped to 0 to 1.
    Png,
    /// OpenEXR: linear 32-bit floats, compressed without loss.
    Exr,
    /// Portable float map: linear 32-bit floats.
    Pfm,
}

/// Why an image could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    /// The path's extension names no format.
    #[error("cannot tell the image format of {}. End the name in .png, .exr or .pfm", printable(&.0.to_string_lossy()))]
    UnknownFormat(PathBuf),
    /// The file is missing or damaged.
    #[error("cannot read {}: {}", printable(&path.to_string_lossy()), printable(cause))]
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The file could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl ImageFormat {
    /// The format that the extension names, in any letter case.
    ///
    /// # Errors
    /// It names none.
    pub fn from_path(path: &Path) -> Result<Self, ImageError> {
        match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("png") => Ok(Self::Png),
            Some("exr") => Ok(Self::Exr),
            Some("pfm") => Ok(Self::Pfm),
            _ => Err(ImageError::UnknownFormat(path.to_owned())),
        }
    }
}

/// Reads an image as linear RGB. Transparent pixels are laid over black.
///
/// # Errors
/// The file is missing, damaged, too large or in an unknown format.
pub fn read(path: &Path) -> Result<Image, ImageError> {
    let read = || ImageFile::open(path, &std::fs::read(path)?)?.to_linear();
    read().map_err(|cause| unreadable(path, &*cause))
}

/// The width and height of an image that this program wrote, from its header alone.
pub fn measure(path: &Path) -> Result<[u32; 2], ImageError> {
    let measure = || {
        let mut start = Vec::new();
        File::open(path)?.take(1 << 16).read_to_end(&mut start)?;
        ImageFile::open(path, &start).map(|file| file.size)
    };
    measure().map_err(|cause| unreadable(path, &*cause))
}

fn unreadable(path: &Path, cause: &dyn std::error::Error) -> ImageError {
    ImageError::Read {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}
