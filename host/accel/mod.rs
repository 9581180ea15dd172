//! The acceleration structures: packing geometry, and planning and building grids and trees on a device.

mod builder;
pub mod clusters;
mod device_accel;
mod grid;
mod pack;
mod plan;
mod primitive_tree;
mod refill;
mod survey;
mod trees;

pub use builder::GridBuilder;
pub use device_accel::{BuildOptions, DeviceAccel};
pub use grid::{DeviceGrid, GridSummary};
pub use gridray_kernels::grid::{GridKind, GridLayout};
pub use pack::{PackedGeometry, RenderSpace, find_subject, outliers};
pub use plan::{GridOptions, GridPlan, share_of_budget};
pub use primitive_tree::DevicePrimitiveTree;
pub use refill::Refiller;
pub use survey::{SAMPLES, Survey};
pub use trees::DeviceTrees;
