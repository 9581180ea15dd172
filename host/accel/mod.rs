//! The acceleration structure: packing geometry, and planning and building its grid on a device.

mod builder;
mod grid;
mod layout;
mod pack;
mod plan;
mod survey;
mod world;

pub use grid::{DeviceGrid, GridSummary};
pub use gridray_kernels::grid::GridKind;
pub use layout::Layout;
pub use pack::{PackedGeometry, RenderSpace, power_of_two_below};
pub use plan::{GridOptions, GridPlan};
pub use world::DeviceWorld;
