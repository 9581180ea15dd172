//! The environment: a constant colour, or a latitude-longitude image that is sampled by brightness.

use core::f32::consts::PI;

use crate::material::Wrap;
use crate::math::{Float4, Vec3, atan2, floor, fma, max, sin_cos, sqrt};
use crate::sampling::{Distribution1D, GuideTables};
use crate::slice::Slice;

#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct EnvironmentLight<'a> {
    /// Row by row from +y, with -z in the middle; empty for a constant sky.
    pub pixels: Slice<'a, Float4>,
    /// A [`Distribution1D`] over the rows.
    pub rows: Slice<'a, u32>,
    /// A [`Distribution1D`] over each row's pixels.
    pub columns: Slice<'a, u32>,
    /// That of the rows, and then that of each row.
    pub guides: GuideTables<'a>,
    pub width: u32,
    /// The turns by which the image is turned about y.
    pub turn: f32,
    /// The radiance, or a factor on the image.
    pub color: Vec3,
}

impl EnvironmentLight<'_> {
    #[inline(always)]
    pub fn has_image(&self) -> bool {
        !self.pixels.is_empty()
    }

    /// The radiance from a unit direction.
    #[inline(always)]
    pub fn radiance(&self, direction: Vec3) -> Vec3 {
        if !self.has_image() {
            return self.color;
        }
        let (u, v, _) = self.place(direction);
        let (left, right, across) = Wrap::REPEAT.straddle(u, self.width);
        let (top, bottom, down) = Wrap::CLAMP.straddle(v, self.rows.len());
        let (upper, lower) = (top * self.width, bottom * self.width);
        let upper = self
            .pixels
            .get(upper + left)
            .mix(self.pixels.get(upper + right), across);
        let lower = self
            .pixels
            .get(lower + left)
            .mix(self.pixels.get(lower + right), across);
        upper.mix(lower, down).xyz().component_mul(&self.color)
    }

    /// A direction of the image for two fractions of 2³², and its density per steradian.
    #[inline(always)]
    pub fn sample(&self, [down, across]: [u32; 2]) -> (Vec3, f32) {
        let row = Distribution1D::whole(self.rows).pick_among(self.guides.around(0, down), down);
        let column =
            (self.row(row.index)).pick_among(self.guides.around(1 + row.index, across), across);
        let (radius, y) = sin_cos(0.5 * (row.index as f32 + row.rest) / self.rows.len() as f32);
        let u = (column.index as f32 + column.rest) / self.width as f32;
        let (sin, cos) = sin_cos(u - 0.5 - self.turn);
        (
            Vec3::new(radius * sin, y, -radius * cos),
            self.per_steradian(row.chance * column.chance, radius),
        )
    }

    /// The density of [`EnvironmentLight::sample`].
    #[inline(always)]
    pub fn density(&self, direction: Vec3) -> f32 {
        let (u, v, radius) = self.place(direction);
        let row = ((v * self.rows.len() as f32) as u32).min(self.rows.len() - 1);
        let column = ((u * self.width as f32) as u32).min(self.width - 1);
        self.per_steradian(
            Distribution1D::whole(self.rows).chance(row) * self.row(row).chance(column),
            radius,
        )
    }

    /// The image's coordinates of a direction, and its distance from the y axis.
    #[inline(always)]
    fn place(&self, direction: Vec3) -> (f32, f32, f32) {
        let radius = sqrt(fma(direction.x, direction.x, direction.z * direction.z));
        let u = atan2(direction.x, -direction.z) + (0.5 + self.turn);
        (u - floor(u), 2.0 * atan2(radius, direction.y), radius)
    }

    #[inline(always)]
    fn row(&self, row: u32) -> Distribution1D<'_> {
        Distribution1D {
            ends: self.columns,
            first: row * self.width,
            len: self.width,
        }
    }

    #[inline(always)]
    fn per_steradian(&self, chance: f32, radius: f32) -> f32 {
        chance * self.pixels.len() as f32 / (2.0 * PI * PI * max(radius, f32::EPSILON))
    }
}
