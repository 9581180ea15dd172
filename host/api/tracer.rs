//! A scene on a device.

use std::fmt;

use nalgebra::Point3;
use rayon::prelude::*;

use super::{Device, Error, ErrorKind, Image, RenderOptions, Result, Scene, check};
use crate::accel::DeviceWorld;
use crate::accel::PackedGeometry;
use crate::accel::{GridOptions, GridPlan};
use crate::device::DeviceError;
use crate::query::{self, Hit, Ray};
use crate::render::{DEFAULT_SIZE, Job, Renderer, Shot};
use crate::scene::Bounds;
use crate::scene::Tone;

/// A scene and its grid on a device, ready for any number of pictures and rays.
///
/// ```
/// use gridray::nalgebra::{Point3, Vector3};
/// use gridray::{Device, Material, Ray, Scene, Tracer};
///
/// let mut scene = Scene::new();
/// scene.add_sphere(Point3::origin(), 1.0, &Material::default())?;
/// let mut tracer = Tracer::new(&Device::auto(), scene)?;
///
/// let ray = Ray::new(Point3::new(0.0, 0.0, 5.0), -Vector3::z());
/// assert_eq!(tracer.closest_hits(&[ray])?[0].map(|hit| hit.t), Some(4.0));
///
/// tracer.move_spheres(&[Point3::new(3.0, 0.0, 0.0)])?;
/// assert_eq!(tracer.occluded(&[ray])?, [false]);
/// # Ok::<(), gridray::Error>(())
/// ```
pub struct Tracer {
    device: Device,
    scene: Scene,
    packed: PackedGeometry,
    /// Within this box, spheres move without a new plan for the grid.
    room: Option<Bounds>,
    /// `None` after a device failed halfway through a change.
    world: Option<DeviceWorld>,
}

impl Tracer {
    /// Copies the scene to the device and builds its grid there.
    ///
    /// # Errors
    /// The scene has no shapes, or the device fails or has too little memory.
    pub fn new(device: &Device, scene: Scene) -> Result<Self> {
        if scene.0.geometry.primitive_count() == 0 {
            let message = "the scene has no shapes; add some before tracing it";
            return Err(Error::new(ErrorKind::Empty, message));
        }
        let packed = PackedGeometry::new(&scene.0.geometry);
        let mut tracer = Self {
            device: device.clone(),
            scene,
            room: room_around(&packed),
            packed,
            world: None,
        };
        tracer.ready()?;
        Ok(tracer)
    }

    /// The scene, with its spheres where they are now.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Renders a picture, to the same bits as the program does.
    ///
    /// # Errors
    /// An option is out of range, the camera looks nowhere, or the device fails.
    pub fn render(&mut self, options: &RenderOptions) -> Result<Image> {
        let (job, tone) = self.with_options(options, |scene, packed| {
            Ok((Job::new(scene, packed, false)?, Tone::of(&scene.settings)))
        })?;
        let (world, ..) = self.ready()?;
        let rendered = Renderer::new(world, &job)
            .and_then(|mut renderer| renderer.render(world, false))
            .map_err(Error::device)?;
        Ok(Image {
            colors: rendered.image,
            alpha: rendered.alpha,
            tone,
        })
    }

    /// The same options, with the camera that [`Tracer::render`] would use now.
    ///
    /// A camera that is left open is fitted to the shapes anew for each picture. This holds it
    /// still while they move.
    ///
    /// # Errors
    /// An option is out of range, or the camera looks nowhere.
    pub fn fit_camera(&mut self, options: &RenderOptions) -> Result<RenderOptions> {
        let shot = self.with_options(options, |scene, packed| {
            let size = scene.settings.size.unwrap_or(DEFAULT_SIZE);
            Shot::new(scene, packed.subject.as_ref(), size)
        })?;
        let mut options = options.clone().look(shot.from, shot.at).up(shot.up);
        options.camera.projection = Some(shot.projection);
        Ok(options)
    }

    /// What each ray hits first. Materials play no part, so glass and alpha masks are hit too.
    /// A ray with a zero direction, a NaN or an infinite coordinate hits nothing.
    ///
    /// A GPU needs some hundred thousand rays in a call to reach its speed.
    ///
    /// # Errors
    /// The device fails.
    pub fn closest_hits(&mut self, rays: &[Ray]) -> Result<Vec<Option<Hit>>> {
        self.queries()?.closest_hits(rays).map_err(Error::device)
    }

    /// Whether each ray hits anything. This is quicker than [`Tracer::closest_hits`].
    ///
    /// # Errors
    /// The device fails.
    pub fn occluded(&mut self, rays: &[Ray]) -> Result<Vec<bool>> {
        self.queries()?.occluded(rays).map_err(Error::device)
    }

    /// Puts every sphere at a new centre, in the order of [`Scene::sphere_centers`], and rebuilds
    /// the grid on the device. Other shapes stay, bonds included.
    ///
    /// Only the spheres are copied again, unless they leave the scene's first bounds by more than
    /// half its size.
    ///
    /// # Errors
    /// There are more or fewer centres than spheres, or one is not finite; nothing has then moved.
    /// Or the device fails.
    pub fn move_spheres(&mut self, centers: &[Point3<f64>]) -> Result<()> {
        let geometry = &mut self.scene.0.geometry;
        let count = geometry.spheres.len();
        let (name, what) = ("the number of centres", format!("{count}, one a sphere"));
        check::that(centers.len() == count, name, &what, centers.len())?;
        if let Some(index) = (centers.par_iter()).position_first(|point| !check::is_point(point)) {
            check::point(&format!("centre {index}"), &centers[index])?;
        }

        // An outlier has bounds and an equation of its own, which would have to move with it.
        let stays = |index: usize| geometry.spheres[index].center == centers[index];
        let is_in_room = |index: usize| self.room.is_some_and(|room| room.holds(centers[index]));
        let keeps_plan = self.packed.outlier_spheres().all(stays)
            && (0..count)
                .into_par_iter()
                .all(|k| is_in_room(k) || stays(k));
        (geometry.spheres.par_iter_mut().zip(centers)).for_each(|(ball, at)| ball.center = *at);

        let mut world = self.world.take();
        if keeps_plan {
            self.packed.move_spheres(geometry);
        } else {
            self.packed = PackedGeometry::new(geometry);
            self.room = room_around(&self.packed);
        }
        if let Some(world) = &mut world {
            update(world, &self.packed, keeps_plan).map_err(Error::device)?;
        }
        self.world = world;
        Ok(())
    }

    /// Calls `work` with the scene as `options` would have it.
    fn with_options<T>(
        &mut self,
        options: &RenderOptions,
        work: impl FnOnce(&crate::scene::Scene, &PackedGeometry) -> Framed<T>,
    ) -> Result<T> {
        options.check()?;
        let scene = &mut self.scene.0;
        if self.packed.subject.is_none() {
            self.packed.find_subject(&scene.geometry);
        }
        let own = (scene.camera.clone(), scene.settings.clone());
        scene.camera = options.camera.or(&scene.camera);
        scene.settings = options.settings.or(&scene.settings);
        let outcome = work(scene, &self.packed);
        (scene.camera, scene.settings) = own;
        outcome.map_err(Error::camera)
    }

    fn ready(&mut self) -> Result<(&DeviceWorld, &Scene, &PackedGeometry)> {
        let world = match self.world.take() {
            Some(world) => world,
            None => DeviceWorld::new(&self.device.inner, &self.packed, &plan(&self.packed))
                .map_err(Error::device)?,
        };
        Ok((self.world.insert(world), &self.scene, &self.packed))
    }

    fn queries(&mut self) -> Result<query::Tracer<'_>> {
        let (world, scene, packed) = self.ready()?;
        query::Tracer::new(&scene.0.geometry, packed, world, false).map_err(Error::device)
    }
}

type Framed<T> = std::result::Result<T, crate::render::CameraError>;

fn plan(packed: &PackedGeometry) -> GridPlan {
    GridPlan::new(packed, GridOptions::default())
}

fn update(
    world: &mut DeviceWorld,
    packed: &PackedGeometry,
    keeps_plan: bool,
) -> std::result::Result<(), DeviceError> {
    if !keeps_plan {
        return world.replace(packed, &plan(packed));
    }
    world.spheres_mut().assign(&packed.spheres)?;
    world.rebuild_grid().map(drop)
}

fn room_around(packed: &PackedGeometry) -> Option<Bounds> {
    let subject = packed.subject?;
    Some(subject.grown_by(subject.size().max() / 2.0))
}

impl fmt::Debug for Tracer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Tracer"))
            .field("device", &self.device)
            .field("scene", &self.scene)
            .finish_non_exhaustive()
    }
}
