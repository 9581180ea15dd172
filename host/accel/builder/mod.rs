//! Building a grid: the order of the kernels' build steps, and their working memory.

mod level;
mod order;
mod scan;
mod slabs;

use std::mem::swap;
use std::sync::Arc;

use gridray_kernels::grid::build::{
    CloseLists, EmitCells, EmitLists, Extremes, Footprint, GrowReaches, Home, LinkSubgrids,
    MeasureExtent, ScatterReferences, SortLists, SplitRule, Subgrid, TILE, Tally,
};
use gridray_kernels::grid::{Cell, LeafHead};
use gridray_kernels::math::Vec3;
use gridray_kernels::shapes::{Bounds, Shapes};
use gridray_kernels::slice::Slice;

use self::level::{Counter, Input, LevelBuffers};
use self::order::Sorter;
use self::scan::Scan;
use self::slabs::SlabFitter;
use super::plan::{cell_bytes, sparser};
use super::{DeviceGrid, GridKind, GridLayout, GridPlan};
use crate::device::{Buffer, Device, DeviceError};

/// Keeps its buffers from one build to the next.
pub struct GridBuilder {
    device: Arc<dyn Device>,
    extremes: Buffer<u32>,
    level: LevelBuffers,
    counter: Counter,
    scan: Scan,
    sorter: Sorter,
    slabs: SlabFitter,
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

impl GridBuilder {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            extremes: Buffer::empty(device),
            level: LevelBuffers::new(device),
            counter: Counter::new(device),
            scan: Scan::new(device),
            sorter: Sorter::new(device),
            slabs: SlabFitter::new(device),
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
                extremes: Extremes(self.extremes.slice_mut()),
            },
            0,
        )
    }

    /// Makes the plan coarser until the grid fits the budget and the device.
    pub fn build_to_fit(
        &mut self,
        shapes: &Shapes,
        mut plan: GridPlan,
        grid: &mut DeviceGrid,
    ) -> Result<(), DeviceError> {
        loop {
            match self.build(shapes, &plan, grid) {
                Ok(true) => return Ok(()),
                Ok(false) if grid.levels > 0 => plan.split_less(),
                Ok(false) => plan.coarsen(),
                Err(error) if error.is_out_of_memory() && !plan.is_coarsest() => {
                    *self = Self::new(&self.device);
                    *grid = DeviceGrid::unbuilt(&self.device, plan.kind);
                    plan.coarsen();
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Builds the grid, unless it would not fit the plan's budget; then `grid` is not usable.
    fn build(
        &mut self,
        shapes: &Shapes,
        plan: &GridPlan,
        grid: &mut DeviceGrid,
    ) -> Result<bool, DeviceError> {
        grid.levels = 0;
        grid.has_slabs =
            grid.kind == GridKind::Nested && shapes.first_sphere >= shapes.primitive_count() / 2;
        grid.cells.prepare(0)?;
        // The first reference belongs to no list.
        grid.references.prepare_zeroed(1)?;
        self.homes.prepare(0)?;
        grid.layout = GridLayout::new(
            &self.measure_extent(shapes)?,
            plan.top_cells,
            plan.narrowest_cell,
            plan.flattening,
        );
        self.level.subgrids.assign(&[grid.layout.top_level()])?;
        if plan.sorts_primitives {
            self.sorter
                .sort(shapes, &grid.layout, &mut self.level, &mut self.scan)?;
        }
        self.level.begin(0, grid.layout.cells())?;

        let (mut first_item, mut list_bytes) =
            (grid.references.len(), size_of::<LeafHead>() as u64);
        loop {
            let Some(counted) = self.count_level(shapes, plan, grid, (first_item, list_bytes))?
            else {
                return Ok(false);
            };
            if grid.levels > 0 && counted.total.references == 0 {
                break;
            }
            first_item = grid.references.len();
            list_bytes += bytes_of_lists(grid, &counted.total);
            self.write_level(&counted, grid)?;
            if counted.total.subgrids == 0 {
                break;
            }
            swap(&mut self.level.subgrids, &mut self.next_subgrids);
            self.level.begin(grid.cells.len(), counted.total.cells)?;
        }
        if grid.kind == GridKind::Nested {
            self.grow_reaches(plan.growth_rounds, grid)?;
        }
        grid.reference_count = grid.references.len() - 1;
        if plan.sorts_references {
            let (cells, lists) = (grid.cells.slice(), grid.lists.slice());
            let sort = SortLists {
                cells,
                lists,
                references: grid.references.slice_mut(),
            };
            self.device.launch(&sort, cells.len() + lists.len())?;
        }
        if grid.has_slabs {
            self.slabs
                .fit(shapes, grid, &mut self.level, &mut self.scan)?;
        }
        Ok(true)
    }

    fn measure_extent(&mut self, shapes: &Shapes) -> Result<Bounds, DeviceError> {
        self.extremes.prepare_zeroed(6)?;
        let measure = MeasureExtent {
            shapes: *shapes,
            extremes: Extremes(self.extremes.slice_mut()),
        };
        self.device
            .launch(&measure, MeasureExtent::threads(shapes.primitive_count()))?;
        let words = self.extremes.read(0)?;
        let bounds = (words[0] != 0).then(|| Extremes::decode(words));
        Ok(bounds.unwrap_or(Bounds::around(Vec3::zeros(), Vec3::zeros())))
    }

    /// Counts and scans the level that was begun, whose items are the references from `first_item`
    /// on. Returns `None` if it would not fit the budget, of which the earlier levels' lists take `list_bytes`.
    fn count_level(
        &mut self,
        shapes: &Shapes,
        plan: &GridPlan,
        grid: &DeviceGrid,
        (first_item, list_bytes): (u32, u64),
    ) -> Result<Option<Counted>, DeviceError> {
        let input = Input {
            shapes: *shapes,
            lattice: grid.layout.lattice,
            references: if grid.levels == 0 && plan.sorts_primitives {
                self.sorter.order.slice()
            } else {
                grid.references.slice_of(first_item..grid.references.len())
            },
            subgrids: self.item_subgrids.slice(),
        };
        let most_blocks = (plan.budget.saturating_mul(2) / size_of::<Footprint>() as u64) as u32;
        if !self.counter.count(self.level.view(), input, most_blocks)? {
            return Ok(None);
        }
        let cell_bytes = cell_bytes(grid.kind);
        let taken =
            grid.cells.bytes() + list_bytes + u64::from(self.level.counts.len()) * cell_bytes;
        let mut rule = plan.split_rule(grid.levels);
        loop {
            let total = self.scan.run(self.level.view(), rule)?;
            let Some(left) = plan
                .budget
                .checked_sub(taken + bytes_of_lists(grid, &total))
            else {
                // One cell is the least that any grid takes.
                return Ok(plan.is_coarsest().then_some(Counted { rule, total }));
            };
            if u64::from(total.cells) * cell_bytes + bytes_of_lists(grid, &expected_below(&total))
                <= left
            {
                return Ok(Some(Counted { rule, total }));
            }
            rule = sparser(rule);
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
                lists: grid.lists.slice_mut(),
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
                cells: grid.cells.slice_mut(),
                homes: self.homes.slice_mut(),
                next_subgrids: self.next_subgrids.slice_mut(),
                children: self.children.slice_mut(),
            };
            self.device.launch(&emit, cells / TILE)?;
        }
        if level.start > 0 {
            self.device.launch(
                &LinkSubgrids {
                    level,
                    cells: grid.cells.slice_mut(),
                },
                subgrids,
            )?;
        }

        let is_last = total.subgrids == 0;
        self.item_subgrids
            .prepare(if is_last { 0 } else { total.references })?;
        let scatter = ScatterReferences {
            level,
            footprints: self.counter.footprints.slice(),
            references: grid.references.slice_mut(),
            first_reference,
            children: if is_last {
                Slice::from_slice(&[])
            } else {
                self.children.slice()
            },
            item_subgrids: self.item_subgrids.slice_mut(),
        };
        self.device
            .launch(&scatter, self.counter.footprints.len())?;
        let close = CloseLists {
            ends: self.level.counts.slice(),
            references: grid.references.slice_mut(),
            first_reference,
        };
        self.device.launch(&close, cells)
    }

    fn grow_reaches(&mut self, rounds: usize, grid: &mut DeviceGrid) -> Result<(), DeviceError> {
        self.grown.prepare(grid.cells.len())?;
        for axis in (0..3).cycle().take(3 * rounds) {
            let grow = GrowReaches {
                root: grid.layout.top_level().link(0),
                cells: grid.cells.slice(),
                homes: self.homes.slice(),
                references: grid.references.slice(),
                grown: self.grown.slice_mut(),
                axis,
                length: grid.layout.size[axis as usize] << grid.layout.shift,
            };
            self.device.launch(&grow, grid.cells.len())?;
            swap(&mut grid.cells, &mut self.grown);
        }
        Ok(())
    }
}

/// At most what a level's lists take in the finished grid.
fn bytes_of_lists(grid: &DeviceGrid, level: &Tally) -> u64 {
    match grid.has_slabs {
        true => u64::from(level.heads) * size_of::<LeafHead>() as u64,
        false => u64::from(level.references) * size_of::<u32>() as u64,
    }
}

/// About what the lists of the next level will be. A cell there has a reference or two. A surface crosses half of
/// the cells of the smallest subgrid, and fewer of a larger one.
fn expected_below(level: &Tally) -> Tally {
    Tally {
        references: level.cells.saturating_add(level.cells / 2),
        heads: (level.cells / 2).saturating_add(level.subgrids.saturating_mul(5)),
        ..Tally::default()
    }
}
