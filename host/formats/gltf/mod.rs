//! glTF 2.0, as JSON or as GLB.

mod accessor;
mod animation;
mod buffers;
mod builder;
mod camera;
mod container;
mod deform;
mod document;
mod draco;
mod lights;
mod material;
mod meshes;
mod meshopt;
mod nodes;
mod primitive;
mod textures;

use self::buffers::Buffers;
use self::nodes::Tree;
use super::assets::Assets;
use super::warnings::Warnings;
use super::{Result, Source};
use gridray_scene::Scene;

pub fn read(source: &Source) -> Result<Scene> {
    let mut warnings = Warnings::default();
    let (document, chunk) = container::open(source.bytes, &mut warnings)?;
    let mut buffers = Buffers::read(document, chunk, source)?;
    meshopt::decompress(&mut buffers)?;
    draco::decompress(&mut buffers)?;
    let playback = animation::play(&mut buffers, source.options, &mut warnings)?;
    let document = &buffers.document;
    buffers::record_images(document, Assets::of(source));
    let tree = Tree::walk(document, &mut warnings)?;
    let (geometry, sources) = meshes::place_meshes(&buffers, &tree, source, &mut warnings)?;
    let materials = material::convert(&sources, &buffers, Assets::of(source), &mut warnings)?;
    let (lights, adaptation) = lights::convert(document, &tree, &geometry, &mut warnings)?;
    let mut scene = Scene {
        animation_frames: playback.frames,
        materials,
        material_names: sources.iter().map(|source| source.name(document)).collect(),
        lights,
        adaptation,
        camera: camera::convert(document, &tree, &geometry, &mut warnings)?,
        geometry,
        warnings: warnings.into_messages(),
        ..Scene::default()
    };
    scene.annotations.moment.time = playback.time;
    Ok(scene)
}
