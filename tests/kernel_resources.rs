//! What ptxas makes of the embedded PTX. Ignored until `toolchain/setup` has run.

use gridray::device::gpu::driver::ptx::MODULES;
use gridray_ptx::{Project, Tools, resources};
use libtest_mimic::{Arguments, Failed, Trial};
use std::path::Path;

fn stack_frames_are_intended(module: (&str, &str)) -> Result<(), Failed> {
    let ptxas = Tools::find(&Project::current()?)?.ptxas();
    let kernels = resources(
        &ptxas,
        module,
        "sm_90",
        Path::new(env!("CARGO_TARGET_TMPDIR")),
    )?;
    assert!(!kernels.is_empty());
    for kernel in kernels {
        if kernel.kernel == "probe_arithmetic" {
            // It indexes an array at run time, which shows that a frame is noticed.
            assert!(kernel.stack_bytes > 0);
        } else if !module.0.ends_with("_counted") {
            // Counting kernels are never timed. In any other, a frame costs speed.
            assert_eq!(kernel.stack_bytes, 0, "{kernel:?}");
        }
    }
    Ok(())
}

fn main() {
    let ignored = Project::current()
        .and_then(|project| Tools::find(&project))
        .is_err();
    let trials = MODULES.iter().map(|&module| {
        let name = format!("stack_frames_are_intended_in_{}", module.0);
        Trial::test(name, move || stack_frames_are_intended(module)).with_ignored_flag(ignored)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
