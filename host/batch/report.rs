//! What a job did, and how long that took.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gridray_kernels::observer::Counters;
use serde::Serialize;
use serde_json::json;

use super::error::JobError;
use super::scheduler::RenderResult;
use crate::accel::{GridKind, GridSummary};
use crate::formats::write::write_atomically;

#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// Reading the files and packing the scene.
    pub load: Duration,
    /// Building the grid, on the device's clock.
    pub build: Duration,
    /// Tracing, on the device's clock.
    pub trace: Duration,
    /// From the start to the saved result.
    pub total: Duration,
}

/// A grid's size as JSON gives it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct GridReport {
    pub kind: &'static str,
    pub levels: u32,
    pub top_level: [u32; 3],
    pub cells: u32,
    pub references: u32,
    pub bytes: u64,
}

impl From<GridSummary> for GridReport {
    fn from(
        GridSummary {
            kind,
            levels,
            top_level,
            cells,
            references,
            bytes,
        }: GridSummary,
    ) -> Self {
        let kind = match kind {
            GridKind::Uniform => "uniform",
            GridKind::Nested => "nested",
        };
        Self {
            kind,
            levels,
            top_level,
            cells,
            references,
            bytes,
        }
    }
}

/// The work of one run, added up over its frames.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub output: PathBuf,
    /// The pictures that were rendered, and the grids that were built for them.
    pub frames: usize,
    pub grids: usize,
    pub rays: u64,
    pub times: Times,
    pub counters: Counters,
    /// These are of the latest picture.
    pub size: [u32; 2],
    pub spp: Option<u32>,
    pub devices: String,
    pub grid: Option<GridSummary>,
}

impl Report {
    pub(super) fn new(output: PathBuf, load: Duration) -> Self {
        Self {
            output,
            times: Times {
                load,
                ..Times::default()
            },
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, result: &RenderResult) {
        self.frames += 1;
        if let Some((grid, build_time)) = result.grid {
            self.grid = Some(grid);
            self.grids += usize::from(build_time.is_some());
            self.times.build += build_time.unwrap_or_default();
        }
        self.rays += result.rays;
        self.times.trace += result.trace_time;
        self.counters += result.counters.unwrap_or_default();
        (self.size, self.spp) = ([result.image.width, result.image.height], Some(result.spp));
        self.devices.clone_from(&result.devices);
    }

    /// Writes it as JSON, if there is a `path` and anything was traced.
    pub(super) fn write_stats(&self, path: Option<&Path>) -> Result<(), JobError> {
        let Self {
            devices: device,
            times,
            spp,
            counters,
            grid,
            ..
        } = self;
        let Some(path) = path.filter(|_| !device.is_empty()) else {
            return Ok(());
        };
        let per_ray = |count: u64| count as f64 / counters.rays().max(1) as f64;
        let mut report = json!({
            "device": device,
            "seconds": {
                "load": times.load.as_secs_f64(),
                "build": times.build.as_secs_f64(),
                "trace": times.trace.as_secs_f64(),
                "total": times.total.as_secs_f64(),
            },
            "rays": {
                "eye": counters.primary,
                "eye_hits": counters.primary_hits,
                "reflection": counters.reflection,
                "refraction": counters.refraction,
                "shadow": counters.shadow,
            },
            "grid": grid.map(GridReport::from),
            "steps_per_ray": per_ray(counters.steps),
            "tests_per_ray": per_ray(counters.tests),
        });
        if let Some(spp) = spp {
            report["spp"] = json!(spp);
        }
        Ok(write_atomically(path, |sink| writeln!(sink, "{report:#}"))?)
    }
}
