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
#[cfg(target_os = "cuda")]
mod persistent;
pub mod probe;

#[cfg(not(target_os = "cuda"))]
pub use cpu::Kernel;
#[cfg(not(target_os = "cuda"))]
use cpu::{persistent_kernels, steps, tracers};
#[cfg(target_os = "cuda")]
use gpu::{persistent_kernels, steps, tracers};

use crate::film;
use crate::grid::build;
use crate::integrators::path::{self, Megakernel};
use crate::integrators::{self, FindHits, FindOcclusion, PlainWhitted, RichWhitted};
use crate::layout::{self, DeviceLayout, Layout};
use crate::observer::{Counters, Observer};
use crate::recorder::{Log, Recorder};
use crate::slice::SliceMut;
use crate::trace::{Variant, World};

/// Work that is done once for each index of a range, in any order.
pub trait Step {
    fn run(&self, index: u32);
}

/// A [`Step`] that traces rays. It is compiled for each [`Variant`], and once more to count.
pub trait Tracing {
    fn world(&self) -> &World<'_>;

    fn trace<V: Variant>(&self, index: u32, observer: &mut impl Observer);
}

/// Runs a tracing kernel and counts its work, and records it if the log has room.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Counted<'a, K> {
    pub kernel: K,
    /// [`COUNTER_COPIES`] partial sums of each of the [`Counters`] in turn.
    pub totals: SliceMut<'a, u64>,
    pub log: Log<'a>,
}

/// Threads add to different copies of a counter, so that they do not queue for one.
pub const COUNTER_COPIES: u32 = 1024;

impl<K> Counted<'_, K> {
    #[inline(always)]
    fn record(&self, thread: u32, counters: Counters) {
        let add = |field: u32, count: u64| {
            if count != 0 {
                self.totals
                    .fetch_add(field * COUNTER_COPIES + thread % COUNTER_COPIES, count);
            }
        };
        // Spelled out, because a loop over an array would need a stack frame.
        let Counters {
            primary,
            primary_hits,
            reflection,
            refraction,
            shadow,
            steps,
            tests,
        } = counters;
        add(0, primary);
        add(1, primary_hits);
        add(2, reflection);
        add(3, refraction);
        add(4, shadow);
        add(5, steps);
        add(6, tests);
    }
}

/// Runs a query with only as many warps as the GPU holds at once, whose idle lanes take new rays.
/// That pays when neighbouring rays go different ways.
#[repr(C)]
#[derive(DeviceLayout)]
pub struct Persistent<'a, K> {
    pub query: K,
    /// One word, zero at the start: how many rays have been taken.
    pub taken: SliceMut<'a, u32>,
}

/// Hands a list of kernels to the device's own macro, and names the layouts of their parameters.
macro_rules! declare {
    ($layouts:ident = steps! { $($name:ident: $module:ident::$step:ident,)* }) => {
        steps! { $($name: $module::$step,)* }
        pub(crate) const $layouts: &[&Layout] = &[$($module::$step::LAYOUT),*];
    };
    ($layouts:ident = $kind:ident!($wrapper:ident) { $($type:ident: $($name:ident),*;)* }) => {
        $kind! { $($type: $($name),*;)* }
        pub(crate) const $layouts: &[&Layout] = &[$($wrapper::<$type>::LAYOUT),*];
    };
}

declare!(PERSISTENT_LAYOUTS = persistent_kernels!(Persistent) {
    FindHits: pool_mesh_hits, pool_particles_hits, pool_general_hits;
    FindOcclusion: pool_mesh_occlusion, pool_particles_occlusion, pool_general_occlusion;
});

declare!(
    STEP_LAYOUTS = steps! {
        build_extent: build::MeasureExtent,
        build_order: build::OrderPrimitives,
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
        film_resolve: film::Resolve,
        layers_add: integrators::AccumulateAovs,
        wave_start: path::StartWave,
        wave_bounce: path::Bounce,
        wave_light: path::AddLight,
        wave_develop: path::FinishWave,
        check_printing: probe::PrintLine,
        check_reciprocals: probe::DigestReciprocals,
        check_textures: probe::SampleTextures,
        check_trigonometry: probe::LookUpEnvironment,
        check_walks: probe::ResumeWalks,
        layout_report: layout::ReportLayouts,
    }
);

declare!(TRACER_LAYOUTS = tracers!(Counted) {
    FindHits: query_mesh_hits, query_particles_hits, query_general_hits, query_counted_hits;
    FindOcclusion: query_mesh_occlusion, query_particles_occlusion, query_general_occlusion,
        query_counted_occlusion;
    PlainWhitted: whitted_mesh_render, whitted_particles_render, whitted_general_render,
        whitted_counted_render;
    RichWhitted: rich_mesh_render, rich_particles_render, rich_general_render, rich_counted_render;
    Megakernel: path_mesh_render, path_particles_render, path_general_render, path_counted_render;
});
