//! The steps of a wavefront. Between them, the ray query kernels trace dense queues of rays with
//! few registers and full warps. A queue's order varies from run to run, but no result depends on it.

use bytemuck::{Pod, Zeroable};

use super::sheer::Sheer;
use super::{Arrival, Connection, Outlet, Passage, Path, PathTracer};
use crate::aggregate::{Aggregate, Intersection};
use crate::camera::{RayGenerator, Stack};
use crate::entry::Step;
use crate::film::{FilmSlice, Region, Sample};
use crate::material::Material;
use crate::math::{Vec3, largest_magnitude, normalize_or, opaque};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::{SceneView, Sight};
use crate::shading::{Filter, Medium};
use crate::shapes::{Content, Hit};
use crate::slice::{Slice, SliceMut};
use crate::trace::General;

/// The samples of a region that are traced together.
///
/// Each has a slot, and those of one pixel are neighbours. So a warp's paths start alike, and stay alike for as
/// long as they meet smooth surfaces.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Wave {
    pub region: Region,
    pub first_sample: u32,
    pub samples: u32,
}

impl Wave {
    pub fn of(film: &FilmSlice) -> Self {
        Self {
            region: film.region,
            first_sample: film.first_sample,
            samples: film.end_sample - film.first_sample,
        }
    }

    pub fn slots(&self) -> u32 {
        self.region.threads() * self.samples
    }

    /// The pixel and the sample of a slot, unless it only pads the region.
    #[inline(always)]
    fn locate(&self, slot: u32) -> Option<([u32; 2], u32)> {
        let (samples, [left, top]) = (self.samples.max(1), self.region.corner);
        let [x, y] = self.region.place(slot / samples)?;
        Some(([left + x, top + y], self.first_sample + slot % samples))
    }
}

/// What one slot's path has found so far.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct PathSum {
    radiance: Vec3,
    /// Twice the rays, plus 1 if the primary ray hit something.
    tally: u32,
}

/// The light that a slot gains if a shadow ray is not blocked.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable, DeviceLayout)]
pub struct ShadowWorkItem {
    light: Vec3,
    /// Twice the slot, plus 1 if the light has no size.
    target: u32,
}

/// Makes the primary rays of some slots.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct StartPaths<'a> {
    pub camera: RayGenerator,
    pub stack: Stack<'a>,
    pub wave: Wave,
    pub first_slot: u32,
    pub rays: SliceMut<'a, Ray>,
}

impl Step for StartPaths<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let ray = match self.wave.locate(self.first_slot + index) {
            Some((pixel, sample)) => self.stack.ray(&self.camera, pixel, sample),
            None => Ray::zeroed(),
        };
        self.rays.set(index, ray);
    }
}

/// Traces again each ray whose closest hit is on a hidden back, or may be in a hole. So the query kernels need
/// not know of sides or materials.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct PassGaps<'a> {
    pub scene: SceneView<'a>,
    pub culls: bool,
    pub rays: Slice<'a, Ray>,
    pub hits: SliceMut<'a, Hit>,
}

impl Step for PassGaps<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let (scene, hit) = (&self.scene, self.hits.get(index));
        let sheared = || ShearedRay::new(&self.rays.get(index));
        let may_pass = hit.is_some()
            && (scene.is(
                Content::Anything,
                &hit,
                Material::MASKED | Material::BLENDED,
            ) || scene.is_hidden(Content::Anything, &hit, self.culls, || sheared().per_w()));
        if !may_pass {
            return;
        }
        let sheared = sheared();
        let hit = scene.first_hit::<General, true>(&sheared, Sight::culling(self.culls), &mut ());
        let w = sheared.t(hit.w);
        self.hits.set(index, Hit { w, ..hit });
    }
}

/// Ends the bounced paths that hit nothing, and lists the others by what they hit. Otherwise nearly every warp of
/// a [`Bounce`] would run the code for the sky, for glass and for the rest, each with few lanes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct SortPaths<'a> {
    pub tracer: PathTracer<'a>,
    pub rays: Slice<'a, Ray>,
    pub hits: Slice<'a, Hit>,
    pub paths: Slice<'a, Path>,
    pub sums: SliceMut<'a, PathSum>,
    /// Those of an [`Order`]. The counts are zero at the start.
    pub indices: SliceMut<'a, u32>,
    pub counts: SliceMut<'a, u32>,
}

impl Step for SortPaths<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let (scene, hit) = (&self.tracer.scene, self.hits.get(index));
        if !hit.is_some() {
            let path = self.paths.get(index);
            let direction = normalize_or(self.rays.get(index).direction, Vec3::z());
            let found = self.tracer.escape(direction, &path, path.depth.into());
            let sum = PathSum {
                radiance: self.sums.get(path.slot).radiance + found,
                tally: 2 * (u32::from(path.rays) + 1) + 1,
            };
            self.sums.set(path.slot, sum);
            return;
        }
        let (group, is_glass) = (
            index / Order::GROUP,
            scene.is(Content::Anything, &hit, Material::SOLID_GLASS),
        );
        let before = self.counts.count_either(group * Order::COUNTS, is_glass);
        let place = if is_glass {
            Order::GROUP - 1 - before
        } else {
            before
        };
        self.indices.set(group * Order::GROUP + place, index);
    }
}

/// Which path of a queue each thread takes.
///
/// Each group of paths is sorted by itself, so that its threads wait only for each other to count, and its paths stay
/// close in memory.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Order<'a> {
    /// Paths on solid glass fill their group from the back, and the others from the front. It is empty for the
    /// queue's own order.
    pub indices: Slice<'a, u32>,
    /// How many are at the front of each group, and at its back.
    pub counts: Slice<'a, u32>,
}

impl Order<'_> {
    pub const GROUP: u32 = 4096;
    /// So many counts for each group give it a cache line of its own.
    pub const COUNTS: u32 = 32;

    #[inline(always)]
    fn index(&self, thread: u32) -> Option<u32> {
        if self.indices.is_empty() {
            return Some(thread);
        }
        let (first, place) = (thread / Self::GROUP * Self::COUNTS, thread % Self::GROUP);
        let (front, back) = (self.counts.get(first), self.counts.get(first + 1));
        let index = opaque(self.indices.get(thread));
        ((place < front) | (place + back >= Self::GROUP)).then_some(index)
    }
}

/// The queues that a [`Bounce`] fills.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct OutputQueues<'a> {
    pub rays: SliceMut<'a, Ray>,
    pub paths: SliceMut<'a, Path>,
    pub shadow_rays: SliceMut<'a, Ray>,
    pub shadow_items: SliceMut<'a, ShadowWorkItem>,
    /// Zero at the start. The first counts the paths, and the last the shadow rays.
    pub counts: SliceMut<'a, u32>,
}

impl OutputQueues<'_> {
    /// So many counts keep the two that are used on different cache lines.
    pub const COUNTS: u32 = 64;
}

pub type BasicBounce<'a> = Bounce<'a, false>;
/// Adds textures, layers and unlit materials.
pub type FullBounce<'a> = Bounce<'a, true>;

/// Takes each path of a queue past the end of its latest ray.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Bounce<'a, const FULL: bool> {
    pub tracer: PathTracer<'a>,
    pub wave: Wave,
    pub order: Order<'a>,
    pub rays: Slice<'a, Ray>,
    pub hits: Slice<'a, Hit>,
    /// It is empty if the rays are primary, and then they are those of the slots from `first_slot` on.
    pub paths: Slice<'a, Path>,
    pub first_slot: u32,
    pub sums: SliceMut<'a, PathSum>,
    pub queues: OutputQueues<'a>,
}

impl<const FULL: bool> Step for Bounce<'_, FULL> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let Some(index) = self.order.index(thread) else {
            return;
        };
        let mut path = if self.paths.is_empty() {
            Path::new(self.first_slot + index)
        } else {
            self.paths.get(index)
        };
        let (ray, hit) = (self.rays.get(index), self.hits.get(index));
        let (slot, depth) = (path.slot, u32::from(path.depth));
        // Returning here would make the loads above wait for each other, and a slot that only pads hits nothing.
        let (pixel, sample) = self.wave.locate(slot).unwrap_or_default();
        let arrival = Arrival {
            ray,
            at: Intersection::along(&ray, hit),
            depth,
            sample,
            sampler: self.tracer.camera.sampler(pixel, sample),
        };
        let mut queues = Queues {
            queues: &self.queues,
            slot,
            goes_on: false,
        };
        let mut passage = Passage::START;
        let state = (&mut path, &mut passage);
        let found =
            (self.tracer).arrive::<FULL, true>(Content::Anything, &arrival, state, &mut queues);
        if depth == 0 || !queues.goes_on || largest_magnitude(found) > 0.0 {
            let before = if depth == 0 {
                Vec3::zeros()
            } else {
                self.sums.get(slot).radiance
            };
            let tally = 2 * u32::from(path.rays) + u32::from(depth > 0 || hit.is_some());
            self.sums.set(
                slot,
                PathSum {
                    radiance: before + found,
                    tally,
                },
            );
        }
    }
}

struct Queues<'a> {
    queues: &'a OutputQueues<'a>,
    slot: u32,
    goes_on: bool,
}

impl Outlet for Queues<'_> {
    #[inline(always)]
    fn connect(
        &mut self,
        Connection {
            ray,
            light,
            is_punctual,
            ..
        }: Connection,
    ) {
        let index = self.queues.counts.fetch_add(OutputQueues::COUNTS - 1, 1);
        self.queues.shadow_rays.set(index, ray);
        self.queues.shadow_items.set(
            index,
            ShadowWorkItem {
                light,
                target: 2 * self.slot + u32::from(is_punctual),
            },
        );
    }

    #[inline(always)]
    fn extend(&mut self, ray: Ray, path: &Path, _is_transmitted: bool) {
        let index = self.queues.counts.fetch_add(0, 1);
        self.queues.rays.set(index, ray);
        let depth = path.depth + 1;
        self.queues.paths.set(index, Path { depth, ..*path });
        self.goes_on = true;
    }
}

/// Adds the direct light of each unoccluded shadow ray to its path.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct AddLight<'a> {
    pub occluded: Slice<'a, u8>,
    pub shadow_items: Slice<'a, ShadowWorkItem>,
    pub sums: SliceMut<'a, PathSum>,
}

impl ShadowWorkItem {
    /// Adds the share of its light that has `passed`.
    #[inline(always)]
    fn add_to(&self, sums: &SliceMut<PathSum>, passed: Vec3) {
        let sum = sums.get(self.target / 2);
        let radiance = sum.radiance + self.light.component_mul(&passed);
        sums.set(self.target / 2, PathSum { radiance, ..sum });
    }
}

impl Step for AddLight<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        if self.occluded.get(index) == 0 {
            self.shadow_items
                .get(index)
                .add_to(&self.sums, Vec3::repeat(1.0));
        }
    }
}

/// The same where light may pass holes or solid glass. A ray whose closest hit is not opaque is traced again.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct AddFilteredLight<'a> {
    pub scene: SceneView<'a>,
    pub shadow_rays: Slice<'a, Ray>,
    pub hits: Slice<'a, Hit>,
    pub shadow_items: Slice<'a, ShadowWorkItem>,
    pub sums: SliceMut<'a, PathSum>,
}

impl Step for AddFilteredLight<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let (scene, item, hit) = (
            &self.scene,
            self.shadow_items.get(index),
            self.hits.get(index),
        );
        let filter = Sheer::<true, _>::new(scene, Content::Anything, item.target % 2 == 1);
        let mut passed = Vec3::repeat(1.0);
        if hit.is_some() {
            if filter.is_opaque(scene, &hit) {
                return;
            }
            let ray = (&self.shadow_rays.get(index), Medium::CLEAR);
            passed = scene.transmittance::<General>(ray, &filter, &mut ());
        }
        if largest_magnitude(passed) > 0.0 {
            item.add_to(&self.sums, passed);
        }
    }
}

/// Adds a finished wave to the film, one pixel per thread.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct FinishWave<'a> {
    pub sums: Slice<'a, PathSum>,
    pub film: FilmSlice<'a>,
}

impl Step for FinishWave<'_> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let Self { sums, film } = self;
        let Some(place) = film.region.place(thread) else {
            return;
        };
        let count = film.end_sample - film.first_sample;
        let samples = (0..count).map(|sample| {
            let PathSum { radiance, tally } = sums.get(thread * count + sample);
            Sample {
                radiance,
                rays: tally / 2,
                is_covered: tally % 2 == 1,
            }
        });
        film.add_all(place, film.first_sample, samples);
    }
}
