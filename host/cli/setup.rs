//! What the commands share: the flags of the grid and the threads, and opening devices.

use std::num::NonZeroU16;
use std::sync::Arc;

use clap::ValueEnum;

use super::{Failure, console, values};
use crate::accel::{GridKind, GridOptions};
use crate::batch::JobError;
use crate::device::gpu::KernelOptions;
use crate::device::{Device, DeviceList, OpenedList};

#[derive(Clone, Copy, ValueEnum)]
enum GridChoice {
    /// Choose from the scene
    Auto,
    /// One level, walked cell by cell
    Uniform,
    /// Crowded cells hold finer grids, and rays skip empty space
    Nested,
}

#[derive(clap::Args)]
pub struct GridArgs {
    /// The kind of grid; every kind gives the same result
    #[arg(long, value_enum, default_value = "auto")]
    grid: GridChoice,
    /// Make the grid coarser if it would take more megabytes than this
    #[arg(long, value_name = "MB", value_parser = values::megabytes)]
    grid_memory: Option<u64>,
    /// CPU threads [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroU16>,
}

impl GridArgs {
    pub fn options(&self) -> GridOptions {
        let kind = match self.grid {
            GridChoice::Auto => None,
            GridChoice::Uniform => Some(GridKind::Uniform),
            GridChoice::Nested => Some(GridKind::Nested),
        };
        GridOptions {
            kind,
            memory: self.grid_memory,
        }
    }

    pub fn start_threads(&self) -> Result<(), Failure> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads.get().into())
                .build_global()?;
        }
        Ok(())
    }
}

/// Opens the devices of a list, and says which could not be used.
pub fn open(list: &DeviceList, kernels: &KernelOptions) -> Result<Vec<Arc<dyn Device>>, JobError> {
    Ok(announce(list.open(kernels)?))
}

/// The same, for a command that works on one device.
pub fn open_first(list: &DeviceList, kernels: &KernelOptions) -> Result<Arc<dyn Device>, JobError> {
    let device = open(&list.only_first(), kernels)?.remove(0);
    if list.has_several() {
        console::note(format_args!(
            "note: using only the first device of the list, {}",
            device.name()
        ));
    }
    Ok(device)
}

/// Says which devices could not be used, and returns the others.
pub fn announce(opened: OpenedList) -> Vec<Arc<dyn Device>> {
    if let Some(reason) = opened.no_gpu_because {
        console::note(format_args!("note: using the CPU: {reason}"));
    }
    for (ordinal, reason) in opened.left_out {
        console::note(format_args!("warning: gpu:{ordinal} is left out: {reason}"));
    }
    opened.devices
}
