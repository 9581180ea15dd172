//! The table of formats, and telling a file's format from its name.

use std::ffi::OsStr;
use std::path::Path;

use nalgebra::Vector3;

use crate::files::{extension, stem};
use crate::particles::{
    Indexer, StructureReader, cif, cube, gro, lammps, lammps_data, las, mrc, pdb, sdf, table, vasp,
    xyz,
};
use crate::source::Source;
use crate::text::quote;
use crate::{ErrorKind, LoadError, LoadOptions, Result, gltf, nff, obj, ply, scene_file, stl};
use gridray_scene::{Conventions, Integrator, Scene};

#[derive(Clone, Copy)]
pub enum Reader {
    Scene(fn(&Source) -> Result<Scene>),
    /// For atoms and points, which the options then turn into shapes.
    Structure(StructureReader),
}

pub struct Format {
    /// In lower case.
    extensions: &'static [&'static str],
    pub reader: Reader,
    pub conventions: Conventions,
    /// Finds the frames of a text trajectory.
    pub indexer: Option<Indexer>,
    /// Whether a file is binary even if it happens to start like a byte order mark.
    pub is_binary: fn(&[u8]) -> bool,
    /// Whether a file can refer to textures, buffers, libraries or models.
    pub names_other_files: bool,
}

static FORMATS: &[Format] = &[
    Format::scene(&["toml"], scene_file::read, SCENE).naming_other_files(),
    Format::scene(&["nff"], nff::read, NFF),
    Format::scene(&["gltf", "glb"], gltf::read, GLTF).naming_other_files(),
    Format {
        is_binary: stl::is_binary,
        ..Format::scene(&["stl"], stl::read, Z_UP)
    },
    Format::scene(&["obj"], obj::read, Y_UP).naming_other_files(),
    Format::scene(&["ply"], ply::read, Y_UP).naming_other_files(),
    Format::structure(&["pdb", "ent"], pdb::read, Y_UP).indexed_by(pdb::index),
    Format::structure(&["pdb1"], pdb::read_assembly, Y_UP),
    Format::structure(&["cif", "mmcif"], cif::read, Y_UP).indexed_by(cif::index),
    Format::structure(&["xyz", "extxyz", "allxyz"], xyz::read, Z_UP).indexed_by(xyz::index),
    Format::structure(DUMPS, lammps::read, Z_UP).indexed_by(lammps::index),
    Format::structure(DATA_FILES, lammps_data::read, Z_UP),
    Format::structure(&["gro"], gro::read, Z_UP).indexed_by(gro::index),
    Format::structure(&["sdf", "sd", "mol"], sdf::read, Y_UP).indexed_by(sdf::index),
    Format::structure(VASP_STRUCTURES, vasp::read, Z_UP).indexed_by(vasp::index),
    Format::structure(VASP_VOLUMES, vasp::read_volume, Z_UP),
    Format::structure(&["cube", "cub"], cube::read, Z_UP),
    Format::structure(&["mrc", "map", "ccp4"], mrc::read, Z_UP).binary(),
    Format::structure(&["las", "laz"], las::read, Z_UP).binary(),
    Format::structure(&["pts"], table::read_pts, Z_UP),
    Format::structure(TABLES, table::read, Z_UP),
];
const DUMPS: &[&str] = &["lammpstrj", "lammpsdump", "dump"];
const DATA_FILES: &[&str] = &["lmp", "data"];
const VASP_STRUCTURES: &[&str] = &["poscar", "contcar", "xdatcar", "vasp"];
const VASP_VOLUMES: &[&str] = &["chgcar", "chg", "parchg", "aeccar", "elfcar", "locpot"];
const TABLES: &[&str] = &["csv", "tsv", "txt", "asc", "xyzrgb", "xyzn", "xyzi"];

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

impl Format {
    const fn scene(
        extensions: &'static [&'static str],
        read: fn(&Source) -> Result<Scene>,
        conventions: Conventions,
    ) -> Self {
        Self::new(extensions, Reader::Scene(read), conventions)
    }

    const fn structure(
        extensions: &'static [&'static str],
        read: StructureReader,
        conventions: Conventions,
    ) -> Self {
        Self::new(extensions, Reader::Structure(read), conventions)
    }

    const fn new(
        extensions: &'static [&'static str],
        reader: Reader,
        conventions: Conventions,
    ) -> Self {
        Self {
            extensions,
            reader,
            conventions,
            indexer: None,
            is_binary: |_| false,
            names_other_files: false,
        }
    }

    const fn indexed_by(mut self, indexer: Indexer) -> Self {
        self.indexer = Some(indexer);
        self
    }

    const fn binary(mut self) -> Self {
        self.is_binary = |_| true;
        self
    }

    const fn naming_other_files(mut self) -> Self {
        self.names_other_files = true;
        self
    }

    /// The format that the options name, or else the one that the file's name implies.
    pub fn of(path: &Path, options: &LoadOptions) -> Result<&'static Self> {
        let format = match &options.format {
            Some(name) => Self::named(name.trim_start_matches('.')).ok_or_else(|| {
                let (option, name) = (options.name("format"), quote(name.as_bytes()));
                let cause = format!("{option} {name} is not a format that can be read");
                let known = Vec::from_iter(extensions()).join(", ");
                LoadError::new(ErrorKind::UnknownFormat, cause)
                    .advise(format!("Use one of {known}"))
            }),
            None => Self::implied(path).ok_or_else(|| unknown(extension(path), options)),
        };
        format.map_err(|error| error.in_file(path))
    }

    /// Whether this is the scene file, whose models may each have frames.
    pub fn is_scene_file(&self) -> bool {
        self.extensions == ["toml"]
    }

    fn named(name: &str) -> Option<&'static Self> {
        let name = name.to_ascii_lowercase();
        let extension = match name.as_str() {
            "lammps" => "dump",
            // The PDB numbers an entry's biological assemblies in the extension.
            name if name.strip_prefix("pdb").is_some_and(is_number) => "pdb1",
            name => name,
        };
        (FORMATS.iter()).find(|format| format.extensions.contains(&extension))
    }

    /// Simulations append a step to the name, as in `melt.xyz.100`, and LAMMPS' users call their
    /// dumps `dump.melt`, `dump_100.txt` and the like. VASP's files have fixed names, to which people
    /// add others, as in `POSCAR_relaxed` and `CHGCAR.vasp`.
    fn implied(path: &Path) -> Option<&'static Self> {
        let (stem, extension) = (stem(path).to_string_lossy(), extension(path));
        let name = format!("{stem}.{}", extension.display()).to_ascii_lowercase();
        let parts: Vec<_> = name.split('.').collect();
        let last = parts[1..].iter().rfind(|part| !is_number(part));
        let word_of = |list: &[&str]| {
            name.split(|c: char| !c.is_alphabetic())
                .find(|word| list.contains(word))
        };
        // These extensions say less than a word of the name does.
        let is_vague = |last: &str| ["txt", "lammps", "data", "vasp"].contains(&last);
        match last.copied().unwrap_or_default() {
            "dcd" | "xtc" => None,
            last if !is_vague(last) && Self::named(last).is_some() => Self::named(last),
            last => {
                let word = [DUMPS, VASP_VOLUMES, VASP_STRUCTURES]
                    .into_iter()
                    .find_map(word_of);
                let is_data = parts[0] == "data" && last != "txt" && last != "dat";
                let last = Some(last).filter(|&last| is_vague(last) && last != "lammps");
                Self::named(word.or(last).or(is_data.then_some("data"))?)
            }
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The extensions that [`crate::load`] knows, in lower case and without the dot.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().flat_map(|format| format.extensions).copied()
}

/// Whether a file that is found in a folder can be taken for a model by its extension alone. Tables and the
/// like are as often notes, and a scene file may name any file of the user's.
pub fn is_model_file(path: &Path) -> bool {
    let extension = extension(path).to_string_lossy().to_ascii_lowercase();
    let is_vague =
        ["toml", "data", "dump", "map"].contains(&&*extension) || TABLES.contains(&&*extension);
    !is_vague && Format::named(&extension).is_some()
}

/// Whether a file would be read as the project's own scene file.
pub fn is_scene_file(path: &Path, options: &LoadOptions) -> bool {
    Format::of(path, options).is_ok_and(Format::is_scene_file)
}

fn unknown(extension: &OsStr, options: &LoadOptions) -> LoadError {
    let error = |cause: &str| LoadError::new(ErrorKind::UnknownFormat, cause);
    if (["dcd", "xtc"].iter()).any(|known| extension.eq_ignore_ascii_case(known)) {
        return error("this file holds only positions").advise(format!(
            "Give its structure, such as a PDB file, and then this file with {}",
            options.name("trajectory")
        ));
    }
    let cause = if extension.is_empty() {
        "the name has no extension to tell the format by".to_owned()
    } else {
        let extension = extension.display();
        format!("the extension .{extension} is not a format that can be read")
    };
    error(&cause).advise(format!(
        "Use one of .{}, with or without .gz after it, or name one with {}",
        Vec::from_iter(extensions()).join(", ."),
        options.name("format")
    ))
}
