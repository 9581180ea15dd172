//! Rays on a device, and the choice of kernel for them.

use std::sync::Arc;
use std::time::Duration;

use gridray_kernels::entry::{Counted, Kernel, Persistent};
use gridray_kernels::integrators::{Answer, Query};
use gridray_kernels::ray::Ray;

use crate::accel::DeviceWorld;
use crate::device::{Buffer, Device, DeviceError, Meter};

pub struct Batch {
    rays: Buffer<Ray>,
    is_coherent: bool,
    taken: Buffer<u32>,
}

impl Batch {
    pub fn new(device: &Arc<dyn Device>) -> Self {
        Self {
            rays: Buffer::empty(device),
            is_coherent: true,
            taken: Buffer::empty(device),
        }
    }

    pub fn assign(&mut self, rays: &[Ray]) -> Result<(), DeviceError> {
        self.is_coherent = is_coherent(rays);
        self.rays.assign(rays)
    }

    /// Answers each ray, and returns the time that took. Both kernels give the same answers.
    pub fn trace<A: Answer>(
        &mut self,
        world: &DeviceWorld,
        answers: &mut Buffer<A>,
        meter: &mut Meter,
    ) -> Result<Duration, DeviceError>
    where
        for<'a> Query<'a, A>: Kernel,
        for<'a, 'b> Counted<'a, Query<'b, A>>: Kernel,
        for<'a, 'b> Persistent<'a, Query<'b, A>>: Kernel,
    {
        let count = self.rays.len();
        answers.prepare(count)?;
        let query = Query {
            world: world.view(),
            rays: self.rays.view(),
            answers: answers.slots(),
        };
        if self.is_coherent || meter.counts() {
            return meter.run(query, count);
        }
        self.taken.prepare_zeroed(1)?;
        meter.run_uncounted(
            &Persistent {
                query,
                taken: self.taken.slots(),
            },
            count,
        )
    }
}

/// Whether most of a sample of the rays run within about 25° of the next one.
fn is_coherent(rays: &[Ray]) -> bool {
    const SAMPLES: usize = 256;
    let sample = rays.windows(2).step_by((rays.len() / SAMPLES) | 1);
    let is_aligned = |pair: &&[Ray]| {
        pair[0]
            .direction
            .normalize()
            .dot(&pair[1].direction.normalize())
            > 0.9
    };
    2 * sample.clone().filter(is_aligned).count() >= sample.len()
}

#[cfg(test)]
mod tests {
    use gridray_kernels::math::Vec3;

    use super::*;

    #[test]
    fn a_fan_is_coherent_and_a_scatter_is_not() {
        let turning_by = |angle: f32| -> Vec<Ray> {
            let direction = |turn: f32| Vec3::new(turn.cos(), turn.sin(), 0.0);
            (0..1000)
                .map(|index| Ray::new(Vec3::zeros(), direction(index as f32 * angle)))
                .collect()
        };
        assert!(is_coherent(&turning_by(0.01)));
        assert!(!is_coherent(&turning_by(2.4)));
        assert!(is_coherent(&[]));
    }
}
