//! A scene that is ready to be traced, in any grid on any device.

use std::sync::Arc;

use gridray::internals::accel::DeviceWorld;
use gridray::internals::accel::PackedGeometry;
use gridray::internals::accel::{GridKind, GridOptions, GridPlan};
use gridray::internals::device::Device;
use gridray::internals::query::Tracer;
use gridray_scene::Geometry;

pub const UNIFORM: GridOptions = grid(GridKind::Uniform, None);
pub const NESTED: GridOptions = grid(GridKind::Nested, None);
/// Both kinds, also with too little memory and with none.
pub const GRIDS: [GridOptions; 5] = [
    UNIFORM,
    NESTED,
    grid(GridKind::Uniform, Some(8_000)),
    grid(GridKind::Nested, Some(60_000)),
    grid(GridKind::Nested, Some(0)),
];

pub const fn grid(kind: GridKind, memory: Option<u64>) -> GridOptions {
    GridOptions {
        kind: Some(kind),
        memory,
    }
}

pub struct Stage {
    pub geometry: Geometry,
    pub packed: PackedGeometry,
}

impl Stage {
    pub fn new(geometry: Geometry) -> Self {
        let packed = PackedGeometry::new(&geometry);
        Self { geometry, packed }
    }

    pub fn build(&self, device: &Arc<dyn Device>, grid: GridOptions) -> DeviceWorld {
        DeviceWorld::new(device, &self.packed, &GridPlan::new(&self.packed, grid)).unwrap()
    }

    pub fn tracer<'a>(&'a self, world: &'a DeviceWorld, counts: bool) -> Tracer<'a> {
        Tracer::new(&self.geometry, &self.packed, world, counts).unwrap()
    }
}
