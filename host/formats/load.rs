//! The loader: from a path or from bytes to a checked scene, by way of the format's reader.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use nalgebra::Vector3;

use crate::format::{Format, Reader};
use crate::molecule::Appearance;
use crate::options::check_frame;
use crate::source::{Include, Source};
use crate::{ErrorKind, LoadError, LoadOptions, Result, check_counts, counts};
use crate::{files, numbered, particles, piles, polygon, text};
use gridray_scene::{Conventions, Geometry, Scene};

const NO_AREA: &str = "nothing can be seen, because no shape has any area: \
    the corners of each face lie on one line, and any radius is 0";

/// Reads a scene in any supported format, gzipped or not. The file's name picks the format.
///
/// # Errors
/// The file cannot be read, is malformed, breaks a limit, or holds no geometry.
pub fn load(path: &Path) -> Result<Scene> {
    load_with(path, &LoadOptions::default())
}

/// Like [`load`], with a choice of the format, and of which atoms or points to draw and how. For a
/// scene file the latter apply to every model, over its own keys.
///
/// # Errors
/// As for [`load`], and when the options name a frame, a column or atoms that the file lacks.
pub fn load_with(path: &Path, options: &LoadOptions) -> Result<Scene> {
    load_still(path, &[], options)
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
    Loader::new(&[], options).bytes(path, bytes)
}

/// One frame of a file or of a series of numbered files, which `includers` lead to.
pub fn load_still(path: &Path, includers: &[PathBuf], options: &LoadOptions) -> Result<Scene> {
    let Some(files) = numbered::files(path)? else {
        return Loader::new(includers, options).file(path);
    };
    let frame = options.frame.unwrap_or(0);
    check_frame(frame, files.len()).map_err(|error| error.in_file(path))?;
    let of_each = options.at(0);
    let loader = Loader::new(includers, &of_each);
    if options.fit.is_some() && frame > 0 {
        loader.file(&files[0])?;
        loader
            .appearance
            .lock()
            .expect("the file was read")
            .keep_only_reference();
    }
    let mut scene = loader.file(&files[frame])?;
    scene.annotations.moment.frame = frame;
    scene.numbered_files = files.len();
    scene.warnings.extend(options.unused_frames(files.len()));
    scene.files.extend(files);
    Ok(scene)
}

/// The circumstances in which one file is read.
pub struct Loader<'a> {
    /// The canonical paths of the files that include this one, outermost first.
    pub includers: &'a [PathBuf],
    pub options: &'a LoadOptions,
    pub include: &'a Include<'a>,
    /// The reader fills in what this leaves open.
    pub appearance: Mutex<Appearance>,
    /// A frame of a simulation may have no particles.
    pub allows_empty: bool,
}

impl<'a> Loader<'a> {
    /// For a still picture.
    pub fn new(includers: &'a [PathBuf], options: &'a LoadOptions) -> Self {
        Self {
            includers,
            options,
            include: &load_still,
            appearance: Mutex::default(),
            allows_empty: false,
        }
    }

    pub fn file(&self, path: &Path) -> Result<Scene> {
        // A mistyped name should be reported as missing, whatever its extension.
        files::check_readable(path)?;
        Format::of(path, self.options)?;
        self.bytes(path, &files::read(path)?)
    }

    pub fn bytes(&self, path: &Path, bytes: &[u8]) -> Result<Scene> {
        let format = Format::of(path, self.options)?;
        let bytes = match (format.is_binary)(bytes) {
            true => Cow::Borrowed(bytes),
            false => text::decode(bytes),
        };
        self.run(path, &bytes, |source| match format.reader {
            Reader::Scene(read) => read(source),
            Reader::Structure(read) => particles::read(source, read),
        })
    }

    /// Calls `read`, and then does what holds for every format.
    pub fn run(
        &self,
        path: &Path,
        bytes: &[u8],
        read: impl FnOnce(&Source) -> Result<Scene>,
    ) -> Result<Scene> {
        let source = Source {
            path,
            bytes,
            includers: self.includers,
            options: self.options,
            include: self.include,
            appearance: &self.appearance,
            is_frame: self.allows_empty,
            named: Mutex::default(),
        };
        let scene = read(&source).and_then(|scene| self.finish(scene, source));
        scene.map_err(|error| error.in_file(path))
    }

    fn finish(&self, mut scene: Scene, source: Source) -> Result<Scene> {
        check_counts(counts(&scene))?;
        let is_light_rig = !self.includers.is_empty() && !scene.lights.is_empty();
        let is_empty = scene.geometry.is_empty();
        if is_empty && !is_light_rig && !self.allows_empty {
            let error = LoadError::new(
                ErrorKind::Empty,
                "no geometry: the file has no faces, shapes or points",
            );
            return Err(error.advise(
                "Check that it was saved completely, and that its extension names its format",
            ));
        }
        let conventions = Format::of(source.path, self.options)?.conventions;
        // A crystal stands on its c axis, though its format is also that of proteins.
        let is_upright = scene.particles.is_some() && scene.conventions.up == Vector3::z();
        scene.conventions = Conventions {
            up: if is_upright {
                Vector3::z()
            } else {
                conventions.up
            },
            ..conventions
        };
        if scene.conventions.is_model && scene.particles.is_none() && scene.geometry.drawn()[0] == 0
        {
            scene = particles::restyle_points(scene, Default::default(), &source)?;
        }
        // A trajectory may part the atoms that coincide in one frame.
        if let Some(particles) = &mut scene.particles
            && scene.conventions.is_model
            && self.options.trajectory.is_none()
        {
            particles.added_spheres -= piles::merge(&mut scene.geometry) as i64;
        }
        let (figure, moment) = (&mut scene.settings.figure, &mut scene.annotations.moment);
        figure.preset = self.options.preset.or(figure.preset);
        moment.frame = self.options.frame.unwrap_or(moment.frame);
        scene.files.push(source.path.to_owned());
        scene.files.extend(self.options.trajectory.clone());
        (scene.files).extend(source.named.into_inner().expect("inserting does not panic"));
        if self.includers.is_empty() && !is_empty {
            self.options.check_use(&mut scene)?;
            if !scene.geometry.with_prototypes().any(|it| has_area(it.0)) {
                scene.warnings.push(NO_AREA.to_owned());
            }
        }
        Ok(scene)
    }
}

fn has_area(geometry: &Geometry) -> bool {
    let mut areas = (geometry.triangles.iter())
        .map(|triangle| polygon::area_vector(&geometry.positions, triangle));
    areas.any(|area| area.amax() > 0.0)
        || geometry.spheres.iter().any(|sphere| sphere.radius > 0.0)
        || (geometry.cones.iter()).any(|cone| cone.base_radius + cone.apex_radius > 0.0)
}
