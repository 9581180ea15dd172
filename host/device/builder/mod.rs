//! Building a grid: the order of the kernels' build steps, and their working memory.

mod level;
mod scan;

use std::mem::swap;
use std::sync::Arc;

use gridray_kernels::grid::build::{
    CloseLists, EmitCells, EmitLists, Footprint, GrowReaches, Home, LinkSubgrids, MeasureExtent,
    ScatterReferences, SplitRule, Subgrid, TILE, Tally,
};
use gridray_kernels::grid::{Cell, ReferenceList};
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::{Bounds, Shapes};
use gridray_kernels::view::View;

use self::level::{Counter, Input, LevelBuffers};
use self::scan::Scan;
use super::{Buffer, Device, DeviceError, DeviceGrid};
use crate::grid::{GridKind, GridPlan, Layout};

/// Keeps its buffers from one build to the next.
pub struct GridBuilder {
    device: Arc<dyn Device>,
    extremes: Buffer<u32>,
    level: LevelBuffers,
    counter: Counter,
    scan: Scan,
    next_subgrids: Buffer<Subgrid>,
    /// The next level's subgrid for each cell, and for each reference, of the latest level.
    children: Buffer<u32>,
    item_subgrids: Buffer<u32>,
    homes: Buffer<Home>,
    grown: Buffer<Cell>,
}

/// A counted level that fits the budget.
struct Counted {
    rule: SplitRule,
    total: Tally,
}

const REFERENCE_BYTES: u64 = size_of::<u32>() as u64;

impl GridBuilder {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            extremes: Buffer::empty(device),
            level: LevelBuffers::new(device),
            counter: Counter::new(device),
            scan: Scan::new(device),
            next_subgrids: Buffer::empty(device),
            children: Buffer::empty(device),
            item_subgrids: Buffer::empty(device),
            homes: Buffer::empty(device),
            grown: Buffer::empty(device),
        }
    }

    pub fn load_kernels(&mut self, shapes: &Shapes) -> Result<(), DeviceError> {
        self.device.launch(
            &MeasureExtent {
                shapes: *shapes,
                extremes: self.extremes.slots(),
            },
            0,
        )
    }

    pub fn build(
        &mut self,
        shapes: &Shapes,
        plan: &GridPlan,
        grid: &mut DeviceGrid,
    ) -> Result<(), DeviceError> {
        grid.levels = 0;
        grid.cells.prepare(0)?;
        // The first reference belongs to no list.
        grid.references.prepare_zeroed(1)?;
        self.homes.prepare(0)?;

        let mut counted = self.count_top_level(shapes, plan, grid)?;
        loop {
            let first_reference = grid.references.len();
            self.write_level(&counted, grid)?;
            if counted.total.subgrids == 0 {
                break;
            }
            swap(&mut self.level.subgrids, &mut self.next_subgrids);
            self.level.begin(grid.cells.len(), counted.total.cells)?;
            match self.count_level(shapes, plan, grid, first_reference, plan.budget)? {
                Some(next) if next.total.references > 0 => counted = next,
                _ => break,
            }
        }
        if grid.kind == GridKind::Nested {
            self.grow_reaches(plan, grid)?;
        }
        Ok(())
    }

    /// Lays out and counts the top level, coarser and coarser until it fits the budget.
    fn count_top_level(
        &mut self,
        shapes: &Shapes,
        plan: &GridPlan,
        grid: &mut DeviceGrid,
    ) -> Result<Counted, DeviceError> {
        self.extremes.prepare_zeroed(6)?;
        let measure = MeasureExtent {
            shapes: *shapes,
            extremes: self.extremes.slots(),
        };
        self.device
            .launch(&measure, MeasureExtent::threads(shapes.primitive_count()))?;
        let bounds = MeasureExtent::decode(self.extremes.read(0)?);
        let bounds = bounds.unwrap_or(Bounds::around(Vec3::zeros(), Vec3::zeros()));

        let mut cells = plan
            .top_cells
            .min((plan.budget / 2 / cell_bytes(grid.kind)) as f64);
        loop {
            grid.layout = Layout::new(&bounds, cells, plan.narrowest_cell);
            self.level.subgrids.assign(&[grid.layout.top_level()])?;
            self.level.begin(0, grid.layout.cells())?;
            // One reference per primitive is the least that any grid takes.
            let budget = if grid.layout.size == [1; 3] {
                u64::MAX
            } else {
                plan.budget
            };
            if let Some(counted) =
                self.count_level(shapes, plan, grid, grid.references.len(), budget)?
            {
                return Ok(counted);
            }
            cells = cells.min(f64::from(grid.layout.cells())) / 2.0;
        }
    }

    /// Counts and scans the level that was begun, whose items are the references from `first_item`
    /// on. Returns `None` if it would not fit the budget.
    fn count_level(
        &mut self,
        shapes: &Shapes,
        plan: &GridPlan,
        grid: &DeviceGrid,
        first_item: u32,
        budget: u64,
    ) -> Result<Option<Counted>, DeviceError> {
        let input = Input {
            shapes: *shapes,
            lattice: grid.layout.lattice,
            references: grid.references.view_of(first_item..grid.references.len()),
            subgrids: self.item_subgrids.view(),
        };
        let most_blocks = (plan.budget.saturating_mul(2) / size_of::<Footprint>() as u64) as u32;
        if !self.counter.count(self.level.view(), input, most_blocks)? {
            return Ok(None);
        }
        let cell_bytes = cell_bytes(grid.kind);
        let taken = grid.cells.bytes()
            + grid.references.bytes()
            + u64::from(self.level.counts.len()) * cell_bytes;
        let mut rule = if grid.levels + 1 < plan.most_levels {
            plan.split
        } else {
            SplitRule::NEVER
        };
        loop {
            let total = self.scan.run(self.level.view(), rule)?;
            let Some(left) =
                budget.checked_sub(taken + u64::from(total.references) * REFERENCE_BYTES)
            else {
                return Ok(None);
            };
            // A cell below the top level has about one reference.
            let next_level_bytes = u64::from(total.cells) * (cell_bytes + REFERENCE_BYTES);
            if next_level_bytes <= left.min(plan.budget) {
                return Ok(Some(Counted { rule, total }));
            }
            rule.crowded_above = rule.crowded_above.saturating_mul(3) / 2 + 1;
            rule.density /= 1.5;
            if rule.density < 1.0 / 64.0 {
                rule = SplitRule::NEVER;
            }
        }
    }

    /// Adds the counted level's cells and references to the grid.
    fn write_level(&mut self, counted: &Counted, grid: &mut DeviceGrid) -> Result<(), DeviceError> {
        let Counted { rule, total } = *counted;
        let (cells, subgrids) = (self.level.counts.len(), self.level.subgrids.len());
        let (level, tallies) = (self.level.view(), self.scan.starts());
        let first_reference = grid.references.len();
        grid.references.resize(first_reference + total.references)?;
        grid.levels += 1;

        if grid.kind == GridKind::Uniform {
            grid.lists.prepare(cells)?;
            let emit = EmitLists {
                level,
                tallies,
                first_reference,
                lists: grid.lists.slots(),
            };
            self.device.launch(&emit, cells / TILE)?;
        } else {
            grid.cells.resize(level.start + cells)?;
            self.homes.resize(level.start + cells)?;
            self.next_subgrids.prepare(total.subgrids)?;
            self.children.prepare(cells)?;
            let emit = EmitCells {
                level,
                rule,
                tallies,
                first_reference,
                cells: grid.cells.slots(),
                homes: self.homes.slots(),
                next_subgrids: self.next_subgrids.slots(),
                children: self.children.slots(),
            };
            self.device.launch(&emit, cells / TILE)?;
        }
        if level.start > 0 {
            self.device.launch(
                &LinkSubgrids {
                    level,
                    cells: grid.cells.slots(),
                },
                subgrids,
            )?;
        }

        let is_last = total.subgrids == 0;
        self.item_subgrids
            .prepare(if is_last { 0 } else { total.references })?;
        let scatter = ScatterReferences {
            level,
            footprints: self.counter.footprints.view(),
            references: grid.references.slots(),
            first_reference,
            children: if is_last {
                View::from_slice(&[])
            } else {
                self.children.view()
            },
            item_subgrids: self.item_subgrids.slots(),
        };
        self.device
            .launch(&scatter, self.counter.footprints.len())?;
        let close = CloseLists {
            ends: self.level.counts.view(),
            references: grid.references.slots(),
            first_reference,
        };
        self.device.launch(&close, cells)
    }

    fn grow_reaches(&mut self, plan: &GridPlan, grid: &mut DeviceGrid) -> Result<(), DeviceError> {
        self.grown.prepare(grid.cells.len())?;
        for axis in (0..3).cycle().take(3 * plan.growth_rounds as usize) {
            let grow = GrowReaches {
                root: grid.layout.top_level().link(0),
                cells: grid.cells.view(),
                homes: self.homes.view(),
                references: grid.references.view(),
                grown: self.grown.slots(),
                axis,
                length: grid.layout.size[axis as usize] << grid.layout.shift,
                hops: crate::grid::knob("HOPS", 2.0) as u32,
                score: crate::grid::knob("SCORE", 0.0) as u32,
            };
            self.device.launch(&grow, grid.cells.len())?;
            swap(&mut grid.cells, &mut self.grown);
        }
        Ok(())
    }
}

fn cell_bytes(kind: GridKind) -> u64 {
    match kind {
        GridKind::Uniform => size_of::<ReferenceList>() as u64,
        GridKind::Nested => size_of::<Cell>() as u64,
    }
}
