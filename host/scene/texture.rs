//! Images and patterns that vary a material over a surface.
//!
//! As in glTF, uv (0, 0) is an image's top left corner and (1, 1) its bottom right.

use std::fmt;
use std::sync::Arc;

use super::Color;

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
    /// Which of a triangle's sets of coordinates it uses.
    pub uv_set: usize,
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
            uv_set: 0,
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
    /// The alpha channel.
    pub specular: Option<Texture>,
    /// sRGB.
    pub specular_color: Option<Texture>,
    /// The alpha channel, which multiplies 1 minus the roughness.
    pub glossiness: Option<Texture>,
    /// sRGB.
    pub sheen: Option<Texture>,
    /// The alpha channel.
    pub sheen_roughness: Option<Texture>,
    /// The red channel.
    pub clearcoat: Option<Texture>,
    /// The green channel.
    pub clearcoat_roughness: Option<Texture>,
    /// The clear coat's normal map. Without one it is as smooth as the shape.
    pub clearcoat_normal: Option<Texture>,
}

impl Textures {
    /// The normal map that a surface's tangents are for.
    pub fn normal_map(&self) -> Option<&Texture> {
        self.normal.as_ref().or(self.clearcoat_normal.as_ref())
    }
}
