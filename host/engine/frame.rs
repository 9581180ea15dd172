//! All that decides one picture, and is the same on every device.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::camera::{self as packed, RayGenerator};
use gridray_kernels::material::Material;
use gridray_kernels::math::hash;

use super::auto::{Layout, Lighting, Motion, choose_integrator, fit_view};
use super::camera::{CameraError, LensShift, View};
use super::figure::{self, Overlay};
use super::packed_scene::PackedScene;
use super::settings::RenderSettings;
use super::shading::PackedLights;
use super::spd;
use crate::accel::RenderSpace;
use crate::scene::limits::MAX_SAMPLES;
use crate::scene::{Camera, Color, Environment, Figure, Integrator, Projection, Settings};

/// What a caller asks of a picture. The scene's own values fill in the rest, and then automatic ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    pub camera: Camera,
    pub settings: Settings,
    pub environment: Option<Environment>,
    /// With a time limit, only these overrides' `spp` bounds the samples, not the scene's.
    pub time_limit: Option<Duration>,
    /// Whether the conditions of the Standard Procedural Databases apply.
    pub spd: bool,
    pub lens_shift: Option<LensShift>,
}

/// It shares the scene's arrays, so making another for a new camera copies nothing large.
#[derive(Clone)]
pub struct Frame {
    pub scene: Arc<PackedScene>,
    pub settings: RenderSettings,
    pub view: View,
    pub lighting: Lighting,
    pub overlay: Overlay,
    /// Where its rays and lights are.
    pub(super) space: RenderSpace,
    pub(super) camera: RayGenerator,
    pub(super) lights: PackedLights,
    /// The camera of each picture, if this is a stack of several.
    pub(super) stack: Arc<Vec<packed::Camera>>,
}

impl Overrides {
    /// The size of the picture, before [`Overrides::spd`] widens it.
    pub fn size(&self, scene: &PackedScene) -> [u32; 2] {
        let size = self.settings.size.or(scene.source().settings.size);
        size.unwrap_or(RenderSettings::DEFAULT_SIZE)
    }

    /// The camera, completed so that the scene fills the picture.
    pub fn view(&self, scene: &PackedScene) -> Result<View, CameraError> {
        self.view_of_movie(scene, Motion::default())
    }

    /// The same for a movie whose first frame is `scene`.
    pub fn view_of_movie(&self, scene: &PackedScene, motion: Motion) -> Result<View, CameraError> {
        let camera = self.camera.or(&scene.source().camera);
        fit_view(scene.survey(), &camera, self.layout(scene), motion)
    }

    /// Whether the view's direction is a named one, which also decides what is up in the picture.
    pub fn is_aimed(&self, scene: &PackedScene) -> bool {
        self.layout(scene)
            .is_aimed(&self.camera.or(&scene.source().camera))
    }

    /// The SPD's conditions allow no figure.
    fn figure(&self, scene: &PackedScene) -> Figure {
        let figure = self.settings.figure.or(&scene.source().settings.figure);
        if self.spd { Figure::default() } else { figure }
    }

    fn layout(&self, scene: &PackedScene) -> Layout {
        let (figure, size) = (self.figure(scene), self.size(scene));
        let annotations = &scene.source().annotations;
        Layout {
            size,
            margins: figure::margins(&figure, scene.source(), size),
            is_for_paper: figure.preset.is_some(),
            is_free: figure.preset.is_some()
                || annotations.is_terrain
                || !annotations.focus.is_empty(),
        }
    }
}

impl Frame {
    pub fn new(scene: &Arc<PackedScene>, overrides: &Overrides) -> Result<Self, CameraError> {
        let survey = scene.survey();
        let given = overrides.settings.or(&survey.scene.settings);
        let environment = overrides
            .environment
            .as_ref()
            .or(survey.scene.environment.as_ref());
        let integrator = (overrides
            .spd
            .then_some(Integrator::Whitted)
            .or(given.integrator))
        .unwrap_or_else(|| choose_integrator(survey, environment));
        let mut settings =
            RenderSettings::new(&given, integrator, survey.scene.annotations.is_translucent);
        settings.tone.exposure += survey.scene.adaptation;
        if integrator == Integrator::Path && scene.materials().have_frosted_glass() {
            settings.depth = given
                .depth
                .unwrap_or(RenderSettings::DEPTH_IN_FROSTED_GLASS);
        }
        if overrides.time_limit.is_some() {
            settings.time_limit = overrides.time_limit;
            settings.spp = overrides.settings.spp.unwrap_or(MAX_SAMPLES);
        }

        let view = overrides.view(scene)?;
        let mut frustum = view.frustum()?;
        if overrides.spd {
            spd::impose(&mut settings, &mut frustum);
        }
        let (figure, space) = (overrides.figure(scene), &space_of(scene, &view));
        let mut lighting = Lighting::new(
            survey,
            environment,
            &frustum,
            integrator,
            figure.preset.is_some(),
        );
        let own_backdrop = survey
            .scene
            .backdrop
            .or(environment.and_then(|it| it.backdrop));
        let background = figure::background(&figure, own_backdrop.is_some());
        let sky = &mut lighting.environment;
        sky.backdrop = background.or(sky.backdrop);
        settings.background = background.filter(|_| !settings.transparent);
        // A transparent figure most likely goes on white paper.
        let plain = sky
            .backdrop
            .or(sky.image.is_none().then_some(sky.color))
            .filter(|_| !settings.transparent);
        let behind = background.or(plain.map(|color| settings.tone.curve()(color.into()).into()));
        let overlay = Overlay::new(&figure, survey, &frustum, behind, settings.transparent);
        let backdrop = (settings.transparent.then(Color::zeros)).or(lighting.environment.backdrop);
        // Emissive shapes are not sampled beside punctual lights, which keeps a Whitted picture
        // free of noise.
        let samples_emitters = integrator != Integrator::Whitted || survey.scene.lights.is_empty();
        let mut projection = frustum.pack(space, settings.size);
        if let Some(shift) = &overrides.lens_shift {
            shift.apply(&mut projection);
        }
        Ok(Self {
            camera: RayGenerator {
                projection,
                lens: view.lens(&frustum.axes, space),
                seed: settings.seed as u32 ^ hash((settings.seed >> 32) as u32),
                backdrop: backdrop.unwrap_or_default(),
                has_backdrop: backdrop.is_some(),
                is_regular: integrator == Integrator::Whitted,
                culls: !settings.two_sided && scene.materials().have(Material::CULLED),
                cone: [projection.anchor, projection.direction].map(|across| across.right.norm()),
            },
            lights: PackedLights::new(
                &lighting.lights,
                space,
                if samples_emitters {
                    scene.materials().emitters.clone()
                } else {
                    Default::default()
                },
                scene.pack_environment(&lighting.environment),
            ),
            scene: Arc::clone(scene),
            space: *space,
            stack: Arc::default(),
            settings,
            view,
            lighting,
            overlay,
        })
    }

    /// Packs now what a device would otherwise wait for when it takes this frame.
    pub fn pack_all(&self) {
        if !self.scene.materials().textures.list.is_empty() {
            (0..self.scene.parts.len()).for_each(|part| _ = self.scene.corner_uvs(part));
        }
    }

    /// Whether another view of the same scene with the same settings can be traced in one stack with this.
    pub fn stacks_with(&self, other: &Self) -> bool {
        let is_near = |a: f32, b: f32| (a - b).abs() <= 0.01 * a.abs();
        self.settings.integrator == Integrator::Path
            && self.camera.lens.per_focus == 0.0
            && (self.settings.size, self.space) == (other.settings.size, other.space)
            && self.lighting.lights == other.lighting.lights
            && (0..2).all(|k| is_near(self.camera.cone[k], other.camera.cone[k]))
    }

    /// The colours of some frames as one picture, each below the last. It has the seed of the first, with
    /// which all must [stack](Self::stacks_with).
    pub fn stacked(frames: &[Self]) -> Self {
        let (mut stack, rows) = (frames[0].clone(), frames[0].settings.size[1]);
        let lowered = |(frame, index): (&Self, u32)| {
            let mut camera = frame.camera.projection;
            camera.half_size[1] += (index * rows) as f32;
            camera
        };
        if frames.len() > 1 {
            stack.stack = Arc::new(frames.iter().zip(0..).map(lowered).collect());
            stack.settings.size[1] *= frames.len() as u32;
        }
        stack
    }

    /// The same view, whose first sample goes through the centres of the pixels and of the lens.
    pub fn through_centers(&self) -> Self {
        let camera = RayGenerator {
            is_regular: true,
            lens: Default::default(),
            ..self.camera
        };
        Self {
            camera,
            ..self.clone()
        }
    }

    /// Whether the camera sees through the backs of some materials.
    pub fn culls(&self) -> bool {
        self.camera.culls
    }

    /// Whether paths send the shadow rays of punctual lights through solid glass.
    pub(super) fn lights_through_glass(&self) -> bool {
        self.settings.integrator == Integrator::Path
            && self.lights.first_sun > 0
            && self.scene.materials().have(Material::SOLID_GLASS)
    }

    /// The first revision of the renderer whose samples of this picture are today's. Sums of another must
    /// not be added to them.
    ///
    /// Revision 2 filters textures, tells faces back to back apart, and knows instances, layers, unlit materials and
    /// absorption. Its paths lose no light to rough facets or shading normals, and find it through glass.
    pub fn revision(&self) -> u32 {
        let materials = self.scene.materials();
        let is_second = materials.textures.are_filtered()
            || materials.have(Material::FULL & !Material::TEXTURED)
            || materials.have_backed_faces()
            || self.scene.slots().is_some()
            || self.lights_through_glass()
            || (self.settings.integrator == Integrator::Path
                && (materials.compensate() || materials.bend_normals(self.scene.geometry())));
        1 + u32::from(is_second)
    }
}

/// Where no shape is stored in render space, its centre goes to the eye, so that rounding stays far below a
/// pixel at any distance. A narrow view needs it at its target instead.
fn space_of(scene: &PackedScene, view: &View) -> RenderSpace {
    let center = match view.projection {
        _ if scene.slots().is_none() => scene.space().center,
        Projection::Perspective { fov: 10.0.. } => view.from,
        _ => view.at,
    };
    RenderSpace {
        center,
        ..*scene.space()
    }
}
