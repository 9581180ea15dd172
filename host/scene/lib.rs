//! The one model of a scene. Readers fill it in; nothing here knows a device.
//!
//! Coordinates are those of the file, in f64. Packing recentres them before it rounds to f32.

mod analytic;
mod annotations;
mod bounds;
mod clipping;
mod composite;
mod cone;
pub mod contour;
mod conventions;
mod copies;
mod difference;
mod figure;
mod filter;
mod geometry;
mod image;
mod instances;
mod keyframes;
mod light;
pub mod limits;
mod material;
mod merge;
mod particles;
pub mod pattern;
pub mod polygon;
mod printable;
mod roster;
mod rotation;
mod shape;
pub mod shapes;
mod smooth;
mod sphere;
mod sweep;
mod texture;
mod tone;
mod transform;
mod view;

pub use analytic::{Analytic, Round};
pub use annotations::{Annotations, Legend, Moment, VolumeSummary};
pub use bounds::Bounds;
pub use composite::{OVERLAY, composite, split_overlay};
pub use cone::Cone;
pub use conventions::Conventions;
pub use copies::Placement;
pub use difference::{Difference, compare};
pub use figure::{Figure, Preset};
pub use geometry::{
    Geometry, NO_INDEX, NO_TANGENTS, NO_UVS, Origin, Rgba, Tangents, Triangle, Uvs, WHITE,
};
pub use image::{Channel, Image, Values, srgb_to_linear};
pub use instances::{Instance, Prototype, is_worth_instancing};
pub use keyframes::CameraKeys;
pub use light::{Environment, Light};
pub use material::{AlphaMode, Attenuation, Material, Phong};
pub use particles::Particles;
pub use printable::printable;
pub use roster::{ParticleObject, Roster};
pub use rotation::{perpendicular, quaternion_rotation, rotation, sin_cos_degrees};
pub use shape::{Labels, Shape};
pub use smooth::FLAT;
pub use sphere::Sphere;
pub use texture::{Bitmap, Texels, Texture, Textures, Wrap};
pub use tone::Tone;
pub use transform::Transform;
pub use view::{Aim, Camera, Integrator, Projection, Settings, Side, ToneMapping};

/// Linear RGB.
pub type Color = nalgebra::Vector3<f32>;

/// Shapes, their materials, and how to light and view them.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Every shape.
    pub geometry: Geometry,
    /// The materials that shapes refer to by index.
    pub materials: Vec<Material>,
    /// The name of each material, as far as the file gives any. Some may be empty.
    pub material_names: Vec<String>,
    /// The lights. A scene with no light of any kind is lit automatically.
    pub lights: Vec<Light>,
    /// What rays that hit nothing see, if the file says.
    pub environment: Option<Environment>,
    /// What the camera sees behind a scene that leaves its environment open.
    pub backdrop: Option<Color>,
    /// The camera, as far as the file gives it.
    pub camera: Camera,
    /// How the camera moves in a movie.
    pub camera_keys: CameraKeys,
    /// Render settings, as far as the file gives them.
    pub settings: Settings,
    /// Stops that are added to the exposure of a picture for display, where the lights are in real units.
    pub adaptation: f32,
    /// What the format implies.
    pub conventions: Conventions,
    /// Present if any shapes are atoms or points.
    pub particles: Option<Particles>,
    /// What a figure can tell of it.
    pub annotations: Annotations,
    /// The length of the longest series of numbered files; 0 without one.
    pub numbered_files: usize,
    /// The frames of the longest animation that is not held at one time; 0 without one.
    pub animation_frames: usize,
    /// Every file that the scene came from or names, whether or not it exists or was read.
    pub files: Vec<std::path::PathBuf>,
    /// One sentence for each kind of thing that was ignored or replaced while reading.
    pub warnings: Vec<String>,
}
