//! Answering rays with persistent warps, whose idle lanes take new rays while the others go on
//! (after Aila and Laine, *Understanding the Efficiency of Ray Traversal on GPUs*, 2009).

use super::Pooled;
use super::intrinsics::{ALL_LANES, ballot, lane_id, shuffle};
use crate::integrators::{Answer, Query};
use crate::math::Vec3;
use crate::ray::Ray;
use crate::trace::{Flight, Variant};

/// A warp takes new rays when no more than this many of its lanes are busy.
const FEW_LANES: u32 = 18;

/// # Safety
/// All lanes of a warp call it together.
#[inline(always)]
pub unsafe fn answer_rays<V: Variant, A: Answer>(pooled: &Pooled<Query<A>>, count: u32) {
    let Pooled { query, taken } = pooled;
    // SAFETY: whether a lane comes to a vote depends only on earlier votes.
    let lanes = |predicate: bool| unsafe { ballot(ALL_LANES, predicate) };
    let no_ray = Ray::new(Vec3::zeros(), Vec3::zeros());
    let (mut index, mut flight) = (count, Flight::<V, _>::new(&query.world, &no_ray, A::JUDGE));
    loop {
        let idle = lanes(flight.has_landed());
        let first = if lane_id() == 0 {
            taken.fetch_add(0, idle.count_ones())
        } else {
            0
        };
        // SAFETY: as for a vote.
        let first = unsafe { shuffle(ALL_LANES, first, 0) };
        if flight.has_landed() {
            if index < count {
                query.answers.set(index, A::new(&flight.line, flight.hit()));
            }
            index = first + (idle & !(ALL_LANES << lane_id())).count_ones();
            if index < count {
                flight = Flight::new(&query.world, &query.rays.get(index), A::JUDGE);
            }
        }
        if lanes(index < count) == 0 {
            return;
        }
        let few = if first < count { FEW_LANES } else { 0 };
        // One step and one test per turn keeps more lanes busy than finishing each cell would.
        loop {
            if flight.can_visit() {
                flight.visit();
            }
            if flight.can_test() {
                flight.test();
            }
            if lanes(!flight.has_landed()).count_ones() <= few {
                break;
            }
        }
    }
}
