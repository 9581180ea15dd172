//! One case on one device, and the things that are timed there.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::entry::{Kernel, Persistent};
use gridray_kernels::film::Region;
use gridray_kernels::math::hash;
use gridray_kernels::query::packed::{Answer, Query};
use gridray_kernels::ray::Ray as PackedRay;
use gridray_kernels::shapes::Hit;
use nalgebra::Vector3;
use rayon::prelude::*;

use super::rays::narrow;
use super::{Case, RaySets};
use crate::accel::{BuildOptions, GridOptions};
use crate::api::{Ray, closest_hits};
use crate::device::{Buffer, Device, Launcher, Profiler};
use crate::engine::{
    DeviceFilm, DeviceScene, Field, Frame, HitsMut, Overrides, PackedScene, RayCaster, Rays,
    Renderer,
};
use crate::scene::Light;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What is timed, as kernel time. All inputs are on the device before the clock starts, and rays are in
/// render space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Building the grid, in the buffers of the build before.
    Build,
    Primary,
    Shadow,
    Bounce,
    /// A shaded picture with one primary ray and one shadow ray per pixel.
    Frame,
    /// After every sphere has moved: building the grid, then such a picture at three quarters of
    /// the size.
    Moving,
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Primary => "primary",
            Self::Shadow => "shadow",
            Self::Bounce => "bounce",
            Self::Frame => "frame",
            Self::Moving => "moving",
        }
    }
}

/// Does the work of one measure, as often as it is called.
pub struct Stopwatch<'a> {
    /// The rays of one run; for a build, the shapes.
    pub count: u64,
    /// Returns the time on the device's clock.
    pub run: Box<dyn FnMut() -> Outcome<Duration> + 'a>,
}

pub struct Workload {
    pub packed: Arc<PackedScene>,
    pub scene: DeviceScene,
    pub caster: RayCaster,
    pub rays: RaySets,
    size: [u32; 2],
}

impl Workload {
    /// The size at which figures are published; [`Measure::Moving`] is then 1080p.
    pub const SIZE: [u32; 2] = [2560, 1440];

    pub fn new(
        case: &Case,
        device: &Arc<dyn Device>,
        size: [u32; 2],
        grid: GridOptions,
    ) -> Result<Self, Box<dyn Error>> {
        let (mut scene, subject_size) = case.load()?;
        let [
            Light::Unattenuated {
                position: light, ..
            },
        ] = scene.lights[..]
        else {
            unreachable!("a case has one light")
        };
        scene.settings.size = Some(size);
        let packed = Arc::new(PackedScene::new(scene, grid));
        let options = BuildOptions {
            keeps_scratch: true,
            ..BuildOptions::default()
        };
        let (mut scene, mut caster) = (DeviceScene::new(device, options), RayCaster::new(device));
        let frustum = Overrides::default().view(&packed)?.frustum()?;
        let trace = |rays: &[Ray]| closest_hits(&mut caster, (&mut scene, &packed), rays, None);
        let rays = RaySets::new(trace, &frustum, size, light, 1e-4 * subject_size)?;
        Ok(Self {
            packed,
            scene,
            caster,
            rays,
            size,
        })
    }

    /// The measures that suit the scene.
    pub fn measures(&self) -> Vec<Measure> {
        let geometry = &self.packed.source().geometry;
        let only_spheres = geometry.spheres.len() == geometry.primitive_count();
        // The other measures build one grid.
        if self.packed.slots().is_some() {
            return vec![
                Measure::Primary,
                Measure::Shadow,
                Measure::Bounce,
                Measure::Frame,
            ];
        }
        let always = [
            Measure::Build,
            Measure::Primary,
            Measure::Shadow,
            Measure::Bounce,
            Measure::Frame,
        ];
        always
            .into_iter()
            .chain(only_spheres.then_some(Measure::Moving))
            .collect()
    }

    pub fn stopwatch(&mut self, measure: Measure) -> Outcome<Stopwatch<'_>> {
        self.scene.set_geometry(&self.packed)?;
        match measure {
            Measure::Primary | Measure::Shadow | Measure::Bounce
                if self.packed.slots().is_some() =>
            {
                self.query_stopwatch(measure)
            }
            Measure::Build => Ok(Stopwatch {
                count: self.packed.geometry().shape_count as u64,
                run: Box::new(|| Ok(self.scene.accel_mut().build(&self.packed.parts[0].plan)?)),
            }),
            Measure::Primary => self.ray_stopwatch::<Hit>(&self.rays.primary, true),
            Measure::Shadow => self.ray_stopwatch::<u8>(&self.rays.shadow, true),
            Measure::Bounce => self.ray_stopwatch::<Hit>(&self.rays.bounce, false),
            Measure::Frame => self.frame_stopwatch(self.size, false),
            Measure::Moving => {
                self.frame_stopwatch(self.size.map(|side| (side * 3).div_ceil(4)), true)
            }
        }
    }

    fn ray_stopwatch<A: Answer>(&self, rays: &[Ray], is_coherent: bool) -> Outcome<Stopwatch<'_>>
    where
        for<'a> Query<'a, A>: Kernel,
        for<'a, 'b> Persistent<'a, Query<'b, A>>: Kernel,
    {
        let (device, space) = (self.scene.device(), self.scene.accel().space());
        let pack = |ray: &Ray| PackedRay {
            origin: space.point(ray.origin),
            near: space.length(ray.near),
            direction: ray.direction.cast(),
            far: space.length(ray.far),
        };
        let rays = Buffer::from_slice(device, &rays.par_iter().map(pack).collect::<Vec<_>>())?;
        let (count, mut answers, mut taken) = (
            rays.len(),
            Buffer::<A>::empty(device),
            Buffer::empty(device),
        );
        answers.prepare(count)?;
        let run = move || {
            let mut profiler = Profiler::new(device);
            let mut launcher = Launcher::profiled(device.stream(), &mut profiler);
            let query = Query {
                accel: self.scene.accel().view(),
                rays: rays.slice(),
                answers: answers.slice_mut(),
            };
            if is_coherent {
                launcher.launch(&query, count)?;
            } else {
                taken.prepare_zeroed(1)?;
                launcher.launch(
                    &Persistent {
                        query,
                        taken: taken.slice_mut(),
                    },
                    count,
                )?;
            }
            Ok(profiler.elapsed)
        };
        Ok(Stopwatch {
            count: count.into(),
            run: Box::new(run),
        })
    }

    /// Two levels have no one render space, so their rays are a caller's arrays.
    fn query_stopwatch(&mut self, measure: Measure) -> Outcome<Stopwatch<'_>> {
        let (device, sets) = (Arc::clone(self.scene.device()), &self.rays);
        let rows = narrow(match measure {
            Measure::Primary => &sets.primary,
            Measure::Shadow => &sets.shadow,
            _ => &sets.bounce,
        });
        let vectors =
            |at: usize| Vec::from_iter(rows.iter().map(|row| [row[at], row[at + 1], row[at + 2]]));
        let (origins, directions) = (
            Buffer::from_slice(&device, &vectors(0))?,
            Buffer::from_slice(&device, &vectors(3))?,
        );
        let far = Buffer::from_slice(&device, &Vec::from_iter(rows.iter().map(|row| row[6])))?;
        let (mut t, mut faces, mut flags) = (
            Buffer::<f32>::with_len(&device, far.len())?,
            Buffer::<i32>::with_len(&device, far.len())?,
            Buffer::<u8>::with_len(&device, far.len())?,
        );
        let run = move || {
            let rays = Rays::new(origins.array(), directions.array()).far(far.array());
            let mut hits = match measure {
                Measure::Shadow => HitsMut::new().with(Field::Occluded, flags.array_mut()),
                _ => HitsMut::new()
                    .with(Field::T, t.array_mut())
                    .with(Field::Face, faces.array_mut()),
            };
            let mut profiler = Profiler::new(&device);
            let mut launcher = Launcher::profiled(device.stream(), &mut profiler);
            (self.caster).intersect(
                (&mut self.scene, &self.packed),
                &rays,
                &mut hits,
                &mut launcher,
            )?;
            Ok(profiler.elapsed)
        };
        Ok(Stopwatch {
            count: rows.len() as u64,
            run: Box::new(run),
        })
    }

    fn frame_stopwatch(&mut self, size: [u32; 2], moves: bool) -> Outcome<Stopwatch<'_>> {
        let (device, scene, packed) = (
            Arc::clone(self.scene.device()),
            &mut self.scene,
            &self.packed,
        );
        let mut overrides = Overrides::default();
        overrides.settings.size = Some(size);
        let mut frame = Frame::new(packed, &overrides)?;
        let (mut renderer, mut film) = (Renderer::new(&device), DeviceFilm::new(&device));
        let mut trace =
            move |scene: &mut DeviceScene, frame: &Frame, film: &mut DeviceFilm| -> Outcome<_> {
                let before = scene.builds.1;
                scene.set_frame(frame)?;
                film.clear(Region {
                    corner: [0, 0],
                    size,
                })?;
                let mut profiler = Profiler::new(&device);
                let mut launcher = Launcher::profiled(device.stream(), &mut profiler);
                renderer.accumulate(scene, frame, 0..frame.settings.spp, film, &mut launcher)?;
                Ok(scene.builds.1 - before + profiler.elapsed)
            };
        trace(scene, &frame, &mut film)?;
        let (count, mut step) = (film.resolve(1, false)?.rays, 0);
        let run = move || {
            if moves {
                step += 1;
                frame.scene =
                    Arc::new(jiggled(packed, step).ok_or("a sphere is too large to move")?);
            }
            trace(scene, &frame, &mut film)
        };
        Ok(Stopwatch {
            count,
            run: Box::new(run),
        })
    }
}

/// Each sphere but the grid's outliers, moved at random by up to its radius along each axis.
fn jiggled(scene: &PackedScene, step: u32) -> Option<PackedScene> {
    let (spheres, outliers) = (
        &scene.source().geometry.spheres,
        Vec::from_iter(scene.geometry().outlier_spheres()),
    );
    scene.with_centers(|index| {
        let [x, y, z, _] = hash(index as u32 ^ hash(step))
            .to_le_bytes()
            .map(|byte| f64::from(byte) / 127.5 - 1.0);
        let radius = if outliers.contains(&index) {
            0.0
        } else {
            spheres[index].radius
        };
        spheres[index].center + Vector3::new(x, y, z) * radius
    })
}
