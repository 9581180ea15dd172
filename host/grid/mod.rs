//! Choosing a grid's kind, densities and top level. Devices do the building.

mod layout;
mod survey;

pub use gridray_kernels::grid::GridKind;
pub use layout::Layout;

use gridray_kernels::grid::build::SplitRule;

use crate::scene::PackedGeometry;
use survey::Survey;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name)
        .ok()
        .and_then(|v| v.parse().ok())
        .unwrap_or(default)
}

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
    pub split: SplitRule,
    pub most_levels: u32,
    /// How often each reach grows along each axis.
    pub growth_rounds: u32,
    /// The most bytes for cells and references.
    pub budget: u64,
}

/// A grid may always take this much memory, and above it [`BYTES_PER_SHAPE`].
const SMALL_GRID_BYTES: u64 = 150_000_000;
const BYTES_PER_SHAPE: u64 = 150;
/// Keeps cell and reference indices within 31 bits.
const LARGEST_GRID_BYTES: u64 = 8_000_000_000;

impl GridPlan {
    pub fn new(geometry: &PackedGeometry, options: GridOptions) -> Self {
        let shapes = geometry.shapes();
        let survey = Survey::new(&shapes);
        let primitives = f64::from(shapes.primitive_count());
        let kind = options.kind.unwrap_or(if survey.is_even_cloud() {
            GridKind::Uniform
        } else {
            GridKind::Nested
        });
        let top_cells = primitives * knob("TOP", 2.0) + knob("TOPMIN", 512.0);
        let shape_count = u64::from(shapes.primitive_count() + geometry.pair_count());
        let usual_budget =
            (shape_count * BYTES_PER_SHAPE).clamp(SMALL_GRID_BYTES, LARGEST_GRID_BYTES);
        Self {
            kind,
            top_cells,
            narrowest_cell: survey
                .narrowest_cell(knob("REFS", 12.0) * primitives + 2.0 * top_cells),
            split: SplitRule {
                crowded_above: knob("CROWD", 4.0) as u32,
                density: knob("DENS", 4.0) as f32,
                worthwhile_ratio: knob("KEEP", 1.0) as f32,
            },
            most_levels: if kind == GridKind::Uniform {
                1
            } else {
                knob("LEVELS", 3.0) as u32
            },
            growth_rounds: knob("ROUNDS", 3.0) as u32,
            budget: options
                .memory
                .map_or(usual_budget, |memory| memory.min(usual_budget)),
        }
    }
}
