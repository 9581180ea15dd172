//! An image with all that goes into its file.

use std::io::{self, Write};
use std::path::Path;

use gridray_scene::{Channel, Color, Image, Tone, composite, split_overlay};

use super::{ImageError, ImageFormat, exr, pfm, png};
use crate::write::Output;

/// What is written. Each format takes the parts that it has room for.
#[derive(Clone, Copy, Debug)]
pub struct Picture<'a> {
    /// Its colours are already multiplied by `alpha`.
    pub image: &'a Image,
    /// For PNG and EXR.
    pub alpha: Option<&'a [f32]>,
    /// For EXR, apart from a figure's overlay, which is drawn over the picture in any format.
    pub channels: &'a [Channel],
    /// For PNG, and for a figure in any format.
    pub tone: Tone,
    /// A figure's own background. The picture is then opaque, and `alpha` tells where that is seen.
    pub background: Option<Color>,
    pub stamp: Option<super::Stamp>,
}

impl<'a> From<&'a Image> for Picture<'a> {
    fn from(image: &'a Image) -> Self {
        Self {
            image,
            alpha: None,
            channels: &[],
            tone: Tone::default(),
            background: None,
            stamp: None,
        }
    }
}

impl Picture<'_> {
    /// If this is a figure, its colours as a display shows them, and any alpha channel that is left.
    pub fn composite(&self) -> Option<(Image, Option<Vec<f32>>)> {
        let (_, overlay) = split_overlay(self.channels);
        (self.background.is_some() || overlay.is_some())
            .then(|| composite(self.image, self.alpha, self.tone, self.background, overlay))
    }

    /// Writes it atomically, in the format that the extension names.
    ///
    /// # Errors
    /// The extension is unknown or writing failed. An existing file is then as it was.
    pub fn write(&self, path: &Path) -> Result<(), ImageError> {
        let format = ImageFormat::from_path(path)?;
        let output = Output::create(path)?;
        let is_attached =
            |stamp: &super::Stamp| format == ImageFormat::Pfm && stamp.attach_to(&output);
        let stamp = self.stamp.filter(|stamp| !is_attached(stamp));
        Ok(output.fill(|writer| Self { stamp, ..*self }.encode(format, writer))?)
    }

    /// The pixels that its PNG file holds, and whether they are RGBA rather than RGB.
    pub fn to_srgb(&self) -> (Vec<u8>, bool) {
        match self.composite() {
            Some((image, alpha)) => png::to_srgb(&Picture {
                alpha: alpha.as_deref(),
                ..Picture::from(&image)
            }),
            None => png::to_srgb(self),
        }
    }

    /// Writes it to any sink. The same picture always gives the same bytes.
    pub fn encode(&self, format: ImageFormat, writer: &mut dyn Write) -> io::Result<()> {
        let Image {
            width,
            height,
            pixels,
        } = self.image;
        if pixels.is_empty() || pixels.len() != *width as usize * *height as usize {
            let cause = format!("a {width}x{height} image has {} pixels", pixels.len());
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        if let Some((image, alpha)) = self.composite() {
            let figure = Picture {
                alpha: alpha.as_deref(),
                channels: split_overlay(self.channels).0,
                stamp: self.stamp,
                ..Picture::from(&image)
            };
            return figure.encode(format, writer);
        }
        match format {
            ImageFormat::Png => png::encode(self, writer),
            ImageFormat::Exr => exr::encode(self, writer),
            ImageFormat::Pfm => pfm::encode(self.image, self.stamp, writer),
        }
    }
}
