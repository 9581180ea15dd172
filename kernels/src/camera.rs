//! Eye rays.

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, add_scaled};
use crate::ray::Ray;

/// A vector that changes linearly across the picture.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Gradient {
    /// Its value at the centre of the picture.
    pub center: Vec3,
    /// Its change per pixel to the right, and per pixel down.
    pub right: Vec3,
    pub down: Vec3,
}

impl Gradient {
    #[inline(always)]
    fn at(&self, x: f32, y: f32) -> Vec3 {
        add_scaled(add_scaled(self.center, self.right, x), self.down, y)
    }
}

/// A perspective or orthographic camera.
///
/// Its rays are anchored on a plane through the scene, not at the eye, so that a distant eye
/// costs no precision.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Camera {
    pub anchor: Gradient,
    pub direction: Gradient,
    /// The ray parameter of the eye, which is not positive.
    pub near: f32,
    /// Half the picture's width and height, in pixels.
    pub half_size: [f32; 2],
}

impl Camera {
    /// The ray through a point of a pixel; `within` runs from 0 to 1, right and down.
    #[inline(always)]
    pub fn ray(&self, pixel: [u32; 2], within: [f32; 2]) -> Ray {
        let x = (pixel[0] as f32 - self.half_size[0]) + within[0];
        let y = (pixel[1] as f32 - self.half_size[1]) + within[1];
        Ray {
            near: self.near,
            ..Ray::new(self.anchor.at(x, y), self.direction.at(x, y))
        }
    }
}
