//! Batched ray queries: what each ray hits first, or whether it hits anything.

mod convert;
pub mod npy;

pub use convert::{Hit, PackedRay, Ray};

use std::time::Duration;

use bytemuck::Pod;
use gridray_kernels::integrators::{FindHits, FindOcclusion};
use gridray_kernels::observer::Counters;
use gridray_kernels::{ray, shapes};
use rayon::prelude::*;

use crate::device::{Buffer, DeviceError, DeviceWorld, Meter};
use crate::scene::{Geometry, PackedGeometry};

/// Answers queries on one device. Any number of rays streams through it in batches.
pub struct Tracer<'a> {
    geometry: &'a Geometry,
    packed: &'a PackedGeometry,
    world: &'a DeviceWorld,
    meter: Meter,
    rays: Buffer<ray::Ray>,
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
            rays: Buffer::empty(device),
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
                |(ray, hit)| PackedRay::new(ray, &packed.frame).describe(hit, geometry, packed);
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
        let frame = &self.packed.frame;
        let packed: Vec<_> = rays
            .par_iter()
            .map(|ray| PackedRay::new(ray, frame).ray)
            .collect();
        self.rays.assign(&packed)
    }

    /// Traces the batch on the device for closest hits, and returns the time that took.
    pub fn find_hits(&mut self) -> Result<Duration, DeviceError> {
        let hits = one_for_each(&mut self.hits, &self.rays)?;
        self.meter.run(
            FindHits {
                world: self.world.view(),
                rays: self.rays.view(),
                hits,
            },
            self.rays.len(),
        )
    }

    /// Traces the batch on the device for any hit, and returns the time that took.
    pub fn find_occlusion(&mut self) -> Result<Duration, DeviceError> {
        let occluded = one_for_each(&mut self.occluded, &self.rays)?;
        self.meter.run(
            FindOcclusion {
                world: self.world.view(),
                rays: self.rays.view(),
                occluded,
            },
            self.rays.len(),
        )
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

fn one_for_each<'a, T: Pod>(
    answers: &'a mut Buffer<T>,
    rays: &Buffer<ray::Ray>,
) -> Result<gridray_kernels::view::Slots<'a, T>, DeviceError> {
    answers.prepare(rays.len())?;
    Ok(answers.slots())
}
