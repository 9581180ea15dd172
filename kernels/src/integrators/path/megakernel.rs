//! One thread follows all paths of a pixel, and starts the next as soon as one ends.

use super::{Arrival, Outlet, Path, PathTracer};
use crate::entry::Tracing;
use crate::film::{FilmSlice, Sample};
use crate::material::Material;
use crate::math::{Vec3, largest_magnitude, normalize_or};
use crate::observer::{Observer, RayKind};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::SceneView;
use crate::shading::{Filter, transmittance};
use crate::shapes::{Content, Hit};
use crate::trace::Variant;

/// Adds path-traced samples to a film. Unlike the wavefront, it sees through holes and panes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Megakernel<'a> {
    pub tracer: PathTracer<'a>,
    pub film: FilmSlice<'a>,
}

impl Tracing for Megakernel<'_> {
    fn suits<V: Variant>(&self) -> bool {
        self.tracer.scene.accel.suits::<V>()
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
        while number < film.end_sample {
            if depth == 0 {
                (path, sample) = (Path::new(0), Sample::default());
                (next.ray, next.kind) = (tracer.camera.ray(pixel, number), RayKind::Primary);
            }
            let Leaving { ray, kind, .. } = next;
            observer.ray(kind, &ray);
            let sheared = ShearedRay::new(&ray);
            let hit = scene.first_hit::<V>(&sheared, observer);
            observer.outcome(kind, &hit);
            sample.is_covered |= hit.is_some();

            let hit = Hit {
                w: sheared.t(hit.w),
                ..hit
            };
            let arrival = Arrival {
                ray,
                hit,
                depth,
                sampler: tracer.camera.sampler(pixel, number),
            };
            next = Leaving::new();
            sample.radiance += tracer.arrive(V::CONTENT, &arrival, &mut path, &mut next);
            if next.has_shadow_ray {
                let filter = Sheer {
                    scene,
                    content: V::CONTENT,
                };
                let passed = transmittance::<V>(&scene.accel, &next.shadow_ray, &filter, observer);
                if largest_magnitude(passed) > 0.0 {
                    sample.radiance += next.light.component_mul(&passed);
                }
            }
            depth += 1;
            if next.kind == RayKind::Primary {
                sample.rays = path.rays;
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
    has_shadow_ray: bool,
    shadow_ray: Ray,
    light: Vec3,
}

impl Leaving {
    #[inline(always)]
    fn new() -> Self {
        let ray = Ray::new(Vec3::zeros(), Vec3::zeros());
        Self {
            ray,
            kind: RayKind::Primary,
            has_shadow_ray: false,
            shadow_ray: ray,
            light: Vec3::zeros(),
        }
    }
}

impl Outlet for Leaving {
    #[inline(always)]
    fn connect(&mut self, ray: Ray, light: Vec3) {
        (self.has_shadow_ray, self.shadow_ray, self.light) = (true, ray, light);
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

/// Lets light through holes and panes.
struct Sheer<'a> {
    scene: &'a SceneView<'a>,
    content: Content,
}

impl Filter for Sheer<'_> {
    #[inline(always)]
    fn is_opaque(&self, hit: &Hit) -> bool {
        !self.scene.is(self.content, hit, Material::NON_OPAQUE)
    }

    #[inline(always)]
    fn passes(&self, sheared: &ShearedRay, hit: &Hit) -> Vec3 {
        let Self { scene, content } = *self;
        let position = sheared.point(hit.w);
        let point = scene.point(content, hit, position);
        let coverage = point.coverage();
        let mut through = Vec3::zeros();
        if point.material.is(Material::THIN_GLASS) {
            let direction = normalize_or(sheared.per_w(), Vec3::z());
            let mut surface =
                scene
                    .surfaces
                    .at(&scene.accel.shapes, content, position, direction, hit);
            surface.shading_normal = point.shading_normal(&surface);
            through = scene.bsdf(&surface, &point, direction).0.straight_through();
        }
        (through * coverage).add_scalar(1.0 - coverage)
    }
}
