//! The camera and settings of one picture.

use nalgebra::{Matrix4, Point3, Vector3};

use super::{Error, ErrorKind, Result, check};
use crate::engine::{Aov, Axes, LensShift, Overrides, Sensor};
use crate::scene::limits::{MAX_DEPTH, MAX_EXPOSURE, MAX_SAMPLES, MAX_ZOOM, check_image_size};
use crate::scene::{
    Camera, Integrator, Preset, Projection, Scene, Settings, Side, ToneMapping, srgb_to_linear,
};

/// How [`Tracer::render`](super::Tracer::render) takes a picture.
///
/// What is not set here comes from the scene's file, or else is chosen to suit the scene, as on the
/// command line. The numbers are checked when they are used.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct RenderOptions {
    pub(super) overrides: Overrides,
    pub(super) aovs: Vec<Aov>,
    pub(super) world: u32,
}

impl RenderOptions {
    /// Options that leave everything to the scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// The options that the tables `[render]`, `[camera]` and `[environment]` of a scene file give.
    ///
    /// # Errors
    /// A key is unknown, its value is wrong, or an image that it names cannot be read.
    pub fn from_keys(toml: &str) -> Result<Self> {
        let Scene {
            settings,
            camera,
            environment,
            backdrop,
            ..
        } = crate::formats::scene_keys(toml).map_err(Error::keys)?;
        check::that(
            backdrop.is_none(),
            "a backdrop",
            "given with the environment's `color` or `image`",
            backdrop,
        )?;
        Ok(Self {
            overrides: Overrides {
                settings,
                camera,
                environment,
                ..Overrides::default()
            },
            ..Self::default()
        })
    }

    /// The size in pixels: each side from 1 to 65,536, and 2³⁰ pixels at most.
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.overrides.settings.size = Some([width, height]);
        self
    }

    /// How light is computed.
    pub fn integrator(mut self, integrator: Integrator) -> Self {
        self.overrides.settings.integrator = Some(integrator);
        self
    }

    /// Samples per pixel, from 1 to 2²⁴.
    pub fn spp(mut self, samples: u32) -> Self {
        self.overrides.settings.spp = Some(samples);
        self
    }

    /// Surface hits along a path, from 1 to 64.
    pub fn depth(mut self, hits: u32) -> Self {
        self.overrides.settings.depth = Some(hits);
        self
    }

    /// The seed of the sample pattern.
    pub fn seed(mut self, seed: u64) -> Self {
        self.overrides.settings.seed = Some(seed);
        self
    }

    /// Puts the eye at `from`, with `at` in the middle of the picture.
    pub fn look(mut self, from: Point3<f64>, at: Point3<f64>) -> Self {
        (self.overrides.camera.from, self.overrides.camera.at) = (Some(from), Some(at));
        self
    }

    /// The direction that is up in the picture.
    pub fn up(mut self, up: Vector3<f64>) -> Self {
        self.overrides.camera.up = Some(up);
        self
    }

    /// A perspective view of so many degrees from the top edge to the bottom edge.
    pub fn fov(mut self, degrees: f64) -> Self {
        self.overrides.camera.projection = Some(Projection::Perspective { fov: degrees });
        self
    }

    /// Parallel rays, over so many scene units from the top edge to the bottom edge.
    pub fn orthographic(mut self, height: f64) -> Self {
        let height = Some(height);
        self.overrides.camera.projection = Some(Projection::Orthographic { height });
        self
    }

    /// Depth of field: the lens's diameter, and the distance that is sharp, in scene units.
    pub fn lens(mut self, aperture: f64, focus: f64) -> Self {
        (self.overrides.camera.aperture, self.overrides.camera.focus) =
            (Some(aperture), Some(focus));
        self
    }

    /// Stops by which a PNG is brightened, from −100 to 100.
    pub fn exposure(mut self, stops: f32) -> Self {
        self.overrides.settings.exposure = Some(stops);
        self
    }

    /// How radiance is fitted into a PNG.
    pub fn tone_mapping(mut self, curve: ToneMapping) -> Self {
        self.overrides.settings.tone_mapping = Some(curve);
        self
    }

    /// Whether the picture is transparent where the camera sees no shape.
    pub fn transparent(mut self, is_transparent: bool) -> Self {
        self.overrides.settings.transparent = Some(is_transparent);
        self
    }

    /// Whether the camera sees the backs of glTF's single-sided materials.
    pub fn two_sided(mut self, is_two_sided: bool) -> Self {
        self.overrides.settings.two_sided = Some(is_two_sided);
        self
    }

    /// Whether the noise is removed with Open Image Denoise. Where that is not installed, a render
    /// fails with [`ErrorKind::Denoiser`] before it traces anything.
    pub fn denoise(mut self, denoises: bool) -> Self {
        self.overrides.settings.denoise = Some(denoises);
        self
    }

    /// Defaults for the light, the view and what is drawn over the picture. To choose the styles of
    /// molecules too, give it to [`LoadOptions::preset`](super::LoadOptions::preset) instead.
    pub fn preset(mut self, preset: Preset) -> Self {
        self.overrides.settings.figure.preset = Some(preset);
        self
    }

    /// The exact sRGB colour behind the scene. The light stays as it is.
    pub fn background(mut self, srgb: [u8; 3]) -> Self {
        let linear = srgb.map(|byte| srgb_to_linear(f64::from(byte) / 255.0) as f32);
        self.overrides.settings.figure.background = Some(linear.into());
        self
    }

    /// Whether silhouettes are drawn.
    pub fn outline(mut self, is_drawn: bool) -> Self {
        self.overrides.settings.figure.outline = Some(is_drawn);
        self
    }

    /// Whether shapes fade into the background with their depth.
    pub fn fog(mut self, is_drawn: bool) -> Self {
        self.overrides.settings.figure.fog = Some(is_drawn);
        self
    }

    /// Whether a colour bar or a key shows what the colours mean.
    pub fn legend(mut self, is_drawn: bool) -> Self {
        self.overrides.settings.figure.legend = Some(is_drawn);
        self
    }

    /// Text for the top left corner, in which `{frame}` and `{time}` are filled in.
    pub fn label(mut self, text: &str) -> Self {
        self.overrides.settings.figure.label = Some(text.to_owned());
        self
    }

    /// The side to look at, unless [`RenderOptions::look`] places the eye.
    pub fn view(mut self, side: Side) -> Self {
        self.overrides.camera.aim.side = Some(side);
        self
    }

    /// Degrees by which the camera goes to its right around the scene, from that side.
    pub fn azimuth(mut self, degrees: f64) -> Self {
        self.overrides.camera.aim.azimuth = Some(degrees);
        self
    }

    /// Degrees by which it then rises, from −90 to 90.
    pub fn elevation(mut self, degrees: f64) -> Self {
        self.overrides.camera.aim.elevation = Some(degrees);
        self
    }

    /// The factor by which the picture is magnified, from 10⁻⁶ to 10⁶.
    pub fn zoom(mut self, factor: f64) -> Self {
        self.overrides.camera.zoom = Some(factor);
        self
    }

    /// The AOVs that are traced beside the picture.
    pub fn aovs(mut self, aovs: impl IntoIterator<Item = Aov>) -> Self {
        self.aovs = aovs.into_iter().collect();
        self
    }

    /// The world that is shown; by default 0.
    pub fn world(mut self, world: u32) -> Self {
        self.world = world;
        self
    }

    /// Takes the size and the view from a pinhole camera without distortion, or an orthographic one. The
    /// pose goes from the camera's axes to the scene's.
    ///
    /// # Errors
    /// The sensor is of another kind, or one of its numbers is out of range.
    pub fn sensor(self, sensor: &Sensor, pose: &Matrix4<f64>) -> Result<Self> {
        let ([width, height], [fx, skew, cx, fy, cy], is_orthographic, axes) =
            sensor.projection().map_err(Error::query)?;
        let (from, sign) = (
            Point3::from(pose.column(3).xyz()),
            if axes == Axes::OpenGl { -1.0 } else { 1.0 },
        );
        let [right, down, ahead] =
            [0, 1, 2].map(|axis| pose.column(axis).xyz() * if axis == 0 { 1.0 } else { sign });
        let is_rigid = (down.cross(&ahead) - right).norm() < 1e-4
            && (ahead.cross(&right) - down).norm() < 1e-4
            && right.norm() > 0.5;
        check::that(
            is_rigid,
            "the camera's pose",
            "a rotation and a translation",
            pose.as_slice(),
        )?;
        // A far target keeps the line of sight exact, wherever the eye is.
        let options = self
            .size(width, height)
            .look(from, from + ahead * from.coords.amax().max(1.0))
            .up(-down);
        let extent = f64::from(height) / fy;
        let mut options = if is_orthographic {
            options.orthographic(extent)
        } else {
            options.fov(2.0 * (extent / 2.0).atan().to_degrees())
        };
        options.overrides.lens_shift = Some(LensShift {
            center: [cx - f64::from(width) / 2.0, cy - f64::from(height) / 2.0],
            aspect: fy / fx,
            skew: skew / fx,
        });
        Ok(options)
    }

    pub(super) fn checked(&self) -> Result<&Overrides> {
        check_settings(&self.overrides.settings)?;
        check_camera(&self.overrides.camera)?;
        Ok(&self.overrides)
    }
}

fn check_settings(settings: &Settings) -> Result<()> {
    if let Some(size) = settings.size {
        check_image_size(size).map_err(|cause| Error::new(ErrorKind::InvalidInput, cause))?;
    }
    for (name, count, most) in [
        ("spp", settings.spp, MAX_SAMPLES),
        ("depth", settings.depth, MAX_DEPTH),
    ] {
        let (count, what) = (count.unwrap_or(1), format!("from 1 to {most}"));
        check::that((1..=most).contains(&count), name, &what, count)?;
    }
    let stops = f64::from(settings.exposure.unwrap_or(0.0));
    let what = format!("within ±{MAX_EXPOSURE} stops");
    check::that(stops.abs() <= MAX_EXPOSURE, "exposure", &what, stops)
}

fn check_camera(camera: &Camera) -> Result<()> {
    for point in camera.from.iter().chain(&camera.at) {
        check::point("a point of the camera", point)?;
    }
    if let Some(up) = camera.up {
        check::direction("up", up)?;
    }
    match camera.projection {
        Some(Projection::Perspective { fov }) => {
            let what = "between 0 and 180 degrees";
            check::that(fov > 0.0 && fov < 180.0, "fov", what, fov)?;
        }
        Some(Projection::Orthographic { height }) => {
            check::positive("the orthographic height", height.unwrap_or(1.0))?;
        }
        None => {}
    }
    let [azimuth, elevation] =
        [camera.aim.azimuth, camera.aim.elevation].map(Option::unwrap_or_default);
    check::that(azimuth.is_finite(), "the azimuth", "finite", azimuth)?;
    check::that(
        elevation.abs() <= 90.0,
        "the elevation",
        "from -90 to 90 degrees",
        elevation,
    )?;
    let zoom = camera.zoom.unwrap_or(1.0);
    check::that(
        (1.0 / MAX_ZOOM..=MAX_ZOOM).contains(&zoom),
        "zoom",
        "from 1e-6 to 1e6",
        zoom,
    )?;
    check::length("the aperture", camera.aperture.unwrap_or(0.0))?;
    check::positive("the focus", camera.focus.unwrap_or(1.0))
}
