//! The figures that `--stats` writes.

use std::path::Path;
use std::time::Duration;

use gridray_kernels::observer::Counters;
use serde::Serialize;
use serde_json::json;

use crate::accel::GridKind;
use crate::accel::GridSummary;
use crate::formats::write::{WriteError, write_atomically};

#[derive(Clone, Copy, Debug)]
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

pub struct Stats<'a> {
    pub device: &'a str,
    pub times: Times,
    /// The samples that each pixel got, for a picture.
    pub spp: Option<u32>,
    pub counters: Counters,
    pub grid: GridSummary,
}

impl Stats<'_> {
    pub fn write(&self, path: &Path) -> Result<(), WriteError> {
        let Self {
            device,
            times,
            spp,
            counters,
            grid,
        } = self;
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
            "grid": GridReport::from(*grid),
            "steps_per_ray": per_ray(counters.steps),
            "tests_per_ray": per_ray(counters.tests),
        });
        if let Some(spp) = spp {
            report["spp"] = json!(spp);
        }
        write_atomically(path, |sink| writeln!(sink, "{report:#}"))
    }
}
