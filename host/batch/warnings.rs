//! Telling the user of settings that have no effect, and of pictures that show nothing.

use std::path::Path;

use rayon::prelude::*;

use super::job::{Job, is_part};
use super::progress::Progress;
use crate::engine::Frame;
use crate::formats::image::ImageFormat;
use crate::formats::video::Video;
use crate::scene::{AlphaMode, Image, Integrator, Sphere};

pub const EMPTY_PICTURE: &str = "no ray hit anything, so the picture is empty. Check the camera against the scene's bounds, which `gridray info` prints";

/// The camera may have been behind a single-sided surface.
pub fn of_empty_picture(job: &Job, frame: &Frame, progress: &dyn Progress) {
    match frame.culls() {
        true => progress.warn(&format!(
            "{EMPTY_PICTURE}. Some materials are unseen from behind, unless {} is given",
            job.option("two_sided")
        )),
        false => progress.warn(EMPTY_PICTURE),
    }
}

/// `picture` is the name of the file that the frame goes to.
pub fn of_idle_settings(job: &Job, frame: &Frame, picture: &Path, progress: &dyn Progress) {
    let (given, integrator) = (&job.overrides.settings, frame.settings.integrator);
    let format = ImageFormat::from_path(picture).ok();
    let is_figure = frame.settings.background.is_some() || !frame.overlay.is_empty();
    let is_linear = matches!(format, Some(ImageFormat::Exr | ImageFormat::Pfm)) && !is_figure;
    let is_pinhole = frame.view.aperture.is_none_or(|aperture| aperture == 0.0);
    let output = job.output();
    let makes_video = frame.scene.source().animation_frames > 1
        || Video::is_named(&output)
        || (job.is_movie() && is_part(&output));
    let idle = [
        (
            "legend",
            given.figure.legend == Some(true) && !frame.overlay.has_legend(),
            "no colour stands for a label or a number",
        ),
        (
            "background",
            given.figure.background.is_some()
                && frame.settings.transparent
                && frame.overlay.is_empty(),
            "the picture is transparent",
        ),
        (
            "ao_range",
            given.ao_range.is_some() && integrator != Integrator::Ao,
            "only the ao integrator uses it",
        ),
        (
            "clamp",
            given.clamp.is_some() && integrator != Integrator::Path,
            "only the path integrator uses it",
        ),
        (
            "focus",
            job.overrides.camera.focus.is_some() && is_pinhole,
            "without an aperture, everything is sharp",
        ),
        (
            "fps",
            job.fps.is_some() && !makes_video,
            "only a video has a frame rate",
        ),
        (
            "exposure",
            given.exposure.is_some() && is_linear,
            "EXR and PFM files hold linear radiance",
        ),
        (
            "tone_mapping",
            given.tone_mapping.is_some() && is_linear,
            "EXR and PFM files hold linear radiance",
        ),
    ];
    for (key, _, reason) in idle.iter().filter(|(_, is_idle, _)| *is_idle) {
        progress.warn(&format!("{} has no effect: {reason}", job.option(key)));
    }
    if frame.overlay.lacks_time() {
        progress.warn("the file gives no time, so the label's {time} is the frame's number");
    }
    if frame.settings.transparent && (format == Some(ImageFormat::Pfm) || Video::is_named(picture))
    {
        progress.warn(
            "`transparent` has no effect but a black background: the output has no alpha channel",
        );
    }
}

/// Warns if the camera is shut in an atom, or in any sphere that leaves the picture black.
pub fn of_buried_camera(frame: &Frame, image: &Image, progress: &dyn Progress) {
    let scene = frame.scene.source();
    if scene.particles.is_none() && image.pixels.iter().any(|&pixel| pixel != [0.0; 3]) {
        return;
    }
    let buries = |sphere: &Sphere| {
        let material = &scene.materials[sphere.material as usize];
        (frame.view.from - sphere.center).norm_squared() < sphere.radius * sphere.radius
            && material.transmission == 0.0
            && material.alpha_mode == AlphaMode::Opaque
    };
    if scene.geometry.spheres.par_iter().any(buries) {
        let what = if scene.particles.is_some() {
            "an atom or a point"
        } else {
            "a sphere"
        };
        progress.warn(&format!(
            "the camera is inside {what}, which hides all else; move it out"
        ));
    }
}
