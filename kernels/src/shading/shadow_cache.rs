//! Guessing what blocks a shadow ray (after Haines and Greenberg, *The Light Buffer*, 1986).

use crate::observer::{Observer, RayKind};
use crate::ray::Ray;
use crate::shapes::Hit;

/// Remembers what blocked each shadow ray of the sample before, which is likely to block the same ray of this one.
///
/// It is for the CPU, where one thread traces neighbouring samples in turn. A wrong guess only costs a test.
#[derive(Default)]
pub struct ShadowCache {
    blockers: [Option<u32>; 32],
    /// The place of the latest shadow ray.
    current: usize,
}

impl Observer for ShadowCache {
    #[inline(always)]
    fn ray(&mut self, kind: RayKind, _ray: &Ray) {
        match kind {
            RayKind::Primary => self.current = 0,
            RayKind::Shadow => self.current = (self.current + 1) % self.blockers.len(),
            _ => {}
        }
    }

    #[inline(always)]
    fn outcome(&mut self, kind: RayKind, hit: &Hit) {
        if kind == RayKind::Shadow {
            self.blockers[self.current] = hit.is_some().then(|| hit.primitive());
        }
    }

    #[inline(always)]
    fn likely_blocker(&self) -> Option<u32> {
        self.blockers[self.current]
    }
}
