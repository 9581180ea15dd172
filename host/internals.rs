//! What the project's own tests and benches reach into. It promises nothing.
//!
//! Items are named one by one, so that the compiler still finds those that nothing uses.

pub mod accel {
    pub use crate::accel::{
        BuildOptions, DeviceAccel, DeviceGrid, GridKind, GridOptions, GridPlan, PackedGeometry,
        RenderSpace,
    };
}

pub mod batch {
    pub use crate::batch::checkpoint::Saved;
    pub use crate::batch::{
        Control, Job, Monitor, Query, RenderResult, Scheduler, Shard, Task, TraceJob,
    };
}

pub mod device {
    pub use crate::device::{
        Buffer, Device, DeviceError, DeviceList, Launcher, Memory, Profiler, Stream, Transfer,
        all_devices, cpu, gpu,
    };
}

pub mod engine {
    pub use crate::engine::{
        DeviceFilm, DeviceScene, Film, Frame, Framebuffer, Overrides, PackedScene, RayCaster,
        Renderer, Schedule,
    };
}

pub use crate::api::{closest_hits, occlusions};

pub fn inner_device(device: &crate::Device) -> std::sync::Arc<dyn device::Device> {
    device.inner.clone()
}

pub fn public_scene(scene: crate::scene::Scene) -> crate::Scene {
    crate::Scene(scene)
}
