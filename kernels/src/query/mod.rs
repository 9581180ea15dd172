//! Queries: hits for each ray of a batch, and distances for each point.
//!
//! [`packed`] queries take rays that are already in render space, as the path tracer's queues hold
//! them. A [`Cast`] takes a caller's own arrays, and writes the fields that were asked for. Both trace
//! one grid. All the others go through instances, of which there may be just one.

mod all_hits;
mod array;
mod cast;
mod closest;
mod contain;
mod exposure;
mod fields;
mod instanced;
pub mod packed;
mod points;
mod primitive_tree;
mod sensor;
mod shade;
mod source;
mod space;

pub use all_hits::{CountHits, ListHits};
pub use array::{BatchShape, Element, Position, StridedArray};
pub use cast::{Cast, CastHits, CastOcclusion, CastSurfaces, SensorHits, SensorSurfaces};
pub use closest::{ClosestPoints, ClosestSurfaces, Distances};
pub use contain::{Contain, SumEdges};
pub use exposure::Exposure;
pub use fields::{Copies, Field, HitFields, ShapeIds, ShapeSources};
pub use instanced::{InstancedCast, InstancedHits, InstancedOcclusion, InstancedSurfaces};
pub use points::{OrderPoints, Points};
pub use primitive_tree::{BoundPrimitives, FitNodeSlabs, PrimitiveTree};
pub use sensor::{Distortion, Sensor, SensorKind};
pub use shade::Shade;
pub use source::{RaySource, WriteRays};
pub use space::{LocalRay, Parameter, RenderSpace};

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

    /// The ray that a thread takes.
    #[inline(always)]
    fn ray_of(&self, thread: u32) -> u32 {
        thread
    }

    /// Ray number `index`, and the filter that decides which of its hits count.
    fn start(&self, index: u32, observer: &mut impl Observer) -> (ShearedRay, Self::Filter);

    /// Writes the answer for a ray that [`RayQuery::start`] gave.
    fn finish<V: Variant>(&self, index: u32, sheared: &ShearedRay, filter: &Self::Filter, hit: Hit);
}

impl<Q: RayQuery> Tracing for Q {
    fn suits<V: Variant>(&self) -> bool {
        self.accel().suits::<V>()
    }

    #[inline(always)]
    fn trace<V: Variant>(&self, thread: u32, observer: &mut impl Observer) {
        let index = self.ray_of(thread);
        let (sheared, mut filter) = self.start(index, observer);
        let hit = Traversal::<V>::new(self.accel(), &sheared).search(&mut filter, observer);
        observer.outcome(Q::KIND, &hit);
        self.finish::<V>(index, &sheared, &filter, hit);
    }
}
