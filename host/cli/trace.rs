//! `gridray trace`.

use std::path::PathBuf;

use super::console::{self, Console};
use super::particles::ParticleArgs;
use super::setup::{self, GridArgs};
use super::{Failure, signals};
use crate::batch::{Job, Query, TraceJob, shown};
use crate::device::DeviceList;
use crate::device::gpu::KernelOptions;
use crate::engine::{Field, MOST_HITS};

#[derive(clap::Args)]
pub struct Args {
    /// The scene, in any supported format
    scene: PathBuf,
    /// float32 or float64 of shape (..., 6), (..., 7) or (..., 8): origin, direction, far, near
    #[arg(long, value_name = "RAYS.npy", required_unless_present = "points")]
    rays: Option<PathBuf>,
    /// In place of rays, points of shape (..., 3) or (..., 4): x, y, z, greatest distance. Their answers are distance, object, face, u, v and position
    #[arg(long, value_name = "POINTS.npy", conflicts_with_all = ["rays", "occluded", "all_hits"])]
    points: Option<PathBuf>,
    /// The answers: t, object, face, u, v and normal for each ray
    #[arg(short, long, value_name = "HITS.npy")]
    output: PathBuf,
    /// Add these to each answer: instance, label, triangle, barycentric, position, shading_normal, uv, color; count for rays; normal and signed_distance for points
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        conflicts_with_all = ["occluded", "inside"]
    )]
    fields: Vec<Field>,
    /// Only tell whether each ray hits anything, as an array of bool
    #[arg(long)]
    occluded: bool,
    /// Only tell whether each point is inside, as an array of bool
    #[arg(long, conflicts_with = "rays")]
    inside: bool,
    /// List each ray's first N hits in order, along a further axis
    #[arg(long, value_name = "N", conflicts_with = "occluded", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_HITS)))]
    all_hits: Option<u32>,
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
        rays: (args.rays.clone().or(args.points.clone())).expect("one of them is required"),
        query: match args.points {
            Some(_) => Query::ClosestPoint,
            None => args.all_hits.map_or(Query::ClosestHit, Query::AllHits),
        },
        fields: (!args.occluded && !args.inside).then(|| args.fields.clone()),
    };
    let (report, hits) = trace.run(
        || setup::open_first(&args.device, kernels),
        &Console::default(),
    )?;
    let (rays, speed) = (report.rays, console::summary(&report.times, report.rays));
    let outcome = match (trace.query, args.inside) {
        (Query::ClosestPoint, true) => "points are inside",
        (Query::ClosestPoint, false) => "points have a surface in reach",
        _ => "rays hit",
    };
    let outputs = args
        .stats
        .iter()
        .chain([&args.output])
        .map(PathBuf::as_path);
    console::summarize(
        outputs,
        format_args!(
            "{name}: {hits} of {rays} {outcome} on {}; {speed}",
            report.devices
        ),
    )
}
