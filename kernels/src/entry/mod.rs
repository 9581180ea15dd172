//! The kernels that the host launches, and how each runs on either device.
//!
//! A kernel's name up to its last underscore is its PTX module, which the driver compiles on
//! first use.

#[cfg(not(target_os = "cuda"))]
mod cpu;
#[cfg(target_os = "cuda")]
mod gpu;
#[cfg(target_os = "cuda")]
pub mod intrinsics;
pub mod probe;

#[cfg(not(target_os = "cuda"))]
pub use cpu::Kernel;
#[cfg(not(target_os = "cuda"))]
use cpu::{steps, tracers};
#[cfg(target_os = "cuda")]
use gpu::{steps, tracers};

use crate::grid::build;
use crate::integrators::{FindHits, FindOcclusion, Whitted};
use crate::observer::{Counters, Observer};
use crate::trace::{Variant, World};
use crate::view::Slots;

/// Work that is done once for each index of a range, in any order.
pub trait Step {
    fn run(&self, index: u32);
}

/// A [`Step`] that traces rays. It is compiled for each [`Variant`], and once more to count.
pub trait Tracing {
    fn world(&self) -> &World<'_>;

    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer);
}

/// Runs a tracing kernel and counts its work.
#[repr(C)]
pub struct Counted<'a, K> {
    pub kernel: K,
    /// [`COUNTER_COPIES`] partial sums of each of the [`Counters`] in turn.
    pub totals: Slots<'a, u64>,
}

/// Threads add to different copies of a counter, so that they do not queue for one.
pub const COUNTER_COPIES: u32 = 1024;

impl<K> Counted<'_, K> {
    #[inline(always)]
    fn record(&self, thread: u32, counters: Counters) {
        let counters: [u64; Counters::FIELDS] = bytemuck::cast(counters);
        for (field, count) in (0..).zip(counters) {
            if count != 0 {
                self.totals
                    .fetch_add(field * COUNTER_COPIES + thread % COUNTER_COPIES, count);
            }
        }
    }
}

steps! {
    build_extent: build::MeasureExtent,
    build_count: build::CountItems,
    build_blocks: build::CountBlocks,
    build_tally: build::TallyTiles,
    build_sum: build::SumTallies,
    build_spread: build::SpreadTallies,
    build_lists: build::EmitLists,
    build_cells: build::EmitCells,
    build_scatter: build::ScatterReferences,
    build_close: build::CloseLists,
    build_link: build::LinkSubgrids,
    build_reach: build::GrowReaches,
    build_sort: build::SortLists,
}

tracers! {
    FindHits: query_mesh_hits, query_particles_hits, query_general_hits, query_counted_hits;
    FindOcclusion: query_mesh_occlusion, query_particles_occlusion, query_general_occlusion,
        query_counted_occlusion;
    Whitted: whitted_mesh_render, whitted_particles_render, whitted_general_render,
        whitted_counted_render;
}
