//! A scene on a device.

use std::fmt;
use std::sync::Arc;

use nalgebra::Point3;
use rayon::prelude::*;

use super::ray::HitRecord;
use super::{
    Device, Error, ErrorKind, Hit, Image, Ray, RenderOptions, Result, Scene, Stream, check,
};
use crate::accel::{BuildOptions, GridOptions};
use crate::batch::{GUIDES, Scheduler};
use crate::denoise::Denoiser;
use crate::device::{ArrayMut, DeviceError, ElementType, Launcher, Profiler};
use crate::engine::{DeviceScene, Frame, HitsMut, PackedScene, RayCaster, Rays, Record};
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
    packed: Arc<PackedScene>,
    scheduler: Scheduler,
    caster: RayCaster,
    denoiser: Denoiser,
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
        // Only spheres move, so only they make the builder's memory worth keeping.
        let options = BuildOptions {
            keeps_scratch: !scene.0.geometry.spheres.is_empty(),
            ..BuildOptions::default()
        };
        let mut tracer = Self {
            device: device.clone(),
            packed: Arc::new(PackedScene::new(scene.0, GridOptions::default())),
            scheduler: Scheduler::new(vec![device.inner.clone()], options),
            caster: RayCaster::new(&device.inner),
            denoiser: Denoiser::default(),
        };
        tracer.upload()?;
        Ok(tracer)
    }

    /// The scene, with its spheres where they are now.
    pub fn scene(&self) -> &Scene {
        Scene::wrap(self.packed.source())
    }

    /// The device memory that the scene and its grid take.
    pub fn device_bytes(&mut self) -> u64 {
        self.scheduler.first().scene.bytes()
    }

    /// Renders a picture, to the same bits as the program does. Only what has changed since the last
    /// picture is sent to the device.
    ///
    /// # Errors
    /// An option is out of range, the camera looks nowhere, or the device or the denoiser fails.
    pub fn render(&mut self, options: &RenderOptions) -> Result<Image> {
        let frame = Frame::new(&self.packed, options.checked()?).map_err(Error::camera)?;
        let frame = Arc::new(frame);
        if frame.settings.denoise {
            self.denoiser.load().map_err(Error::denoising)?;
        }
        let mut result = self.scheduler.render_whole(&frame).map_err(Error::device)?;
        if frame.settings.denoise {
            let guides = self
                .scheduler
                .aovs(&frame, &GUIDES, result.spp)
                .map_err(Error::device)?;
            let denoised = self.denoiser.denoise(&result.image, &guides, &|| false);
            result.image = denoised.map_err(Error::denoising)?;
        }
        let channels = self.scheduler.channels(&frame, &options.aovs, result.spp);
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
            .view(&self.packed)
            .map_err(Error::camera)?;
        let mut options = options.clone();
        options.overrides.camera = view.into();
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

    /// Writes the fields of each ray's closest hit.
    ///
    /// If the rays and the outputs lie on this tracer's GPU, the work is queued on `stream`, and the call
    /// returns at once. Only the first call that asks for a field may wait, to upload what that needs, so
    /// later ones can be captured in a CUDA graph. Such a graph holds until the spheres are moved. Host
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

    /// Like [`Tracer::intersect`], but writes only a 1 for each ray that hits anything and a 0 for the
    /// others, which is quicker. The limits hold for `t` as an `f32`.
    ///
    /// # Errors
    /// As for [`Tracer::intersect`].
    pub fn test_occlusion<'a>(
        &mut self,
        rays: &Rays,
        occluded: impl Into<ArrayMut<'a>>,
        stream: &Stream,
    ) -> Result<()> {
        let mut launcher = self.launcher(stream)?;
        let scene = (&mut self.scheduler.first().scene, &self.packed);
        self.caster
            .occluded(scene, rays, &mut occluded.into(), &mut launcher)
            .map_err(Error::query)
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
        self.upload()
    }

    fn upload(&mut self) -> Result<()> {
        self.scheduler
            .first()
            .scene
            .set_geometry(&self.packed)
            .map_err(Error::device)
    }

    fn launcher<'a>(&self, stream: &'a Stream) -> Result<Launcher<'a>> {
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
