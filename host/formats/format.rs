//! The table of formats, and telling a file's format from its name.

use std::ffi::OsStr;
use std::path::Path;

use nalgebra::Vector3;

use super::{
    ErrorKind, LoadError, Result, Source, gltf, nff, obj, particles, ply, scene_file, stl,
};
use gridray_scene::{Conventions, Integrator, Scene};

type Reader = fn(&Source) -> Result<Scene>;

/// Each format's extension in lower case, its reader and its habits.
const FORMATS: &[(&str, Reader, Conventions)] = &[
    ("toml", scene_file::read, SCENE),
    ("nff", nff::read, NFF),
    ("gltf", gltf::read, GLTF),
    ("glb", gltf::read, GLTF),
    ("stl", stl::read, Z_UP),
    ("obj", obj::read, Y_UP),
    ("ply", ply::read, Y_UP),
    ("pdb", particles::read_pdb, Y_UP),
    ("ent", particles::read_pdb, Y_UP),
    ("cif", particles::read_cif, Y_UP),
    ("mmcif", particles::read_cif, Y_UP),
    ("xyz", particles::read_xyz, Z_UP),
    ("extxyz", particles::read_xyz, Z_UP),
    ("lammpstrj", particles::read_lammps, Z_UP),
    ("lammpsdump", particles::read_lammps, Z_UP),
    ("dump", particles::read_lammps, Z_UP),
    ("pts", particles::read_cloud, Z_UP),
    ("xyzrgb", particles::read_cloud, Z_UP),
    ("asc", particles::read_cloud, Z_UP),
    ("csv", particles::read_cloud, Z_UP),
];

const SCENE: Conventions = Conventions {
    is_model: false,
    ..Y_UP
};
const NFF: Conventions = Conventions {
    integrator: Some(Integrator::Whitted),
    ..SCENE
};
const GLTF: Conventions = Conventions {
    integrator: Some(Integrator::Path),
    ..Y_UP
};
const Y_UP: Conventions = Conventions {
    up: Vector3::new(0.0, 1.0, 0.0),
    integrator: None,
    is_model: true,
};
/// CAD, surveys and simulations.
const Z_UP: Conventions = Conventions {
    up: Vector3::new(0.0, 0.0, 1.0),
    ..Y_UP
};

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub read: Reader,
    pub conventions: Conventions,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let named = |extension: &OsStr| {
            let mut formats = FORMATS.iter();
            formats.find(|(known, ..)| extension.eq_ignore_ascii_case(known))
        };
        // LAMMPS' examples call their dumps `dump.melt` and the like.
        let is_dump = stem(path).to_string_lossy().split('.').next() == Some("dump");
        let is_trajectory = ["dcd", "xtc"]
            .iter()
            .any(|known| extension(path).eq_ignore_ascii_case(known));
        match named(extension(path))
            .or(named("dump".as_ref()).filter(|_| is_dump && !is_trajectory))
        {
            Some(&(_, read, conventions)) => Ok(Self { read, conventions }),
            None if is_trajectory => Err(only_positions().in_file(path)),
            None => Err(unknown(extension(path)).in_file(path)),
        }
    }
}

/// The extensions that [`super::load`] knows, in lower case and without the dot.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|(extension, ..)| *extension)
}

/// Whether a file's format can refer to textures, buffers, libraries or models.
pub fn names_other_files(path: &Path) -> bool {
    let formats = ["toml", "gltf", "glb", "obj", "ply"];
    (formats.iter()).any(|known| extension(path).eq_ignore_ascii_case(known))
}

/// The file's name without its extension and any `.gz`: `room` for `scans/room.ply.gz`.
pub fn stem(path: &Path) -> &OsStr {
    without_gz(path).file_stem().unwrap_or_default()
}

/// The extension before any `.gz`, as written; empty if there is none.
pub fn extension(path: &Path) -> &OsStr {
    without_gz(path).extension().unwrap_or_default()
}

fn without_gz(path: &Path) -> &Path {
    match (path.extension(), path.file_stem()) {
        (Some(extension), Some(stem)) if extension.eq_ignore_ascii_case("gz") => Path::new(stem),
        _ => path,
    }
}

fn only_positions() -> LoadError {
    LoadError::new(ErrorKind::UnknownFormat, "this file holds only positions")
        .advise("Give its structure, such as a PDB file, and then this file with --trajectory")
}

fn unknown(extension: &OsStr) -> LoadError {
    let cause = if extension.is_empty() {
        "the name has no extension to tell the format by".to_owned()
    } else {
        format!(
            "the extension .{} is not a format that can be read",
            extension.display()
        )
    };
    let known: Vec<_> = extensions()
        .map(|extension| format!(".{extension}"))
        .collect();
    let advice = format!(
        "Use one of {}, with or without .gz after it",
        known.join(", ")
    );
    LoadError::new(ErrorKind::UnknownFormat, cause).advise(advice)
}
