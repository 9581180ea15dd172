//! Whitted ray tracing: direct light with shadows, mirror reflection and refraction, and on
//! request ambient occlusion.

mod direct;

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::aggregate::Aggregate;
use crate::camera::RayGenerator;
use crate::entry::Tracing;
use crate::film::{FilmSlice, Sample};
use crate::instance::InstancedScene;
use crate::lights::Lights;
use crate::material::{Lookup, Slots};
use crate::math::{Vec3, dot, largest_magnitude, length, normalize_or, reflect};
use crate::observer::{Observer, RayKind};
use crate::ray::Ray;
use crate::sampling::Sampler;
use crate::scene_view::{SceneView, Sight};
use crate::shading::{Medium, PhongMaterial, Surface, fresnel, refract};
use crate::slice::{Slice, SliceMut};
use crate::trace::Variant;

/// For scenes that need nothing of [`RichWhitted`]. It takes far fewer registers.
pub type PlainWhitted<'a> = Whitted<'a, false, false>;
/// Adds vertex colours, holes, hidden backs, spots, lights with a size, a lens and occlusion.
pub type RichWhitted<'a> = Whitted<'a, true, false>;
/// Adds all of [`Material::FULL`](crate::material::Material::FULL) to that.
pub type FullWhitted<'a> = Whitted<'a, true, true>;
pub type InstancedWhitted<'a> = Whitted<'a, true, true, InstancedScene<'a>>;

/// Adds Whitted samples to a film, one pixel per thread.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Whitted<'a, const RICH: bool, const FULL: bool, A = SceneView<'a>> {
    pub scene: A,
    pub materials: Slice<'a, PhongMaterial>,
    pub lights: Lights<'a>,
    pub film: FilmSlice<'a>,
    /// Refracted rays that wait while the reflected one is followed: `depth - 1` rows of one per
    /// thread. Keeping them here leaves the kernel without a stack frame.
    pub waiting: SliceMut<'a, Branch>,
    pub threads: u32,
    pub camera: RayGenerator,
    pub ambient: Vec3,
    /// How far away a shape still shuts out ambient light; 0 for no occlusion.
    pub occlusion_range: f32,
    /// The most surface hits along a path.
    pub depth: u32,
    /// Whether the sky's image takes the place of `ambient` where that is occluded.
    pub is_sky_ambient: bool,
    /// Whether every surface blocks shadow rays.
    pub opaque_shadows: bool,
    /// Whether to trace every ray that the Standard Procedural Databases count, however faint.
    pub exhaustive: bool,
}

/// A ray of a pixel's tree.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Branch {
    origin: Vec3,
    /// The sum of the `t` of the rays before it, along which its cone widens.
    travelled: f32,
    direction: Vec3,
    medium: Medium,
    /// Its share of the pixel.
    weight: Vec3,
    /// 1 for the primary ray.
    depth: u32,
}

/// A ray with less weight than this is not traced.
const FAINTEST: f32 = 1.0 / 4096.0;

impl<const RICH: bool, const FULL: bool, A: Aggregate> Tracing for Whitted<'_, RICH, FULL, A> {
    fn suits<V: Variant>(&self) -> bool {
        self.scene.suits::<V>()
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let Some(place) = self.film.region.place(thread) else {
            return;
        };
        for number in self.film.first_sample..self.film.end_sample {
            let (camera, pixel) = (&self.camera, self.film.pixel(place));
            let ray = if RICH {
                camera.ray(pixel, number)
            } else {
                camera.projection.ray(pixel, camera.regular_place(number))
            };
            let mut tree = Tree {
                whitted: self,
                observer,
                sample: number,
                sampler: camera.sampler(pixel, number),
                draws: RayGenerator::DRAWS,
                thread,
                waiting: 0,
                rays: 0,
                variant: PhantomData::<V>,
            };
            self.film.add(place, number, tree.follow(ray));
        }
    }
}

impl<const RICH: bool, const FULL: bool, A> Whitted<'_, RICH, FULL, A> {
    #[inline(always)]
    fn material(&self, surface: &Surface, varied: &PhongMaterial) -> PhongMaterial {
        if RICH {
            *varied
        } else {
            self.materials.get(surface.material)
        }
    }

    /// What a ray that hits nothing sees. A sun shows only in highlights, as other lamps do.
    #[inline(always)]
    fn background(&self, branch: &Branch) -> Vec3 {
        if branch.depth == 1 && self.camera.has_backdrop {
            self.camera.backdrop
        } else if RICH {
            self.lights
                .environment
                .radiance(normalize_or(branch.direction, Vec3::z()))
        } else {
            self.lights.environment.color
        }
    }
}

/// The rays of one sample.
struct Tree<'a, V, O, const RICH: bool, const FULL: bool, A> {
    whitted: &'a Whitted<'a, RICH, FULL, A>,
    observer: &'a mut O,
    sample: u32,
    sampler: Sampler,
    draws: u32,
    thread: u32,
    waiting: u32,
    rays: u32,
    variant: PhantomData<V>,
}

impl<V: Variant, O: Observer, const RICH: bool, const FULL: bool, A: Aggregate>
    Tree<'_, V, O, RICH, FULL, A>
{
    #[inline(always)]
    fn follow(&mut self, mut ray: Ray) -> Sample {
        let (whitted, scene) = (self.whitted, &self.whitted.scene);
        let appearance = &scene.shared().appearance;
        let mut branch = Branch {
            origin: ray.origin,
            travelled: 0.0,
            direction: ray.direction,
            medium: Medium::CLEAR,
            weight: Vec3::repeat(1.0),
            depth: 1,
        };
        let mut kind = RayKind::Primary;
        let mut total = Vec3::zeros();
        loop {
            self.rays += 1;
            let sight = RICH.then_some(Sight::culling(whitted.camera.culls && branch.depth == 1));
            let at = scene.intersect::<V, FULL>((kind, &ray), sight, self.observer);
            let hit = at.hit;

            let mut reflected = None;
            if hit.is_some() {
                let direction = normalize_or(ray.direction, Vec3::z());
                let (mut varied, mut beyond) = (PhongMaterial::zeroed(), Medium::CLEAR);
                let surface = if RICH {
                    let (t, mut lookup) = (hit.w, Lookup::NONE);
                    if FULL {
                        branch.travelled += t;
                        let width = whitted.camera.footprint(self.sample, branch.travelled);
                        lookup = Lookup::filtered(Slots::ALL.without(Slots::ALPHA), width);
                    }
                    let (surface, point) = scene.surface_on(V::CONTENT, &at, direction, lookup);
                    varied = whitted.materials.get(surface.material).varied(&point);
                    varied.emission = point.emission(surface.is_entering);
                    if FULL {
                        let cosine = dot(direction, surface.shading_normal).abs();
                        varied = varied.layered(&point, cosine, &appearance.albedos);
                        branch.medium = branch.medium.before(&surface, &point.material);
                        beyond = branch.medium.beyond(&surface, &point.material);
                        let distance = (t - ray.near) * length(ray.direction);
                        let left = (branch.medium).transmittance(&appearance.materials, distance);
                        branch.weight.component_mul_assign(&left);
                    }
                    surface
                } else {
                    (scene.shared()).bare_surface(V::CONTENT, at.position, direction, &hit)
                };
                let direct = self.direct_light(&surface, &varied, direction, branch.medium);
                total += branch.weight.component_mul(&direct);
                if branch.depth < whitted.depth {
                    reflected = self.scatter(
                        &branch,
                        &surface,
                        &whitted.material(&surface, &varied),
                        direction,
                        beyond,
                    );
                }
            } else {
                total += branch.weight.component_mul(&whitted.background(&branch));
            }

            (branch, kind) = match reflected {
                Some(reflected) => (reflected, RayKind::Reflection),
                None if self.waiting == 0 => {
                    let is_covered = branch.depth > 1 || hit.is_some();
                    return Sample {
                        radiance: total,
                        rays: self.rays,
                        is_covered,
                    };
                }
                None => {
                    self.waiting -= 1;
                    (
                        whitted
                            .waiting
                            .get(self.waiting * whitted.threads + self.thread),
                        RayKind::Refraction,
                    )
                }
            };
            ray = Ray::new(branch.origin, branch.direction);
        }
    }

    /// Sets the refracted ray aside and returns the reflected one, where they are worth tracing. The
    /// refracted one goes into the medium `beyond`.
    #[inline(always)]
    fn scatter(
        &mut self,
        branch: &Branch,
        surface: &Surface,
        material: &PhongMaterial,
        direction: Vec3,
        beyond: Medium,
    ) -> Option<Branch> {
        let whitted = self.whitted;
        let is_clear = largest_magnitude(material.transmission) > 0.0;
        if !is_clear && largest_magnitude(material.reflection) == 0.0 && material.fresnel == 0.0 {
            return None;
        }
        // At a silhouette the smooth normal can face away from the ray.
        let is_smooth_usable = dot(direction, surface.shading_normal) < 0.0;
        let normal = if is_smooth_usable {
            surface.shading_normal
        } else {
            surface.normal
        };
        let ratio = if surface.is_entering || !is_clear || material.thin != 0 {
            1.0 / material.ior
        } else {
            material.ior
        };
        let mirrored = material.fresnel * fresnel(-dot(direction, normal), ratio);
        let transmission = material.transmission * (1.0 - mirrored);
        let mut reflection = material.reflection.add_scalar(mirrored);

        let child = |origin, direction, medium, share: Vec3| {
            let weight = branch.weight.component_mul(&share);
            (whitted.exhaustive || largest_magnitude(weight) >= FAINTEST).then(|| Branch {
                origin,
                travelled: if FULL { branch.travelled } else { 0.0 },
                direction,
                medium: if FULL { medium } else { Medium::CLEAR },
                weight,
                depth: branch.depth + 1,
            })
        };
        if is_clear {
            match refract(
                direction,
                normal,
                if material.thin == 0 { ratio } else { 1.0 },
            ) {
                None => reflection += transmission,
                Some(bent) => {
                    if let Some(refracted) = child(surface.below(), bent, beyond, transmission) {
                        whitted
                            .waiting
                            .set(self.waiting * whitted.threads + self.thread, refracted);
                        self.waiting += 1;
                    }
                }
            }
        }
        child(
            surface.above(),
            reflect(direction, normal),
            branch.medium,
            reflection,
        )
    }
}
