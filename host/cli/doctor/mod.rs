//! Self-checks: whether this machine's compiler, driver and devices give the right results.

mod agreement;
mod command;
mod disc;
mod probes;
mod reciprocals;
mod scenes;
mod shadow_walks;
mod textures;
mod trigonometry;

pub(super) use command::{Args, run};
pub use probes::{PROBES, provoke_fault};

use std::error::Error;
use std::sync::Arc;

use gridray_kernels::entry::probe::PrintLine;
use gridray_kernels::layout::STRUCTS;

use crate::device::gpu::{Gpu, GpuError};
use crate::device::{Buffer, Device, DeviceError, layout_difference};

/// What a check found to be right, or what went wrong.
pub type Finding = Result<String, Box<dyn Error + Send + Sync>>;

/// A check that is yet to run.
pub struct Check<'a> {
    pub name: String,
    pub run: Box<dyn FnOnce() -> Finding + 'a>,
}

impl<'a> Check<'a> {
    pub fn new(name: impl Into<String>, run: impl FnOnce() -> Finding + 'a) -> Self {
        let (name, run) = (name.into(), Box::new(run));
        Self { name, run }
    }
}

/// A check that suits the CPU and a GPU alike.
pub type DeviceCheck = fn(&Arc<dyn Device>) -> Finding;

/// Each has an oracle of its own, so it says something of the CPU too.
pub const DEVICE_CHECKS: &[(&str, DeviceCheck)] = &[
    ("trigonometry", trigonometry::check),
    ("reciprocals", reciprocals::check),
    ("textures", textures::check),
    ("shadow walks", shadow_walks::check),
    ("disc", disc::check),
];

/// The checks of [`DEVICE_CHECKS`].
pub fn device_checks<'a>(device: &Arc<dyn Device>) -> Vec<Check<'a>> {
    let check = |&(name, run): &(&str, DeviceCheck)| {
        let device = Arc::clone(device);
        Check::new(name, move || run(&device))
    };
    DEVICE_CHECKS.iter().map(check).collect()
}

/// The checks of a GPU, simplest first. With `full`, they run every variant of the tracing kernels.
pub fn gpu_checks(gpu: &Arc<Gpu>, full: bool) -> Vec<Check<'_>> {
    let device: Arc<dyn Device> = gpu.clone();
    let probes = PROBES.iter().map(|probe| {
        let run = || Ok(format!("{} results equal the CPU's", probe.run(gpu)?));
        Check::new(probe.kernel.trim_start_matches("probe_"), run)
    });
    let layouts = Arc::clone(&device);
    std::iter::once(Check::new("layouts", move || check_layouts(&layouts)))
        .chain(probes)
        .chain(device_checks(&device))
        .chain(agreement::checks(&device, full))
        .collect()
}

fn check_layouts(gpu: &Arc<dyn Device>) -> Finding {
    match layout_difference(gpu)? {
        None => Ok(format!("{} structs lie as on the host", STRUCTS.len())),
        Some(difference) => Err(GpuError::OtherLayout { difference }.into()),
    }
}

/// What [`print_on`] makes the driver print.
pub const PRINTED_LINE: &str = PrintLine::EXPECTED;

/// Has a GPU print a line on this process's standard output.
pub fn print_on(gpu: &Arc<dyn Device>) -> Result<(), DeviceError> {
    let number = Buffer::from_slice(gpu, &[42])?;
    let kernel = PrintLine {
        number: number.slice(),
    };
    gpu.launch(&kernel, 1)?;
    // The driver prints when the kernel is waited for.
    gpu.stream().synchronize()
}

/// A number from 0 up to 1 for each index and dimension, the same on every machine.
fn scattered(index: u32, dimension: u32) -> f64 {
    use gridray_kernels::math::hash;
    f64::from(hash(hash(index + 1) ^ dimension)) / 2_f64.powi(32)
}
