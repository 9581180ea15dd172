//! Scenes on devices, and the pictures and ray queries made from them. Nothing here knows a file.
//!
//! A [`PackedScene`] is ready for any device, and a [`DeviceScene`] is its copy on one. A
//! [`RayCaster`] answers queries about that and about the meshes that are placed around it. A [`Frame`] adds a view, lights and settings, and a [`Renderer`] traces it into
//! a [`DeviceFilm`].

mod aov;
mod arguments;
mod auto;
mod camera;
mod debug;
mod device_scene;
mod figure;
mod film;
mod frame;
mod once;
mod packed_scene;
mod parts;
mod query;
mod renderer;
mod settings;
mod shading;
mod spd;
mod top_level;
mod worlds;

pub use aov::{Aov, Aovs};
pub use arguments::{QueryError, Values};
pub use auto::{Lighting, Motion, Reach};
pub use camera::{CameraError, Frustum, LensShift, View};
pub use debug::describe_pixel;
pub use device_scene::DeviceScene;
pub use film::{DeviceFilm, Film, Framebuffer, TILE_ROWS, Tally, Tile};
pub use frame::{Frame, Overrides};
pub use packed_scene::PackedScene;
pub use parts::ShapeName;
pub use query::{
    Axes, Field, HitsMut, MOST_HITS, Points, RayCaster, RayRecord, Rays, Record, Sensor, Sky,
    Subject, Views,
};
pub use renderer::Renderer;
pub use settings::{RenderSettings, Schedule};
pub use worlds::{DeviceMesh, Placement, Poses, Wants};
