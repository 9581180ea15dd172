//! The library: its public items, and the grids, ray queries and driver under them.

mod api;
mod builds;
mod driver;
mod effort;
mod exactness;
mod kernel_resources;
mod leaks;
mod levels;
mod rays;
mod samples;
mod scenes;
mod stage;
mod structure;
#[path = "../support/mod.rs"]
mod support;
#[cfg(unix)]
mod toolchain;

use std::process::ExitCode;

fn main() -> ExitCode {
    // Some tests end their process, so they start this program again with a flag of their own.
    let arguments: Vec<_> = std::env::args().collect();
    match arguments.get(1).map(String::as_str) {
        Some(driver::FAULT_FLAG) => driver::fault(),
        Some(driver::RANGE_FLAG) => driver::index_out_of_range(),
        #[cfg(unix)]
        Some(toolchain::COMPILE_FLAG) => toolchain::compile_in(arguments[2].as_ref()),
        _ => return run_all(),
    }
    ExitCode::SUCCESS
}

fn run_all() -> ExitCode {
    support::harness::run([
        api::tests(),
        builds::tests(),
        driver::tests(),
        effort::tests(),
        exactness::tests(),
        kernel_resources::tests(),
        leaks::tests(),
        levels::tests(),
        samples::tests(),
        structure::tests(),
        #[cfg(unix)]
        toolchain::tests(),
    ])
}
