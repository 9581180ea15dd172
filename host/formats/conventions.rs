//! The habits of each format.

use std::path::Path;

use nalgebra::Vector3;

use super::without_gz;
use crate::scene::{Conventions, Integrator};

/// The conventions of a file that could be read.
pub fn of(path: &Path) -> Conventions {
    let extension = without_gz(path)
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let (up, integrator, is_model) = match extension.to_str().unwrap_or_default() {
        "toml" => return Conventions::default(),
        "nff" => (Vector3::y(), Some(Integrator::Whitted), false),
        "gltf" | "glb" => (Vector3::y(), Some(Integrator::Path), true),
        "obj" | "ply" | "pdb" | "ent" | "cif" | "mmcif" => (Vector3::y(), None, true),
        // CAD, surveys and simulations.
        _ => (Vector3::z(), None, true),
    };
    Conventions {
        up,
        integrator,
        is_model,
    }
}
