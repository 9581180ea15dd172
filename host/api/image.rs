//! A rendered picture.

use std::fmt;
use std::path::Path;

use super::{Error, Result};
use crate::formats::image::Picture;
use crate::scene::{self, Tone};

/// A picture in linear RGB, as [`Tracer::render`](super::Tracer::render) gives it.
#[derive(Clone, PartialEq)]
pub struct Image {
    pub(super) colors: scene::Image,
    pub(super) alpha: Option<Vec<f32>>,
    pub(super) channels: Vec<scene::Channel>,
    pub(super) tone: Tone,
}

impl Image {
    /// A figure with its background and its overlay drawn in. Any other picture stays as it is.
    pub(super) fn finished(mut self, background: Option<scene::Color>) -> Self {
        let Some((colors, alpha)) = (Picture {
            background,
            ..self.picture()
        })
        .composite() else {
            return self;
        };
        self.channels
            .truncate(scene::split_overlay(&self.channels).0.len());
        Self {
            colors,
            alpha,
            channels: self.channels,
            tone: Tone::default(),
        }
    }

    fn picture(&self) -> Picture<'_> {
        Picture {
            alpha: self.alpha(),
            channels: &self.channels,
            tone: self.tone,
            ..Picture::from(&self.colors)
        }
    }

    /// Pixels in a row.
    pub fn width(&self) -> u32 {
        self.colors.width
    }

    /// Rows.
    pub fn height(&self) -> u32 {
        self.colors.height
    }

    /// Radiance before exposure and tone mapping, row by row from the top left. A figure with a
    /// background, outlines, fog, a legend or a label has those two applied already.
    pub fn pixels(&self) -> &[[f32; 3]] {
        &self.colors.pixels
    }

    /// For a transparent picture, the share of each pixel that shapes cover. The colours are
    /// already multiplied by it.
    pub fn alpha(&self) -> Option<&[f32]> {
        self.alpha.as_deref()
    }

    /// The names of the channels of its AOVs.
    pub fn channel_names(&self) -> impl Iterator<Item = &str> {
        self.channels.iter().map(|channel| channel.name)
    }

    /// A channel of a depth, normal or albedo [`Aov`](crate::Aov), such as `depth.Z`, if it was asked for.
    pub fn channel(&self, name: &str) -> Option<&[f32]> {
        match &self
            .channels
            .iter()
            .find(|channel| channel.name == name)?
            .values
        {
            scene::Values::Floats(values) => Some(values),
            scene::Values::Indices(_) => None,
        }
    }

    /// The same for `id.object`, `id.face` and `id.primitive`, which are `u32::MAX` for a miss.
    pub fn ids(&self, name: &str) -> Option<&[u32]> {
        match &self
            .channels
            .iter()
            .find(|channel| channel.name == name)?
            .values
        {
            scene::Values::Indices(values) => Some(values),
            scene::Values::Floats(_) => None,
        }
    }

    /// Writes a `.png` (sRGB, after exposure and tone mapping), or a linear `.exr` or `.pfm`.
    /// A PFM file has no alpha, and only an EXR file has the AOVs.
    ///
    /// # Errors
    /// The extension is another, or writing failed. An existing file is then as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        (self.picture().write(path)).map_err(|error| Error::saving(error, path))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Image({}x{})", self.width(), self.height())
    }
}
