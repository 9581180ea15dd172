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
use crate::math::{Vec3, largest_magnitude, normalize_or};
use crate::ray::{Ray, ShearedRay};
use crate::scene_view::{SceneView, Sight};
use crate::shading::{Filter, Medium};
use crate::shapes::{Content, Hit};
use crate::slice::{Slice, SliceMut};
use crate::trace::General;

/// The samples that are traced together. Each has a slot for every thread of the region.
#[repr(C)]
#[derive(Clone, Copy, Debug, DeviceLayout)]
pub struct Wave {
    pub region: Region,
    pub first_sample: u32,
}

impl Wave {
    /// The pixel and the sample of a slot, unless it only pads the region.
    #[inline(always)]
    fn locate(&self, slot: u32) -> Option<([u32; 2], u32)> {
        let (threads, [left, top]) = (self.region.threads(), self.region.corner);
        let [x, y] = self.region.place(slot % threads)?;
        Some(([left + x, top + y], self.first_sample + slot / threads))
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

/// Makes the primary ray of each slot.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct StartWave<'a> {
    pub camera: RayGenerator,
    pub stack: Stack<'a>,
    pub wave: Wave,
    pub rays: SliceMut<'a, Ray>,
}

impl Step for StartWave<'_> {
    #[inline(always)]
    fn run(&self, slot: u32) {
        let ray = match self.wave.locate(slot) {
            Some((pixel, sample)) => self.stack.ray(&self.camera, pixel, sample),
            None => Ray::zeroed(),
        };
        self.rays.set(slot, ray);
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
    /// At least 1.
    pub depth: u32,
    pub rays: Slice<'a, Ray>,
    pub hits: Slice<'a, Hit>,
    pub paths: Slice<'a, Path>,
    pub sums: SliceMut<'a, PathSum>,
    /// Those on solid glass fill it from the back, and the others from the front.
    pub indices: SliceMut<'a, u32>,
    /// As in [`OutputQueues`]. The first counts the front, and the last the back.
    pub counts: SliceMut<'a, u32>,
}

impl Step for SortPaths<'_> {
    #[inline(always)]
    fn run(&self, index: u32) {
        let (scene, hit) = (&self.tracer.scene, self.hits.get(index));
        if !hit.is_some() {
            let path = self.paths.get(index);
            let direction = normalize_or(self.rays.get(index).direction, Vec3::z());
            let found = self.tracer.escape(direction, &path, self.depth);
            let sum = PathSum {
                radiance: self.sums.get(path.slot).radiance + found,
                tally: 2 * (path.rays + 1) + 1,
            };
            self.sums.set(path.slot, sum);
        } else if scene.is(Content::Anything, &hit, Material::SOLID_GLASS) {
            let before = self.counts.fetch_add(OutputQueues::COUNTS - 1, 1);
            self.indices.set(self.indices.len() - 1 - before, index);
        } else {
            self.indices.set(self.counts.fetch_add(0, 1), index);
        }
    }
}

/// Which path of a queue each thread takes.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Order<'a> {
    /// What [`SortPaths`] wrote, or empty for the queue's own order.
    pub indices: Slice<'a, u32>,
    /// How many are at the front.
    pub front: u32,
}

impl Order<'_> {
    #[inline(always)]
    fn index(&self, thread: u32) -> u32 {
        let Self { indices, front } = self;
        match thread.checked_sub(*front) {
            _ if indices.is_empty() => thread,
            None => indices.get(thread),
            Some(beyond) => indices.get(indices.len() - 1 - beyond),
        }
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
    pub depth: u32,
    pub order: Order<'a>,
    pub rays: Slice<'a, Ray>,
    pub hits: Slice<'a, Hit>,
    /// Unused at depth 0.
    pub paths: Slice<'a, Path>,
    pub sums: SliceMut<'a, PathSum>,
    pub queues: OutputQueues<'a>,
}

impl<const FULL: bool> Step for Bounce<'_, FULL> {
    #[inline(always)]
    fn run(&self, thread: u32) {
        let (index, depth) = (self.order.index(thread), self.depth);
        let mut path = if depth == 0 {
            Path::new(index)
        } else {
            self.paths.get(index)
        };
        let slot = path.slot;
        let Some((pixel, sample)) = self.wave.locate(slot) else {
            return;
        };
        let (ray, hit) = (self.rays.get(index), self.hits.get(index));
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
            let tally = 2 * path.rays + u32::from(depth > 0 || hit.is_some());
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
        self.queues.paths.set(index, *path);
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
        for number in film.first_sample..film.end_sample {
            let PathSum { radiance, tally } =
                sums.get((number - film.first_sample) * film.region.threads() + thread);
            film.add(
                place,
                number,
                Sample {
                    radiance,
                    rays: tally / 2,
                    is_covered: tally % 2 == 1,
                },
            );
        }
    }
}
