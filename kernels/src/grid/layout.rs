//! Laying the lattice and the top level over a box.

use super::Lattice;
use super::build::{Subgrid, TILE};
use crate::math::wide::{self, each};
use crate::math::{Vec3, partition_point};
use crate::shapes::Bounds;

/// Where a grid lies and how its top level is divided. The fields are those of [`super::Grid`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridLayout {
    pub lattice: Lattice,
    pub clip: Bounds,
    pub size: [u32; 3],
    pub shift: u32,
}

/// Lattice units between the primitives and the grid's outer walls.
const BORDER: f64 = 1.0;
const MOST_CELLS_ACROSS: u32 = Lattice::UNITS / 4;

impl GridLayout {
    /// About `cells` cubes over `bounds`, but none narrower than `narrowest_cell`.
    #[inline(always)]
    pub fn new(bounds: &Bounds, cells: f64, narrowest_cell: f64) -> Self {
        let min = wide::widen(bounds.min);
        let extent = wide::sub(wide::widen(bounds.max), min);
        // Even a single point gets a lattice of finite scale.
        let longest = wide::longest(extent)
            .max(f64::from(bounds.magnitude()) * 1e-6)
            .max(1e-6);
        let cells_with = |across: u32| {
            let [x, y, z] = each(|axis| (extent[axis] / longest * f64::from(across)).max(1.0));
            x * y * z
        };
        let fits = |across: u32| {
            cells_with(across) <= cells && longest / f64::from(across) >= narrowest_cell
        };
        let across = 1 + partition_point(MOST_CELLS_ACROSS - 1, |more| fits(more + 2));

        let shift = (Lattice::UNITS / across).ilog2();
        let filling = (f64::from(across << shift) - 2.5 * BORDER) / longest;
        // Shapes that have drifted from the origin get a coarser lattice, whose margin still
        // exceeds their rounding errors.
        let scale = filling.min(f64::from(Lattice::REACH / bounds.magnitude())) as f32;
        let offset = wide::add_scaled(
            [f64::from(Lattice::START) + BORDER; 3],
            min,
            -f64::from(scale),
        );
        let lattice = Lattice {
            offset: wide::narrow(offset),
            scale,
            unit: 1.0 / scale,
        };
        let half_border = Vec3::repeat(BORDER as f32 / 2.0);
        Self {
            lattice,
            clip: Bounds {
                min: lattice.position(bounds.min) - half_border,
                max: lattice.position(bounds.max) + half_border,
            },
            size: each(|axis| {
                ((extent[axis] * f64::from(scale) + 2.0 * BORDER) as u32 >> shift) + 1
            }),
            shift,
        }
    }

    /// The cells of the top level, padded to whole tiles.
    #[inline(always)]
    pub fn cells(&self) -> u32 {
        (self.size[0] * self.size[1] * self.size[2]).next_multiple_of(TILE)
    }

    #[inline(always)]
    pub fn top_level(&self) -> Subgrid {
        Subgrid {
            corner: [0; 3],
            shift: self.shift,
            size: self.size,
            first_cell: 0,
            parent: 0,
            most_references: u32::MAX,
            padding: [0; 2],
        }
    }
}
