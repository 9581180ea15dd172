//! The readers of atoms, points and volumes. Each gives one frame as a [`Structure`], which
//! [`crate::molecule`] turns into shapes.

pub mod cif;
mod columns;
pub mod cube;
mod frames;
pub mod gro;
pub mod lammps;
pub mod lammps_data;
pub mod las;
mod lines;
mod moving;
pub mod mrc;
pub mod pdb;
mod request;
pub mod sdf;
mod sites;
pub mod table;
pub mod vasp;
mod voxels;
pub mod xyz;

pub use frames::{IndexedFile, Indexer};
pub use moving::MovingStructure;
pub use request::StructureReader;

use self::request::Request;
use crate::molecule::{Column, Structure};
use crate::options::check_frame;
use crate::{LoadError, Result, Source, Style, colors};
use gridray_scene::{Particles, Scene, Sphere};

/// Reads and draws the frame that the source's options ask for.
pub fn read(source: &Source, reader: StructureReader) -> Result<Scene> {
    let (text, options) = (source.bytes, source.options);
    let frame = options.frame.unwrap_or(0);
    let moving = options
        .trajectory
        .as_ref()
        .map(|path| MovingStructure::open(text, reader, path, options));
    let moving = moving.transpose()?;
    let read = |frame| match &moving {
        Some(moving) => moving.at(frame),
        None => reader(text, Request { frame, options }),
    };
    let mut structure = match read(frame)? {
        // A still model stands beside the ones that move.
        still if still.frames == 1 && frame > 0 && !source.includers.is_empty() => read(0)?,
        structure => check_frame(frame, structure.frames.max(1)).map(|()| structure)?,
    };
    if options.fit.is_some() && frame > 0 && source.appearance().reference.is_none() {
        source.fit_to(read(0)?)?;
    }
    if let Some(warning) = options.unused_frames(structure.frames) {
        structure.warnings.add_distinct(&warning);
    }
    source.represent(structure)
}

/// What the points of a mesh format can be coloured and selected by.
#[derive(Default)]
pub struct PointColumns {
    pub names: Vec<String>,
    /// Those that the options name.
    pub values: Vec<Column>,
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
            added_triangles: 0,
        });
        return Ok(points);
    }
    // Any other colouring brings its own materials.
    let options = source.options;
    let keeps_colors = options.color_column().is_none()
        && options.show.is_empty()
        && options.style != Some(Style::Surface);
    let colors = &points.geometry.sphere_colors;
    let tints = colors
        .iter()
        .filter(|_| !keeps_colors)
        .map(|&[r, g, b, _]| [r, g, b].map(colors::to_byte));
    let mut drawn = source.represent(Structure {
        positions: spheres.iter().map(|sphere| sphere.center).collect(),
        radii: spheres.iter().map(|sphere| sphere.radius).collect(),
        colors: Some(tints.collect())
            .filter(|it: &Vec<_>| it.len() == spheres.len())
            .unwrap_or_default(),
        values: columns.values,
        columns: columns.names,
        frames: 1,
        is_mesh: true,
        ..Structure::default()
    })?;
    if keeps_colors {
        let color = |sphere: &Sphere| colors.get(sphere.face as usize).copied();
        drawn.geometry.sphere_colors = drawn.geometry.spheres.iter().map_while(color).collect();
        drawn.materials = points.materials;
    }
    drawn.geometry.relabel(|material, _, face| {
        let point = &spheres[*face as usize];
        *material = if keeps_colors {
            point.material
        } else {
            *material
        };
        *face = point.face;
    });
    points.warnings.append(&mut drawn.warnings);
    Ok(Scene {
        geometry: drawn.geometry,
        materials: drawn.materials,
        particles: drawn.particles,
        annotations: drawn.annotations,
        ..points
    })
}
