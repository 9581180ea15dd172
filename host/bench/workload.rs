//! One case on one device, and the things that are timed there.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::math::{Vec3, hash};
use gridray_kernels::shapes::Sphere;

use super::{Case, RaySets};
use crate::accel::DeviceWorld;
use crate::accel::PackedGeometry;
use crate::accel::{GridOptions, GridPlan};
use crate::device::{Device, DeviceError};
use crate::query::Tracer;
use crate::render::{Job, Renderer, Viewpoint};
use crate::scene::{Light, Scene};

/// What is timed. All inputs are on the device before the clock starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Building the grid, in the buffers of the build before.
    Build,
    Primary,
    Shadow,
    Bounce,
    /// A shaded picture with one primary ray and one shadow ray per pixel.
    RenderSpace,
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
            Self::RenderSpace => "frame",
            Self::Moving => "moving",
        }
    }
}

/// Does the work of one measure, as often as it is called.
pub struct Stopwatch<'a> {
    /// The rays of one run; for a build, the shapes.
    pub count: u64,
    /// Returns the time on the device's clock.
    pub run: Box<dyn FnMut() -> Result<Duration, DeviceError> + 'a>,
}

pub struct Workload {
    pub scene: Scene,
    pub packed: PackedGeometry,
    pub world: DeviceWorld,
    pub rays: RaySets,
    frame: Job,
    moving_frame: Job,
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
        let (mut scene, diagonal) = case.load()?;
        let packed = PackedGeometry::new(&scene.geometry);
        let world = DeviceWorld::new(device, &packed, &GridPlan::new(&packed, grid))?;
        let mut job = |size| {
            scene.settings.size = Some(size);
            Job::new(&scene, &packed, false)
        };
        let (frame, moving_frame) = (job(size)?, job(size.map(|side| (side * 3).div_ceil(4)))?);
        let viewpoint = Viewpoint::new(&scene, packed.subject.as_ref(), size)?;
        let [
            Light::Unattenuated {
                position: light, ..
            },
        ] = scene.lights[..]
        else {
            unreachable!("a case has one light")
        };
        let mut tracer = Tracer::new(&scene.geometry, &packed, &world, false)?;
        let rays = RaySets::new(&mut tracer, &viewpoint, size, light, 1e-4 * diagonal)?;
        drop(tracer);
        Ok(Self {
            scene,
            packed,
            world,
            rays,
            frame,
            moving_frame,
        })
    }

    /// The measures that suit the scene. [`Measure::Moving`] changes it, and so comes last.
    pub fn measures(&self) -> Vec<Measure> {
        let only_spheres =
            self.scene.geometry.spheres.len() == self.scene.geometry.primitive_count();
        let always = [
            Measure::Build,
            Measure::Primary,
            Measure::Shadow,
            Measure::Bounce,
            Measure::RenderSpace,
        ];
        always
            .into_iter()
            .chain(only_spheres.then_some(Measure::Moving))
            .collect()
    }

    pub fn tracer(&self, counts: bool) -> Result<Tracer<'_>, DeviceError> {
        Tracer::new(&self.scene.geometry, &self.packed, &self.world, counts)
    }

    pub fn stopwatch(&mut self, measure: Measure) -> Result<Stopwatch<'_>, DeviceError> {
        let rays = match measure {
            Measure::Primary => &self.rays.primary,
            Measure::Shadow => &self.rays.shadow,
            Measure::Bounce => &self.rays.bounce,
            Measure::RenderSpace | Measure::Moving => {
                return self.frame_stopwatch(measure == Measure::Moving);
            }
            Measure::Build => {
                let count = self.scene.geometry.primitive_count() as u64;
                return Ok(Stopwatch {
                    count,
                    run: Box::new(|| self.world.rebuild_grid()),
                });
            }
        };
        let mut tracer = Tracer::new(&self.scene.geometry, &self.packed, &self.world, false)?;
        tracer.upload(rays)?;
        let run = move || {
            if measure == Measure::Shadow {
                tracer.find_occlusion()
            } else {
                tracer.find_hits()
            }
        };
        Ok(Stopwatch {
            count: rays.len() as u64,
            run: Box::new(run),
        })
    }

    fn frame_stopwatch(&mut self, moves: bool) -> Result<Stopwatch<'_>, DeviceError> {
        let (world, spheres) = (&mut self.world, &self.packed.spheres);
        let mut renderer = Renderer::new(
            world,
            if moves {
                &self.moving_frame
            } else {
                &self.frame
            },
        )?;
        let count = renderer.render(world, false)?.rays;
        let mut frame = 0;
        let run = move || {
            if !moves {
                return renderer.trace_only(world);
            }
            frame += 1;
            world.spheres_mut().assign(&jiggled(spheres, frame))?;
            Ok(world.rebuild_grid()? + renderer.trace_only(world)?)
        };
        Ok(Stopwatch {
            count,
            run: Box::new(run),
        })
    }
}

/// Each sphere moved at random by up to its radius along each axis.
fn jiggled(spheres: &[Sphere], frame: u32) -> Vec<Sphere> {
    let moved = |(index, sphere): (u32, &Sphere)| {
        let [x, y, z, _] = hash(index ^ hash(frame))
            .to_le_bytes()
            .map(|byte| f32::from(byte) / 127.5 - 1.0);
        Sphere {
            center: sphere.center + Vec3::new(x, y, z) * sphere.radius,
            ..*sphere
        }
    };
    (0..).zip(spheres).map(moved).collect()
}
