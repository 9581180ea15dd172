//! Driving the wavefront: queues of rays pass between the query kernels and the shading steps.

use std::ops::Range;
use std::sync::Arc;

use gridray_kernels::entry::{Kernel, Persistent};
use gridray_kernels::film::FilmSlice;
use gridray_kernels::integrators::path::{
    AddFilteredLight, AddLight, Bounce, FinishWave, Order, OutputQueues, PassGaps, Path, PathSum,
    PathTracer, ShadowWorkItem, SortPaths, StartPaths, Wave,
};
use gridray_kernels::material::Material;
use gridray_kernels::query::packed::Query;
use gridray_kernels::ray::Ray;
use gridray_kernels::shapes::Hit;
use gridray_kernels::slice::{Slice, SliceMut};
use gridray_kernels::trace::Accel;

use crate::device::{Buffer, Device, DeviceError, Stream};

/// The sums of one wave, and queues with room for some of its paths.
///
/// Every launch ends with the GPU waiting for a few long rays. So new paths take the place of those that end, and
/// only a wave's last launches are small.
pub struct Wavefront {
    device: Arc<dyn Device>,
    /// Shadow rays go here, and so fill the GPU while the next segment's longest rays end.
    beside: Box<dyn Stream>,
    /// Whether the frame has both solid glass and lights without a size.
    pub lights_through_glass: bool,
    /// Whether it has solid glass or a sky, which make neighbouring paths run different code.
    pub sorts_paths: bool,
    /// Those that are traced now, and those that are queued.
    rays: [Buffer<Ray>; 2],
    paths: [Buffer<Path>; 2],
    hits: Buffer<Hit>,
    /// The two arrays of an [`Order`].
    order: Buffer<u32>,
    order_counts: Buffer<u32>,
    shadow_rays: Buffer<Ray>,
    shadow_items: Buffer<ShadowWorkItem>,
    occluded: Buffer<u8>,
    sums: Buffer<PathSum>,
    counts: Buffer<u32>,
    /// For the persistent kernels of paths, and of shadow rays.
    taken: [Buffer<u32>; 2],
}

/// Which rays of their paths a launch traces.
#[derive(Clone, Copy)]
enum Segment {
    /// The first, for the slots from `first_slot` on, while other paths are `queued`.
    Primary {
        first_slot: u32,
        queued: u32,
    },
    Later,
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
            order_counts: Buffer::empty(device),
            shadow_rays: Buffer::empty(device),
            shadow_items: Buffer::empty(device),
            occluded: Buffer::empty(device),
            sums: Buffer::empty(device),
            counts: Buffer::empty(device),
            taken: [Buffer::empty(device), Buffer::empty(device)],
        })
    }

    /// Makes room for a wave of so many slots, of which `paths` are traced at a time.
    pub fn reserve(&mut self, slots: u32, paths: u32) -> Result<(), DeviceError> {
        self.rays
            .iter_mut()
            .try_for_each(|queue| queue.prepare(paths))?;
        self.paths
            .iter_mut()
            .try_for_each(|queue| queue.prepare(paths))?;
        self.hits.prepare(paths)?;
        self.prepare_order(paths)?;
        // A thread loads its index before it knows whether it has a path.
        self.order.zero(self.device.stream())?;
        self.shadow_rays.prepare(paths)?;
        self.shadow_items.prepare(paths)?;
        self.occluded.prepare(paths)?;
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
        let (wave, end_sample) = (Wave::of(&film), film.first_sample);
        self.start(tracer, wave, 0..0, 0)?;
        self.advance(tracer, wave, 0)?;
        self.trace(tracer, FilmSlice { end_sample, ..film })
    }

    /// Adds the film's samples, which must fit one wave.
    pub fn trace(&mut self, tracer: &PathTracer, film: FilmSlice) -> Result<(), DeviceError> {
        let wave = Wave::of(&film);
        let (room, mut started, mut queued) = (self.hits.len(), 0, 0);
        while started < wave.slots() || queued > 0 {
            if started < wave.slots() && queued <= room / 2 {
                let end = wave.slots().min(started + (room - queued));
                queued += self.start(tracer, wave, started..end, queued)?;
                started = end;
            } else {
                queued = self.advance(tracer, wave, queued)?;
            }
        }
        self.wait_for_shadows()?;
        let finish = FinishWave {
            sums: self.sums.slice(),
            film,
        };
        self.device
            .launch(&finish, wave.slots().min(film.region.threads()))
    }

    /// Takes the paths of some slots past their primary rays. Those that go on join the `queued` ones, and their
    /// number is returned.
    fn start(
        &mut self,
        tracer: &PathTracer,
        wave: Wave,
        slots: Range<u32>,
        queued: u32,
    ) -> Result<u32, DeviceError> {
        let (first_slot, count) = (slots.start, slots.end - slots.start);
        let start = StartPaths {
            camera: tracer.camera,
            stack: tracer.stack,
            wave,
            first_slot,
            rays: self.rays[0].slice_mut(),
        };
        self.device.launch(&start, count)?;
        self.extend(tracer, wave, Segment::Primary { first_slot, queued }, count)
    }

    /// Takes the `queued` paths past their next rays, and returns how many are queued then.
    fn advance(
        &mut self,
        tracer: &PathTracer,
        wave: Wave,
        queued: u32,
    ) -> Result<u32, DeviceError> {
        self.rays.swap(0, 1);
        self.paths.swap(0, 1);
        self.extend(tracer, wave, Segment::Later, queued)
    }

    /// Traces `count` rays and then their shadow rays, and returns how many paths go on.
    fn extend(
        &mut self,
        tracer: &PathTracer,
        wave: Wave,
        segment: Segment,
        count: u32,
    ) -> Result<u32, DeviceError> {
        let (device, scene) = (&*Arc::clone(&self.device), tracer.scene);
        let is_primary = matches!(segment, Segment::Primary { .. });
        let queue = (self.rays[0].slice(), self.hits.slice_mut(), count);
        answer(
            device.stream(),
            scene.accel,
            queue,
            is_primary,
            &mut self.taken[0],
        )?;
        let culls = tracer.camera.culls && is_primary;
        let has_holes = scene.flags & (Material::MASKED | Material::BLENDED) != 0;
        if culls || has_holes || !scene.appearance.backed.is_empty() {
            let pass = PassGaps {
                scene,
                culls,
                rays: self.rays[0].slice(),
                hits: self.hits.slice_mut(),
            };
            device.launch(&pass, count)?;
        }
        self.counts.zero(device.stream())?;
        self.wait_for_shadows()?;
        match self.sorts_paths && !is_primary {
            true => self.sort(tracer, count),
            false => self.prepare_order(0),
        }?;
        match scene.flags & Material::FULL {
            0 => self.bounce::<false>(tracer, wave, segment, count),
            _ => self.bounce::<true>(tracer, wave, segment, count),
        }?;
        let [going_on, .., shadows] = self.counts.read::<{ OutputQueues::COUNTS as usize }>(0)?;
        let are_filtered = has_holes || self.lights_through_glass;
        self.add_light(tracer, are_filtered, is_primary, shadows)?;
        Ok(going_on)
    }

    fn bounce<const FULL: bool>(
        &mut self,
        tracer: &PathTracer,
        wave: Wave,
        segment: Segment,
        count: u32,
    ) -> Result<(), DeviceError>
    where
        for<'a> Bounce<'a, FULL>: Kernel,
    {
        let ([rays, next_rays], [paths, next_paths]) = (&mut self.rays, &mut self.paths);
        let (paths, first_slot, free) = match segment {
            Segment::Primary { first_slot, queued } => {
                (paths.slice_of(0..0), first_slot, queued..rays.len())
            }
            Segment::Later => (paths.slice(), 0, 0..rays.len()),
        };
        let bounce = Bounce::<FULL> {
            tracer: *tracer,
            wave,
            order: Order {
                indices: self.order.slice(),
                counts: self.order_counts.slice(),
            },
            rays: rays.slice(),
            hits: self.hits.slice(),
            paths,
            first_slot,
            sums: self.sums.slice_mut(),
            queues: OutputQueues {
                rays: next_rays.slice_mut_of(free.clone()),
                paths: next_paths.slice_mut_of(free),
                shadow_rays: self.shadow_rays.slice_mut(),
                shadow_items: self.shadow_items.slice_mut(),
                counts: self.counts.slice_mut(),
            },
        };
        self.device.launch(&bounce, count.max(self.order.len()))
    }

    /// Makes room for the order of so many paths, in whole groups.
    fn prepare_order(&mut self, count: u32) -> Result<(), DeviceError> {
        let groups = count.div_ceil(Order::GROUP);
        self.order.prepare(groups * Order::GROUP)?;
        self.order_counts.prepare_zeroed(groups * Order::COUNTS)
    }

    fn sort(&mut self, tracer: &PathTracer, count: u32) -> Result<(), DeviceError> {
        self.prepare_order(count)?;
        let sort = SortPaths {
            tracer: *tracer,
            rays: self.rays[0].slice(),
            hits: self.hits.slice(),
            paths: self.paths[0].slice(),
            sums: self.sums.slice_mut(),
            indices: self.order.slice_mut(),
            counts: self.order_counts.slice_mut(),
        };
        self.device.launch(&sort, count)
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
