//! Images in linear RGB, and the further channels of a rendered one.

use std::fmt;

/// An image in linear RGB.
#[derive(Clone, PartialEq)]
pub struct Image {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` pixels, row by row from the top left.
    pub pixels: Vec<[f32; 3]>,
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Image({}x{})", self.width, self.height)
    }
}

/// One channel of an AOV, such as `depth.Z`.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub name: &'static str,
    pub values: Values,
}

/// One value for each pixel, in the order of [`Image::pixels`].
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    Floats(Vec<f32>),
    Indices(Vec<u32>),
}

/// Decodes an sRGB value from 0 to 1.
pub fn srgb_to_linear(srgb: f64) -> f64 {
    if srgb <= 0.04045 {
        srgb / 12.92
    } else {
        libm::pow((srgb + 0.055) / 1.055, 2.4)
    }
}
