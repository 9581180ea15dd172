//! From a scene and a device to a picture.

mod camera;
mod job;
mod lighting;
mod materials;
mod spd;
mod tiles;
mod whitted;

pub use camera::{CameraError, Viewpoint};
pub use job::Job;
pub use tiles::{Rendered, Renderer};
