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
#[cfg(target_os = "cuda")]
mod warps;

#[cfg(not(target_os = "cuda"))]
use cpu as target;
#[cfg(not(target_os = "cuda"))]
pub use cpu::Kernel;
#[cfg(target_os = "cuda")]
use gpu as target;

use crate::film;
use crate::grid::build;
use crate::integrators::path::{self, BasicMegakernel, FullMegakernel};
use crate::integrators::{self, FullWhitted, PlainWhitted, RichWhitted};
use crate::layout::{self, DeviceLayout, Layout};
use crate::observer::{Counters, Observer};
use crate::query::packed::{FindHits, FindOcclusion};
use crate::query::{CastHits, CastOcclusion, CastSurfaces};
use crate::recorder::{Log, Recorder};
use crate::slice::SliceMut;
use crate::trace::{Accel, Variant};

/// Work that is done once for each index of a range, in any order.
pub trait Step {
    fn run(&self, index: u32);
}

/// A [`Step`] that traces rays. It is compiled for each [`Variant`], and once more to count.
pub trait Tracing {
    fn accel(&self) -> &Accel<'_>;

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

/// Calls `$then!(…; variant Variant)` for each variant that tracing kernels are compiled for, from
/// the most specialised. The first word goes into the kernel's name.
macro_rules! for_each_variant {
    ($($then:ident)::+ ! ($($arguments:tt)*)) => {
        $($then)::+!($($arguments)*; mesh Mesh);
        $($then)::+!($($arguments)*; particles Particles);
        $($then)::+!($($arguments)*; general General);
    };
}

macro_rules! kernel_name {
    ($module:ident $variant:ident $name:ident) => {
        concat!(
            stringify!($module),
            "_",
            stringify!($variant),
            "_",
            stringify!($name)
        )
    };
}

/// Declares every kernel for the device that is being compiled for, and lists their layouts.
///
/// A step has one kernel. A tracer `module, name` has `module_VARIANT_name` for each variant, and
/// `module_counted_name`. A general tracer is too large for that, and has only the general and the
/// counted one. A persistent query has one for each variant.
macro_rules! kernels {
    (
        steps { $($step_name:ident: $step_module:ident::$step:ident,)* }
        tracers { $($module:ident, $name:ident: $tracer:ident;)* }
        general_tracers { $($general_module:ident, $general_name:ident: $general:ident;)* }
        persistent { $($query_module:ident, $query_name:ident: $query:ident;)* }
    ) => {
        $(target::step!($step_name, $step_module::$step<'_>);)*
        $(target::tracer!($module, $name, $tracer<'_>);)*
        $(target::general_tracer!($general_module, $general_name, $general<'_>);)*
        $(target::persistent!($query_module, $query_name, $query<'_>);)*

        pub(crate) const LAYOUTS: &[&Layout] = &[
            $(Counted::<$tracer>::LAYOUT,)*
            $(Counted::<$general>::LAYOUT,)*
            $(Persistent::<$query>::LAYOUT,)*
            $($step_module::$step::LAYOUT,)*
        ];
    };
}

kernels! {
    steps {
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
        aov_accumulate: integrators::BasicAovs,
        full_aov_accumulate: integrators::FullAovs,
        wave_start: path::StartWave,
        wave_bounce: path::BasicBounce,
        full_wave_bounce: path::FullBounce,
        backs_pass: path::PassBacks,
        wave_light: path::AddLight,
        wave_finish: path::FinishWave,
        check_printing: probe::PrintLine,
        check_reciprocals: probe::DigestReciprocals,
        check_textures: probe::SampleTextures,
        check_trigonometry: probe::LookUpEnvironment,
        check_walks: probe::ResumeWalks,
        layout_report: layout::ReportLayouts,
    }
    tracers {
        packed, hits: FindHits;
        packed, occlusion: FindOcclusion;
        query, hits: CastHits;
        query, occlusion: CastOcclusion;
        query_surface, hits: CastSurfaces;
        whitted, render: PlainWhitted;
        rich, render: RichWhitted;
        path, render: BasicMegakernel;
    }
    general_tracers {
        full_whitted, render: FullWhitted;
        full_path, render: FullMegakernel;
    }
    persistent {
        persistent_packed, hits: FindHits;
        persistent_packed, occlusion: FindOcclusion;
        persistent_query, hits: CastHits;
        persistent_query, occlusion: CastOcclusion;
    }
}
