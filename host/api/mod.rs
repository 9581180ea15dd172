//! The public library: thin types that check their input, so that all behind them is free to change.

#![deny(missing_docs)]

mod check;
mod dataset;
mod device;
mod error;
mod image;
mod job;
mod load_options;
mod material;
mod memory;
mod mesh;
mod ray;
mod render_options;
mod scene;
mod tracer;
mod worlds;

pub use dataset::Dataset;
pub use device::Device;
pub use error::{Error, ErrorKind};
pub use image::Image;
pub use job::{Job, JobSummary};
pub use load_options::LoadOptions;
pub use material::Material;
pub use memory::{Buffer, Event, Stream};
pub use mesh::{Mesh, Placement};
pub use ray::{Hit, Ray};
pub use render_options::RenderOptions;
pub use scene::Scene;
pub use tracer::{Tracer, closest_hits, occlusions};

type Result<T> = std::result::Result<T, Error>;
