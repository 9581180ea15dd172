//! Which cells a primitive really overlaps, a block of them at a time.

use super::Subgrid;
use super::overlap::TriangleAxes;
use crate::grid::Lattice;
use crate::math::{Vec3, fma};
use crate::shapes::{Analytic, Bounds, Content, Overlap, Shapes, match_primitive};

/// Cells along a side of a block, so that a block's cells are the bits of a `u64`.
pub const BLOCK_SIDE: u32 = 4;

/// A box of cells in a subgrid.
#[derive(Clone, Copy, Debug)]
pub struct CellRange {
    pub first: [u32; 3],
    pub size: [u32; 3],
}

impl CellRange {
    /// The cells that a box touches, margin included.
    #[inline(always)]
    pub fn around(bounds: &Bounds, lattice: &Lattice, subgrid: &Subgrid) -> Self {
        let low = lattice.units(bounds.min).add_scalar(-Lattice::MARGIN);
        let high = lattice.units(bounds.max).add_scalar(Lattice::MARGIN);
        let axis = |low: f32, high: f32, corner: u32, size: u32| {
            let cell =
                |units: f32| ((units as u32).saturating_sub(corner) >> subgrid.shift).min(size - 1);
            (cell(low), cell(high) - cell(low) + 1)
        };
        let (x, width) = axis(low.x, high.x, subgrid.corner[0], subgrid.size[0]);
        let (y, height) = axis(low.y, high.y, subgrid.corner[1], subgrid.size[1]);
        let (z, depth) = axis(low.z, high.z, subgrid.corner[2], subgrid.size[2]);
        Self {
            first: [x, y, z],
            size: [width, height, depth],
        }
    }

    #[inline(always)]
    fn blocks_along<const AXIS: usize>(&self) -> u32 {
        self.size[AXIS].div_ceil(BLOCK_SIDE)
    }

    /// How many blocks it takes to cover the range.
    #[inline(always)]
    pub fn blocks(&self) -> u32 {
        self.blocks_along::<0>() * self.blocks_along::<1>() * self.blocks_along::<2>()
    }

    #[inline(always)]
    pub fn block(&self, index: u32) -> Self {
        let (row, x) = (
            index / self.blocks_along::<0>(),
            index % self.blocks_along::<0>(),
        );
        let (z, y) = (
            row / self.blocks_along::<1>(),
            row % self.blocks_along::<1>(),
        );
        let [x, y, z] = [x * BLOCK_SIDE, y * BLOCK_SIDE, z * BLOCK_SIDE];
        let size = |whole: u32, skipped: u32| (whole - skipped).min(BLOCK_SIDE);
        Self {
            first: [self.first[0] + x, self.first[1] + y, self.first[2] + z],
            size: [
                size(self.size[0], x),
                size(self.size[1], y),
                size(self.size[2], z),
            ],
        }
    }
}

/// One block, with coordinates in which the centre of its cell (x, y, z) is the point (x, y, z).
pub struct Block<'a> {
    lattice: &'a Lattice,
    size: [u32; 3],
    /// The centre of the first cell, in lattice units.
    origin: Vec3,
    cells_per_unit: f32,
}

impl<'a> Block<'a> {
    #[inline(always)]
    pub fn new(range: &CellRange, lattice: &'a Lattice, subgrid: &Subgrid) -> Self {
        let width = (1u32 << subgrid.shift) as f32;
        let center = |corner: u32, cell: u32| fma(cell as f32 + 0.5, width, corner as f32);
        let ([x, y, z], corner) = (range.first, subgrid.corner);
        let origin = Vec3::new(
            center(corner[0], x),
            center(corner[1], y),
            center(corner[2], z),
        );
        Self {
            lattice,
            size: range.size,
            origin,
            cells_per_unit: 1.0 / width,
        }
    }

    /// The cells that the primitive's surface overlaps, as bits `x + 4 y + 16 z`.
    #[inline(always)]
    pub fn overlap(&self, shapes: &Shapes, primitive: u32) -> u64 {
        match_primitive!(shapes, shapes.classify(Content::Anything, primitive),
            Pair(index) => {
                let pair = shapes.pair(index);
                let mut cells = 0;
                for half in 0..1 + u32::from(pair.has_second()) {
                    let [a, b, c] = pair.triangle(half == 1);
                    cells |= self.cells(&TriangleAxes::new(
                        self.point(a),
                        self.point(b),
                        self.point(c),
                    ));
                }
                cells
            },
            Analytic(shape) => {
                self.cells(&shape.mapped(|point| self.point(point), |length| self.length(length)))
            },
        )
    }

    #[inline(always)]
    fn point(&self, point: Vec3) -> Vec3 {
        (self.lattice.units(point) - self.origin) * self.cells_per_unit
    }

    /// A lattice with round shapes has the same scale along each axis.
    #[inline(always)]
    fn length(&self, length: f32) -> f32 {
        length * self.lattice.scale.x * self.cells_per_unit
    }

    #[inline(always)]
    fn cells(&self, shape: &impl Overlap) -> u64 {
        let half_side = fma(Lattice::MARGIN, self.cells_per_unit, 0.5);
        // Most blocks in the box of a large primitive are empty.
        let to_middle = (BLOCK_SIDE - 1) as f32 / 2.0;
        if !shape.touches(Vec3::repeat(to_middle), half_side + to_middle) {
            return 0;
        }
        // One flat loop keeps the lanes of a warp together whatever their blocks' shapes.
        let (mut cells, mut x, mut y, mut z) = (0, 0, 0, 0);
        while z < self.size[2] {
            let touches = shape.touches(Vec3::new(x as f32, y as f32, z as f32), half_side);
            cells |= u64::from(touches) << (x + BLOCK_SIDE * (y + BLOCK_SIDE * z));
            x += 1;
            if x == self.size[0] {
                (x, y) = (0, y + 1);
            }
            if y == self.size[1] {
                (y, z) = (0, z + 1);
            }
        }
        cells
    }
}
