//! Choosing a grid's kind, densities and top level. Devices do the building.

use std::ops::RangeInclusive;

use gridray_kernels::grid::build::SplitRule;
use gridray_kernels::grid::{Cell, ReferenceList};

use super::GridKind;
use super::survey::Survey;
use crate::accel::PackedGeometry;

/// What the user may ask of a grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GridOptions {
    /// `None` chooses from the scene.
    pub kind: Option<GridKind>,
    /// The most bytes that the grid may take. It gets coarser to fit.
    pub memory: Option<u64>,
}

/// How to build a scene's grid. It holds for every frame in which the shapes only move.
#[derive(Clone, Debug, PartialEq)]
pub struct GridPlan {
    pub kind: GridKind,
    /// The cells to aim for on the top level.
    pub top_cells: f64,
    /// Narrower top-level cells would mostly repeat the same primitives.
    pub narrowest_cell: f64,
    /// How many times thinner than cubes the cells may be along each axis.
    pub flattening: [f64; 3],
    /// When a top-level cell is split.
    split: SplitRule,
    /// Whether to go through the primitives by place. That gives the same grid, and is faster
    /// once it outgrows a GPU's cache.
    pub sorts_primitives: bool,
    /// Whether each leaf lists its primitives in rising order.
    pub sorts_references: bool,
    /// How often each reach grows along each axis.
    pub growth_rounds: usize,
    primitives: u32,
    is_solid: bool,
    /// The most bytes for cells and references.
    pub budget: u64,
}

/// A grid may take [`BYTES_PER_SHAPE`]. Until it outgrows a GPU's cache it may take far more.
const BYTES_PER_SHAPE: u64 = 120;
const BYTES_PER_SHAPE_WHILE_SMALL: u64 = 4000;
const SMALL_GRID_BYTES: RangeInclusive<u64> = 4_000_000..=120_000_000;
/// Keeps cell and reference indices within 31 bits.
const LARGEST_GRID_BYTES: u64 = 8_000_000_000;

const MANY_PRIMITIVES: f64 = 2e6;
const MOST_LEVELS: u32 = 4;
/// More rounds skip no more cells.
const GROWTH_ROUNDS: usize = 3;
/// Even a few primitives get enough cells for reaches to follow their shapes.
const FEWEST_TOP_CELLS: f64 = 4096.0;

impl GridPlan {
    pub fn new(geometry: &PackedGeometry, options: GridOptions) -> Self {
        Self::of_survey(
            &Survey::new(&geometry.shapes()),
            geometry.shape_count as u64,
            options,
        )
    }

    pub fn of_survey(survey: &Survey, shapes: u64, options: GridOptions) -> Self {
        let kind = options.kind.unwrap_or(if survey.is_even_cloud() {
            GridKind::Uniform
        } else {
            GridKind::Nested
        });
        let usual_budget = usual_budget(shapes);
        let budget = options
            .memory
            .map_or(usual_budget, |memory| memory.min(usual_budget));
        // A uniform grid visits every empty cell, so it does best with fewer.
        let (cells_per_primitive, split) = match kind {
            GridKind::Uniform => (2.0, SplitRule::NEVER),
            GridKind::Nested => (
                6.0,
                SplitRule {
                    crowded_above: 2,
                    density: 8.0,
                    worthwhile_ratio: 1.5,
                },
            ),
        };
        let primitives = f64::from(survey.primitives);
        let affordable = (budget / 4 / cell_bytes(kind)) as f64;
        let top_cells = (primitives * cells_per_primitive)
            .max(FEWEST_TOP_CELLS)
            .min(affordable);
        let narrowest_cell = survey.narrowest_cell(12.0 * primitives + 2.0 * top_cells);
        Self {
            kind,
            top_cells,
            narrowest_cell,
            flattening: survey.flattening.cast().into(),
            split,
            sorts_primitives: primitives > MANY_PRIMITIVES,
            sorts_references: false,
            growth_rounds: GROWTH_ROUNDS,
            primitives: survey.primitives,
            is_solid: survey.is_solid,
            budget,
        }
    }

    /// A plan with no more cells than tracing so many rays repays.
    pub fn for_rays(&self, rays: u64) -> Self {
        let primitives = f64::from(self.primitives);
        // A solid fills several times as many of a subgrid's cells as a triangle does.
        let few = if self.is_solid { 64.0 } else { 16.0 };
        let (cells_per_primitive, crowded_above, density, growth_rounds) =
            match rays as f64 / primitives {
                _ if self.kind == GridKind::Uniform => return self.clone(),
                // A cell gets about its share of the rays, and it takes a hundred to repay a subgrid.
                each if each < few => (1.0, ((96.0 / each) as u32).max(24), 1.0, 0),
                ..256.0 => (3.0, 8, 2.0, 1),
                ..2048.0 => (6.0, 2, 2.0, 2),
                _ => return self.clone(),
            };
        Self {
            top_cells: self
                .top_cells
                .min((primitives * cells_per_primitive).max(FEWEST_TOP_CELLS)),
            split: SplitRule {
                crowded_above,
                density,
                ..self.split
            },
            growth_rounds,
            ..self.clone()
        }
    }

    /// When a cell of a level is split, the top being level 0. Each level makes a lookup slower,
    /// so a deeper one must be more crowded, and gain more.
    pub fn split_rule(&self, level: u32) -> SplitRule {
        match level {
            0 => self.split,
            _ if level + 1 >= MOST_LEVELS => SplitRule::NEVER,
            _ => SplitRule {
                crowded_above: self.split.crowded_above.saturating_mul(3u32.pow(level)),
                density: self.split.density / 2.0,
                worthwhile_ratio: self.split.worthwhile_ratio / 2.0,
            },
        }
    }

    /// Changes the plan to one with about half the cells.
    pub fn coarsen(&mut self) {
        self.top_cells /= 2.0;
        self.split = if self.is_coarsest() {
            SplitRule::NEVER
        } else {
            sparser(self.split)
        };
    }

    /// Changes the plan to one with fewer cells below the top level.
    pub fn split_less(&mut self) {
        self.split = sparser(self.split);
    }

    /// Whether the grid is down to one cell.
    pub fn is_coarsest(&self) -> bool {
        self.top_cells < 1.0
    }
}

/// The bytes for the grid of some of `all` shapes, where the others have grids of their own.
pub fn share_of_budget(shapes: u64, all: u64) -> u64 {
    const LEAST_BYTES: u64 = 64 << 10;
    let share = usual_budget(all) as f64 * shapes as f64 / all.max(1) as f64;
    (share as u64).max(shapes * BYTES_PER_SHAPE) + LEAST_BYTES
}

fn usual_budget(shapes: u64) -> u64 {
    let small = (shapes * BYTES_PER_SHAPE_WHILE_SMALL)
        .clamp(*SMALL_GRID_BYTES.start(), *SMALL_GRID_BYTES.end());
    (shapes * BYTES_PER_SHAPE).clamp(small, LARGEST_GRID_BYTES)
}

/// A rule that makes fewer cells; in the end, none. Subgrids shrink before any is given up, since the first
/// halving of a cell gains the most.
pub fn sparser(rule: SplitRule) -> SplitRule {
    match rule.density {
        ..0.01 => SplitRule::NEVER,
        ..1.0 => SplitRule {
            crowded_above: rule
                .crowded_above
                .saturating_add(rule.crowded_above / 3 + 1),
            density: rule.density / 1.4,
            ..rule
        },
        _ => SplitRule {
            density: rule.density / 1.6,
            ..rule
        },
    }
}

pub fn cell_bytes(kind: GridKind) -> u64 {
    match kind {
        GridKind::Uniform => size_of::<ReferenceList>() as u64,
        GridKind::Nested => size_of::<Cell>() as u64,
    }
}
