//! Images in memory and on disk.

mod exr;
mod label;
mod pfm;
mod picture;
mod png;

pub use self::label::{Label, Stamp, read_label};
pub use self::picture::Picture;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use gridray_scene::{Image, printable};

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

/// What was read from a file, or what is wrong with it.
type Decoded<T = Image> = Result<T, Box<dyn std::error::Error>>;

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

/// Reads a PNG, EXR or PFM file, whatever its name. Transparent pixels are laid over black.
///
/// # Errors
/// The file is missing, damaged, too large or in another format.
pub fn read(path: &Path) -> Result<Image, ImageError> {
    let read = || decode(&std::fs::read(path)?);
    read().map_err(|cause| unreadable(path, &*cause))
}

/// The width and height of a PNG, EXR or PFM file, from its header alone.
pub fn measure(path: &Path) -> Result<[u32; 2], ImageError> {
    let measure = || -> Decoded<_> {
        let mut file = BufReader::new(File::open(path)?);
        match format_of(file.fill_buf()?)? {
            ImageFormat::Png => png::measure(file),
            ImageFormat::Exr => exr::measure(file),
            ImageFormat::Pfm => pfm::measure(file.buffer()),
        }
    };
    measure().map_err(|cause| unreadable(path, &*cause))
}

/// The image in the bytes of a file, as for [`read`].
pub(crate) fn decode(bytes: &[u8]) -> Decoded {
    match format_of(bytes)? {
        ImageFormat::Png => png::decode(bytes),
        ImageFormat::Exr => exr::decode(bytes),
        ImageFormat::Pfm => pfm::decode(bytes),
    }
}

/// The format that a file's first bytes show.
fn format_of(bytes: &[u8]) -> Decoded<ImageFormat> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Ok(ImageFormat::Png),
        [0x76, 0x2F, 0x31, 0x01, ..] => Ok(ImageFormat::Exr),
        [b'P', b'F' | b'f', ..] => Ok(ImageFormat::Pfm),
        _ => Err("it is not a PNG, EXR or PFM image".into()),
    }
}

fn unreadable(path: &Path, cause: &dyn std::error::Error) -> ImageError {
    ImageError::Read {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}
