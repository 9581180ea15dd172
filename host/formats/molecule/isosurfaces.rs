//! Drawing a volume: its levels, their colours and their key.

use super::coloring::glossy;
use super::volume::Volume;
use crate::colors::from_hex;
use crate::warnings::Warnings;
use crate::{ErrorKind, LoadError, LoadOptions, Result};
use gridray_scene::{AlphaMode, Annotations, Geometry, Legend, Material, Scene, VolumeSummary};

/// For the levels from 0 up and for those below, from the outermost in.
const COLORS: [[u32; 3]; 2] = [
    [0x4F93DB, 0x56C9A4, 0xF0D55A],
    [0xF08A3C, 0xD9483F, 0xA05BC8],
];
/// The alpha of a surface with atoms in it, and of one around another surface.
const AROUND_ATOMS: f32 = 0.65;
const AROUND_SURFACES: f32 = 0.3;

/// An object for each level. Unless the options give levels, the `usual` ones are used, or else set.
pub fn draw(
    volume: &Volume,
    (name, has_atoms): (&str, bool),
    options: &LoadOptions,
    usual: &mut Option<Vec<f64>>,
    warnings: &mut Warnings,
) -> Result<Scene> {
    let (range @ [low, high], option) = (volume.range(), options.name("iso"));
    let span = format!("the volume's values run from {low} to {high}");
    let mut levels = options.iso.clone();
    if levels.is_empty() {
        levels.clone_from(usual.get_or_insert_with(|| volume.usual_levels()));
        let list = Vec::from_iter(levels.iter().map(f64::to_string)).join(",");
        warnings.add_distinct(&match levels.is_empty() {
            true => format!("there is no isosurface to draw: {span}"),
            false => format!("the isosurface is drawn at {list}; {option} picks other levels"),
        });
    }
    let is_crossed = |level: &f64| (low..=high).contains(&(*level as f32));
    for level in options.iso.iter().filter(|level| !is_crossed(level)) {
        let cause = format!("{option} {level} gives no surface: {span}");
        if !levels.iter().any(is_crossed) {
            return Err(LoadError::new(ErrorKind::Lacking, cause));
        }
        warnings.add_distinct(&cause);
    }
    levels.retain(is_crossed);

    let (mut scene, mut entries) = (Scene::default(), Vec::new());
    let surfaces = volume.isosurfaces(&levels, options.supercell.unwrap_or([1; 3]))?;
    for (&level, mut surface) in levels.iter().zip(surfaces) {
        let alike = || {
            levels
                .iter()
                .filter(|&&other| (other < 0.0) == (level < 0.0))
        };
        let depth = alike().filter(|other| other.abs() < level.abs()).count();
        let color = from_hex(COLORS[usize::from(level < 0.0)][depth % 3]);
        let alpha = match alike().any(|other| other.abs() > level.abs()) {
            true => AROUND_SURFACES,
            false if has_atoms => AROUND_ATOMS,
            false => 1.0,
        };
        surface.relabel(|material, _, _| *material = scene.materials.len() as u32);
        scene.materials.push(translucent(glossy(color), alpha));
        scene.geometry.append(Geometry {
            objects: vec![format!("{name} at {level}")],
            ..surface
        });
        entries.push((level.to_string().replace('-', "−"), color));
    }
    scene.annotations = Annotations {
        legends: vec![Legend::Key {
            title: "Isovalue".to_owned(),
            entries,
        }],
        volume: Some(VolumeSummary {
            shape: volume.shape_as_stored(),
            range,
            levels,
        }),
        ..Annotations::default()
    };
    Ok(scene)
}

/// The material that so many of all rays meet.
pub fn translucent(material: Material, alpha: f32) -> Material {
    let alpha_mode = if alpha < 1.0 {
        AlphaMode::Blend
    } else {
        AlphaMode::Opaque
    };
    Material {
        alpha,
        alpha_mode,
        ..material
    }
}
