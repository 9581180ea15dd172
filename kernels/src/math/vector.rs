//! Vector helpers. nalgebra's own `norm` would use a software square root on the GPU.

use bytemuck::{Pod, Zeroable};

use super::{fma, max, min, sqrt};

/// A point, direction or linear RGB colour.
pub type Vec3 = nalgebra::Vector3<f32>;

/// Four floats that a GPU loads in one instruction.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Float4(pub [f32; 4]);

impl Float4 {
    #[inline(always)]
    pub fn new(xyz: Vec3, w: f32) -> Self {
        Self([xyz.x, xyz.y, xyz.z, w])
    }

    #[inline(always)]
    pub fn xyz(self) -> Vec3 {
        Vec3::new(self.0[0], self.0[1], self.0[2])
    }

    #[inline(always)]
    pub fn w(self) -> f32 {
        self.0[3]
    }

    /// The value a `share` of the way to `other`.
    #[inline(always)]
    pub fn mix(self, other: Self, share: f32) -> Self {
        let (a, b) = (self.0, other.0);
        let mix = |a: f32, b: f32| fma(b - a, share, a);
        Self([
            mix(a[0], b[0]),
            mix(a[1], b[1]),
            mix(a[2], b[2]),
            mix(a[3], b[3]),
        ])
    }
}

#[inline(always)]
pub fn dot(a: Vec3, b: Vec3) -> f32 {
    fma(a.x, b.x, fma(a.y, b.y, a.z * b.z))
}

#[inline(always)]
pub fn cross(a: Vec3, b: Vec3) -> Vec3 {
    Vec3::new(
        fma(a.y, b.z, -(a.z * b.y)),
        fma(a.z, b.x, -(a.x * b.z)),
        fma(a.x, b.y, -(a.y * b.x)),
    )
}

/// `base + direction * scale`, fused.
#[inline(always)]
pub fn add_scaled(base: Vec3, direction: Vec3, scale: f32) -> Vec3 {
    Vec3::new(
        fma(direction.x, scale, base.x),
        fma(direction.y, scale, base.y),
        fma(direction.z, scale, base.z),
    )
}

#[inline(always)]
pub fn length(v: Vec3) -> f32 {
    sqrt(dot(v, v))
}

/// The unit vector along `v`, or `fallback` where `v` has no usable length.
#[inline(always)]
pub fn normalize_or(v: Vec3, fallback: Vec3) -> Vec3 {
    let squared = dot(v, v);
    if (f32::MIN_POSITIVE..f32::INFINITY).contains(&squared) {
        v * (1.0 / sqrt(squared))
    } else {
        fallback
    }
}

/// Mirrors a direction of travel about a unit normal.
#[inline(always)]
pub fn reflect(direction: Vec3, normal: Vec3) -> Vec3 {
    add_scaled(direction, normal, -2.0 * dot(direction, normal))
}

#[inline(always)]
pub fn largest_magnitude(v: Vec3) -> f32 {
    max(max(v.x.abs(), v.y.abs()), v.z.abs())
}

/// nalgebra's `abs` masks bits, which the GPU cannot fold into the next instruction.
#[inline(always)]
pub fn abs_each(v: Vec3) -> Vec3 {
    Vec3::new(f32::abs(v.x), f32::abs(v.y), f32::abs(v.z))
}

#[inline(always)]
pub fn min_each(a: Vec3, b: Vec3) -> Vec3 {
    Vec3::new(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))
}

#[inline(always)]
pub fn max_each(a: Vec3, b: Vec3) -> Vec3 {
    Vec3::new(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))
}
