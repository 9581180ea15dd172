//! Driving the wavefront: queues of rays pass between the query kernels and the shading steps.

use std::sync::Arc;

use gridray_kernels::entry::{Kernel, Persistent};
use gridray_kernels::film::FilmSlice;
use gridray_kernels::integrators::path::{
    AddFilteredLight, AddLight, Bounce, FinishWave, Order, OutputQueues, PassGaps, Path, PathSum,
    PathTracer, ShadowWorkItem, SortPaths, StartWave, Wave,
};
use gridray_kernels::material::Material;
use gridray_kernels::query::packed::Query;
use gridray_kernels::ray::Ray;
use gridray_kernels::shapes::Hit;
use gridray_kernels::slice::{Slice, SliceMut};
use gridray_kernels::trace::Accel;

use crate::device::{Buffer, Device, DeviceError, Stream};

/// Sorting costs a launch and a wait, which fewer than one in so many of a wave's paths do not repay.
const FEWEST_SORTED: u32 = 64;

/// The queues of one wave. Each has room for all its slots.
pub struct Wavefront {
    device: Arc<dyn Device>,
    /// Shadow rays go here, and so fill the GPU while the next segment's longest rays end.
    beside: Box<dyn Stream>,
    /// Whether the frame has both solid glass and lights without a size.
    pub lights_through_glass: bool,
    /// Whether it has solid glass or a sky, which make neighbouring paths run different code.
    pub sorts_paths: bool,
    /// Those that are traced now, and those that follow.
    rays: [Buffer<Ray>; 2],
    paths: [Buffer<Path>; 2],
    hits: Buffer<Hit>,
    order: Buffer<u32>,
    shadow_rays: Buffer<Ray>,
    shadow_items: Buffer<ShadowWorkItem>,
    occluded: Buffer<u8>,
    sums: Buffer<PathSum>,
    counts: Buffer<u32>,
    /// For the persistent kernels of paths, and of shadow rays.
    taken: [Buffer<u32>; 2],
}

impl Wavefront {
    pub fn new(device: &Arc<dyn Device>) -> Result<Self, DeviceError> {
        Ok(Self {
            device: Arc::clone(device),
            beside: device.new_stream()?,
            lights_through_glass: false,
            sorts_paths: false,
            rays: [Buffer::empty(device), Buffer::empty(device)],
            paths: [Buffer::empty(device), Buffer::empty(device)],
            hits: Buffer::empty(device),
            order: Buffer::empty(device),
            shadow_rays: Buffer::empty(device),
            shadow_items: Buffer::empty(device),
            occluded: Buffer::empty(device),
            sums: Buffer::empty(device),
            counts: Buffer::empty(device),
            taken: [Buffer::empty(device), Buffer::empty(device)],
        })
    }

    /// Makes room for a wave of so many slots.
    pub fn reserve(&mut self, slots: u32) -> Result<(), DeviceError> {
        self.rays
            .iter_mut()
            .try_for_each(|rays| rays.prepare(slots))?;
        self.paths
            .iter_mut()
            .try_for_each(|paths| paths.prepare(slots))?;
        self.hits.prepare(slots)?;
        self.order.prepare(slots)?;
        self.shadow_rays.prepare(slots)?;
        self.shadow_items.prepare(slots)?;
        self.occluded.prepare(slots)?;
        self.sums.prepare(slots)?;
        self.counts.prepare(OutputQueues::COUNTS)?;
        self.taken.iter_mut().try_for_each(|taken| taken.prepare(1))
    }

    /// Launches each kernel without threads, so that loading it is no part of a wave's time.
    pub fn load_kernels(
        &mut self,
        tracer: &PathTracer,
        film: FilmSlice,
    ) -> Result<(), DeviceError> {
        self.trace(
            tracer,
            FilmSlice {
                end_sample: film.first_sample,
                ..film
            },
        )?;
        let wave = Wave {
            region: film.region,
            first_sample: 0,
        };
        self.advance(tracer, wave, 1, 0).map(drop)
    }

    /// Adds the film's samples, which must fit one wave.
    pub fn trace(&mut self, tracer: &PathTracer, film: FilmSlice) -> Result<(), DeviceError> {
        let device = Arc::clone(&self.device);
        let wave = Wave {
            region: film.region,
            first_sample: film.first_sample,
        };
        let slots = film.region.threads() * (film.end_sample - film.first_sample);
        device.launch(
            &StartWave {
                camera: tracer.camera,
                stack: tracer.stack,
                wave,
                rays: self.rays[0].slice_mut(),
            },
            slots,
        )?;
        let mut paths = slots;
        for depth in 0..tracer.segments {
            paths = self.advance(tracer, wave, depth, paths)?;
            if paths == 0 {
                break;
            }
        }
        self.wait_for_shadows()?;
        device.launch(
            &FinishWave {
                sums: self.sums.slice(),
                film,
            },
            slots.min(film.region.threads()),
        )
    }

    /// Traces one segment of `count` paths and its shadow rays, and returns how many paths go on.
    fn advance(
        &mut self,
        tracer: &PathTracer,
        wave: Wave,
        depth: u32,
        count: u32,
    ) -> Result<u32, DeviceError> {
        match tracer.scene.flags & Material::FULL {
            0 => self.advance_with::<false>(tracer, wave, depth, count),
            _ => self.advance_with::<true>(tracer, wave, depth, count),
        }
    }

    fn advance_with<const FULL: bool>(
        &mut self,
        tracer: &PathTracer,
        wave: Wave,
        depth: u32,
        count: u32,
    ) -> Result<u32, DeviceError>
    where
        for<'a> Bounce<'a, FULL>: Kernel,
    {
        let (device, accel) = (&*Arc::clone(&self.device), tracer.scene.accel);
        let queue = (self.rays[0].slice(), self.hits.slice_mut(), count);
        answer(
            device.stream(),
            accel,
            queue,
            depth == 0,
            &mut self.taken[0],
        )?;
        let culls = tracer.camera.culls && depth == 0;
        let has_holes = tracer.scene.flags & (Material::MASKED | Material::BLENDED) != 0;
        if culls || has_holes || !tracer.scene.appearance.backed.is_empty() {
            let pass = PassGaps {
                scene: tracer.scene,
                culls,
                rays: self.rays[0].slice(),
                hits: self.hits.slice_mut(),
            };
            device.launch(&pass, count)?;
        }
        self.counts.zero(device.stream())?;
        self.wait_for_shadows()?;
        let is_sorted = self.sorts_paths && depth > 0 && count >= self.order.len() / FEWEST_SORTED;
        let ([front, back], listed) = match is_sorted {
            true => (self.sort(tracer, depth, count)?, self.order.len()),
            false => ([count, 0], 0),
        };
        let indices = self.order.slice_of(0..listed);
        let ([rays, next_rays], [paths, next_paths]) = (&mut self.rays, &mut self.paths);
        let bounce = Bounce::<FULL> {
            tracer: *tracer,
            wave,
            depth,
            order: Order { indices, front },
            rays: rays.slice(),
            hits: self.hits.slice(),
            paths: paths.slice(),
            sums: self.sums.slice_mut(),
            queues: OutputQueues {
                rays: next_rays.slice_mut(),
                paths: next_paths.slice_mut(),
                shadow_rays: self.shadow_rays.slice_mut(),
                shadow_items: self.shadow_items.slice_mut(),
                counts: self.counts.slice_mut(),
            },
        };
        device.launch(&bounce, front + back)?;
        self.rays.swap(0, 1);
        self.paths.swap(0, 1);

        let [going_on, .., shadows] = self.counts.read::<{ OutputQueues::COUNTS as usize }>(0)?;
        let are_filtered = has_holes || self.lights_through_glass;
        self.add_light(tracer, are_filtered, depth == 0, shadows)?;
        Ok(going_on)
    }

    /// Returns how many paths are at either end of the order, and leaves the counts zero, as it found them.
    fn sort(
        &mut self,
        tracer: &PathTracer,
        depth: u32,
        count: u32,
    ) -> Result<[u32; 2], DeviceError> {
        let sort = SortPaths {
            tracer: *tracer,
            depth,
            rays: self.rays[0].slice(),
            hits: self.hits.slice(),
            paths: self.paths[0].slice(),
            sums: self.sums.slice_mut(),
            indices: self.order.slice_mut(),
            counts: self.counts.slice_mut(),
        };
        self.device.launch(&sort, count)?;
        let [front, .., back] = self.counts.read::<{ OutputQueues::COUNTS as usize }>(0)?;
        self.counts.zero(self.device.stream())?;
        Ok([front, back])
    }

    /// Traces `count` shadow rays, whose bounce has ended, and adds their light.
    fn add_light(
        &mut self,
        tracer: &PathTracer,
        are_filtered: bool,
        are_coherent: bool,
        count: u32,
    ) -> Result<(), DeviceError> {
        let (scene, accel, taken) = (tracer.scene, tracer.scene.accel, &mut self.taken[1]);
        let (rays, shadow_items, sums) = (
            self.shadow_rays.slice(),
            self.shadow_items.slice(),
            self.sums.slice_mut(),
        );
        if are_filtered {
            // These borrow the paths' hits, and so their stream too.
            let (stream, queue) = (self.device.stream(), (rays, self.hits.slice_mut(), count));
            answer(stream, accel, queue, are_coherent, taken)?;
            let add = AddFilteredLight {
                scene,
                shadow_rays: rays,
                hits: self.hits.slice(),
                shadow_items,
                sums,
            };
            return stream.launch(&add, count);
        }
        let (stream, queue) = (&*self.beside, (rays, self.occluded.slice_mut(), count));
        answer(stream, accel, queue, are_coherent, taken)?;
        let add = AddLight {
            occluded: self.occluded.slice(),
            shadow_items,
            sums,
        };
        stream.launch(&add, count)
    }

    /// Has the device's own stream wait for the light so far.
    fn wait_for_shadows(&self) -> Result<(), DeviceError> {
        let added = self.beside.mark()?;
        added.map_or(Ok(()), |event| self.device.stream().wait_for(&*event))
    }
}

/// Rays that go their own ways get persistent warps, so that a warp's lanes do not wait for its longest.
fn answer<'a, A>(
    stream: &dyn Stream,
    accel: Accel<'a>,
    (rays, answers, count): (Slice<'a, Ray>, SliceMut<'a, A>, u32),
    is_coherent: bool,
    taken: &mut Buffer<u32>,
) -> Result<(), DeviceError>
where
    Query<'a, A>: Kernel,
    for<'b> Persistent<'b, Query<'a, A>>: Kernel,
{
    let query = Query {
        accel,
        rays,
        answers,
    };
    if is_coherent {
        return stream.launch(&query, count);
    }
    taken.zero(stream)?;
    stream.launch(
        &Persistent {
            query,
            taken: taken.slice_mut(),
        },
        count,
    )
}
