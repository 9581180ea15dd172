//! Answering rays with persistent warps, whose idle lanes take new rays while the others go on
//! (after Aila and Laine, *Understanding the Efficiency of Ray Traversal on GPUs*, 2009).

use super::Persistent;
use super::intrinsics::{ALL_LANES, ballot, lane_id, shuffle};
use crate::math::Vec3;
use crate::query::RayQuery;
use crate::ray::{Ray, ShearedRay};
use crate::trace::{TraversalState, Variant};

/// A warp takes new rays when no more than this many of its lanes are busy.
const FEW_LANES: u32 = 18;

/// # Safety
/// All lanes of a warp call it together.
#[inline(always)]
pub unsafe fn answer_rays<V: Variant, Q: RayQuery>(persistent: &Persistent<Q>, count: u32) {
    let Persistent { query, taken } = persistent;
    // SAFETY: whether a lane comes to a vote depends only on earlier votes.
    let lanes = |predicate: bool| unsafe { ballot(ALL_LANES, predicate) };
    let no_ray = ShearedRay::new(&Ray::new(Vec3::zeros(), Vec3::zeros()));
    let (mut index, mut state) = (
        count,
        TraversalState::<V, _>::new(query.accel(), no_ray, Q::Filter::default()),
    );
    loop {
        let idle = lanes(state.is_done());
        let first = if lane_id() == 0 {
            taken.fetch_add(0, idle.count_ones())
        } else {
            0
        };
        // SAFETY: as for a vote.
        let first = unsafe { shuffle(ALL_LANES, first, 0) };
        if state.is_done() {
            if index < count {
                query.finish::<V>(index, &state.sheared, state.filter(), state.hit());
            }
            index = first + (idle & !(ALL_LANES << lane_id())).count_ones();
            if index < count {
                let (sheared, filter) = query.start(index, &mut ());
                state = TraversalState::new(query.accel(), sheared, filter);
            }
        }
        if lanes(index < count) == 0 {
            return;
        }
        let few = if first < count { FEW_LANES } else { 0 };
        loop {
            state.take_turn();
            if lanes(!state.is_done()).count_ones() <= few {
                break;
            }
        }
    }
}
