//! What the commands share: loading a scene, opening a device and building the grid there.

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::particles::ParticleArgs;
use super::{Failure, console, values};
use crate::device::gpu::GpuError;
use crate::device::{Device, DeviceChoice, DeviceError, DeviceList, DeviceWorld, OpenedList};
use crate::formats;
use crate::grid::{GridKind, GridOptions, GridPlan};
use crate::output::check_writable;
use crate::render::Model;
use crate::scene::{PackedGeometry, Scene};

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

#[derive(clap::Args)]
pub struct DeviceArgs {
    /// auto (a GPU, else the CPU), cpu, gpu or gpu:N
    #[arg(long, default_value = "auto")]
    pub device: DeviceChoice,
}

/// A scene that is ready for any device.
pub struct Loaded {
    pub scene: Scene,
    pub packed: Arc<PackedGeometry>,
    plan: GridPlan,
    pub time: Duration,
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

    /// Reads the scene while the device starts, since a GPU takes a while.
    pub fn load(
        &self,
        path: &Path,
        particles: &ParticleArgs,
        choice: DeviceChoice,
    ) -> Result<(Loaded, Arc<dyn Device>), Failure> {
        let (loaded, opened) = self.read_during(path, particles, || choice.open())?;
        note_fallback(opened.no_gpu_because);
        Ok((loaded, opened.device))
    }

    /// The same for several devices.
    pub fn load_for_all(
        &self,
        path: &Path,
        particles: &ParticleArgs,
        list: &DeviceList,
    ) -> Result<(Loaded, Vec<Arc<dyn Device>>), Failure> {
        let (loaded, opened) = self.read_during(path, particles, || list.open())?;
        Ok((loaded, announce(opened)))
    }

    fn read_during<T: Send>(
        &self,
        path: &Path,
        particles: &ParticleArgs,
        open: impl FnOnce() -> Result<T, DeviceError> + Send,
    ) -> Result<(Loaded, T), Failure> {
        self.start_threads()?;
        let (loaded, opened) = std::thread::scope(|scope| {
            let opening = scope.spawn(open);
            (
                self.read(path, particles),
                opening.join().expect("opening a device does not panic"),
            )
        });
        Ok((loaded?, opened?))
    }

    fn read(&self, path: &Path, particles: &ParticleArgs) -> Result<Loaded, formats::LoadError> {
        let start = Instant::now();
        let scene = formats::load_with(path, &particles.options())?;
        let packed = Arc::new(PackedGeometry::new(&scene.geometry));
        let plan = GridPlan::new(&packed, self.options());
        Ok(Loaded {
            scene,
            packed,
            plan,
            time: start.elapsed(),
        })
    }
}

/// Says which devices could not be used, and returns the others.
pub fn announce(opened: OpenedList) -> Vec<Arc<dyn Device>> {
    note_fallback(opened.no_gpu_because);
    for (ordinal, reason) in opened.left_out {
        console::note(format_args!("warning: gpu:{ordinal} is left out: {reason}"));
    }
    opened.devices
}

fn note_fallback(no_gpu_because: Option<GpuError>) {
    if let Some(reason) = no_gpu_because {
        console::note(format_args!("note: using the CPU: {reason}"));
    }
}

impl Loaded {
    pub fn model(&self) -> Arc<Model> {
        Arc::new(Model {
            packed: Arc::clone(&self.packed),
            plan: self.plan.clone(),
        })
    }

    pub fn print_warnings(&self) {
        for warning in &self.scene.warnings {
            console::note(format_args!("warning: {warning}"));
        }
    }

    /// Builds the grid on `device`. If work will be counted, the counts are made repeatable.
    pub fn build(&self, device: &Arc<dyn Device>, counts: bool) -> Result<DeviceWorld, Failure> {
        let mut world = DeviceWorld::new(device, &self.packed, &self.plan)?;
        world.release_build_memory();
        if counts {
            world.sort_references()?;
        }
        Ok(world)
    }
}

/// Finds out before any work is done whether each output can be written, and would replace
/// neither an input nor another output.
pub fn check_outputs<'a>(
    inputs: &[&'a Path],
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let resolve = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    let mut taken: Vec<_> = inputs.iter().map(|path| resolve(path)).collect();
    for output in outputs {
        let resolved = resolve(output);
        if resolved.is_some() && taken.contains(&resolved) {
            let output = console::path(output);
            return Err(Failure::Usage(format!(
                "{output} is named twice, and would be overwritten; choose another name"
            )));
        }
        check_writable(output)?;
        taken.push(resolved);
    }
    Ok(())
}
