//! Atoms and points. Each reader gives one frame as a [`Structure`], which is then selected from,
//! coloured and turned into spheres and sticks.

mod assembly;
mod bonds;
mod cif;
mod cloud;
mod columns;
mod cutting;
mod draw;
mod elements;
mod lammps;
mod lines;
mod moving;
mod options;
mod paint;
mod pdb;
mod residues;
mod select;
mod structure;
mod xyz;

pub use cutting::CutFile;
pub use moving::{Moving, read_moving};
pub use options::{LoadOptions, Style, check_frame, only_first_frame};

use self::structure::Structure;
use super::{Result, Source, text};
use gridray_scene::{Particles, Scene};

/// What a reader is asked for. It leaves out whatever the picture does not need.
#[derive(Clone, Copy)]
struct Request<'a> {
    /// A frame past the last gives no particles, but still the number of frames.
    frame: usize,
    /// The numeric column to keep.
    column: Option<&'a str>,
    bonds: bool,
    assembly: bool,
}

pub fn read_pdb(source: &Source) -> Result<Scene> {
    read(source, pdb::read)
}

pub fn read_cif(source: &Source) -> Result<Scene> {
    read(source, cif::read)
}

pub fn read_xyz(source: &Source) -> Result<Scene> {
    read(source, xyz::read)
}

pub fn read_cloud(source: &Source) -> Result<Scene> {
    read(source, cloud::read)
}

pub fn read_lammps(source: &Source) -> Result<Scene> {
    read(source, lammps::read)
}

fn read(source: &Source, reader: fn(&[u8], Request) -> Result<Structure>) -> Result<Scene> {
    let (text, options) = (text::decode(source.bytes), source.options);
    let mut request = Request {
        frame: options
            .frame
            .filter(|_| options.trajectory.is_none())
            .unwrap_or(0),
        column: paint::column(options),
        bonds: options.style == Some(Style::BallAndStick),
        assembly: options.assembly.is_some(),
    };
    let mut structure = reader(&text, request)?;
    if let Some(path) = &options.trajectory {
        let moving = Moving::new(structure, path)?;
        structure = source
            .memory
            .moving
            .get_or_init(|| moving)
            .at(options.frame.unwrap_or(0))?;
    } else if structure.frames == 1 && request.frame > 0 && !source.includers.is_empty() {
        // A still model stands beside the ones that move.
        request.frame = 0;
        structure = reader(&text, request)?;
    }
    if structure.frames > 0 {
        options::check_frame(request.frame, structure.frames)?;
    }
    if structure.frames > 1 && options.frame.is_none() {
        structure.warnings.add_distinct(&only_first_frame(
            structure.frames,
            source.includers.is_empty(),
        ));
    }
    draw::scene(structure, source)
}

/// Applies the options to the points of a mesh format, which are spheres already.
pub fn adopt(mut points: Scene, source: &Source) -> Result<Scene> {
    let spheres = &mut points.geometry.spheres;
    if let Some(own) = spheres.first().map(|sphere| sphere.radius) {
        let radius = source.memory.radius(|| own);
        let alike = spheres
            .iter_mut()
            .take_while(|sphere| radius != own && sphere.radius == own);
        alike.for_each(|sphere| sphere.radius = radius);
    }
    if source.options.trajectory.is_some() {
        return Err(moving::needs_structure());
    }
    if source.options.at(0) == LoadOptions::default().at(0) || spheres.is_empty() {
        points.particles = (!spheres.is_empty()).then_some(Particles {
            frames: 1,
            added_spheres: 0,
            added_cones: 0,
        });
        return Ok(points);
    }
    let structure = Structure {
        positions: spheres.iter().map(|sphere| sphere.center).collect(),
        radii: spheres.iter().map(|sphere| sphere.radius).collect(),
        frames: 1,
        ..Structure::default()
    };
    let mut drawn = draw::scene(structure, source)?;
    if paint::column(source.options).is_none() {
        // Points have nothing to be selected by, so each face is still its point's index.
        drawn
            .geometry
            .relabel(|material, _, face| *material = spheres[*face as usize].material);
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
