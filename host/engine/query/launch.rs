//! Choosing and launching the kernels that write a query's fields.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gridray_kernels::entry::{Counted, Kernel, Persistent};
use gridray_kernels::grid::build::{Buckets, PlaceBuckets};
use gridray_kernels::instance::{Prototype, TopLevel};
use gridray_kernels::query::{
    self as kernel, Cast, ClosestSurfaces, Contain, CountHits, Distances, Exposure, HitFields,
    InstancedHits, InstancedOcclusion, InstancedSurfaces, ListHits, OrderPoints, RaySource,
    SensorKind, StridedArray, WriteRays,
};
use gridray_kernels::slice::{Slice, SliceMut};

use super::answers::{Answers, Part};
use super::fields::Field;
use super::lights::SensorLights;
use super::sensor::MOST_PIXELS;
use crate::device::{Buffer, Device, DeviceError, Launcher};

use crate::engine::worlds::Levels;

/// The rows of one launch, so that the index of a word of output fits in 32 bits.
pub(super) const MOST_ROWS: usize = MOST_PIXELS;
/// More than a driver lets wait in its queues, so no two launches in flight share a counter.
const COUNTERS: u32 = 4096;
/// So many points are worth sorting by place on a GPU, and so many are sorted at once.
const SORTED_POINTS: std::ops::RangeInclusive<usize> = 1 << 10..=1 << 22;
/// A CPU gains only in its cache, which takes more points to repay the sort.
const FEWEST_SORTED_ON_CPU: u32 = 1 << 15;
/// The fields that take the kernels with more registers. A point's position does not.
const OF_SURFACE: [Field; 5] = [
    Field::Position,
    Field::Normal,
    Field::ShadingNormal,
    Field::Uv,
    Field::Color,
];

/// Rays, views or points on the device.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a> {
    pub source: RaySource<'a>,
    pub items: usize,
    /// If the rays come in rows that make a picture, its width; else 0.
    pub width: usize,
    pub kind: Kind<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Rays {
        is_coherent: bool,
    },
    Points,
    Patches {
        directions: StridedArray<'a>,
        weights: StridedArray<'a>,
        count: u32,
        uses_cosine: bool,
    },
}

impl Batch<'_> {
    /// Whether its kernels share working memory with those of other batches.
    pub fn uses_scratch(&self) -> bool {
        matches!(self.kind, Kind::Points) && self.items >= *SORTED_POINTS.start()
    }
}

pub(super) struct Kernels {
    device: Arc<dyn Device>,
    /// Each persistent kernel counts the rays that it has taken in the next of these.
    counters: Buffer<u32>,
    next_counter: u32,
    /// The buckets for sorting points, how many are placed, and their order. It never moves, so graphs
    /// may hold it.
    sorting: Option<[Buffer<u32>; 3]>,
    pub lights: SensorLights,
    /// While it is set, no further launch starts.
    pub interrupt: Arc<AtomicBool>,
}

impl Kernels {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            device: Arc::clone(device),
            counters: Buffer::empty(device),
            next_counter: 0,
            sorting: None,
            lights: SensorLights::new(device),
            interrupt: Arc::default(),
        }
    }

    /// The levels must be those that the answers want.
    pub fn launch(
        &mut self,
        levels: &Levels,
        batch: &Batch,
        answers: &Answers,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let (pixels, step) = (
            batch.source.sensor.pixels as usize,
            self.items_at_once(batch, answers),
        );
        for first in (0..batch.items).step_by(step) {
            if self.interrupt.load(Relaxed) {
                return Err(DeviceError::Interrupted);
            }
            let count = (batch.items - first).min(step) * pixels;
            let picture =
                [batch.width, count.checked_div(batch.width).unwrap_or(0)].map(|side| side as u32);
            let rays = RaySource {
                first: first as u32,
                picture,
                reports_f64: answers.reports_f64,
                ..batch.source
            }
            .simplified();
            let part = answers.part(first * pixels, count as u32);
            match (batch.kind, levels) {
                (Kind::Rays { is_coherent }, Levels::One(scene, labels)) => {
                    self.cast_at_grid((scene, *labels), rays, part, is_coherent, launcher)?
                }
                (Kind::Rays { .. }, Levels::Two(top)) => {
                    self.cast_at_instances(*top, rays, part, launcher)?
                }
                (Kind::Points, Levels::Two(top)) => self.ask_points(*top, rays, part, launcher)?,
                (
                    Kind::Patches {
                        directions,
                        weights,
                        count,
                        uses_cosine,
                    },
                    Levels::Two(top),
                ) => {
                    if let Some(sums) = part.words(Field::Exposure) {
                        launcher.launch(
                            &Exposure {
                                top: *top,
                                points: rays,
                                directions,
                                weights,
                                count,
                                uses_cosine,
                                sums,
                            },
                            part.count,
                        )?;
                    }
                }
                (_, Levels::One(..)) => unreachable!("points want the upper level"),
            }
            if answers.has_any(&[Field::Origin, Field::Direction]) {
                let [origins, directions] = [Field::Origin, Field::Direction]
                    .map(|field| part.words(field).unwrap_or(kernel::Field::UNWANTED));
                launcher.launch(
                    &WriteRays {
                        rays,
                        origins,
                        directions,
                    },
                    part.count,
                )?;
            }
        }
        Ok(())
    }

    /// A CPU takes fewer, so that an interruption is soon seen.
    fn items_at_once(&self, batch: &Batch, answers: &Answers) -> usize {
        let rows = answers.max_hits.unwrap_or(1) as usize;
        let (room, rays_each) = match batch.kind {
            Kind::Rays { .. } => (MOST_ROWS / rows, rows),
            Kind::Points => (*SORTED_POINTS.end(), 2),
            Kind::Patches { count, .. } => (MOST_ROWS, count.max(1) as usize),
        };
        let rays = if self.device.is_gpu() {
            room
        } else {
            room.min((8 * self.device.batch_size() as usize / rays_each).max(1024))
        };
        match batch.source.sensor.kind {
            SensorKind::None => (rays - rays % batch.width.max(1)).max(batch.width),
            _ => (rays / batch.source.sensor.pixels as usize).max(1),
        }
    }

    fn cast_at_grid(
        &mut self,
        grid: (&Prototype, Slice<u32>),
        rays: RaySource,
        part: Part,
        is_coherent: bool,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let (count, has_sensor) = (part.count, rays.sensor.kind != SensorKind::None);
        if let Some(occluded) = part.flags(Field::Occluded) {
            self.run(
                cast::<_, false, false>(grid, rays, occluded),
                count,
                is_coherent,
                launcher,
            )?;
        }
        match (has_sensor, part.answers.has_any(&OF_SURFACE)) {
            _ if !part.answers.wants_hits() => Ok(()),
            (false, false) => self.run(
                cast::<_, false, false>(grid, rays, part.hits()),
                count,
                is_coherent,
                launcher,
            ),
            (false, true) => launcher.trace(cast::<_, true, false>(grid, rays, part.hits()), count),
            (true, false) => {
                launcher.launch(&cast::<_, false, true>(grid, rays, part.hits()), count)
            }
            (true, true) => launcher.launch(&cast::<_, true, true>(grid, rays, part.hits()), count),
        }
    }

    fn cast_at_instances(
        &self,
        top: TopLevel,
        rays: RaySource,
        part: Part,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let (count, answers) = (part.count, part.hits());
        if let Some(answers) = part.flags(Field::Occluded) {
            launcher.trace(InstancedOcclusion { top, rays, answers }, count)?;
        }
        if let Some(counts) = part.words(Field::Count) {
            launcher.launch(&CountHits { top, rays, counts }, count)?;
        }
        if let Some(colors) = part.words(Field::Rgb) {
            launcher.launch(&self.lights.shade(top, rays, colors), count)?;
        }
        match part.answers.max_hits {
            _ if !part.answers.wants_hits() => Ok(()),
            Some(most) => launcher.launch(
                &ListHits {
                    top,
                    rays,
                    answers,
                    most,
                },
                count,
            ),
            None if part.answers.has_any(&OF_SURFACE) || launcher.counts() => {
                launcher.trace(InstancedSurfaces { top, rays, answers }, count)
            }
            None => launcher.launch(&InstancedHits { top, rays, answers }, count),
        }
    }

    fn ask_points(
        &mut self,
        top: TopLevel,
        source: RaySource,
        part: Part,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        let (count, signed) = (part.count, part.words(Field::SignedDistance));
        let mut points = kernel::Points {
            top,
            source,
            order: Slice::from_slice(&[]),
        };
        if SORTED_POINTS.contains(&(count as usize))
            && (self.device.is_gpu() || count >= FEWEST_SORTED_ON_CPU)
        {
            points.order = self.sort(points, count, launcher)?;
        }
        match part.answers.has_any(&OF_SURFACE[1..]) {
            _ if !part.answers.wants_hits() => {}
            true => launcher.launch(
                &ClosestSurfaces {
                    points,
                    answers: part.hits(),
                },
                count,
            )?,
            false => launcher.launch(
                &Distances {
                    points,
                    answers: part.hits(),
                },
                count,
            )?,
        }
        if let Some(t) = signed {
            launcher.launch(
                &Distances {
                    points,
                    answers: HitFields {
                        t,
                        ..part.no_hits()
                    },
                },
                count,
            )?;
        }
        match (part.flags(Field::Inside), signed) {
            (None, None) => Ok(()),
            (flags, _) => launcher.launch(
                &Contain {
                    points,
                    flags: flags.unwrap_or(SliceMut::EMPTY),
                    distances: signed.unwrap_or(kernel::Field::UNWANTED),
                },
                count,
            ),
        }
    }

    /// The order of the points along a curve through the scene.
    fn sort(
        &mut self,
        points: kernel::Points,
        count: u32,
        launcher: &mut Launcher,
    ) -> Result<Slice<'_, u32>, DeviceError> {
        if self.sorting.is_none() {
            let words = |len| Buffer::with_len(&self.device, len);
            self.sorting = Some([
                words(OrderPoints::BUCKETS)?,
                words(1)?,
                words(*SORTED_POINTS.end() as u32 + 1)?,
            ]);
            self.device.stream().synchronize()?;
        }
        let [starts, taken, order] = self.sorting.as_mut().expect("it was just made");
        starts.zero(launcher.stream)?;
        taken.zero(launcher.stream)?;
        let buckets = Buckets {
            starts: starts.slice_mut(),
            items: order.slice_mut(),
            marks_ends: false,
        };
        launcher.launch(
            &OrderPoints {
                points,
                buckets: Buckets {
                    items: SliceMut::EMPTY,
                    ..buckets
                },
            },
            count,
        )?;
        launcher.launch(
            &PlaceBuckets {
                buckets,
                taken: taken.slice_mut(),
            },
            OrderPoints::BUCKETS / PlaceBuckets::PER_THREAD,
        )?;
        launcher.launch(&OrderPoints { points, buckets }, count)?;
        Ok(order.slice())
    }

    /// Rays that go their own ways get persistent warps. A graph does not, since its replays could
    /// meet on one counter.
    fn run<K>(
        &mut self,
        query: K,
        count: u32,
        is_coherent: bool,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError>
    where
        K: Kernel,
        for<'a> Counted<'a, K>: Kernel,
        for<'a> Persistent<'a, K>: Kernel,
    {
        if is_coherent || launcher.counts() || launcher.stream.is_capturing() {
            return launcher.trace(query, count);
        }
        if self.counters.is_empty() {
            self.counters.prepare(COUNTERS)?;
            self.device.stream().synchronize()?;
        }
        if launcher.stream.is_borrowed() {
            // A graph that is recorded later must not have to load its kernel.
            launcher.stream.launch(&query, 0)?;
        }
        self.next_counter = (self.next_counter + 1) % COUNTERS;
        let address = self.counters.address() + 4 * u64::from(self.next_counter);
        // SAFETY: the counter is this launch's alone, and the scene's owner waits before freeing it.
        let taken = unsafe {
            launcher.stream.zero(address, 4)?;
            SliceMut::from_address(address, 1)
        };
        launcher.launch(&Persistent { query, taken }, count)
    }
}

fn cast<'a, A, const SURFACE: bool, const SENSOR: bool>(
    (grid, labels): (&Prototype<'a>, Slice<'a, u32>),
    rays: RaySource<'a>,
    answers: A,
) -> Cast<'a, A, SURFACE, SENSOR> {
    Cast {
        scene: grid.scene,
        sources: grid.sources,
        space: grid.space,
        labels,
        rays,
        answers,
    }
}
