//! One thread follows all paths of a pixel, and starts the next as soon as one ends.

use super::sheer::Sheer;
use super::{Arrival, Connection, Outlet, Passage, Path, PathTracer};
use crate::aggregate::Aggregate;
use crate::entry::Tracing;
use crate::film::{FilmSlice, Sample};
use crate::instance::InstancedScene;
use crate::math::{Vec3, largest_magnitude};
use crate::observer::{Observer, RayKind};
use crate::ray::Ray;
use crate::scene_view::{SceneView, Sight};
use crate::shading::Medium;
use crate::trace::Variant;

pub type BasicMegakernel<'a> = Megakernel<'a, false>;
/// Adds all of [`Material::FULL`](crate::material::Material::FULL), rough metal and glass, and the light of punctual sources behind
/// solid glass.
pub type FullMegakernel<'a> = Megakernel<'a, true>;
pub type InstancedMegakernel<'a> = Megakernel<'a, true, InstancedScene<'a>>;

/// Adds path-traced samples to a film. Unlike the wavefront, it knows of panes, absorbing media and instances.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Megakernel<'a, const FULL: bool, A = SceneView<'a>> {
    pub tracer: PathTracer<'a, A>,
    pub film: FilmSlice<'a>,
}

impl<const FULL: bool, A: Aggregate> Tracing for Megakernel<'_, FULL, A> {
    fn suits<V: Variant>(&self) -> bool {
        self.tracer.scene.suits::<V>()
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let Self { tracer, film } = self;
        let Some(place) = film.region.place(thread) else {
            return;
        };
        let (scene, pixel) = (&tracer.scene, film.pixel(place));
        let (mut number, mut depth) = (film.first_sample, 0);
        let (mut path, mut sample, mut next) = (Path::new(0), Sample::default(), Leaving::new());
        let mut passage = Passage::START;
        while number < film.end_sample {
            if depth == 0 {
                (path, passage, sample) = (Path::new(0), Passage::START, Sample::default());
                (next.ray, next.kind) = (
                    tracer.stack.ray(&tracer.camera, pixel, number),
                    RayKind::Primary,
                );
            }
            let Leaving { ray, kind, .. } = next;
            let sight = Sight::culling(tracer.camera.culls && depth == 0);
            let at = scene.intersect::<V, FULL>((kind, &ray), Some(sight), observer);
            sample.is_covered |= at.hit.is_some();

            let arrival = Arrival {
                ray,
                at,
                depth,
                sample: number,
                sampler: tracer.camera.sampler(pixel, number),
            };
            next = Leaving::new();
            let state = (&mut path, &mut passage);
            sample.radiance += tracer.arrive::<FULL, FULL>(V::CONTENT, &arrival, state, &mut next);
            if next.has_connection {
                let Connection {
                    ray,
                    light,
                    medium,
                    is_punctual,
                } = next.connection;
                let filter = Sheer::<FULL, A>::new(scene, V::CONTENT, is_punctual);
                let passed = scene.transmittance::<V>((&ray, medium), &filter, observer);
                if largest_magnitude(passed) > 0.0 {
                    sample.radiance += light.component_mul(&passed);
                }
            }
            depth += 1;
            if next.kind == RayKind::Primary {
                sample.rays = path.rays.into();
                film.add(place, number, sample);
                (number, depth) = (number + 1, 0);
            }
        }
    }
}

/// The rays that leave a surface.
#[derive(Clone, Copy)]
struct Leaving {
    ray: Ray,
    /// A primary ray is next if the path has ended.
    kind: RayKind,
    has_connection: bool,
    connection: Connection,
}

impl Leaving {
    #[inline(always)]
    fn new() -> Self {
        let ray = Ray::new(Vec3::zeros(), Vec3::zeros());
        Self {
            ray,
            kind: RayKind::Primary,
            has_connection: false,
            connection: Connection {
                ray,
                light: Vec3::zeros(),
                is_punctual: false,
                medium: Medium::CLEAR,
            },
        }
    }
}

impl Outlet for Leaving {
    #[inline(always)]
    fn connect(&mut self, connection: Connection) {
        (self.has_connection, self.connection) = (true, connection);
    }

    #[inline(always)]
    fn extend(&mut self, ray: Ray, _path: &Path, is_transmitted: bool) {
        self.ray = ray;
        self.kind = if is_transmitted {
            RayKind::Refraction
        } else {
            RayKind::Reflection
        };
    }
}
