//! Images in memory and on disk.

mod exr;
mod pfm;
mod picture;
mod png;

pub use self::picture::{Channel, Picture, Values};
pub use self::png::to_linear as srgb_to_linear;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::atomic::WriteError;
use crate::formats::printable;

/// A picture in linear RGB.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` pixels, row by row from the top left.
    pub pixels: Vec<[f32; 3]>,
}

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

/// A decoded image, or what is wrong with the file.
type Decoded = Result<Image, Box<dyn std::error::Error>>;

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

impl Image {
    /// Reads a PNG, EXR or PFM file, whatever its name. Transparent pixels are laid over black.
    ///
    /// # Errors
    /// The file is missing, damaged, too large or in another format.
    pub fn read(path: &Path) -> Result<Self, ImageError> {
        let decode = || Self::decode(&std::fs::read(path)?);
        decode().map_err(|cause| ImageError::Read {
            path: path.to_owned(),
            cause: cause.to_string(),
        })
    }

    /// The image in the bytes of a file, as for [`Image::read`].
    pub(crate) fn decode(bytes: &[u8]) -> Decoded {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => png::decode(bytes),
            [0x76, 0x2F, 0x31, 0x01, ..] => exr::decode(bytes),
            [b'P', b'F' | b'f', ..] => pfm::decode(bytes),
            _ => Err("it is not a PNG, EXR or PFM image".into()),
        }
    }

    /// Writes the image atomically, in the format that the extension names.
    ///
    /// # Errors
    /// The extension is unknown or writing failed. An existing file is then as it was.
    pub fn write(&self, path: &Path) -> Result<(), ImageError> {
        Picture::from(self).write(path)
    }

    /// Writes the image to any sink. The same image always gives the same bytes.
    ///
    /// # Errors
    /// The sink failed, or the image is empty or does not have `width * height` pixels.
    pub fn encode(&self, format: ImageFormat, writer: &mut dyn Write) -> io::Result<()> {
        Picture::from(self).encode(format, writer)
    }
}
