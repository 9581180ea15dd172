//! Path tracing with next-event estimation, multiple importance sampling and Russian roulette.
//!
//! [`PathTracer`] holds all the physics. Two schedules call it and give the same bits: a loop over
//! each pixel's paths, and a wavefront that takes all paths one bounce further at a time.

mod megakernel;
mod sheer;
mod wavefront;

pub use megakernel::{BasicMegakernel, FullMegakernel, InstancedMegakernel, Megakernel};
pub use wavefront::{
    AddFilteredLight, AddLight, BasicBounce, Bounce, FinishWave, FullBounce, Order, OutputQueues,
    PassGaps, PathSum, ShadowWorkItem, SortPaths, StartPaths, Wave,
};

use bytemuck::{Pod, Zeroable};

use crate::aggregate::{Aggregate, Intersection};
use crate::camera::{RayGenerator, Stack};
use crate::lights::{Illumination, Lights, power_heuristic};
use crate::material::{LayeredBsdf, Lookup, Material, Slots};
use crate::math::{Basis, Vec3, largest_magnitude, length, normalize_or};
use crate::ray::Ray;
use crate::sampling::Sampler;
use crate::scene_view::SceneView;
use crate::shading::{Medium, Surface};
use crate::shapes::Content;

/// A scene and the settings for tracing paths through it.
#[repr(C)]
#[derive(Clone, Copy, DeviceLayout)]
pub struct PathTracer<'a, A = SceneView<'a>> {
    pub scene: A,
    pub lights: Lights<'a>,
    pub camera: RayGenerator,
    pub stack: Stack<'a>,
    /// The most surfaces that scatter along a path.
    pub max_depth: u32,
    /// The most rays along a path: one more than `depth` if a ray can find light.
    pub segments: u32,
    /// A path of less weight than this survives only in proportion.
    pub roulette_weight: f32,
    /// The most that indirect light adds to a sample at a time.
    pub brightest: f32,
}

/// What a path carries from one surface to the next.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct Path {
    /// Its share of the sample.
    weight: Vec3,
    /// That of its direction per steradian, or 0 if sampling a light could not have given it.
    density: f32,
    /// The factor in `weight` that leaving the present medium will undo.
    squeeze: f32,
    /// The sum of the `t` of its rays, along which its cone widens.
    travelled: f32,
    rays: u16,
    /// For a wavefront: the number of its latest ray, and its place in the wave.
    depth: u16,
    slot: u32,
}

impl Path {
    #[inline(always)]
    fn new(slot: u32) -> Self {
        Self {
            weight: Vec3::repeat(1.0),
            density: 0.0,
            squeeze: 1.0,
            travelled: 0.0,
            rays: 0,
            depth: 0,
            slot,
        }
    }
}

/// What a path also carries in a scene with panes or absorbing media, which no wavefront traces.
#[derive(Clone, Copy)]
struct Passage {
    /// How far it has come through panes since it last turned.
    straight: f32,
    medium: Medium,
}

impl Passage {
    const START: Self = Self {
        straight: 0.0,
        medium: Medium::CLEAR,
    };
}

/// A shadow ray, and the light that a sample gains if nothing blocks it.
#[derive(Clone, Copy)]
struct Connection {
    ray: Ray,
    light: Vec3,
    /// Whether its light has no size, so that no other ray can find it.
    is_punctual: bool,
    medium: Medium,
}

/// Takes the rays that leave a surface.
trait Outlet {
    fn connect(&mut self, connection: Connection);

    fn extend(&mut self, ray: Ray, path: &Path, is_transmitted: bool);
}

/// The ray number `depth` of a path, and where it ended.
struct Arrival {
    ray: Ray,
    at: Intersection,
    depth: u32,
    sample: u32,
    sampler: Sampler,
}

impl Arrival {
    /// Each surface has four draws of its own.
    #[inline(always)]
    fn draw(&self, number: u32) -> u32 {
        RayGenerator::DRAWS + 4 * self.depth + number
    }

    /// Further draws, far from those of any surface.
    #[inline(always)]
    fn spare_square(&self, number: u32) -> [f32; 2] {
        self.sampler.square((1 << 16) + self.draw(number))
    }
}

impl<A: Aggregate> PathTracer<'_, A> {
    /// Takes a path past one arrival, and returns the light that it found there.
    #[inline(always)]
    fn arrive<const FULL: bool, const COMPENSATES: bool>(
        &self,
        content: Content,
        arrival: &Arrival,
        (path, passage): (&mut Path, &mut Passage),
        outlet: &mut impl Outlet,
    ) -> Vec3 {
        let Arrival { ray, at, depth, .. } = arrival;
        let (hit, shared) = (&at.hit, self.scene.shared());
        path.rays += 1;
        let direction = normalize_or(ray.direction, Vec3::z());
        if !hit.is_some() {
            if *depth == 0 && self.camera.has_backdrop {
                return self.camera.backdrop;
            }
            return self.escape(direction, path, *depth);
        }
        let mut lookup = Lookup::NONE;
        if FULL {
            path.travelled += hit.w;
            let width = self.camera.footprint(arrival.sample, path.travelled);
            lookup = Lookup::filtered(Slots::ALL.without(Slots::ALPHA), width);
        }
        let (surface, point) = self
            .scene
            .surface_along(content, (ray, at), direction, lookup);
        if FULL && shared.flags & Material::ABSORBING != 0 {
            passage.medium = passage.medium.before(&surface, &point.material);
            let distance = (hit.w - ray.near) * length(ray.direction);
            let left = (passage.medium).transmittance(&shared.appearance.materials, distance);
            path.weight = path.weight.component_mul(&left);
        }
        if FULL && point.material.is(Material::UNLIT) {
            return self.limit(path.weight.component_mul(&point.base_color()), *depth);
        }
        let mut found = Vec3::zeros();
        if largest_magnitude(point.material.emission) > 0.0 {
            let origin = ray.origin - direction * passage.straight;
            let rival = self.lights.pmf.emitters
                * point.material.emitter_density
                * self.scene.emitter_spread(content, at, &surface, origin);
            let weight = path.weight * power_heuristic(path.density, rival);
            found = self.limit(
                weight.component_mul(&point.emission(surface.is_entering)),
                *depth,
            );
        }
        if *depth < self.max_depth {
            let (bsdf, basis) = shared.bsdf::<FULL, COMPENSATES>(&surface, &point, direction);
            let vertex = Vertex {
                surface,
                bsdf,
                basis,
                media: [
                    passage.medium,
                    passage.medium.beyond(&surface, &point.material),
                ],
            };
            if bsdf.spreads_light() {
                self.connect::<FULL>(content, arrival, &vertex, path, outlet);
            }
            if depth + 1 < self.segments {
                self.extend(arrival, &vertex, (path, passage), outlet);
            }
        }
        found
    }

    /// The light that a path finds if its ray number `depth` hits nothing.
    #[inline(always)]
    fn escape(&self, direction: Vec3, path: &Path, depth: u32) -> Vec3 {
        let radiance = self.lights.beyond(direction, path.density);
        self.limit(path.weight.component_mul(&radiance), depth)
    }

    /// Next-event estimation: a shadow ray to one light.
    #[inline(always)]
    fn connect<const FULL: bool>(
        &self,
        content: Content,
        arrival: &Arrival,
        Vertex {
            surface,
            bsdf,
            basis,
            media,
        }: &Vertex,
        path: &mut Path,
        outlet: &mut impl Outlet,
    ) {
        let (choice, place) = (
            arrival.sampler.bits(arrival.draw(0)),
            arrival.sampler.bits(arrival.draw(1)),
        );
        let Illumination {
            direction,
            irradiance,
            density,
            mut shadow_ray,
        } = self
            .lights
            .sample::<FULL>(&self.scene, content, surface, choice, place);
        let local = basis.to_local(direction);
        let response = bsdf.respond(local);
        let light = (response.value * power_heuristic(density, response.density))
            .component_mul(&irradiance)
            .component_mul(&path.weight);
        if largest_magnitude(light) > 0.0 {
            let is_transmitted = bsdf.transmits(local);
            if is_transmitted {
                let below = surface.below();
                if shadow_ray.far < f32::INFINITY {
                    shadow_ray.direction += shadow_ray.origin - below;
                }
                shadow_ray.origin = below;
            }
            path.rays += 1;
            outlet.connect(Connection {
                ray: shadow_ray,
                light: self.limit(light, arrival.depth + 1),
                is_punctual: density == 0.0,
                medium: if is_transmitted { media[1] } else { media[0] },
            });
        }
    }

    #[inline(always)]
    fn extend(
        &self,
        arrival: &Arrival,
        Vertex {
            surface,
            bsdf,
            basis,
            media,
        }: &Vertex,
        (path, passage): (&mut Path, &mut Passage),
        outlet: &mut impl Outlet,
    ) {
        let [choice, luck] = arrival.sampler.square(arrival.draw(2));
        let scattered = bsdf.sample(
            choice,
            arrival.sampler.square(arrival.draw(3)),
            #[inline(always)]
            |number| arrival.spare_square(number),
        );
        let Some(scattered) = scattered else {
            return;
        };
        path.weight = path.weight.component_mul(&scattered.weight);
        path.squeeze *= scattered.squeeze;
        // The first bounce carries too much of the picture to gamble with, however dark the surface.
        let stake = if arrival.depth == 0 {
            f32::MIN_POSITIVE
        } else {
            self.roulette_weight * path.squeeze
        };
        let weight = largest_magnitude(path.weight);
        if weight <= luck * stake {
            return;
        }
        if weight < stake {
            path.weight *= stake / weight;
        }
        let is_transmitted = bsdf.transmits(scattered.direction);
        if is_transmitted && bsdf.is_pane() {
            // Shadow rays pass through too, so the light beyond still has its rival.
            passage.straight += arrival.at.hit.w;
        } else {
            (path.density, passage.straight) = (scattered.density, 0.0);
        }
        // A rough lobe about a smooth normal reaches into the shape. Such a ray meets the shape at
        // once and scatters again, so that light neither leaks nor is lost.
        let origin = if is_transmitted {
            passage.medium = media[1];
            surface.below()
        } else {
            surface.above()
        };
        outlet.extend(
            Ray::new(origin, basis.to_scene(scattered.direction)),
            path,
            is_transmitted,
        );
    }

    /// Dims light that has been scattered more than once to `brightest`.
    #[inline(always)]
    fn limit(&self, light: Vec3, scatterings: u32) -> Vec3 {
        let most = largest_magnitude(light);
        if scatterings > 1 && most > self.brightest {
            light * (self.brightest / most)
        } else {
            light
        }
    }
}

/// A surface that scatters a path.
struct Vertex {
    surface: Surface,
    bsdf: LayeredBsdf,
    basis: Basis,
    /// On the path's side, and on the far side.
    media: [Medium; 2],
}
