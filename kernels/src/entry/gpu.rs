//! The `#[kernel]` functions: each takes its step, which the host passes by value, and the number of threads.

use cuda_std::thread;

/// This thread's index, unless it only pads the last block.
#[inline(always)]
pub(super) fn thread_below(count: u32) -> Option<u32> {
    let index = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    (index < count).then_some(index)
}

macro_rules! entry {
    ($name:ident, $step:ident: $type:ty, $index:ident => $body:expr) => {
        /// # Safety
        /// The step's views must be of memory on this GPU.
        #[cuda_std::kernel]
        pub unsafe fn $name($step: &$type, count: u32) {
            if let Some($index) = gpu::thread_below(count) {
                $body
            }
        }
    };
}

macro_rules! steps {
    ($($name:ident: $step:ty,)*) => {$(
        gpu::entry!($name, step: $step, index => step.run(index));
    )*};
}

macro_rules! tracers {
    ($($tracer:ident: $mesh:ident, $particles:ident, $general:ident, $counted:ident;)*) => {
        use crate::trace::{General, Mesh, Particles};
        $(
            gpu::entry!($mesh, step: $tracer, index => step.trace::<Mesh>(index, &mut ()));
            gpu::entry!($particles, step: $tracer, index => step.trace::<Particles>(index, &mut ()));
            gpu::entry!($general, step: $tracer, index => step.trace::<General>(index, &mut ()));
            gpu::entry!($counted, step: Counted<$tracer>, index => {
                let mut recorder = Recorder::new(&step.log);
                step.kernel.trace::<General>(index, &mut recorder);
                step.record(index, recorder.counters);
            });
        )*
    };
}

macro_rules! persistent_kernels {
    ($($query:ident: $mesh:ident, $particles:ident, $general:ident;)*) => {$(
        gpu::persistent_kernels!(@variant $mesh, $query, Mesh);
        gpu::persistent_kernels!(@variant $particles, $query, Particles);
        gpu::persistent_kernels!(@variant $general, $query, General);
    )*};
    (@variant $name:ident, $query:ident, $variant:ident) => {
        /// # Safety
        /// The query's views must be of memory on this GPU, and blocks must be whole warps.
        #[cuda_std::kernel]
        pub unsafe fn $name(persistent: &Persistent<$query>, count: u32) {
            // SAFETY: every lane comes here.
            unsafe { persistent::answer_rays::<$variant, _>(persistent, count) }
        }
    };
}

pub(super) use {entry, persistent_kernels, steps, tracers};
