//! `gridray bench`.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::export::export;
use super::{Case, Measure, Stopwatch, Workload, cases};
use crate::batch::GridReport;
use crate::cli::setup::{GridArgs, announce};
use crate::cli::{Failure, console, values};
use crate::device::gpu::{self, KernelOptions};
use crate::device::{Device, DeviceList, all_devices};

#[derive(clap::Args)]
pub struct Args {
    /// The cases to run [default: all but cloud10m and cloud100m]
    #[arg(value_name = "CASE")]
    only: Vec<String>,
    /// Print JSON, from which benches/report.py makes a table and a chart
    #[arg(long)]
    json: bool,
    /// A list of cpu, gpu (every one) and gpu:N, each timed by itself [default: every GPU and the CPU]
    #[arg(long, value_name = "LIST")]
    device: Option<DeviceList>,
    /// Add the suite of public meshes in this folder's meshes/ [default: $GRIDRAY_TEST_DATA]
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// The size of the picture whose rays are timed [default: 2560x1440]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<[u32; 2]>,
    /// Write each case's mesh, rays and answers under this folder, for a peer to trace
    #[arg(long, value_name = "FOLDER")]
    export: Option<PathBuf>,
    #[command(flatten)]
    grid: GridArgs,
}

#[derive(Serialize)]
struct Report {
    version: &'static str,
    ptx_fingerprint: String,
    driver: Option<String>,
    size: [u32; 2],
    results: Vec<CaseResult>,
}

#[derive(Serialize)]
struct CaseResult {
    device: String,
    case: &'static str,
    primitives: usize,
    grid: GridReport,
    timings: Vec<Timing>,
}

#[derive(Serialize)]
struct Timing {
    measure: &'static str,
    /// Rays; for a build, primitives.
    count: u64,
    seconds: f64,
}

pub(in crate::cli) fn run(args: &Args, kernels: &KernelOptions) -> Result<(), Failure> {
    args.grid.start_threads()?;
    let cases = choose_cases(args)?;
    let devices = announce(match &args.device {
        Some(list) => list.open(kernels)?,
        None => all_devices(kernels),
    });
    let mut report = Report {
        version: env!("CARGO_PKG_VERSION"),
        ptx_fingerprint: kernels
            .clone()
            .or_environment()?
            .fingerprint()
            .unwrap_or_default(),
        driver: gpu::driver_name(),
        size: args.size.unwrap_or(Workload::SIZE),
        results: Vec::new(),
    };
    let show = |line: String| {
        if args.json {
            console::note(line);
            Ok(())
        } else {
            console::say(line)
        }
    };
    show(format!(
        "driver: {}; PTX {}",
        report.driver.as_deref().unwrap_or("none"),
        report.ptx_fingerprint
    ))?;
    for device in &devices {
        show(device.name().to_owned())?;
        for case in &cases {
            let result = run_case(args, case, device, report.size)
                .map_err(|error| Failure::Job(format!("{}: {error}", case.name)))?;
            show(describe(&result))?;
            report.results.push(result);
        }
    }
    if args.json {
        console::say(serde_json::to_string_pretty(&report)?)
    } else {
        Ok(())
    }
}

fn choose_cases(args: &Args) -> Result<Vec<Case>, Failure> {
    let data = args
        .data
        .clone()
        .or_else(|| std::env::var_os("GRIDRAY_TEST_DATA").map(PathBuf::from));
    let known = cases(data.as_deref());
    if args.only.is_empty() {
        return Ok(known.into_iter().filter(|case| case.is_default).collect());
    }
    let find = |name: &String| {
        known
            .iter()
            .find(|case| case.name == name)
            .cloned()
            .ok_or_else(|| {
                let names: Vec<_> = known.iter().map(|case| case.name).collect();
                let hint = if data.is_some() {
                    ""
                } else {
                    "; --data adds the suite of meshes"
                };
                Failure::Usage(format!(
                    "there is no case {name:?}; choose from {}{hint}",
                    names.join(", ")
                ))
            })
    };
    args.only.iter().map(find).collect()
}

fn run_case(
    args: &Args,
    case: &Case,
    device: &Arc<dyn Device>,
    size: [u32; 2],
) -> Result<CaseResult, Box<dyn Error>> {
    let mut workload = Workload::new(case, device, size, args.grid.options())?;
    if let Some(folder) = &args.export {
        export(&mut workload, &folder.join(case.name))?;
    }
    let mut result = CaseResult {
        device: device.name().to_owned(),
        case: case.name,
        primitives: workload.packed.source().geometry.primitive_count(),
        grid: workload.scene.grid_summary().into(),
        timings: Vec::new(),
    };
    for measure in workload.measures() {
        let mut stopwatch = workload.stopwatch(measure)?;
        let seconds = median_time(&mut stopwatch)?.as_secs_f64();
        result.timings.push(Timing {
            measure: measure.name(),
            count: stopwatch.count,
            seconds,
        });
    }
    Ok(result)
}

/// The median of 15 runs after one to warm up, or of 3 if they are slow.
fn median_time(stopwatch: &mut Stopwatch) -> Result<Duration, Box<dyn Error>> {
    let runs = if (stopwatch.run)()? < Duration::from_millis(20) {
        15
    } else {
        3
    };
    let mut times = (0..runs)
        .map(|_| (stopwatch.run)())
        .collect::<Result<Vec<_>, _>>()?;
    Ok(*times.select_nth_unstable(runs / 2).1)
}

fn describe(result: &CaseResult) -> String {
    let is_rate = |name| {
        [Measure::Primary, Measure::Shadow, Measure::Bounce]
            .map(Measure::name)
            .contains(&name)
    };
    let figures = result.timings.iter().map(
        |&Timing {
             measure,
             count,
             seconds,
         }| {
            if is_rate(measure) {
                format!(
                    "{measure} {:7.1} Mrays/s",
                    count as f64 / seconds.max(1e-9) / 1e6
                )
            } else {
                format!("{measure} {:7.2} ms", seconds * 1e3)
            }
        },
    );
    let bytes = result.grid.bytes as f64 / result.primitives as f64;
    format!(
        "  {:<10} {bytes:5.0} B/primitive  {}",
        result.case,
        figures.collect::<Vec<_>>().join("  ")
    )
}
