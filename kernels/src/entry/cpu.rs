//! The host's side of each kernel: its name on the GPU, and its code for the CPU.

use core::ops::Range;

/// The `#[repr(C)]` parameters of a kernel, which a device runs once for each thread index.
pub trait Kernel: Sync {
    /// The GPU function that takes these parameters.
    fn name(&self) -> &'static str;

    /// Whether the GPU needs only as many threads as it can run at once, however many indices.
    fn is_persistent(&self) -> bool {
        false
    }

    /// Runs some of the threads here. The views must be of host memory.
    fn run_on_cpu(&self, threads: Range<u32>);
}

/// Calls `work`, compiled for FMA where the processor has it. Without, each fused operation is a
/// library call that gives the same bits.
#[inline(always)]
pub(super) fn with_fma(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt")]
        fn call(work: impl FnOnce()) {
            work();
        }
        if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // SAFETY: the processor has these features.
            return unsafe { call(work) };
        }
    }
    work();
}

macro_rules! kernel {
    ($type:ty, $step:ident => $name:expr, $threads:ident => $body:expr) => {
        impl Kernel for $type {
            fn name(&self) -> &'static str {
                let $step = self;
                $name
            }

            fn run_on_cpu(&self, $threads: core::ops::Range<u32>) {
                let $step = self;
                cpu::with_fma(
                    #[inline(always)]
                    || $body,
                );
            }
        }
    };
}

/// The name of the most specialised of a kernel's variants that can trace a scene.
macro_rules! name_for {
    ($step:expr, $module:ident, $name:ident, [$($word:ident)*]) => {
        [$(($step.suits::<variant!($word)>(), kernel_name!($module $word $name))),*]
            .into_iter()
            .find_map(|(suits, name)| suits.then_some(name))
            .expect("the last variant suits any scene")
    };
}

macro_rules! step {
    ($name:ident, $type:ty) => {
        cpu::kernel!($type, _step => stringify!($name), threads => for index in threads {
            _step.run(index);
        });
    };
}

/// The CPU predicts the branches that a variant would save, so it always runs the general one.
macro_rules! tracer {
    ($module:ident, $name:ident, $type:ty, $variants:tt) => {
        cpu::kernel!($type, step => cpu::name_for!(step, $module, $name, $variants), threads => {
            let mut cache = crate::shading::ShadowCache::default();
            for index in threads {
                step.trace::<crate::trace::General>(index, &mut cache);
            }
        });
    };
}

macro_rules! counted {
    ($module:ident, $name:ident, $type:ty) => {
        cpu::kernel!(Counted<'_, $type>, _step => kernel_name!($module counted $name), threads => {
            let (first, mut recorder) = (threads.start, Recorder::new(&_step.log));
            for index in threads {
                _step.kernel.trace::<crate::trace::General>(index, &mut recorder);
            }
            _step.record(first, recorder.counters);
        });
    };
}

/// The CPU has no lanes to keep busy, so it runs the query as it is.
macro_rules! persistent {
    ($module:ident, $name:ident, $type:ty, $variants:tt) => {
        impl Kernel for Persistent<'_, $type> {
            fn name(&self) -> &'static str {
                cpu::name_for!(self.query, $module, $name, $variants)
            }

            fn is_persistent(&self) -> bool {
                true
            }

            fn run_on_cpu(&self, threads: core::ops::Range<u32>) {
                self.query.run_on_cpu(threads);
            }
        }
    };
}

pub(super) use {counted, kernel, name_for, persistent, step, tracer};
