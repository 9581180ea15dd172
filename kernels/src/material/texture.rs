//! Looking up images and checkers. A GPU's own filtering would not give the CPU's bits.

use bytemuck::{Pod, Zeroable};

use crate::math::{Float4, Vec3, floor, fma};
use crate::slice::Slice;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct TextureKind(u32);

impl TextureKind {
    pub const BILINEAR: Self = Self(0);
    pub const NEAREST: Self = Self(1);
    pub const CHECKER: Self = Self(2);
}

/// What an image shows beyond its edges.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Wrap(u32);

impl Wrap {
    pub const REPEAT: Self = Self(0);
    pub const MIRROR: Self = Self(1);
    pub const CLAMP: Self = Self(2);

    /// The texels on either side of a coordinate, and the weight of the second.
    #[inline(always)]
    pub fn straddle(self, coordinate: f32, count: u32) -> (u32, u32, f32) {
        let folded = match self {
            Self::REPEAT => coordinate - floor(coordinate),
            Self::MIRROR => fma(-2.0, floor(fma(coordinate, 0.5, 0.5)), coordinate).abs(),
            _ => coordinate,
        };
        // This also turns the NaN of an overflow into 0.
        let folded = if folded > 0.0 { folded.min(1.0) } else { 0.0 };
        let place = fma(folded, count as f32, 0.5);
        let next = (place as u32).min(count);
        let (before_first, after_last) = if self == Self::REPEAT {
            (count - 1, 0)
        } else {
            (0, count - 1)
        };
        (
            if next == 0 { before_first } else { next - 1 },
            if next == count { after_last } else { next },
            place - next as f32,
        )
    }
}

#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Texture {
    /// The rows of the matrix that takes a surface's (u, v, 1) to the texture's (u, v).
    pub to_u: Vec3,
    pub kind: TextureKind,
    pub to_v: Vec3,
    pub first_texel: u32,
    pub size: [u32; 2],
    pub wrap: [Wrap; 2],
    /// A checker's colours.
    pub even: Float4,
    pub odd: Float4,
}

impl Texture {
    /// What a step on the surface's coordinates is on the texture's.
    #[inline(always)]
    pub fn step(&self, [u, v]: [f32; 2]) -> [f32; 2] {
        [
            fma(self.to_u.x, u, self.to_u.y * v),
            fma(self.to_v.x, u, self.to_v.y * v),
        ]
    }
}

/// All textures of a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Textures<'a> {
    pub list: Slice<'a, Texture>,
    /// Red in the lowest byte, alpha in the highest.
    pub texels: Slice<'a, u32>,
    /// The linear value of each sRGB code.
    pub srgb: Slice<'a, f32>,
}

impl Textures<'_> {
    /// Linear RGBA. sRGB colours are decoded before they are blended.
    #[inline(always)]
    pub fn at<const SRGB: bool>(&self, index: u32, uv: [f32; 2]) -> Float4 {
        let texture = self.list.get(index);
        let [u, v] = texture.step(uv);
        let (u, v) = (u + texture.to_u.z, v + texture.to_v.z);
        if texture.kind == TextureKind::CHECKER {
            let half = 0.5 * (floor(u) + floor(v));
            return if floor(half) == half {
                texture.even
            } else {
                texture.odd
            };
        }
        let (left, right, mut across) = texture.wrap[0].straddle(u, texture.size[0]);
        let (top, bottom, mut down) = texture.wrap[1].straddle(v, texture.size[1]);
        if texture.kind == TextureKind::NEAREST {
            (across, down) = (floor(across + 0.5), floor(down + 0.5));
        }
        let upper = texture.first_texel + top * texture.size[0];
        let lower = texture.first_texel + bottom * texture.size[0];
        let upper = self
            .texel::<SRGB>(upper + left)
            .mix(self.texel::<SRGB>(upper + right), across);
        let lower = self
            .texel::<SRGB>(lower + left)
            .mix(self.texel::<SRGB>(lower + right), across);
        upper.mix(lower, down)
    }

    #[inline(always)]
    fn texel<const SRGB: bool>(&self, index: u32) -> Float4 {
        let texel = self.texels.get(index);
        Float4([
            self.decode::<SRGB>(texel & 255),
            self.decode::<SRGB>(texel >> 8 & 255),
            self.decode::<SRGB>(texel >> 16 & 255),
            self.decode::<false>(texel >> 24),
        ])
    }

    #[inline(always)]
    fn decode<const SRGB: bool>(&self, code: u32) -> f32 {
        if SRGB {
            self.srgb.get(code)
        } else {
            code as f32 * (1.0 / 255.0)
        }
    }
}
