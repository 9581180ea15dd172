//! Images and patterns that vary a material over a surface.
//!
//! As in glTF, uv (0, 0) is an image's top left corner and (1, 1) its bottom right.

use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use image::{ImageReader, Limits};

use super::Color;
use crate::limits::MAX_TEXTURE_PIXELS;

/// A decoded picture. The slot that it is used in says whether its colours are sRGB or linear.
#[derive(Clone, PartialEq, Eq)]
pub struct Bitmap {
    /// At least 1.
    pub width: u32,
    /// At least 1.
    pub height: u32,
    /// Red, green, blue and alpha, row by row from the top.
    pub texels: Vec<[u8; 4]>,
}

impl Bitmap {
    /// The width and height in the header of an image file, checked so that they are safe to
    /// allocate for.
    ///
    /// # Errors
    /// The format is unknown, or the image is empty, too large, or larger than its file could hold.
    pub fn measure(bytes: &[u8]) -> Result<[u32; 2], String> {
        // Deflate packs at most 1032 bytes into one, and a byte holds at most eight pixels.
        const MOST_PIXELS_PER_BYTE: u64 = 8 * 1032;
        let (width, height) = open(bytes)?
            .into_dimensions()
            .map_err(|error| error.to_string())?;
        let (pixels, size) = (u64::from(width) * u64::from(height), bytes.len() as u64);
        if pixels == 0 {
            Err("the image has no pixels".to_owned())
        } else if pixels > MAX_TEXTURE_PIXELS {
            Err(format!(
                "it is {width}x{height}, but a texture may have at most {MAX_TEXTURE_PIXELS} pixels"
            ))
        } else if pixels > size * MOST_PIXELS_PER_BYTE {
            Err(format!(
                "its {size} bytes cannot hold {width}x{height} pixels"
            ))
        } else {
            Ok([width, height])
        }
    }

    /// Decodes the bytes of an image file, whose format is told from its content.
    ///
    /// # Errors
    /// As for [`Self::measure`], and when the file is damaged.
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        Self::measure(bytes)?;
        let image = open(bytes)?.decode().map_err(|error| error.to_string())?;
        Ok(Self {
            width: image.width(),
            height: image.height(),
            texels: bytemuck::try_cast_vec(image.into_rgba8().into_raw())
                .unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec()),
        })
    }
}

fn open(bytes: &[u8]) -> Result<ImageReader<Cursor<&[u8]>>, String> {
    let format = image::guess_format(bytes)
        .ok()
        .filter(|format| format.reading_enabled());
    let format = format.ok_or("it is not a PNG or JPEG image; convert it to one")?;
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    // Four channels of 16 bits.
    limits.max_alloc = Some(8 * MAX_TEXTURE_PIXELS);
    reader.limits(limits);
    Ok(reader)
}

impl fmt::Debug for Bitmap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Bitmap({}x{})", self.width, self.height)
    }
}

/// What an image shows beyond its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// Copies of itself.
    #[default]
    Repeat,
    /// Copies of itself, every other one mirrored.
    Mirror,
    /// Its outermost texels.
    Clamp,
}

/// Where a texture's values come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Texels {
    /// A picture. Textures that share the `Arc` share its memory on the device too.
    Image {
        /// The picture.
        bitmap: Arc<Bitmap>,
        /// Along u and along v.
        wrap: [Wrap; 2],
        /// Takes the nearest texel in place of blending four.
        nearest: bool,
    },
    /// Squares of side 1 in two linear colours, the first between uv (0, 0) and (1, 1).
    Checker([Color; 2]),
}

/// Values over a surface's uv coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// Where the values come from.
    pub texels: Texels,
    /// The rows of the matrix that takes a surface's (u, v, 1) to the texture's (u, v).
    pub transform: [[f32; 3]; 2],
}

impl Texture {
    /// The `transform` that changes nothing.
    pub const IDENTITY: [[f32; 3]; 2] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

    /// A picture that repeats and is filtered bilinearly.
    pub fn image(bitmap: Arc<Bitmap>) -> Self {
        Self {
            texels: Texels::Image {
                bitmap,
                wrap: [Wrap::Repeat; 2],
                nearest: false,
            },
            transform: Self::IDENTITY,
        }
    }
}

/// A material's textures. Each multiplies the field of the same name. The channels are glTF's, so a
/// grey image suits any slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Textures {
    /// sRGB. It also multiplies the Phong `diffuse`, and its alpha the material's `alpha`.
    pub color: Option<Texture>,
    /// The alpha channel, which then counts in place of that of `color`.
    pub alpha: Option<Texture>,
    /// The blue channel.
    pub metallic: Option<Texture>,
    /// The green channel.
    pub roughness: Option<Texture>,
    /// The red channel.
    pub transmission: Option<Texture>,
    /// sRGB.
    pub emission: Option<Texture>,
    /// A normal map: red points to the image's right, green to its top, blue out of the surface.
    pub normal: Option<Texture>,
}
