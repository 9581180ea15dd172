//! Mapping the unit square to other domains. Directions are unit vectors around +z.

use core::f32::consts::TAU;

use crate::math::{Vec3, fma, max, sin_cos, sqrt};

/// An even point of the unit disc, by Shirley and Chiu's concentric map.
#[inline(always)]
pub fn disc([u, v]: [f32; 2]) -> [f32; 2] {
    let (x, y) = (fma(2.0, u, -1.0), fma(2.0, v, -1.0));
    let is_wide = x.abs() > y.abs();
    let (radius, across) = if is_wide { (x, y) } else { (y, x) };
    let (sin, cos) = sin_cos(if radius == 0.0 {
        0.0
    } else {
        0.125 * across / radius
    });
    if is_wide {
        [radius * cos, radius * sin]
    } else {
        [radius * sin, radius * cos]
    }
}

/// A direction with density z / π.
#[inline(always)]
pub fn cosine(square: [f32; 2]) -> Vec3 {
    let [x, y] = disc(square);
    Vec3::new(x, y, sqrt(max(1.0 - fma(x, x, y * y), f32::EPSILON)))
}

/// An even direction with z above `1 - height`. A narrow cone keeps its precision in this form.
#[inline(always)]
pub fn cap([u, v]: [f32; 2], height: f32) -> Vec3 {
    let drop = u * height;
    let (radius, (sin, cos)) = (sqrt(drop * (2.0 - drop)), sin_cos(v));
    Vec3::new(radius * cos, radius * sin, 1.0 - drop)
}

/// The density of [`cap`].
#[inline(always)]
pub fn cap_density(height: f32) -> f32 {
    1.0 / (TAU * height)
}

/// The weights of two corners at an even point of a triangle (Heitz, *A Low-Distortion Map Between
/// Triangle and Square*, 2019).
#[inline(always)]
pub fn triangle([u, v]: [f32; 2]) -> [f32; 2] {
    if v > u {
        [0.5 * u, v - 0.5 * u]
    } else {
        [u - 0.5 * v, 0.5 * v]
    }
}

/// A fraction whose density runs in a straight line from `start` to `end`.
#[inline(always)]
pub fn ramp(u: f32, start: f32, end: f32) -> f32 {
    let there = sqrt(fma(u, end * end, (1.0 - u) * start * start));
    if start + there > 0.0 {
        u * (start + end) / (start + there)
    } else {
        0.0
    }
}
