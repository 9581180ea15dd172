//! Laying the lattice and the top level over a box.

use super::Lattice;
use super::build::{Subgrid, TILE};
use crate::math::wide::{self, Wide, each};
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
    /// The flattening that leaves cells as cubes.
    pub const CUBES: Wide = [1.0; 3];

    /// About `cells` cells over `bounds`, but none narrower than `narrowest_cell`. Along each axis they are
    /// thinner than cubes by up to its `flattening`, which is 1 or more.
    #[inline(always)]
    pub fn new(bounds: &Bounds, cells: f64, narrowest_cell: f64, flattening: Wide) -> Self {
        let (min, magnitude) = (wide::widen(bounds.min), f64::from(bounds.magnitude()));
        let size = wide::sub(wide::widen(bounds.max), min);
        // Flatter cells would need a coarser lattice along the other axes.
        let room =
            f64::from(Lattice::REACH / Lattice::START) * wide::longest(size) / magnitude.max(1e-6);
        let flattening = each(|axis| flattening[axis].min(room).max(1.0));
        let extent = each(|axis| size[axis] * flattening[axis]);
        // Even a single point gets a lattice of finite scale.
        let longest = wide::longest(extent).max(magnitude * 1e-6).max(1e-6);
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
        let finest = f64::from(Lattice::REACH) / (magnitude * wide::longest(flattening));
        let scale = wide::narrow(wide::scaled(flattening, filling.min(finest)));
        let start = f64::from(Lattice::START) + BORDER;
        let lattice = Lattice {
            offset: wide::narrow(each(|axis| start - min[axis] * f64::from(scale[axis]))),
            scale,
            unit: each(|axis| 1.0 / scale[axis]).into(),
        };
        let half_border = Vec3::repeat(BORDER as f32 / 2.0);
        Self {
            lattice,
            clip: Bounds {
                min: lattice.position(bounds.min) - half_border,
                max: lattice.position(bounds.max) + half_border,
            },
            size: each(|axis| {
                ((size[axis] * f64::from(scale[axis]) + 2.0 * BORDER) as u32 >> shift) + 1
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
