//! Driving the wavefront: queues of rays pass between the query kernels and the shading steps.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::entry::{Kernel, Persistent};
use gridray_kernels::film::{FilmSlice, Region};
use gridray_kernels::integrators::Query;
use gridray_kernels::integrators::path::{
    AddLight, Bounce, FinishWave, OutputQueues, Path, PathSum, PathTracer, ShadowWorkItem,
    StartWave, Wave,
};
use gridray_kernels::ray::Ray;
use gridray_kernels::shapes::Hit;

use crate::device::{Buffer, Device, DeviceError};

/// The queues of one wave. Each has room for all its slots.
pub struct Wavefront {
    /// Those that are traced now, and those that follow.
    rays: [Buffer<Ray>; 2],
    paths: [Buffer<Path>; 2],
    hits: Buffer<Hit>,
    shadow_rays: Buffer<Ray>,
    shadow_items: Buffer<ShadowWorkItem>,
    occluded: Buffer<u8>,
    sums: Buffer<PathSum>,
    counts: Buffer<u32>,
    taken: Buffer<u32>,
}

impl Wavefront {
    pub fn new(device: &Arc<dyn Device>, slots: u32) -> Result<Self, DeviceError> {
        Ok(Self {
            rays: [queue(device, slots)?, queue(device, slots)?],
            paths: [queue(device, slots)?, queue(device, slots)?],
            hits: queue(device, slots)?,
            shadow_rays: queue(device, slots)?,
            shadow_items: queue(device, slots)?,
            occluded: queue(device, slots)?,
            sums: queue(device, slots)?,
            counts: Buffer::empty(device),
            taken: Buffer::empty(device),
        })
    }

    /// The samples of a region that one wave holds.
    pub fn samples(&self, region: Region) -> u32 {
        self.sums.len() / region.threads()
    }

    /// Adds the film's samples in as many waves as it takes, and returns how long that took.
    pub fn run(
        &mut self,
        device: &dyn Device,
        tracer: &PathTracer,
        film: FilmSlice,
    ) -> Result<Duration, DeviceError> {
        if film.first_sample == 0 {
            // Launches without threads load the kernels, which is no part of the time.
            self.trace(
                device,
                tracer,
                FilmSlice {
                    end_sample: 0,
                    ..film
                },
            )?;
            self.advance(
                device,
                tracer,
                Wave {
                    region: film.region,
                    first_sample: 0,
                },
                1,
                0,
            )?;
        }
        device.time(&mut || {
            self.waves(film)
                .try_for_each(|film| self.trace(device, tracer, film))
        })
    }

    /// Splits a film's samples into those of each wave.
    pub fn waves<'a>(&self, film: FilmSlice<'a>) -> impl Iterator<Item = FilmSlice<'a>> + use<'a> {
        let samples = self.samples(film.region);
        let firsts = (film.first_sample..film.end_sample).step_by(samples as usize);
        firsts.map(move |first_sample| FilmSlice {
            first_sample,
            end_sample: film.end_sample.min(first_sample + samples),
            ..film
        })
    }

    fn trace(
        &mut self,
        device: &dyn Device,
        tracer: &PathTracer,
        film: FilmSlice,
    ) -> Result<(), DeviceError> {
        let wave = Wave {
            region: film.region,
            first_sample: film.first_sample,
        };
        let slots = film.region.threads() * (film.end_sample - film.first_sample);
        device.launch(
            &StartWave {
                camera: tracer.camera,
                wave,
                rays: self.rays[0].slots(),
            },
            slots,
        )?;
        let mut paths = slots;
        for depth in 0..tracer.segments {
            paths = self.advance(device, tracer, wave, depth, paths)?;
            if paths == 0 {
                break;
            }
        }
        device.launch(
            &FinishWave {
                sums: self.sums.view(),
                film,
            },
            slots.min(film.region.threads()),
        )
    }

    /// Traces one leg of `count` paths and its shadow rays, and returns how many paths go on.
    fn advance(
        &mut self,
        device: &dyn Device,
        tracer: &PathTracer,
        wave: Wave,
        depth: u32,
        count: u32,
    ) -> Result<u32, DeviceError> {
        let world = tracer.scene.world;
        let ([rays, next_rays], [paths, next_paths]) = (&mut self.rays, &mut self.paths);
        let hits = Query {
            world,
            rays: rays.view(),
            answers: self.hits.slots(),
        };
        answer(device, hits, count, depth == 0, &mut self.taken)?;
        self.counts.prepare_zeroed(OutputQueues::COUNTS)?;
        let bounce = Bounce {
            tracer: *tracer,
            wave,
            depth,
            rays: rays.view(),
            hits: self.hits.view(),
            paths: paths.view(),
            sums: self.sums.slots(),
            queues: OutputQueues {
                rays: next_rays.slots(),
                paths: next_paths.slots(),
                shadow_rays: self.shadow_rays.slots(),
                shadow_items: self.shadow_items.slots(),
                counts: self.counts.slots(),
            },
        };
        device.launch(&bounce, count)?;
        self.rays.swap(0, 1);
        self.paths.swap(0, 1);

        let [going_on, .., shadows] = self.counts.read::<{ OutputQueues::COUNTS as usize }>(0)?;
        let occlusion = Query {
            world,
            rays: self.shadow_rays.view(),
            answers: self.occluded.slots(),
        };
        answer(device, occlusion, shadows, depth == 0, &mut self.taken)?;
        let add = AddLight {
            occluded: self.occluded.view(),
            shadow_items: self.shadow_items.view(),
            sums: self.sums.slots(),
        };
        device.launch(&add, shadows)?;
        Ok(going_on)
    }
}

/// Rays that go their own ways are pooled, so that a warp's lanes do not wait for its longest.
fn answer<K: Kernel>(
    device: &dyn Device,
    query: K,
    count: u32,
    is_coherent: bool,
    taken: &mut Buffer<u32>,
) -> Result<(), DeviceError>
where
    for<'a> Persistent<'a, K>: Kernel,
{
    if is_coherent {
        return device.launch(&query, count);
    }
    taken.prepare_zeroed(1)?;
    device.launch(
        &Persistent {
            query,
            taken: taken.slots(),
        },
        count,
    )
}

fn queue<T: bytemuck::Pod>(device: &Arc<dyn Device>, slots: u32) -> Result<Buffer<T>, DeviceError> {
    let mut buffer = Buffer::empty(device);
    buffer.prepare(slots)?;
    Ok(buffer)
}
