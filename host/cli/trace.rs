//! `gridray trace`.

use std::path::PathBuf;

use super::console::{self, Console};
use super::particles::ParticleArgs;
use super::setup::{self, GridArgs};
use super::{Failure, signals};
use crate::batch::{Job, TraceJob, shown};
use crate::device::DeviceList;
use crate::device::gpu::KernelOptions;
use crate::engine::Field;

#[derive(clap::Args)]
pub struct Args {
    /// The scene, in any supported format
    scene: PathBuf,
    /// float32 or float64 of shape (..., 6), (..., 7) or (..., 8): origin, direction, far, near
    #[arg(long, value_name = "RAYS.npy")]
    rays: PathBuf,
    /// The answers: t, object, face, u, v and normal for each ray
    #[arg(short, long, value_name = "HITS.npy")]
    output: PathBuf,
    /// Add these to each answer: instance, label, triangle, barycentric, position, shading_normal, uv, color
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        conflicts_with = "occluded"
    )]
    fields: Vec<Field>,
    /// Only tell whether each ray hits anything, as an array of bool
    #[arg(long)]
    occluded: bool,
    /// auto (a GPU, else the CPU), cpu, gpu or gpu:N; of a list, the first
    #[arg(long, value_name = "LIST", default_value = "auto")]
    device: DeviceList,
    #[command(flatten)]
    grid: GridArgs,
    /// Write times, ray counts and the grid's size as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    particles: ParticleArgs,
}

pub fn run(args: &Args, kernels: &KernelOptions) -> Result<(), Failure> {
    let name = shown(&args.output);
    if (args.output.extension()).is_some_and(|kind| !kind.eq_ignore_ascii_case("npy")) {
        console::note(format_args!(
            "warning: {name} will be a NumPy .npy file, whatever its name"
        ));
    }
    args.grid.start_threads()?;
    signals::exit_if_stuck();
    let trace = TraceJob {
        job: Job {
            load: args.particles.options(),
            grid: args.grid.options(),
            output: Some(args.output.clone()),
            stats: args.stats.clone(),
            ..Job::new(args.scene.clone())
        },
        rays: args.rays.clone(),
        fields: (!args.occluded).then(|| args.fields.clone()),
    };
    let (report, hits) = trace.run(
        || setup::open_first(&args.device, kernels),
        &Console::default(),
    )?;
    let (rays, speed) = (report.rays, console::summary(&report.times, report.rays));
    let outputs = args
        .stats
        .iter()
        .chain([&args.output])
        .map(PathBuf::as_path);
    console::summarize(
        outputs,
        format_args!(
            "{name}: {hits} of {rays} rays hit on {}; {speed}",
            report.devices
        ),
    )
}
