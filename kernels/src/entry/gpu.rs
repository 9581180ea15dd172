//! The `#[kernel]` functions: each takes its step, which the host passes by value, and the number of threads.

use cuda_std::thread;

/// This thread's index, unless it only pads the last block.
#[inline(always)]
pub(super) fn thread_below(count: u32) -> Option<u32> {
    let index = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    (index < count).then_some(index)
}

macro_rules! entry {
    ($name:expr, $step:ident: $type:ty, $count:ident => $body:expr) => {
        const _: () = {
            /// # Safety
            /// The step's slices must be of memory on this GPU, and blocks must be whole warps.
            #[cuda_std::kernel($name)]
            pub unsafe fn entry($step: &$type, $count: u32) {
                $body
            }
        };
    };
}

macro_rules! step {
    ($name:ident, $type:ty) => {
        gpu::entry!(stringify!($name), step: $type, count => {
            if let Some(index) = gpu::thread_below(count) {
                step.run(index);
            }
        });
    };
}

macro_rules! tracer {
    ($module:ident, $name:ident, $type:ty) => {
        for_each_variant!(gpu::tracer!($module, $name, $type));
        gpu::tracer!($module, $name, $type; counted);
    };
    ($module:ident, $name:ident, $type:ty; counted) => {
        gpu::entry!(kernel_name!($module counted $name), step: Counted<$type>, count => {
            if let Some(index) = gpu::thread_below(count) {
                let mut recorder = Recorder::new(&step.log);
                step.kernel.trace::<crate::trace::General>(index, &mut recorder);
                step.record(index, recorder.counters);
            }
        });
    };
    ($module:ident, $name:ident, $type:ty; $word:ident $variant:ident) => {
        gpu::entry!(kernel_name!($module $word $name), step: $type, count => {
            if let Some(index) = gpu::thread_below(count) {
                step.trace::<crate::trace::$variant>(index, &mut ());
            }
        });
    };
}

macro_rules! general_tracer {
    ($module:ident, $name:ident, $type:ty) => {
        gpu::tracer!($module, $name, $type; general General);
        gpu::tracer!($module, $name, $type; counted);
    };
}

macro_rules! persistent {
    ($module:ident, $name:ident, $type:ty) => {
        for_each_variant!(gpu::persistent!($module, $name, $type));
    };
    ($module:ident, $name:ident, $type:ty; $word:ident $variant:ident) => {
        gpu::entry!(kernel_name!($module $word $name), step: Persistent<$type>, count => {
            // SAFETY: every lane comes here.
            unsafe { warps::answer_rays::<crate::trace::$variant, _>(step, count) }
        });
    };
}

pub(super) use {entry, general_tracer, persistent, step, tracer};
