//! What the project's own binary, tests and benches reach into. It promises nothing.
//!
//! Items are named one by one, so that the compiler still finds those that nothing uses.

pub mod bench {
    pub use crate::bench::{Case, Measure, Stopwatch, Workload, cases};
}

pub mod checkpoint {
    pub use crate::checkpoint::Saved;
}

pub mod cli {
    pub use crate::cli::{command, main};
}

pub mod device {
    pub use crate::device::{
        Buffer, Device, DeviceChoice, DeviceError, Memory, all_devices, cpu, gpu,
    };
}

pub mod doctor {
    pub use crate::doctor::DEVICE_CHECKS;
}

pub mod accel {
    pub use crate::accel::{
        DeviceGrid, DeviceWorld, GridKind, GridOptions, GridPlan, PackedGeometry, RenderSpace,
    };
}

pub mod query {
    pub use crate::query::npy::RayFile;
    pub use crate::query::{Hit, PackedRay, Ray, Tracer};
}

pub mod render {
    pub use crate::render::{
        Crew, CrewOptions, Film, Job, Model, Rendered, Renderer, Schedule, Shard, Stage, Task,
        Watcher, Wish,
    };
}
