//! Walking a line through the cells of a grid by DDA. The walk knows no geometry.

use bytemuck::{Pod, Zeroable};

use super::{Candidates, Cell, Grid, GridKind, Lattice, LeafHead, ReferenceList};
use crate::math::wide::each;
use crate::math::{Vec3, add_scaled, dot, fma, max, min};
use crate::ray::ShearedRay;

/// Where a walk stands. Distances are values of the line's `w`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, DeviceLayout)]
pub struct TraverseInfo {
    /// The signed distance per cell along each axis; in a nested grid, per lattice unit.
    pub delta: Vec3,
    /// The distance at which the line next crosses a wall on each axis.
    pub d: Vec3,
    /// +1 or -1 per axis, from the sign bit of `delta`.
    pub step: [i32; 3],
    /// The distance at which the line leaves the grid.
    pub s: f32,
    /// The current cell; in a nested grid, the bits of a lattice position inside it.
    pub voxel: [u32; 3],
}

/// A [`TraverseInfo`] with the constants of its line. Copying it saves the walk for later.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub info: TraverseInfo,
    /// The lattice position at distance 0, nudged forwards, and its change per distance.
    origin: Vec3,
    direction: Vec3,
    /// A wall is crossed at `wall * delta + bias`. Summing `delta` instead would drift.
    bias: Vec3,
    /// Where the line enters and leaves the current cell. Before the first, both are where it enters that.
    entry: f32,
    exit: f32,
}

impl Walk {
    /// Starts before the line's first cell, or at its end if it meets none.
    #[inline(always)]
    pub fn enter(grid: &Grid, kind: GridKind, sheared: &ShearedRay) -> Self {
        let origin = grid.lattice.position(sheared.point(0.0));
        let direction = sheared.per_w().component_mul(&grid.lattice.scale);
        let delta = sheared.w_per_unit().component_mul(&grid.lattice.unit);
        let bias = -origin.component_mul(&delta);
        let (low, high) = (
            crossings(grid.clip.min, delta, bias),
            crossings(grid.clip.max, delta, bias),
        );
        let enter = max(
            max(min(low.x, high.x), min(low.y, high.y)),
            max(min(low.z, high.z), sheared.near),
        );
        let s = min(
            min(max(low.x, high.x), max(low.y, high.y)),
            max(low.z, high.z),
        );
        // Far from the grid the crossings may overflow to NaN, which `min` and `max` pass over.
        let is_finite = (bias.x + bias.y + bias.z).is_finite();
        let entry = if is_finite & !sheared.is_empty() {
            enter
        } else {
            f32::INFINITY
        };

        let step = |delta: f32| if delta.is_sign_negative() { -1 } else { 1 };
        let nudge = |delta: f32| Lattice::NUDGE.copysign(delta);
        let mut walk = Self {
            info: TraverseInfo {
                delta,
                d: Vec3::repeat(f32::INFINITY),
                step: [step(delta.x), step(delta.y), step(delta.z)],
                s,
                voxel: [0; 3],
            },
            origin: origin + Vec3::new(nudge(delta.x), nudge(delta.y), nudge(delta.z)),
            direction,
            bias,
            entry,
            exit: entry,
        };
        if kind == GridKind::Uniform {
            walk.info.voxel = walk.position_bits(enter);
            walk.count_in_cells(grid.shift);
        }
        walk
    }

    /// Whether the line has another cell before `far`.
    #[inline(always)]
    pub fn goes_on(&self, far: f32) -> bool {
        self.exit < min(far, self.info.s)
    }

    /// The distance at which the line leaves the current cell.
    #[inline(always)]
    pub fn exit(&self) -> f32 {
        self.exit
    }

    /// Moves to the next cell, which must exist, and gives its list.
    #[inline(always)]
    pub fn step(&mut self, grid: &Grid, kind: GridKind) -> ReferenceList {
        self.step_into(grid, kind, None)
    }

    /// The top-level cell of a nested grid that the next step, which must exist, comes to.
    #[inline(always)]
    pub fn look_ahead(&self, grid: &Grid) -> Cell {
        grid.root.child(&grid.cells, self.position_bits(self.exit))
    }

    /// A step that may already know what [`Walk::look_ahead`] gives.
    #[inline(always)]
    pub fn step_into(&mut self, grid: &Grid, kind: GridKind, ahead: Option<Cell>) -> ReferenceList {
        let TraverseInfo {
            delta,
            d,
            step,
            voxel,
            ..
        } = self.info;
        self.entry = self.exit;
        let (walls, list) = match kind {
            // Amanatides and Woo, *A Fast Voxel Traversal Algorithm for Ray Tracing*, 1987.
            GridKind::Uniform => {
                let [x, y, z] = each(|axis| match d[axis] == self.entry {
                    true => voxel[axis].wrapping_add_signed(step[axis]),
                    false => voxel[axis],
                });
                self.info.voxel = [x, y, z];
                let list = grid.lists.get((z * grid.size[1] + y) * grid.size[0] + x);
                (Vec3::new(x as f32, y as f32, z as f32), list)
            }
            GridKind::Nested => {
                self.info.voxel = self.position_bits(self.entry);
                let top = match ahead {
                    Some(top) => top,
                    None => self.look_ahead(grid),
                };
                let leaf = top.descend(&grid.cells, self.info.voxel);
                let walls = each(|axis| leaf.reach()[axis].exit_wall(step[axis]));
                (walls.into(), leaf.list())
            }
        };
        self.resume(TraverseInfo {
            d: crossings(walls, delta, self.bias),
            ..self.info
        });
        list
    }

    /// What the line may hit in the current cell, whose `list` this is.
    #[inline(always)]
    pub fn candidates(&self, grid: &Grid, has_slabs: bool, list: ReferenceList) -> Candidates {
        if !has_slabs | list.is_empty() {
            return Candidates::new(list, &grid.references);
        }
        let head = LeafHead::of(list, &grid.references);
        let slab = head.slab();
        let first = slab.height(each(|axis| f32::from_bits(self.info.voxel[axis])).into());
        let last = fma(
            dot(slab.normal, self.direction),
            self.exit - self.entry,
            first,
        );
        let passes_by = (min(first, last) > 1.0) | (max(first, last) < -1.0);
        head.candidates(if passes_by {
            ReferenceList::EMPTY
        } else {
            list
        })
    }

    /// Goes to the cell where a walk along the same line stood after a step.
    #[inline(always)]
    pub fn resume(&mut self, info: TraverseInfo) {
        (self.info, self.exit) = (info, min(min(info.d.x, info.d.y), info.d.z));
    }

    /// Has the next step come to the current cell again.
    #[inline(always)]
    pub fn step_back(&mut self) {
        (self.info.d, self.exit) = (Vec3::repeat(f32::INFINITY), self.entry);
    }

    /// Leaves out all further cells.
    #[inline(always)]
    pub fn end(&mut self) {
        self.exit = f32::INFINITY;
    }

    #[inline(always)]
    fn position_bits(&self, distance: f32) -> [u32; 3] {
        let position = add_scaled(self.origin, self.direction, distance);
        each(|axis| position[axis].to_bits())
    }

    /// Changes the walk's unit to cells of `2^shift` lattice units.
    #[inline(always)]
    fn count_in_cells(&mut self, shift: u32) {
        let width = (1u32 << shift) as f32;
        let TraverseInfo {
            delta, step, voxel, ..
        } = self.info;
        let first_exit = |step: i32| {
            if step > 0 {
                Lattice::START + width
            } else {
                Lattice::START
            }
        };
        let first_exits = Vec3::new(
            first_exit(step[0]),
            first_exit(step[1]),
            first_exit(step[2]),
        );
        let cell = |bits: u32| {
            bits.wrapping_sub(Lattice::wall_bits(0)) >> (Lattice::FRACTION_BITS + shift)
        };
        self.bias = crossings(first_exits, delta, self.bias);
        self.info.delta = delta * width;
        self.info.voxel = [cell(voxel[0]), cell(voxel[1]), cell(voxel[2])];
    }
}

#[inline(always)]
fn crossings(walls: Vec3, delta: Vec3, bias: Vec3) -> Vec3 {
    Vec3::new(
        fma(walls.x, delta.x, bias.x),
        fma(walls.y, delta.y, bias.y),
        fma(walls.z, delta.z, bias.z),
    )
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::grid::Span;
    use crate::ray::Ray;
    use crate::shapes::Bounds;
    use crate::slice::Slice;

    /// Walks 4 × 4 × 1 unit cells, returning each cell's index and the ray's `t` on leaving it.
    fn walk(kind: GridKind, origin: [f32; 3], direction: [f32; 3]) -> Vec<(u32, f32)> {
        let lists: Vec<_> = (0..16).map(ReferenceList).collect();
        let span = |cell: u32| Span::new(cell << 10, (cell + 1) << 10);
        let cells: Vec<_> = (0..16)
            .map(|i| Cell::leaf([span(i % 4), span(i / 4), span(0)], ReferenceList(i)))
            .collect();
        let start = Vec3::repeat(Lattice::START);
        let grid = Grid {
            root: Cell::link(0, [0; 3], [4, 4, 1], 10),
            cells: Slice::from_slice(&cells),
            lists: Slice::from_slice(&lists),
            references: Slice::from_slice(&[]),
            lattice: Lattice {
                offset: start,
                scale: Vec3::repeat(1024.0),
                unit: Vec3::repeat(1.0 / 1024.0),
            },
            clip: Bounds {
                min: start.add_scalar(0.5),
                max: start + Vec3::new(4095.5, 4095.5, 1023.5),
            },
            size: [4, 4, 1],
            shift: 10,
            kind,
            has_slabs: false,
        };
        let sheared = ShearedRay::new(&Ray::new(origin.into(), direction.into()));
        let (mut walk, mut visited) = (Walk::enter(&grid, kind, &sheared), Vec::new());
        while walk.goes_on(sheared.far) {
            let cell = walk.step(&grid, kind).0;
            visited.push((cell, sheared.t(walk.exit())));
        }
        visited
    }

    const KINDS: [GridKind; 2] = [GridKind::Uniform, GridKind::Nested];

    #[test]
    fn crosses_the_walls_worked_out_by_hand() {
        for kind in KINDS {
            let forwards = [(0, 2.0), (1, 2.5), (5, 3.0), (6, 4.0), (7, 4.5), (11, 5.0)];
            assert_eq!(walk(kind, [-1.0, -0.25, 0.5], [1.0, 0.5, 0.0]), forwards);
            let backwards = [
                (11, 0.25),
                (7, 0.75),
                (6, 1.75),
                (5, 2.25),
                (1, 2.75),
                (0, 3.75),
            ];
            assert_eq!(walk(kind, [3.75, 2.125, 0.5], [-1.0, -0.5, 0.0]), backwards);
        }
    }

    #[test]
    fn a_zero_of_either_sign_never_steps() {
        for (kind, zero) in KINDS
            .into_iter()
            .flat_map(|kind| [(kind, 0.0), (kind, -0.0)])
        {
            let column = [(13, 6.0), (9, 7.0), (5, 8.0), (1, 9.0)];
            assert_eq!(walk(kind, [1.5, 9.0, 0.5], [zero, -1.0, zero]), column);
            assert_eq!(walk(kind, [2.0, 9.0, 0.5], [zero, -1.0, zero]).len(), 4);
        }
    }

    #[test]
    fn lines_that_miss_visit_nothing() {
        for kind in KINDS {
            assert_eq!(walk(kind, [5.0, 1.0, 0.5], [1.0, 0.0, 0.0]), []);
            assert_eq!(walk(kind, [1.0, 1.0, 2.0], [1.0, 0.0, 0.0]), []);
            assert_eq!(walk(kind, [1.0, 3e38, 0.5], [1.0, 0.0, 0.0]), []);
            assert_eq!(walk(kind, [1.0, 1.0, 0.5], [0.0, 0.0, 0.0]), []);
            assert_eq!(walk(kind, [f32::NAN, 1.0, 0.5], [1.0, 0.0, 0.0]), []);
        }
    }
}
