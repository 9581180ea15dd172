//! Batched ray queries: what each ray hits first, or whether it hits anything.

mod batch;
mod convert;
pub mod npy;

pub use convert::{Hit, PackedRay, Ray};

use std::time::Duration;

use gridray_kernels::observer::Counters;
use gridray_kernels::shapes;
use rayon::prelude::*;

use self::batch::Batch;
use crate::accel::DeviceWorld;
use crate::accel::PackedGeometry;
use crate::device::{Buffer, DeviceError, Meter};
use crate::scene::Geometry;

/// Answers queries on one device. Any number of rays streams through it in batches.
pub struct Tracer<'a> {
    geometry: &'a Geometry,
    packed: &'a PackedGeometry,
    world: &'a DeviceWorld,
    meter: Meter,
    batch: Batch,
    hits: Buffer<shapes::Hit>,
    occluded: Buffer<u8>,
}

impl<'a> Tracer<'a> {
    /// `packed` and `world` must be made from `geometry`.
    pub fn new(
        geometry: &'a Geometry,
        packed: &'a PackedGeometry,
        world: &'a DeviceWorld,
        counts: bool,
    ) -> Result<Self, DeviceError> {
        let device = world.device();
        Ok(Self {
            geometry,
            packed,
            world,
            meter: Meter::new(device, counts)?,
            batch: Batch::new(device),
            hits: Buffer::empty(device),
            occluded: Buffer::empty(device),
        })
    }

    /// The rays that go to the device at a time.
    pub fn batch_size(&self) -> usize {
        self.world.device().batch_size() as usize
    }

    /// The first hit of each ray. A NaN, zero or infinite ray hits nothing.
    pub fn closest_hits(&mut self, rays: &[Ray]) -> Result<Vec<Option<Hit>>, DeviceError> {
        let mut answers = Vec::with_capacity(rays.len());
        for batch in rays.chunks(self.batch_size()) {
            self.upload(batch)?;
            self.find_hits()?;
            let (geometry, packed) = (self.geometry, self.packed);
            let describe =
                |(ray, hit)| PackedRay::new(ray, &packed.space).describe(hit, geometry, packed);
            answers.par_extend(batch.par_iter().zip(&self.hits.to_vec()?).map(describe));
        }
        Ok(answers)
    }

    /// Whether each ray hits anything, whatever its material.
    pub fn occluded(&mut self, rays: &[Ray]) -> Result<Vec<bool>, DeviceError> {
        let mut answers = Vec::with_capacity(rays.len());
        for batch in rays.chunks(self.batch_size()) {
            self.upload(batch)?;
            self.find_occlusion()?;
            answers.extend(self.occluded.to_vec()?.into_iter().map(|flag| flag != 0));
        }
        Ok(answers)
    }

    /// Puts one batch on the device.
    pub fn upload(&mut self, rays: &[Ray]) -> Result<(), DeviceError> {
        let space = &self.packed.space;
        let packed: Vec<_> = rays
            .par_iter()
            .map(|ray| PackedRay::new(ray, space).ray)
            .collect();
        self.batch.assign(&packed)
    }

    /// Traces the batch on the device for closest hits, and returns the time that took.
    pub fn find_hits(&mut self) -> Result<Duration, DeviceError> {
        self.batch
            .trace(self.world, &mut self.hits, &mut self.meter)
    }

    /// Traces the batch on the device for any hit, and returns the time that took.
    pub fn find_occlusion(&mut self) -> Result<Duration, DeviceError> {
        self.batch
            .trace(self.world, &mut self.occluded, &mut self.meter)
    }

    /// The time that the device has spent tracing.
    pub fn trace_time(&self) -> Duration {
        self.meter.elapsed
    }

    /// The work done so far, if it is counted.
    pub fn counters(&self) -> Result<Option<Counters>, DeviceError> {
        self.meter.counters()
    }
}
