//! The integrator that suits a scene, which never depends on the device.

use rayon::prelude::*;

use crate::scene::{Integrator, Material, Scene};

/// The scene's own integrator, or else the simplest one that shows its light.
pub fn integrator(scene: &Scene) -> Integrator {
    let has_sky = scene
        .environment
        .as_ref()
        .is_some_and(|sky| sky.image.is_some());
    match scene.settings.integrator.or(scene.conventions.integrator) {
        Some(integrator) => integrator,
        None if has_sky || has_glowing_lamps(scene) => Integrator::Path,
        None if !scene.lights.is_empty() => Integrator::Whitted,
        None => Integrator::Ao,
    }
}

/// Whether some shape glows in order to light the scene. On a model, a faint or painted glow is
/// decoration, such as a screen, which would leave the rest in the dark.
pub fn has_glowing_lamps(scene: &Scene) -> bool {
    let is_lamp = |material: &Material| match scene.conventions.is_model {
        true => material.emission.max() >= 1.0 && material.textures.emission.is_none(),
        false => material.emission.max() > 0.0,
    };
    let lamps: Vec<_> = scene.materials.iter().map(is_lamp).collect();
    let geometry = &scene.geometry;
    let used = (geometry.triangles.par_iter().map(|shape| shape.material))
        .chain(geometry.spheres.par_iter().map(|shape| shape.material))
        .chain(geometry.cones.par_iter().map(|shape| shape.material));
    lamps.contains(&true) && used.any(|material| lamps[material as usize])
}
