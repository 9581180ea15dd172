//! What the commands share: loading a scene, opening a device and building the grid there.

use std::num::NonZeroU16;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::particles::ParticleArgs;
use super::{Failure, console, values};
use crate::accel::DeviceWorld;
use crate::accel::PackedGeometry;
use crate::accel::{GridKind, GridOptions, GridPlan};
use crate::device::{Device, DeviceList, OpenedList};
use crate::formats;
use crate::render::Model;
use crate::scene::Scene;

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

    /// Reads the scene and opens the devices.
    pub fn load(
        &self,
        path: &Path,
        particles: &ParticleArgs,
        list: &DeviceList,
    ) -> Result<(Loaded, Vec<Arc<dyn Device>>), Failure> {
        self.open_during(list, || self.read(path, particles))
    }

    /// The same, for a command that works on one device.
    pub fn load_for_one(
        &self,
        path: &Path,
        particles: &ParticleArgs,
        list: &DeviceList,
    ) -> Result<(Loaded, Arc<dyn Device>), Failure> {
        let (loaded, mut devices) = self.load(path, particles, &list.only_first())?;
        let device = devices.remove(0);
        if list.has_several() {
            console::note(format_args!(
                "note: using only the first device of the list, {}",
                device.name()
            ));
        }
        Ok((loaded, device))
    }

    /// Opens the devices while `read` runs, since a GPU takes a while to start.
    pub fn open_during<T>(
        &self,
        list: &DeviceList,
        read: impl FnOnce() -> Result<T, formats::LoadError>,
    ) -> Result<(T, Vec<Arc<dyn Device>>), Failure> {
        self.start_threads()?;
        let (read, opened) = std::thread::scope(|scope| {
            let opening = scope.spawn(|| list.open());
            (
                read(),
                opening.join().expect("opening a device does not panic"),
            )
        });
        Ok((read?, announce(opened?)))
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
    if let Some(reason) = opened.no_gpu_because {
        console::note(format_args!("note: using the CPU: {reason}"));
    }
    for (ordinal, reason) in opened.left_out {
        console::note(format_args!("warning: gpu:{ordinal} is left out: {reason}"));
    }
    opened.devices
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
