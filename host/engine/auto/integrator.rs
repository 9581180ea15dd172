//! The integrator that suits a scene.

use super::survey::Survey;
use crate::scene::{Environment, Integrator};

/// That of the scene's format, or else the simplest one that shows its light.
pub fn choose_integrator(survey: Survey, environment: Option<&Environment>) -> Integrator {
    let has_environment_map = environment.is_some_and(|own| own.image.is_some());
    match survey.scene.conventions.integrator {
        Some(integrator) => integrator,
        None if has_environment_map || survey.has_emissive_lights() => Integrator::Path,
        None if !survey.scene.lights.is_empty() => Integrator::Whitted,
        // The inside of a clipped shape is wholly occluded, and would be black.
        None if !survey.scene.annotations.focus.is_empty() => Integrator::Whitted,
        None => Integrator::Ao,
    }
}
