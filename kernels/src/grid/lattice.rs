//! The integer lattice that all levels of a grid share.
//!
//! Lattice positions are floats from 2¹⁵ to 2¹⁶. In that range a float's bits are a fixed-point
//! number, so a cell is found by a shift, and a wall becomes a float again without a conversion.

use bytemuck::{Pod, Zeroable};

use crate::math::wide::each;
use crate::math::{Vec3, fma};

/// The map from scene coordinates to lattice positions.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct Lattice {
    /// The position of the scene's origin.
    pub offset: Vec3,
    /// Lattice units per scene unit along each axis. They differ only among triangles. No coordinate of a
    /// primitive times any of them exceeds [`Lattice::REACH`].
    pub scale: Vec3,
    /// Scene units per lattice unit.
    pub unit: Vec3,
}

impl Lattice {
    /// The most units along an axis.
    pub const UNITS: u32 = 1 << 15;
    /// The position of the lattice's first corner.
    pub const START: f32 = Self::UNITS as f32;
    /// Bits below the unit in a position.
    pub const FRACTION_BITS: u32 = 8;
    /// Bounding coordinates, in units, bounds every rounding error: about 0.05 unit in the walk,
    /// 0.06 in an intersection test and 0.03 in an overlap test.
    pub const REACH: f32 = 65_536.0;
    /// How far beyond a wall the walk looks for the next cell. It exceeds the walk's error, so
    /// every step makes progress.
    pub const NUDGE: f32 = 0.0625;
    /// How far beyond its walls a cell takes in primitives. It exceeds the nudge and all errors
    /// together, so the walk finds exactly what testing every primitive would.
    pub const MARGIN: f32 = 0.25;

    #[inline(always)]
    pub fn position(&self, point: Vec3) -> Vec3 {
        each(|axis| fma(point[axis], self.scale[axis], self.offset[axis])).into()
    }

    /// Units from the lattice's first corner.
    #[inline(always)]
    pub fn units(&self, point: Vec3) -> Vec3 {
        self.position(point).add_scalar(-Self::START)
    }

    /// The bits of the position of the wall `unit` units along an axis.
    #[inline(always)]
    pub const fn wall_bits(unit: u32) -> u32 {
        Self::START.to_bits() | unit << Self::FRACTION_BITS
    }
}
