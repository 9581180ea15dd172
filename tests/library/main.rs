//! The library: grids, ray queries, and the driver under them.

mod builds;
mod driver;
mod effort;
mod exactness;
mod kernel_resources;
mod leaks;
mod rays;
mod samples;
mod scenes;
mod stage;
mod structure;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args().any(|argument| argument == driver::FAULT_FLAG) {
        driver::fault();
        return ExitCode::SUCCESS;
    }
    support::harness::run([
        builds::tests(),
        driver::tests(),
        effort::tests(),
        exactness::tests(),
        kernel_resources::tests(),
        leaks::tests(),
        samples::tests(),
        structure::tests(),
    ])
}
