//! Ray queries: one closest hit or any hit for each ray of a batch.
//!
//! [`packed`] queries take rays that are already in render space, as the path tracer's queues hold
//! them. A [`Cast`] takes a caller's own arrays, and writes the fields that were asked for.

mod array;
mod cast;
mod fields;
pub mod packed;
mod space;

pub use array::{BatchShape, Element, StridedArray};
pub use cast::{Cast, CastHits, CastOcclusion, CastSurfaces, RayArrays};
pub use fields::{Field, HitFields, ShapeIds, ShapeSources};
pub use space::RenderSpace;

use crate::entry::Tracing;
use crate::observer::{Observer, RayKind};
use crate::ray::ShearedRay;
use crate::shapes::Hit;
use crate::trace::{Accel, HitFilter, Traversal, Variant};

/// The work before and after the traversal of each ray.
pub trait RayQuery {
    type Filter: HitFilter + Default;
    /// What its rays are counted as.
    const KIND: RayKind;

    fn accel(&self) -> &Accel<'_>;

    /// Ray number `index`, and the filter that decides which of its hits count.
    fn start(&self, index: u32, observer: &mut impl Observer) -> (ShearedRay, Self::Filter);

    /// Writes the answer for a ray that [`RayQuery::start`] gave.
    fn finish<V: Variant>(&self, index: u32, sheared: &ShearedRay, filter: &Self::Filter, hit: Hit);
}

impl<Q: RayQuery> Tracing for Q {
    fn accel(&self) -> &Accel<'_> {
        RayQuery::accel(self)
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer) {
        let (sheared, mut filter) = self.start(index, observer);
        let hit =
            Traversal::<V>::new(RayQuery::accel(self), &sheared).search(&mut filter, observer);
        observer.outcome(Q::KIND, &hit);
        self.finish::<V>(index, &sheared, &filter, hit);
    }
}
