//! The flags that override a scene's camera and settings.

use std::path::PathBuf;

use clap::value_parser;
use nalgebra::{Point3, Vector3};

use super::figure::FigureArgs;
use super::values;
use crate::batch::Job;
use crate::scene::limits::{MAX_DEPTH, MAX_SAMPLES};
use crate::scene::{Camera, Integrator, Projection, Settings, ToneMapping};

#[derive(clap::Args)]
#[command(next_help_heading = "Overriding the scene")]
pub struct OverrideArgs {
    /// How light is computed: with sharp shadows and mirrors, with ambient occlusion too, or in full
    #[arg(long, value_parser = values::named(Integrator::NAMES))]
    integrator: Option<Integrator>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<[u32; 2]>,
    /// Samples per pixel
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_SAMPLES)))]
    spp: Option<u32>,
    /// Surface hits along a path
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_DEPTH)))]
    depth: Option<u32>,
    /// Seed of the sample pattern
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The camera's position
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    from: Option<Point3<f64>>,
    /// The point at the centre of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    at: Option<Point3<f64>>,
    /// The direction that is up in the picture, or an axis such as z or -y [default: by format]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::axis_or_vector, allow_hyphen_values = true)]
    up: Option<Vector3<f64>>,
    /// The vertical angle of view
    #[arg(long, value_name = "DEGREES", value_parser = values::fov)]
    fov: Option<f64>,
    /// Use parallel rays, over this height in scene units or else over the whole scene
    #[arg(long, value_name = "HEIGHT", value_parser = values::positive, conflicts_with = "fov", require_equals = true)]
    orthographic: Option<Option<f64>>,
    /// The lens's diameter in scene units, for depth of field
    #[arg(long, value_name = "SIZE", value_parser = values::length)]
    aperture: Option<f64>,
    /// The distance that is sharp [default: that of --at]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive)]
    focus: Option<f64>,
    /// Light the scene with a latitude-longitude image (.hdr, .exr, .pfm, .png or .jpg)
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// How far away a shape still shuts out ambient light, for --integrator ao [default: any distance]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive)]
    ao_range: Option<f64>,
    /// Dim indirect light to this radiance, which trades fireflies for a darker picture
    #[arg(long, value_name = "RADIANCE", value_parser = values::positive)]
    clamp: Option<f64>,
    /// Brighten a PNG by so many stops
    #[arg(long, value_name = "STOPS", value_parser = values::exposure, allow_hyphen_values = true)]
    exposure: Option<f32>,
    /// How radiance is fitted into a PNG [default: clamp]
    #[arg(long, value_name = "CURVE", value_parser = values::named(ToneMapping::NAMES))]
    tone_mapping: Option<ToneMapping>,
    /// Make a PNG or EXR transparent where the camera sees no shape
    #[arg(long)]
    transparent: bool,
    /// Show the backs of glTF's single-sided materials, which the camera otherwise sees through
    #[arg(long)]
    two_sided: bool,
    /// Remove the noise with Open Image Denoise, which must be installed; =false overrides the scene
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    denoise: Option<bool>,
    #[command(flatten)]
    figure: FigureArgs,
}

impl OverrideArgs {
    pub fn apply(&self, job: &mut Job) {
        (job.overrides.settings, job.overrides.camera) = (self.settings(), self.camera());
        job.environment.clone_from(&self.environment);
    }

    fn settings(&self) -> Settings {
        Settings {
            size: self.size,
            integrator: self.integrator,
            spp: self.spp,
            depth: self.depth,
            seed: self.seed,
            ao_range: self.ao_range,
            clamp: self.clamp.map(|radiance| radiance as f32),
            exposure: self.exposure,
            tone_mapping: self.tone_mapping,
            transparent: self.transparent.then_some(true),
            two_sided: self.two_sided.then_some(true),
            denoise: self.denoise,
            figure: self.figure.figure(),
        }
    }

    /// As much of a camera as the flags give.
    fn camera(&self) -> Camera {
        let perspective = self.fov.map(|fov| Projection::Perspective { fov });
        let orthographic = self
            .orthographic
            .map(|height| Projection::Orthographic { height });
        Camera {
            from: self.from,
            at: self.at,
            up: self.up,
            projection: perspective.or(orthographic),
            aperture: self.aperture,
            focus: self.focus,
            ..self.figure.camera()
        }
    }
}
