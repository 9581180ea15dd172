//! The acceleration structure: packing geometry, and planning and building its grid on a device.

mod builder;
mod device_accel;
mod grid;
mod layout;
mod pack;
mod plan;
mod survey;

pub use device_accel::{BuildOptions, DeviceAccel};
pub use grid::{DeviceGrid, GridSummary};
pub use gridray_kernels::grid::GridKind;
pub use layout::GridLayout;
pub use pack::{PackedGeometry, RenderSpace, find_subject};
pub use plan::{GridOptions, GridPlan};
