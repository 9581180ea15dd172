//! One thread follows all paths of a pixel, and starts the next as soon as one ends.

use super::{Arrival, Outlet, Path, PathTracer};
use crate::entry::Tracing;
use crate::film::{Film, Sample};
use crate::material::Material;
use crate::math::{Vec3, largest_magnitude, normalize_or};
use crate::observer::{Observer, RayKind};
use crate::ray::{Line, Ray};
use crate::scenery::Scenery;
use crate::shading::{Filter, transmittance};
use crate::shapes::{Content, Hit};
use crate::trace::{Variant, World};

/// Adds path-traced samples to a film. Unlike the wavefront, it sees through holes and panes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct PathLoop<'a> {
    pub tracer: PathTracer<'a>,
    pub film: Film<'a>,
}

impl Tracing for PathLoop<'_> {
    fn world(&self) -> &World<'_> {
        &self.tracer.scenery.world
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let Self { tracer, film } = self;
        let Some(place) = film.region.place(thread) else {
            return;
        };
        let (scenery, pixel) = (&tracer.scenery, film.pixel(place));
        let (mut number, mut leg) = (film.first_sample, 0);
        let (mut path, mut sample, mut next) = (Path::new(0), Sample::default(), Leaving::new());
        while number < film.end_sample {
            if leg == 0 {
                (path, sample) = (Path::new(0), Sample::default());
                (next.ray, next.kind) = (tracer.eye.ray(pixel, number), RayKind::Eye);
            }
            let Leaving { ray, kind, .. } = next;
            observer.ray(kind, &ray);
            let line = Line::new(&ray);
            let hit = scenery.first_hit::<V>(&line, observer);
            observer.outcome(kind, &hit);
            sample.is_covered |= hit.is_some();

            let hit = Hit {
                w: line.t(hit.w),
                ..hit
            };
            let arrival = Arrival {
                ray,
                hit,
                leg,
                sampler: tracer.eye.sampler(pixel, number),
            };
            next = Leaving::new();
            sample.radiance += tracer.arrive(V::CONTENT, &arrival, &mut path, &mut next);
            if next.has_shadow_ray {
                let filter = Sheer {
                    scenery,
                    content: V::CONTENT,
                };
                let passed =
                    transmittance::<V>(&scenery.world, &next.shadow_ray, &filter, observer);
                if largest_magnitude(passed) > 0.0 {
                    sample.radiance += next.light.component_mul(&passed);
                }
            }
            leg += 1;
            if next.kind == RayKind::Eye {
                sample.rays = path.rays;
                film.add(place, number, sample);
                (number, leg) = (number + 1, 0);
            }
        }
    }
}

/// The rays that leave a surface.
#[derive(Clone, Copy)]
struct Leaving {
    ray: Ray,
    /// An eye ray is next if the path has ended.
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
            kind: RayKind::Eye,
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
    scenery: &'a Scenery<'a>,
    content: Content,
}

impl Filter for Sheer<'_> {
    #[inline(always)]
    fn is_opaque(&self, hit: &Hit) -> bool {
        !self.scenery.is(self.content, hit, Material::SHEER)
    }

    #[inline(always)]
    fn passes(&self, line: &Line, hit: &Hit) -> Vec3 {
        let Self { scenery, content } = *self;
        let position = line.point(hit.w);
        let point = scenery.point(content, hit, position);
        let coverage = point.coverage();
        let mut through = Vec3::zeros();
        if point.material.is(Material::PANE) {
            let direction = normalize_or(line.per_w(), Vec3::z());
            let mut surface =
                scenery
                    .surfaces
                    .at(&scenery.world.shapes, content, position, direction, hit);
            surface.shading_normal = point.shading_normal(&surface);
            through = scenery
                .bsdf(&surface, &point, direction)
                .0
                .straight_through();
        }
        (through * coverage).add_scalar(1.0 - coverage)
    }
}
