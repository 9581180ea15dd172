//! Looking up images and checkers. A GPU's own filtering would not give the CPU's bits.

use bytemuck::{Pod, Zeroable};

use crate::math::{Float4, Vec3, floor, fma, log2, max, min, sqrt};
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

/// The things that a texture may vary, as a set of bits.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, DeviceLayout)]
pub struct Slots(u32);

impl Slots {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    pub const COLOR: Self = Self(1);
    pub const EMISSION: Self = Self(1 << 1);
    pub const SPECULAR_COLOR: Self = Self(1 << 2);
    pub const SHEEN: Self = Self(1 << 3);
    /// Those whose images are sRGB.
    pub const SRGB: Self = Self(0b1111);
    pub const ALPHA: Self = Self(1 << 4);
    pub const METALLIC: Self = Self(1 << 5);
    pub const ROUGHNESS: Self = Self(1 << 6);
    pub const GLOSSINESS: Self = Self(1 << 7);
    pub const TRANSMISSION: Self = Self(1 << 8);
    pub const SPECULAR: Self = Self(1 << 9);
    pub const SHEEN_ROUGHNESS: Self = Self(1 << 10);
    pub const CLEARCOAT: Self = Self(1 << 11);
    pub const CLEARCOAT_ROUGHNESS: Self = Self(1 << 12);
    pub const NORMAL: Self = Self(1 << 13);
    pub const CLEARCOAT_NORMAL: Self = Self(1 << 14);

    #[inline(always)]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline(always)]
    pub const fn within(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether it has any of the others.
    #[inline(always)]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The two axes of the patch that a ray stands for, from side to side, in some pair of coordinates.
pub type Footprint = [[f32; 2]; 2];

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
    /// All that it varies.
    pub slots: Slots,
    /// Which set of coordinates it is read at.
    pub uv_set: u32,
    /// Where its mipmap's smaller levels start. Each side of one is half that of the last, rounded down.
    pub first_mip: u32,
    /// Scales the tilt that a normal map gives.
    pub normal_scale: f32,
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

    /// The mean of a checker over the box around a footprint.
    #[inline(always)]
    fn checker(&self, [u, v]: [f32; 2], [first, second]: Footprint) -> Float4 {
        let sign = mean_sign(u, first[0].abs() + second[0].abs())
            * mean_sign(v, first[1].abs() + second[1].abs());
        if sign == -1.0 {
            self.odd
        } else {
            self.even.mix(self.odd, fma(-0.5, sign, 0.5))
        }
    }
}

/// The mean of a wave that is 1 on even squares and -1 on odd ones. As in an image, filtering sets in
/// when the footprint's width nears that of a square, so that large squares keep sharp edges.
#[inline(always)]
fn mean_sign(place: f32, width: f32) -> f32 {
    let phase = |x: f32| fma(-2.0, floor(0.5 * x), x);
    let width = min(fma(2.0, width, -1.0), width);
    if width > 1e6 {
        0.0
    } else if width > 1e-3 {
        let integral = |x: f32| 1.0 - (phase(x) - 1.0).abs();
        let middle = phase(place);
        (integral(fma(0.5, width, middle)) - integral(fma(-0.5, width, middle))) / width
    } else if phase(place) < 1.0 {
        1.0
    } else {
        -1.0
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

/// One level of a mipmap.
#[derive(Clone, Copy)]
struct Level {
    first: u32,
    size: [u32; 2],
    /// Where the next starts.
    end: u32,
    is_srgb: bool,
}

impl Level {
    /// The last level is its own next.
    #[inline(always)]
    fn next(self) -> Self {
        let size = [(self.size[0] / 2).max(1), (self.size[1] / 2).max(1)];
        if self.size[0] * self.size[1] == 1 {
            return self;
        }
        Self {
            first: self.end,
            size,
            end: self.end + size[0] * size[1],
            ..self
        }
    }
}

impl Textures<'_> {
    /// Linear RGBA, at a point or as the mean over a footprint in the surface's coordinates. sRGB
    /// colours are decoded before they are blended.
    #[inline(always)]
    pub fn at(
        &self,
        texture: &Texture,
        is_srgb: bool,
        uv: [f32; 2],
        footprint: Option<Footprint>,
    ) -> Float4 {
        let [u, v] = texture.step(uv);
        let uv = [u + texture.to_u.z, v + texture.to_v.z];
        let axes = match footprint {
            Some([first, second]) => [texture.step(first), texture.step(second)],
            None => [[0.0; 2]; 2],
        };
        let finest = Level {
            first: texture.first_texel,
            size: texture.size,
            end: texture.first_mip,
            is_srgb,
        };
        if texture.kind == TextureKind::CHECKER {
            texture.checker(uv, axes)
        } else if footprint.is_some() {
            self.anisotropic(texture, finest, uv, axes)
        } else {
            self.bilinear(texture, finest, uv, texture.kind == TextureKind::NEAREST)
        }
    }

    /// The mean of a few trilinear lookups along the footprint's longer axis.
    #[inline(always)]
    fn anisotropic(
        &self,
        texture: &Texture,
        mut level: Level,
        [u, v]: [f32; 2],
        [first, second]: Footprint,
    ) -> Float4 {
        const MOST_PROBES: f32 = 4.0;
        /// More texels than any image has across. It also replaces a NaN.
        const LONGEST: f32 = 1e6;
        let in_texels = |[u, v]: [f32; 2]| {
            let (across, down) = (u * texture.size[0] as f32, v * texture.size[1] as f32);
            min(sqrt(fma(across, across, down * down)), LONGEST)
        };
        let (first_length, second_length) = (in_texels(first), in_texels(second));
        let axis = if first_length < second_length {
            second
        } else {
            first
        };
        let major = max(max(first_length, second_length), 1.0);
        let minor = max(min(first_length, second_length), 1.0);
        let probes = min(floor(major / minor + 0.5), MOST_PROBES);
        let height = log2(max(minor, major / probes));
        let mut finer = floor(height);
        let (blend, is_nearest) = (
            height - finer,
            texture.kind == TextureKind::NEAREST && major == 1.0,
        );
        while finer > 0.0 {
            (level, finer) = (level.next(), finer - 1.0);
        }
        let (mut sum, mut count) = (Float4::default(), 0.0);
        // One loop goes over both levels, which keeps one copy of the lookup.
        let (mut probe, mut weight, mut rest) = (0.0, 1.0 - blend, blend);
        loop {
            let offset = (probe + 0.5) / probes - 0.5;
            let place = [fma(offset, axis[0], u), fma(offset, axis[1], v)];
            count += weight;
            sum = sum.mix(
                self.bilinear(texture, level, place, is_nearest),
                weight / count,
            );
            probe += 1.0;
            if probe == probes {
                if rest == 0.0 {
                    return sum;
                }
                (level, probe, weight, rest) = (level.next(), 0.0, rest, 0.0);
            }
        }
    }

    #[inline(always)]
    fn bilinear(
        &self,
        texture: &Texture,
        level: Level,
        [u, v]: [f32; 2],
        is_nearest: bool,
    ) -> Float4 {
        let (left, right, mut across) = texture.wrap[0].straddle(u, level.size[0]);
        let (top, bottom, mut down) = texture.wrap[1].straddle(v, level.size[1]);
        if is_nearest {
            (across, down) = (floor(across + 0.5), floor(down + 0.5));
        }
        let is_srgb = level.is_srgb;
        let (upper, lower) = (
            level.first + top * level.size[0],
            level.first + bottom * level.size[0],
        );
        let upper =
            (self.texel(upper + left, is_srgb)).mix(self.texel(upper + right, is_srgb), across);
        let lower =
            (self.texel(lower + left, is_srgb)).mix(self.texel(lower + right, is_srgb), across);
        upper.mix(lower, down)
    }

    #[inline(always)]
    fn texel(&self, index: u32, is_srgb: bool) -> Float4 {
        let texel = self.texels.get(index);
        Float4([
            self.decode(texel & 255, is_srgb),
            self.decode(texel >> 8 & 255, is_srgb),
            self.decode(texel >> 16 & 255, is_srgb),
            self.decode(texel >> 24, false),
        ])
    }

    #[inline(always)]
    fn decode(&self, code: u32, is_srgb: bool) -> f32 {
        if is_srgb {
            self.srgb.get(code)
        } else {
            code as f32 * (1.0 / 255.0)
        }
    }
}
