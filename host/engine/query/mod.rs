//! Ray queries on a device's scene. Rays and answers that lie on the device stay there, and the call
//! does not wait. Those on the host pass through the device in overlapped pieces.

mod fields;
mod rays;
mod records;

pub use fields::{Field, HitsMut};
pub use rays::{Limit, Rays};
pub use records::{RayRecord, Record};

use std::sync::Arc;

use gridray_kernels::entry::{Counted, Kernel, Persistent};
use gridray_kernels::query::{Cast, RayArrays};
use gridray_kernels::slice::SliceMut;

use self::fields::{Answers, Column};
use super::device_scene::DeviceScene;
use super::packed_scene::PackedScene;
use crate::device::{ArrayMut, Buffer, Device, DeviceError, Launcher, Location, Staging};

/// Why a query was not made.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// The message names the argument. Nothing was launched.
    #[error("{0}")]
    Argument(String),
    #[error(transparent)]
    Device(#[from] DeviceError),
}

/// The rays of one launch, so that the index of a word of output fits in 32 bits.
const MOST_RAYS_AT_ONCE: usize = 1 << 26;
/// More than a driver lets wait in its queues, so no two launches in flight share a counter.
const COUNTERS: u32 = 4096;

/// It owns only scratch memory, which it reuses from one query and scene to the next.
pub struct RayCaster {
    staging: Staging,
    kernels: Kernels,
}

/// Chooses and launches a query's kernel.
struct Kernels {
    /// Each persistent kernel counts the rays that it has taken in the next of these.
    counters: Buffer<u32>,
    next_counter: u32,
}

/// Rays on the device.
#[derive(Clone, Copy)]
struct Batch<'a> {
    arrays: RayArrays<'a>,
    count: usize,
    is_coherent: bool,
}

impl RayCaster {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            staging: Staging::new(device),
            kernels: Kernels {
                counters: Buffer::empty(device),
                next_counter: 0,
            },
        }
    }

    /// Writes the fields of each ray's closest hit. The first call for a scene, or for a further
    /// field, uploads what it needs.
    pub fn intersect(
        &mut self,
        (scene, packed): (&mut DeviceScene, &Arc<PackedScene>),
        rays: &Rays,
        hits: &mut HitsMut,
        launcher: &mut Launcher,
    ) -> Result<(), QueryError> {
        let (fields, arrays): (Vec<_>, Vec<_>) = hits
            .outputs
            .iter_mut()
            .map(|(field, array)| (Some(*field), array))
            .unzip();
        self.answer(
            (scene, packed),
            rays,
            (&fields, arrays),
            hits.miss,
            launcher,
        )
    }

    /// Writes whether each ray hits anything.
    pub fn occluded(
        &mut self,
        scene: (&mut DeviceScene, &Arc<PackedScene>),
        rays: &Rays,
        occluded: &mut ArrayMut,
        launcher: &mut Launcher,
    ) -> Result<(), QueryError> {
        self.answer(scene, rays, (&[None], vec![occluded]), 0.0, launcher)
    }

    /// Each array gets its field, or without one the ray's occlusion.
    fn answer(
        &mut self,
        (scene, packed): (&mut DeviceScene, &Arc<PackedScene>),
        rays: &Rays,
        (fields, mut arrays): (&[Option<Field>], Vec<&mut ArrayMut>),
        miss: f32,
        launcher: &mut Launcher,
    ) -> Result<(), QueryError> {
        let (location, own) = (rays.location(), scene.device().location());
        if location != own && location != Location::Host {
            return Err(QueryError::Argument(format!(
                "origins are on {location}, but the scene is on {own}"
            )));
        }
        let rays = rays.broadcast()?;
        let column = |(&field, array): (&Option<Field>, &&mut ArrayMut)| {
            Column::of(field, array, rays.count(), location)
        };
        let columns = fields
            .iter()
            .zip(&arrays)
            .map(column)
            .collect::<Result<_, _>>()?;
        let mut answers = Answers::new(columns, miss);
        if location == own {
            let batch = rays.in_place()?;
            scene.set_parts(packed, answers.needs(packed))?;
            return Ok(self.kernels.launch(scene, batch, &answers, launcher)?);
        }

        scene.set_parts(packed, answers.needs(packed))?;
        let widths: Vec<_> = answers.columns.iter().map(|column| column.stride).collect();
        let offsets = |count: usize| {
            let offset = move |start: &mut usize, width: &usize| {
                Some(std::mem::replace(
                    start,
                    *start + width * count.next_multiple_of(16),
                ))
            };
            widths.iter().scan(0, offset)
        };
        self.staging.run(
            (rays.count(), 1),
            [rays.packed_bytes(), widths.iter().sum()],
            |items, bytes| {
                rays.pack(items, bytes);
                Ok(())
            },
            |piece| {
                for (column, offset) in answers.columns.iter_mut().zip(offsets(piece.items.len())) {
                    column.address = piece.output + offset as u64;
                }
                // SAFETY: the piece's input is what `pack` wrote, and stays until its kernel ends.
                let batch = unsafe { rays.packed_at(piece.input, piece.items.len()) };
                let mut launcher = Launcher {
                    stream: piece.stream,
                    profiler: launcher.profiler.as_deref_mut(),
                };
                Ok(self.kernels.launch(scene, batch, &answers, &mut launcher)?)
            },
            |items, bytes| {
                for ((array, width), offset) in
                    arrays.iter_mut().zip(&widths).zip(offsets(items.len()))
                {
                    array.write(items.start * width, &bytes[offset..][..items.len() * width]);
                }
                Ok(())
            },
        )
    }
}

impl Kernels {
    /// The scene must hold what the answers need.
    fn launch(
        &mut self,
        scene: &DeviceScene,
        batch: Batch,
        answers: &Answers,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError> {
        scene.note_reader(launcher.stream);
        let reports_f64 = answers.reports_f64;
        for first in (0..batch.count).step_by(MOST_RAYS_AT_ONCE) {
            let count = (batch.count - first).min(MOST_RAYS_AT_ONCE) as u32;
            let rays = RayArrays {
                first: first as u32,
                ..batch.arrays
            };
            match answers.occlusion(first, count) {
                Some(occluded) => self.run(
                    cast::<_, false>(scene, rays, occluded, reports_f64),
                    count,
                    batch,
                    launcher,
                ),
                None if answers.wants_surface() => launcher.trace(
                    cast::<_, true>(scene, rays, answers.fields(first, count), reports_f64),
                    count,
                ),
                None => self.run(
                    cast::<_, false>(scene, rays, answers.fields(first, count), reports_f64),
                    count,
                    batch,
                    launcher,
                ),
            }?;
        }
        Ok(())
    }

    /// Rays that go their own ways get persistent warps. A graph does not, since its replays could
    /// meet on one counter.
    fn run<K>(
        &mut self,
        query: K,
        count: u32,
        batch: Batch,
        launcher: &mut Launcher,
    ) -> Result<(), DeviceError>
    where
        K: Kernel,
        for<'a> Counted<'a, K>: Kernel,
        for<'a> Persistent<'a, K>: Kernel,
    {
        if batch.is_coherent || launcher.counts() || launcher.stream.is_capturing() {
            return launcher.trace(query, count);
        }
        if self.counters.is_empty() {
            self.counters.prepare(COUNTERS)?;
            self.counters.device().stream().synchronize()?;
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

fn cast<'a, A, const SURFACE: bool>(
    scene: &'a DeviceScene,
    rays: RayArrays<'a>,
    answers: A,
    reports_f64: bool,
) -> Cast<'a, A, SURFACE> {
    Cast {
        scene: scene.view(),
        sources: scene.sources(),
        space: scene.accel.space().for_kernels(),
        rays,
        answers,
        reports_f64,
    }
}
