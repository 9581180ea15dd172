//! The readers of atoms and points. Each gives one frame as a [`Structure`], which
//! [`crate::molecule`] turns into shapes.

pub mod cif;
mod columns;
mod frames;
pub mod lammps;
mod lines;
mod moving;
pub mod pdb;
mod request;
mod sites;
pub mod table;
pub mod xyz;

pub use frames::{IndexedFile, Indexer};
pub use moving::MovingStructure;
pub use request::StructureReader;

use self::request::Request;
use crate::molecule::Structure;
use crate::options::check_frame;
use crate::{LoadError, Result, Source};
use gridray_scene::{Particles, Scene};

/// Reads and draws the frame that the source's options ask for.
pub fn read(source: &Source, reader: StructureReader) -> Result<Scene> {
    let (text, options) = (source.bytes, source.options);
    let frame = options.frame.unwrap_or(0);
    let mut structure = match &options.trajectory {
        Some(path) => MovingStructure::open(text, reader, path, options)?.at(frame)?,
        None => match reader(text, Request { frame, options })? {
            // A still model stands beside the ones that move.
            still if still.frames == 1 && frame > 0 && !source.includers.is_empty() => {
                reader(text, Request { frame: 0, options })?
            }
            structure => check_frame(frame, structure.frames.max(1)).map(|()| structure)?,
        },
    };
    if let Some(warning) = options.unused_frames(structure.frames) {
        structure.warnings.add_distinct(&warning);
    }
    source.represent(structure)
}

/// What the points of a mesh format can be coloured by.
#[derive(Default)]
pub struct PointColumns {
    pub names: Vec<String>,
    /// For each point, its value in the column that the options name, if there is one.
    pub values: Vec<f64>,
}

/// Applies the options to the points of a mesh format, which are spheres already.
pub fn restyle_points(mut points: Scene, columns: PointColumns, source: &Source) -> Result<Scene> {
    if source.options.trajectory.is_some() {
        let error = LoadError::malformed("the points of a mesh file cannot follow a trajectory");
        return Err(error.advise("Give a PDB, mmCIF, XYZ or LAMMPS file as the structure"));
    }
    let spheres = &mut points.geometry.spheres;
    let Some(own) = spheres.first().map(|sphere| sphere.radius) else {
        return Ok(points);
    };
    let radius = source.shared_radius(own);
    if radius != own {
        spheres.iter_mut().for_each(|sphere| sphere.radius = radius);
    }
    if source.options.particle_keys().next().is_none() {
        points.particles = Some(Particles {
            frames: 1,
            added_spheres: 0,
            added_cones: 0,
        });
        return Ok(points);
    }
    let mut drawn = source.represent(Structure {
        positions: spheres.iter().map(|sphere| sphere.center).collect(),
        radii: spheres.iter().map(|sphere| sphere.radius).collect(),
        values: columns.values,
        columns: columns.names,
        frames: 1,
        ..Structure::default()
    })?;
    // Points have nothing to be selected by, so all are drawn, and in their order.
    let keeps_colors = source.options.color_column().is_none();
    drawn.geometry.relabel(|material, _, face| {
        let point = &spheres[*face as usize];
        *material = if keeps_colors {
            point.material
        } else {
            *material
        };
        *face = point.face;
    });
    if keeps_colors {
        drawn.geometry.sphere_colors = points.geometry.sphere_colors;
        drawn.materials = points.materials;
    }
    points.warnings.append(&mut drawn.warnings);
    Ok(Scene {
        geometry: drawn.geometry,
        materials: drawn.materials,
        particles: drawn.particles,
        ..points
    })
}
