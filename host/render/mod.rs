//! From a scene and a device to a picture.

mod camera;
mod framing;
mod job;
mod lighting;
mod materials;
mod spd;
mod tiles;
mod whitted;

pub use camera::{CameraError, Shot, Viewpoint};
pub use job::{DEFAULT_SIZE, Job};
pub use tiles::{Rendered, Renderer};
