//! Primary rays.

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec3, add_scaled, fma, hash, sqrt};
use crate::ray::Ray;
use crate::sampling::{Sampler, unit, warp};
use crate::slice::Slice;

/// A vector that changes linearly across the picture.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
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
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Camera {
    pub anchor: Gradient,
    pub direction: Gradient,
    /// The ray parameters of the near plane, which is usually the eye's, and of the far plane.
    pub near: f32,
    pub far: f32,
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
            far: self.far,
            ..Ray::new(self.anchor.at(x, y), self.direction.at(x, y))
        }
    }
}

/// A thin lens.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceLayout)]
pub struct Lens {
    /// From its middle to its rim.
    pub right: Vec3,
    pub up: Vec3,
    /// 1 over the distance that is sharp; 0 for a pinhole.
    pub per_focus: f32,
}

/// The primary ray of each sample of each pixel, and what it sees if it hits nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, DeviceLayout)]
pub struct RayGenerator {
    pub projection: Camera,
    pub lens: Lens,
    pub seed: u32,
    pub backdrop: Vec3,
    /// Whether `backdrop` hides the sky.
    pub has_backdrop: bool,
    /// Whether every pixel has the same pattern, which starts at its centre. A few samples then
    /// give clean edges; the other pattern has no bias.
    pub is_regular: bool,
    /// Whether primary rays pass through the backs of one-sided materials.
    pub culls: bool,
    /// The width of a pixel where rays are anchored, and what that gains per unit of `t`.
    pub cone: [f32; 2],
}

impl RayGenerator {
    /// The draws of a sample that the eye takes.
    pub const DRAWS: u32 = 2;

    #[inline(always)]
    pub fn sampler(&self, pixel: [u32; 2], sample: u32) -> Sampler {
        Sampler::new(self.seed, pixel, sample)
    }

    #[inline(always)]
    pub fn ray(&self, pixel: [u32; 2], sample: u32) -> Ray {
        let sampler = self.sampler(pixel, sample);
        let within = if self.is_regular {
            self.regular_place(sample)
        } else {
            sampler.square(0)
        };
        let mut ray = self.projection.ray(pixel, within);
        let Lens {
            right,
            up,
            per_focus,
        } = self.lens;
        if per_focus > 0.0 {
            let [x, y] = warp::disc(sampler.square(1));
            let shift = add_scaled(right * x, up, y);
            ray.origin = add_scaled(ray.origin, shift, fma(ray.near, per_focus, 1.0));
            ray.direction = add_scaled(ray.direction, shift, -per_focus);
        }
        ray
    }

    /// The width over which a sample filters textures, when the `t` of its rays add up to `travelled`.
    ///
    /// The first sample stands for the whole pixel, and each later one for its share of those so far.
    /// So a picture converges to the unfiltered one, and no sample depends on how many follow.
    #[inline(always)]
    pub fn footprint(&self, sample: u32, travelled: f32) -> f32 {
        fma(travelled, self.cone[1], self.cone[0]) / sqrt((sample + 1) as f32)
    }

    /// The centre, then Roberts' R2 sequence, every prefix of which covers the pixel evenly.
    #[inline(always)]
    pub fn regular_place(&self, sample: u32) -> [f32; 2] {
        let index = if sample == 0 {
            0
        } else {
            sample.wrapping_add(hash(self.seed))
        };
        let coordinate = |step: u32| unit(index.wrapping_mul(step).wrapping_add(1 << 31));
        [coordinate(0xc13f_a9a9), coordinate(0x91e1_0da6)]
    }
}

/// Pictures that are traced as one, each below the last, so that small ones fill a GPU together.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Stack<'a> {
    /// One for each picture, which counts the rows above it too. A lone picture has none.
    pub cameras: Slice<'a, Camera>,
    /// The height of each.
    pub rows: u32,
}

impl Stack<'_> {
    /// As [`RayGenerator::ray`], with the camera of the pixel's own picture.
    #[inline(always)]
    pub fn ray(&self, generator: &RayGenerator, pixel: [u32; 2], sample: u32) -> Ray {
        let projection = match self.cameras.is_empty() {
            true => generator.projection,
            false => self.cameras.get(pixel[1] / self.rows),
        };
        RayGenerator {
            projection,
            ..*generator
        }
        .ray(pixel, sample)
    }
}
