//! Whitted ray tracing: direct light with shadows, mirror reflection and refraction.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::camera::Camera;
use crate::entry::Tracing;
use crate::film::Film;
use crate::math::{Vec3, dot, hash, largest_magnitude, normalize_or, reflect};
use crate::observer::{Observer, RayKind};
use crate::ray::{Line, Ray};
use crate::shading::{
    Filter, Light, PhongMaterial, Surface, Surfaces, fresnel, refract, transmittance,
};
use crate::shapes::Hit;
use crate::trace::{Closest, Traversal, Variant, World};
use crate::view::{Slots, View};

/// Adds Whitted samples to a film, one pixel per thread.
#[repr(C)]
pub struct Whitted<'a> {
    pub world: World<'a>,
    pub surfaces: Surfaces<'a>,
    pub materials: View<'a, PhongMaterial>,
    pub lights: View<'a, Light>,
    pub film: Film<'a>,
    /// Refracted rays that wait while the reflected one is followed: `depth - 1` rows of one per
    /// thread. Keeping them here leaves the kernel without a stack frame.
    pub waiting: Slots<'a, Branch>,
    pub threads: u32,
    pub camera: Camera,
    pub background: Vec3,
    pub ambient: Vec3,
    /// The most surface hits along a path.
    pub depth: u32,
    pub seed: u32,
    /// Whether every surface blocks shadow rays.
    pub opaque_shadows: bool,
    /// Whether to trace every ray that the Standard Procedural Databases count, however faint.
    pub exhaustive: bool,
}

/// A ray of a pixel's tree.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Branch {
    ray: Ray,
    /// Its share of the pixel.
    weight: Vec3,
    /// 1 for the eye ray.
    depth: u32,
}

/// A ray with less weight than this is not traced.
const FAINTEST: f32 = 1.0 / 4096.0;

impl Tracing for Whitted<'_> {
    fn world(&self) -> &World<'_> {
        &self.world
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let Some(place) = self.film.region.place(thread) else {
            return;
        };
        for sample in self.film.first_sample..self.film.end_sample {
            let ray = self
                .camera
                .ray(self.film.pixel(place), place_in_pixel(sample, self.seed));
            let mut tree = Tree {
                scene: self,
                observer,
                thread,
                waiting: 0,
                rays: 0,
                variant: PhantomData::<V>,
            };
            let radiance = tree.radiance(ray);
            self.film.add(place, sample, radiance, tree.rays);
        }
    }
}

/// The centre, then Roberts' R2 sequence, every prefix of which covers the pixel evenly.
#[inline(always)]
fn place_in_pixel(sample: u32, seed: u32) -> [f32; 2] {
    let index = if sample == 0 {
        0
    } else {
        sample.wrapping_add(hash(seed))
    };
    let coordinate =
        |step: u32| (index.wrapping_mul(step).wrapping_add(1 << 31) >> 8) as f32 / (1 << 24) as f32;
    [coordinate(0xc13f_a9a9), coordinate(0x91e1_0da6)]
}

/// The rays of one sample.
struct Tree<'a, V, O> {
    scene: &'a Whitted<'a>,
    observer: &'a mut O,
    thread: u32,
    waiting: u32,
    rays: u32,
    variant: PhantomData<V>,
}

impl<V: Variant, O: Observer> Tree<'_, V, O> {
    #[inline(always)]
    fn radiance(&mut self, eye_ray: Ray) -> Vec3 {
        let scene = self.scene;
        let mut branch = Branch {
            ray: eye_ray,
            weight: Vec3::repeat(1.0),
            depth: 1,
        };
        let mut kind = RayKind::Eye;
        let mut total = Vec3::zeros();
        loop {
            self.rays += 1;
            self.observer.ray(kind, &branch.ray);
            let line = Line::new(&branch.ray);
            let hit = Traversal::<V>::new(&scene.world, &line).search(&mut Closest, self.observer);
            self.observer.outcome(kind, &hit);

            let mut reflected = None;
            if hit.is_some() {
                let direction = normalize_or(branch.ray.direction, Vec3::z());
                let surface =
                    scene
                        .surfaces
                        .at(&scene.world.shapes, V::CONTENT, &line, direction, &hit);
                total += branch
                    .weight
                    .component_mul(&self.direct_light(&surface, direction));
                if branch.depth < scene.depth {
                    reflected = self.scatter(&branch, &surface, direction);
                }
            } else {
                total += branch.weight.component_mul(&scene.background);
            }

            (branch, kind) = match reflected {
                Some(reflected) => (reflected, RayKind::Reflection),
                None if self.waiting == 0 => return total,
                None => {
                    self.waiting -= 1;
                    (
                        scene
                            .waiting
                            .get(self.waiting * scene.threads + self.thread),
                        RayKind::Refraction,
                    )
                }
            };
        }
    }

    /// What the surface emits, and reflects of the ambient light and of each lamp.
    #[inline(always)]
    fn direct_light(&mut self, surface: &Surface, direction: Vec3) -> Vec3 {
        let scene = self.scene;
        let material = scene.materials.get(surface.material);
        let mut total = material.emission + material.diffuse.component_mul(&scene.ambient);
        for index in 0..scene.lights.len() {
            let light = scene.lights.get(index).illuminate(surface);
            let cosine = dot(light.direction, surface.shading_normal);
            if cosine > 0.0 {
                let mirror = reflect(direction, surface.shading_normal);
                // Loaded again so that it holds no registers during the last light's shadow ray.
                let response =
                    scene
                        .materials
                        .get(surface.material)
                        .response(light.direction, cosine, mirror);
                let unshadowed = response.component_mul(&light.irradiance);
                if scene.exhaustive || largest_magnitude(unshadowed) > 0.0 {
                    self.rays += 1;
                    let filter = MaterialFilter {
                        scene,
                        variant: self.variant,
                    };
                    let passed =
                        transmittance::<V>(&scene.world, &light.shadow_ray, &filter, self.observer);
                    total += unshadowed.component_mul(&passed);
                }
            }
        }
        total
    }

    /// Sets the refracted ray aside and returns the reflected one, where they are worth tracing.
    #[inline(always)]
    fn scatter(&mut self, branch: &Branch, surface: &Surface, direction: Vec3) -> Option<Branch> {
        let scene = self.scene;
        let material = scene.materials.get(surface.material);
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
        let ratio = if surface.is_entering || !is_clear {
            1.0 / material.ior
        } else {
            material.ior
        };
        let mirrored = material.fresnel * fresnel(-dot(direction, normal), ratio);
        let transmission = material.transmission * (1.0 - mirrored);
        let mut reflection = material.reflection.add_scalar(mirrored);

        let child = |origin, direction, share: Vec3| {
            let weight = branch.weight.component_mul(&share);
            (scene.exhaustive || largest_magnitude(weight) >= FAINTEST).then(|| Branch {
                ray: Ray::new(origin, direction),
                weight,
                depth: branch.depth + 1,
            })
        };
        if is_clear {
            match refract(direction, normal, ratio) {
                None => reflection += transmission,
                Some(bent) => {
                    if let Some(refracted) = child(surface.below(), bent, transmission) {
                        scene
                            .waiting
                            .set(self.waiting * scene.threads + self.thread, refracted);
                        self.waiting += 1;
                    }
                }
            }
        }
        child(surface.above(), reflect(direction, normal), reflection)
    }
}

/// Lets a material's transmission through.
struct MaterialFilter<'a, V> {
    scene: &'a Whitted<'a>,
    variant: PhantomData<V>,
}

impl<V: Variant> Filter for MaterialFilter<'_, V> {
    #[inline(always)]
    fn blocks_all(&self) -> bool {
        self.scene.opaque_shadows
    }

    #[inline(always)]
    fn passes(&self, hit: &Hit) -> Vec3 {
        let scene = self.scene;
        scene
            .materials
            .get(
                scene
                    .surfaces
                    .material(&scene.world.shapes, V::CONTENT, hit),
            )
            .transmission
    }
}
