//! What ptxas makes of the embedded PTX. Ignored until `toolchain/setup` has run.

use std::path::PathBuf;

use gridray::internals::device::gpu::ptx::MODULES;
use gridray_ptx::{Project, Tools, resources};

use crate::support::harness::Test;

/// Probes that index or pass on an array of their own. Any other stack frame is a slowdown.
const USE_A_STACK: [&str; 3] = ["probe_arithmetic", "check_printing", "check_trigonometry"];

/// The start of some kernels' names, and the most bytes that they may keep on the stack. Those that render
/// two levels need more than all registers. The others are faster with a few spills and more warps.
const SPILL: [(&str, u32); 11] = [
    ("instanced_path", 320),
    ("instanced_whitted", 192),
    ("instanced_mesh_hits", 32),
    ("instanced_general_hits", 96),
    ("distance_points", 320),
    ("persistent_packed_mesh_hits", 16),
    ("persistent_query_mesh", 16),
    ("wave_bounce", 64),
    ("rich_general", 32),
    ("rich_mesh", 16),
    ("whitted_general", 48),
];

pub fn tests() -> Vec<Test> {
    let can_run = ptxas().is_some();
    let test = |&module: &(&'static str, &'static str)| {
        let name = format!("kernel_resources::no_stack_frame_or_spill::{}", module.0);
        Test::new(name, move || no_stack_frame_or_spill(module)).only_if(can_run)
    };
    MODULES.iter().map(test).collect()
}

fn ptxas() -> Option<PathBuf> {
    Some(Tools::find(&Project::current().ok()?).ok()?.ptxas())
}

fn no_stack_frame_or_spill(module: (&str, &str)) {
    let scratch = tempfile::tempdir().unwrap();
    let kernels = resources(&ptxas().unwrap(), module, "sm_90", scratch.path()).unwrap();
    assert!(!kernels.is_empty());
    for kernel in kernels {
        if let Some((_, most)) = SPILL.iter().find(|it| kernel.kernel.starts_with(it.0)) {
            assert!(kernel.stack_bytes <= *most, "{kernel:?}");
            continue;
        }
        assert_eq!(
            kernel.stack_bytes > 0,
            USE_A_STACK.contains(&&*kernel.kernel),
            "{kernel:?}"
        );
        assert_eq!(kernel.spill_bytes, 0, "{kernel:?}");
    }
}
