//! Reading and writing files: scenes, trajectories, images and videos.
//!
//! Each scene format has one reader, which turns a file's bytes into a [`Scene`](gridray_scene::Scene).

mod assets;
mod capacity;
mod colormap;
mod colors;
mod elements;
mod error;
mod files;
mod format;
mod gltf;
pub mod huge_pages;
pub mod image;
mod load;
mod model_images;
mod molecule;
mod nff;
pub mod npy;
mod numbered;
mod obj;
mod options;
mod panorama;
mod particles;
mod piles;
mod ply;
mod points;
mod random_access;
mod range;
mod scene_file;
mod sequence;
mod source;
mod stl;
mod text;
mod tokens;
mod trajectory;
mod uv;
pub mod video;
mod warnings;
pub mod write;

pub use colormap::Colormap;
pub use colors::parse_color;
pub use error::{ErrorKind, LoadError, Place};
pub use files::{read_text, stem};
pub use format::{extensions, is_model_file, is_scene_file};
pub use load::{load, load_bytes, load_bytes_with, load_with};
pub use numbered::NumberedName;
pub use options::{
    BondLength, LoadOptions, OptionNames, Selection, Show, Slice, Style, TypeElement,
};
pub use panorama::load_panorama;
pub use ply::write_ply;
pub use scene_file::keys::{model_keys, scene_keys};
pub use scene_file::table_of_key;
pub use sequence::SceneSequence;
pub use trajectory::Trajectory;

use self::capacity::{check_counts, counts, reserve};

use self::source::Source;
use gridray_scene::polygon;

type Result<T> = std::result::Result<T, LoadError>;
