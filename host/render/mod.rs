//! From a scene and a device to a picture.

mod camera;
mod emitters;
mod film;
mod framing;
mod job;
mod layers;
mod lens;
mod lighting;
mod lights;
mod materials;
mod path;
mod sky;
mod spd;
mod stage;
mod textures;
mod tiles;
mod wavefront;
mod whitted;

pub use camera::{CameraError, Shot, Viewpoint};
pub use job::{DEFAULT_SIZE, Job};
pub use layers::{Layer, Layers};
pub use path::Schedule;
pub use stage::Stage;
pub use tiles::{Rendered, Renderer};
