//! Coordinates around a direction.

use super::{Vec3, add_scaled, dot, fma};

/// Three unit vectors at right angles.
#[derive(Clone, Copy, Debug)]
pub struct Basis {
    pub x: Vec3,
    pub y: Vec3,
    pub z: Vec3,
}

impl Basis {
    /// After Duff and others, *Building an Orthonormal Basis, Revisited*, 2017.
    #[inline(always)]
    pub fn around(z: Vec3) -> Self {
        let sign = if z.z < 0.0 { -1.0 } else { 1.0 };
        let scale = -1.0 / (sign + z.z);
        let mixed = z.x * z.y * scale;
        Self {
            x: Vec3::new(fma(sign * z.x, z.x * scale, 1.0), sign * mixed, -sign * z.x),
            y: Vec3::new(mixed, fma(z.y, z.y * scale, sign), -z.y),
            z,
        }
    }

    #[inline(always)]
    pub fn to_local(&self, v: Vec3) -> Vec3 {
        Vec3::new(dot(v, self.x), dot(v, self.y), dot(v, self.z))
    }

    #[inline(always)]
    pub fn to_scene(&self, v: Vec3) -> Vec3 {
        add_scaled(add_scaled(self.z * v.z, self.y, v.y), self.x, v.x)
    }
}
