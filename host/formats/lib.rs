//! Reading and writing files: scenes, trajectories, images and videos.
//!
//! Each scene format has one reader, which turns a file's bytes into a [`Scene`].

mod assets;
mod capacity;
mod colors;
mod error;
mod files;
mod format;
mod gltf;
pub mod huge_pages;
pub mod image;
mod model_images;
mod nff;
pub mod npy;
mod numbered;
mod obj;
mod panorama;
mod particles;
mod ply;
mod points;
mod range;
mod scene_file;
mod sequence;
mod source;
mod stl;
mod store;
mod text;
mod tokens;
mod trajectory;
mod uv;
pub mod video;
mod warnings;
pub mod write;

use std::path::{Path, PathBuf};

pub use error::{ErrorKind, LoadError, Place};
pub use format::{extensions, stem};
pub use numbered::NumberedName;
pub use panorama::load_panorama;
pub use particles::{LoadOptions, Style};
pub use sequence::SceneSequence;
pub use trajectory::Trajectory;

use self::capacity::{check_counts, counts, reserve};
use self::format::{Format, extension};
use self::sequence::{FrameContext, Memory};
use self::source::Source;
use gridray_scene::{Geometry, Scene, polygon};

type Result<T> = std::result::Result<T, LoadError>;

const NO_AREA: &str = "nothing can be seen, because no shape has any area: \
    the corners of each face lie on one line, and any radius is 0";

/// Reads a scene in any supported format, gzipped or not. The extension picks the format.
///
/// # Errors
/// The file cannot be read, is malformed, breaks a limit, or holds no geometry.
pub fn load(path: &Path) -> Result<Scene> {
    load_with(path, &LoadOptions::default())
}

/// Like [`load`], with a choice of which atoms or points to draw and how. For a scene file the
/// options apply to every model, over its own keys.
///
/// # Errors
/// As for [`load`], and when the options name a frame, a column or atoms that the file lacks.
pub fn load_with(path: &Path, options: &LoadOptions) -> Result<Scene> {
    load_included(path, &[], options, None)
}

/// Like [`load`], for decompressed contents that are already in memory. `path` gives the format,
/// and the folder of the files that the contents refer to.
///
/// # Errors
/// As for [`load`].
pub fn load_bytes(path: &Path, bytes: &[u8]) -> Result<Scene> {
    load_bytes_with(path, bytes, &LoadOptions::default())
}

/// [`load_bytes`] with the options of [`load_with`].
///
/// # Errors
/// As for [`load_with`].
pub fn load_bytes_with(path: &Path, bytes: &[u8], options: &LoadOptions) -> Result<Scene> {
    run(
        Format::of(path)?,
        &Source {
            path,
            bytes,
            includers: &[],
            options,
            memory: &Memory::default(),
            context: None,
            named: &Default::default(),
        },
    )
}

fn load_included(
    path: &Path,
    includers: &[PathBuf],
    options: &LoadOptions,
    context: Option<FrameContext>,
) -> Result<Scene> {
    if let Some(context) = context {
        return context.load(path, includers, options);
    }
    match numbered::files(path)? {
        Some(files) => numbered::load_one(path, &files, includers, options),
        None => load_file(path, includers, options, &Memory::default(), None),
    }
}

fn load_file(
    path: &Path,
    includers: &[PathBuf],
    options: &LoadOptions,
    memory: &Memory,
    context: Option<FrameContext>,
) -> Result<Scene> {
    // A mistyped name should be reported as missing, whatever its extension.
    files::check_readable(path)?;
    run(
        Format::of(path)?,
        &Source {
            path,
            bytes: &files::read(path)?,
            includers,
            options,
            memory,
            context,
            named: &Default::default(),
        },
    )
}

/// Reads the source, and checks what holds for every format.
fn run(format: Format, source: &Source) -> Result<Scene> {
    let checked = (format.read)(source).and_then(|mut scene| {
        check_counts(counts(&scene))?;
        let is_light_rig = !source.includers.is_empty() && !scene.lights.is_empty();
        let is_empty = scene.geometry.primitive_count() == 0;
        if is_empty && !is_light_rig && !source.memory.allows_empty {
            let error = LoadError::new(
                ErrorKind::Empty,
                "no geometry: the file has no faces, shapes or points",
            );
            return Err(error.advise(
                "Check that it was saved completely, and that its extension names its format",
            ));
        }
        scene.conventions = format.conventions;
        scene.files.push(source.path.to_owned());
        scene.files.extend(source.options.trajectory.clone());
        scene.files.extend(std::mem::take(
            &mut *source.named.lock().expect("inserting does not panic"),
        ));
        if scene.conventions.is_model
            && scene.particles.is_none()
            && scene.geometry.triangles.is_empty()
        {
            scene = particles::adopt(scene, source)?;
        }
        if source.includers.is_empty() && !is_empty {
            source.options.check_use(&mut scene, true)?;
            if !has_area(&scene.geometry) {
                scene.warnings.push(NO_AREA.to_owned());
            }
        }
        Ok(scene)
    });
    checked.map_err(|error| error.in_file(source.path))
}

fn has_area(geometry: &Geometry) -> bool {
    let mut areas = (geometry.triangles.iter())
        .map(|triangle| polygon::area_vector(&geometry.positions, triangle));
    areas.any(|area| area.amax() > 0.0)
        || geometry.spheres.iter().any(|sphere| sphere.radius > 0.0)
        || (geometry.cones.iter()).any(|cone| cone.base_radius + cone.apex_radius > 0.0)
}
