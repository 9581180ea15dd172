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
mod parking;
pub mod probe;
#[cfg(target_os = "cuda")]
mod warps;

#[cfg(not(target_os = "cuda"))]
use cpu as target;
#[cfg(not(target_os = "cuda"))]
pub use cpu::Kernel;
#[cfg(target_os = "cuda")]
use gpu as target;
pub use parking::BLOCK_SIZE;
pub(crate) use parking::{forget_parked, parked};

use crate::grid::build;
use crate::integrators::path::{self, BasicMegakernel, FullMegakernel, InstancedMegakernel};
use crate::integrators::{self, FullWhitted, InstancedWhitted, PlainWhitted, RichWhitted};
use crate::layout::{self, DeviceLayout, Layout};
use crate::observer::{Counters, Observer};
use crate::query::packed::{FindHits, FindOcclusion};
use crate::query::{
    self, CastHits, CastOcclusion, CastSurfaces, Exposure, InstancedHits, InstancedOcclusion,
    InstancedSurfaces, SensorHits, SensorSurfaces,
};
use crate::recorder::{Log, Recorder};
use crate::slice::SliceMut;
use crate::trace::Variant;
use crate::tree::build as tree;
use crate::{film, instance, mesh};

/// Work that is done once for each index of a range, in any order.
pub trait Step {
    fn run(&self, index: u32);
}

/// A [`Step`] that traces rays. It is compiled for several [`Variant`]s, and may be once more to count.
pub trait Tracing {
    /// Whether a kernel of variant `V` can trace its scene.
    fn suits<V: Variant>(&self) -> bool;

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

/// The [`Variant`] that a word in a kernel's name stands for.
macro_rules! variant {
    (mesh) => {
        crate::trace::Mesh
    };
    (particles) => {
        crate::trace::Particles
    };
    (general) => {
        crate::trace::General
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
/// A step has one kernel. A tracer `module, name` has `module_VARIANT_name` for each of its variants, which
/// are listed from the most specialised, and if it is counted `module_counted_name`.
macro_rules! kernels {
    (
        steps { $($step_name:ident: $step_module:ident::$step:ident,)* }
        counted $all:tt { $($module:ident, $name:ident: $counted:ident;)* }
        tracers { $($own_module:ident, $own_name:ident: $tracer:ident $variants:tt $($and:ident)?;)* }
        persistent { $($query_module:ident, $query_name:ident: $query:ident;)* }
    ) => {
        $(target::step!($step_name, $step_module::$step<'_>);)*
        $(target::tracer!($module, $name, $counted<'_>, $all);)*
        $(target::counted!($module, $name, $counted<'_>);)*
        $(
            target::tracer!($own_module, $own_name, $tracer<'_>, $variants);
            $(target::$and!($own_module, $own_name, $tracer<'_>);)?
        )*
        $(target::persistent!($query_module, $query_name, $query<'_>, $all);)*

        pub(crate) const LAYOUTS: &[&Layout] = &[
            $(Counted::<$counted>::LAYOUT,)*
            $(Counted::<$tracer>::LAYOUT,)*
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
        build_lengths: build::MeasureLists,
        build_slabs: build::FitSlabs,
        build_sort: build::SortLists,
        mesh_vertices: mesh::CopyVertices,
        mesh_faces: mesh::CopyFaces,
        mesh_offer: mesh::OfferEdges,
        mesh_propose: mesh::ProposePairs,
        mesh_collect: mesh::CollectPairs,
        mesh_measure: mesh::MeasurePieces,
        mesh_sample: mesh::SamplePieces,
        mesh_pack: mesh::PackPieces,
        refill_fit: mesh::FitPrototype,
        refill_bound: build::BoundReferences,
        refill_coarsen: build::Coarsen,
        refill_cells: build::Refill,
        tree_buckets: build::PlaceBuckets,
        tree_poses: instance::ReadPoses,
        tree_instances: instance::PlaceInstances,
        tree_primitives: query::BoundPrimitives,
        tree_slabs: query::FitNodeSlabs,
        tree_measure: tree::MeasureLeaves,
        tree_keys: tree::MakeKeys,
        tree_merge: tree::MergeRuns,
        tree_fit: tree::FitNodes,
        sensor_rays: query::WriteRays,
        shade_pixels: query::Shade,
        count_hits: query::CountHits,
        list_hits: query::ListHits,
        points_order: query::OrderPoints,
        points_contain: query::Contain,
        points_edges: query::SumEdges,
        distance_points: query::Distances,
        closest_surfaces: query::ClosestSurfaces,
        film_resolve: film::Resolve,
        aov_accumulate: integrators::BasicAovs,
        full_aov_accumulate: integrators::FullAovs,
        instanced_aov_accumulate: integrators::InstancedAovs,
        wave_start: path::StartPaths,
        wave_sort: path::SortPaths,
        wave_bounce: path::BasicBounce,
        full_wave_bounce: path::FullBounce,
        gaps_pass: path::PassGaps,
        wave_light: path::AddLight,
        filtered_light: path::AddFilteredLight,
        wave_finish: path::FinishWave,
        check_printing: probe::PrintLine,
        check_reciprocals: probe::DigestReciprocals,
        check_textures: probe::SampleTextures,
        check_trigonometry: probe::LookUpEnvironment,
        check_walks: probe::ResumeWalks,
        layout_report: layout::ReportLayouts,
    }
    counted [mesh particles general] {
        packed, hits: FindHits;
        packed, occlusion: FindOcclusion;
        query, hits: CastHits;
        query, occlusion: CastOcclusion;
        query_surface, hits: CastSurfaces;
        whitted, render: PlainWhitted;
        rich, render: RichWhitted;
        path, render: BasicMegakernel;
    }
    tracers {
        full_whitted, render: FullWhitted [general] counted;
        full_path, render: FullMegakernel [general] counted;
        instanced_whitted, render: InstancedWhitted [general] counted;
        instanced_path, render: InstancedMegakernel [general] counted;
        sensor, hits: SensorHits [mesh general];
        sensor_surface, hits: SensorSurfaces [mesh general];
        instanced, hits: InstancedHits [mesh general];
        instanced_shadow, occlusion: InstancedOcclusion [mesh general] counted;
        instanced_surface, hits: InstancedSurfaces [general] counted;
        exposure, sums: Exposure [mesh general];
    }
    persistent {
        persistent_packed, hits: FindHits;
        persistent_packed, occlusion: FindOcclusion;
        persistent_query, hits: CastHits;
        persistent_query, occlusion: CastOcclusion;
    }
}
