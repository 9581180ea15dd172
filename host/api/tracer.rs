//! A scene on a device.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use nalgebra::Point3;
use rayon::prelude::*;

use super::ray::HitRecord;
use super::{
    Device, Error, ErrorKind, Hit, Image, Ray, RenderOptions, Result, Scene, Stream, check,
};
use crate::accel::{BuildOptions, GridOptions};
use crate::batch::{GUIDES, Scheduler, Task};
use crate::denoise::Denoiser;
use crate::device::{DeviceError, ElementType, Launcher, Profiler};
use crate::engine::{DeviceScene, Frame, HitsMut, PackedScene, Points, RayCaster, Rays, Record};
use crate::formats::huge_pages;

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
    pub(super) packed: Arc<PackedScene>,
    pub(super) caster: RayCaster,
    pub(super) scheduler: Scheduler,
    /// A world with added meshes that was last rendered, and what rendered it.
    pub(super) snapshot: Option<(u32, Arc<PackedScene>)>,
    snapshot_scheduler: Option<Scheduler>,
    denoiser: Denoiser,
}

/// Each world has a tree of its own.
const MOST_WORLDS: u32 = 1 << 24;

impl Tracer {
    /// Copies the scene to the device and builds its grid there.
    ///
    /// # Errors
    /// The scene has no shapes, or the device fails or has too little memory.
    pub fn new(device: &Device, scene: Scene) -> Result<Self> {
        if scene.0.geometry.is_empty() {
            let message = "the scene has no shapes; add some before tracing it";
            return Err(Error::new(ErrorKind::Empty, message));
        }
        Self::with_worlds(device, scene, 1)
    }

    /// The same with so many worlds, from 1 to 2²⁴. The scene is in all of them, and may be empty.
    ///
    /// # Errors
    /// The number is out of range, or the device fails or has too little memory.
    pub fn with_worlds(device: &Device, scene: Scene, worlds: u32) -> Result<Self> {
        check::that(
            (1..=MOST_WORLDS).contains(&worlds),
            "worlds",
            &format!("from 1 to {MOST_WORLDS}"),
            worlds,
        )?;
        // Only spheres move, so only they make the builder's memory worth keeping.
        let options = BuildOptions {
            keeps_scratch: !scene.0.geometry.spheres.is_empty(),
            ..BuildOptions::default()
        };
        let mut tracer = Self {
            device: device.clone(),
            packed: Arc::new(PackedScene::new(scene.0, GridOptions::default())),
            scheduler: Scheduler::new(vec![device.inner.clone()], options),
            caster: RayCaster::with_worlds(&device.inner, worlds).map_err(Error::device)?,
            snapshot: None,
            snapshot_scheduler: None,
            denoiser: Denoiser::default(),
        };
        tracer.build()?;
        Ok(tracer)
    }

    /// The scene, with its spheres where they are now.
    pub fn scene(&self) -> &Scene {
        Scene::wrap(self.packed.source())
    }

    /// The device memory that the scene and its grid take.
    pub fn device_bytes(&mut self) -> u64 {
        let rendered = self
            .snapshot_scheduler
            .as_mut()
            .map_or(0, |scheduler| scheduler.first().scene.bytes());
        self.scheduler.first().scene.bytes() + self.caster.worlds.bytes() + rendered
    }

    /// While this flag is set, pictures and queries end early with [`ErrorKind::Interrupted`]. Another
    /// thread may set it. The tracer stays usable.
    pub fn interrupt(&self) -> Arc<AtomicBool> {
        Arc::clone(self.caster.interrupt())
    }

    /// What to tell a user who gives rays as `f32`, if that is too coarse where the scene lies.
    pub fn precision_warning(&self) -> Option<String> {
        self.packed.precision_warning(ElementType::F32)
    }

    /// Renders a picture, to the same bits as the program does. Only what has changed since the last
    /// picture is sent to the device.
    ///
    /// # Errors
    /// An option is out of range, the camera looks nowhere, or the device or the denoiser fails.
    pub fn render(&mut self, options: &RenderOptions) -> Result<Image> {
        let (overrides, interrupt) = (options.checked()?, self.interrupt());
        let packed = self.picture_of(options.world)?;
        let frame = Arc::new(Frame::new(&packed, overrides).map_err(Error::camera)?);
        if frame.settings.denoise {
            self.denoiser.load().map_err(Error::denoising)?;
        }
        let scheduler = match self.caster.worlds.added() {
            0 => &mut self.scheduler,
            _ => self.snapshot_scheduler.get_or_insert_with(|| {
                Scheduler::new(vec![self.device.inner.clone()], BuildOptions::default())
            }),
        };
        let mut result = scheduler
            .render(&frame, Task::whole(&frame), &mut &*interrupt)
            .map_err(Error::device)?;
        if !result.is_finished {
            return Err(Error::device(DeviceError::Interrupted));
        }
        if frame.settings.denoise {
            let guides = scheduler
                .aovs(&frame, &GUIDES, result.spp)
                .map_err(Error::device)?;
            let denoised = self.denoiser.denoise(&result.image, &guides, &|| false);
            result.image = denoised.map_err(Error::denoising)?;
        }
        let channels = scheduler.channels(&frame, &options.aovs, result.spp);
        let image = Image {
            channels: channels.map_err(Error::device)?,
            colors: result.image,
            alpha: result.alpha,
            tone: frame.settings.tone,
        };
        Ok(image.finished(frame.settings.background))
    }

    /// The same options, with the camera that [`Tracer::render`] would use now.
    ///
    /// A camera that is left open is fitted to the shapes anew for each picture. This holds it
    /// still while they move.
    ///
    /// # Errors
    /// An option is out of range, or the camera looks nowhere.
    pub fn fit_camera(&mut self, options: &RenderOptions) -> Result<RenderOptions> {
        let view = options
            .checked()?
            .view(&*self.picture_of(options.world)?)
            .map_err(Error::camera)?;
        let mut options = options.clone();
        options.overrides.camera = view.into();
        Ok(options)
    }

    /// What each ray hits first in world 0. Materials play no part, so glass and alpha masks are hit too.
    /// A ray with a zero direction, a NaN or an infinite coordinate hits nothing.
    ///
    /// A GPU needs some hundred thousand rays in a call to reach its speed.
    ///
    /// # Errors
    /// The device fails.
    pub fn closest_hits(&mut self, rays: &[Ray]) -> Result<Vec<Option<Hit>>> {
        let scene = (&mut self.scheduler.first().scene, &self.packed);
        closest_hits(&mut self.caster, scene, rays, None).map_err(Error::device)
    }

    /// Whether each ray hits anything. This is quicker than [`Tracer::closest_hits`].
    ///
    /// # Errors
    /// The device fails.
    pub fn occluded(&mut self, rays: &[Ray]) -> Result<Vec<bool>> {
        let scene = (&mut self.scheduler.first().scene, &self.packed);
        occlusions(&mut self.caster, scene, rays, None).map_err(Error::device)
    }

    /// Writes the fields that are asked for: of each ray's closest hit, or of all its hits. The rays may be a
    /// sensor's [`Views`](crate::Views).
    ///
    /// If the rays and the outputs lie on this tracer's GPU, the work is queued on `stream`, and the call
    /// returns at once. Only the first call that asks for a field may wait, to upload what that needs, so
    /// later ones can be captured in a CUDA graph. Such a graph holds until a mesh is added or
    /// [`Tracer::move_spheres`] is called. Host
    /// arrays are answered before the call returns, whatever the stream.
    ///
    /// ```
    /// use gridray::nalgebra::Point3;
    /// use gridray::{Buffer, Device, Field, HitsMut, Material, Rays, Scene, Tracer};
    ///
    /// let (device, mut scene) = (Device::auto(), Scene::new());
    /// scene.add_sphere(Point3::origin(), 1.0, &Material::default())?;
    /// let mut tracer = Tracer::new(&device, scene)?;
    ///
    /// let origins = Buffer::from_slice(&device, &[[0.0_f32, 0.0, 5.0], [3.0, 0.0, 5.0]])?;
    /// let direction = Buffer::from_slice(&device, &[[0.0_f32, 0.0, -1.0]])?;
    /// let mut t = Buffer::<f32>::zeroed(&device, 2)?;
    /// let hits = HitsMut::new().with(Field::T, &mut t);
    /// tracer.intersect(&Rays::new(&origins, &direction), hits, &device.stream())?;
    /// assert_eq!(t.to_vec()?, [4.0, f32::INFINITY]);
    /// # Ok::<(), gridray::Error>(())
    /// ```
    ///
    /// # Errors
    /// An array has the wrong shape or type, or lies elsewhere than the origins; nothing is then launched.
    /// Or the device fails.
    pub fn intersect(&mut self, rays: &Rays, mut hits: HitsMut, stream: &Stream) -> Result<()> {
        let mut launcher = self.launcher(stream)?;
        let scene = (&mut self.scheduler.first().scene, &self.packed);
        self.caster
            .intersect(scene, rays, &mut hits, &mut launcher)
            .map_err(Error::query)
    }

    /// The same for points: the closest point of any surface, whether each lies inside, or what it sees of a sky.
    ///
    /// Distances are in the scene's units, however an instance is scaled. Inside is where closed surfaces wind
    /// around a point, so solids may overlap and have cavities; see [`Tracer::is_closed`].
    ///
    /// # Errors
    /// As for [`Tracer::intersect`].
    pub fn query_points(
        &mut self,
        points: &Points,
        answers: HitsMut,
        stream: &Stream,
    ) -> Result<()> {
        self.intersect(&points.0, answers, stream)
    }

    /// The shape that some rays broadcast to, which their answers have.
    ///
    /// # Errors
    /// As for [`Tracer::intersect`].
    pub fn shape_of(&self, rays: &Rays) -> Result<Vec<usize>> {
        self.caster
            .shape(rays, self.scene().object_names().len())
            .map_err(Error::query)
    }

    /// The same for points.
    ///
    /// # Errors
    /// As for [`Tracer::intersect`].
    pub fn shape_of_points(&self, points: &Points) -> Result<Vec<usize>> {
        self.shape_of(&points.0)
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
        let count = self.packed.source().geometry.spheres.len();
        let (name, what) = ("the number of centres", format!("{count}, one a sphere"));
        check::that(centers.len() == count, name, &what, centers.len())?;
        if let Some(index) = (centers.par_iter()).position_first(|point| !check::is_point(point)) {
            check::point(&format!("centre {index}"), &centers[index])?;
        }

        Arc::make_mut(&mut self.packed).move_spheres(centers);
        self.snapshot = None;
        self.build()
    }

    /// One world as a scene to render. Added meshes are copied out for that.
    fn picture_of(&mut self, world: u32) -> Result<Arc<PackedScene>> {
        let worlds = &mut self.caster.worlds;
        check::that(
            world < worlds.count(),
            "world",
            &format!("below {}", worlds.count()),
            world,
        )?;
        let packed = if worlds.added() == 0 {
            Arc::clone(&self.packed)
        } else {
            let packed = match self
                .snapshot
                .take()
                .filter(|(shown, _)| *shown == world && !worlds.is_dynamic())
            {
                Some((_, packed)) => packed,
                None => {
                    let scene =
                        worlds.snapshot((&mut self.scheduler.first().scene, &self.packed), world);
                    Arc::new(PackedScene::new(
                        scene.map_err(Error::query)?,
                        GridOptions::default(),
                    ))
                }
            };
            self.snapshot = Some((world, Arc::clone(&packed)));
            packed
        };
        match packed.geometry().shape_count {
            0 => Err(Error::new(
                ErrorKind::Empty,
                "the scene has no shapes to render",
            )),
            _ => Ok(packed),
        }
    }

    pub(super) fn launcher<'a>(&self, stream: &'a Stream) -> Result<Launcher<'a>> {
        let is_ours = Arc::ptr_eq(&stream.device, &self.device.inner)
            || !(stream.device.is_gpu() || self.device.is_gpu());
        check::that(
            is_ours,
            "the stream",
            "from the tracer's own `Device` or a clone of it",
            stream,
        )?;
        Ok(Launcher::new(stream.inner()))
    }
}

/// What [`Tracer::closest_hits`] does, on any of the engine's scenes.
pub fn closest_hits(
    caster: &mut RayCaster,
    scene: (&mut DeviceScene, &Arc<PackedScene>),
    rays: &[Ray],
    profiler: Option<&mut Profiler>,
) -> std::result::Result<Vec<Option<Hit>>, DeviceError> {
    answer_each(
        caster,
        scene,
        rays,
        (&HitRecord::layout(), HitRecord::hit),
        profiler,
    )
}

/// What [`Tracer::occluded`] does, on any of the engine's scenes.
pub fn occlusions(
    caster: &mut RayCaster,
    scene: (&mut DeviceScene, &Arc<PackedScene>),
    rays: &[Ray],
    profiler: Option<&mut Profiler>,
) -> std::result::Result<Vec<bool>, DeviceError> {
    answer_each(
        caster,
        scene,
        rays,
        (&Record::Occlusion(ElementType::F64), |&flag: &u8| flag != 0),
        profiler,
    )
}

fn answer_each<R: bytemuck::Pod + Sync, A: Send>(
    caster: &mut RayCaster,
    scene: (&mut DeviceScene, &Arc<PackedScene>),
    rays: &[Ray],
    (record, decode): (&Record, impl Fn(&R) -> A + Sync),
    profiler: Option<&mut Profiler>,
) -> std::result::Result<Vec<A>, DeviceError> {
    /// Fewer records are not worth another thread.
    const RUN: usize = 2048;
    let mut answers = Vec::new();
    let reserved = huge_pages::try_reserve(&mut answers, rays.len());
    reserved.map_err(|_| DeviceError::HostMemory(rays.len() * size_of::<A>()))?;
    caster.stream_records(
        scene,
        (rays.len(), Ray::RECORD, record),
        profiler,
        |items, bytes| {
            let records = bytemuck::cast_slice_mut(bytes)
                .par_iter_mut()
                .zip(&rays[items]);
            records
                .with_min_len(RUN)
                .for_each(|(record, ray): (&mut [f64; 8], _)| *record = ray.numbers());
            Ok::<_, DeviceError>(())
        },
        |bytes| {
            answers.par_extend(
                bytemuck::cast_slice(bytes)
                    .par_iter()
                    .with_min_len(RUN)
                    .map(&decode),
            );
            Ok(())
        },
    )?;
    Ok(answers)
}

impl fmt::Debug for Tracer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Tracer"))
            .field("device", &self.device)
            .field("scene", self.scene())
            .finish_non_exhaustive()
    }
}
