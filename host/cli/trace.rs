//! `gridray trace`.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use super::Failure;
use super::console::{self, Progress};
use super::outputs::check_outputs;
use super::particles::ParticleArgs;
use super::setup::GridArgs;
use crate::cli::stats::{Stats, Times};
use crate::device::{DeviceError, DeviceList};
use crate::formats::write::write_atomically;
use crate::query::npy::{RayFile, Record, write_header, write_records};
use crate::query::{Ray, Tracer};

#[derive(clap::Args)]
pub struct Args {
    /// The scene, in any supported format
    scene: PathBuf,
    /// float32 or float64 of shape (N, 6), (N, 7) or (N, 8): origin, direction, far, near
    #[arg(long, value_name = "RAYS.npy")]
    rays: PathBuf,
    /// The answers: t, object, face, u, v and normal for each ray
    #[arg(short, long, value_name = "HITS.npy")]
    output: PathBuf,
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

pub fn run(args: &Args) -> Result<(), Failure> {
    let start = Instant::now();
    let inputs = args.particles.inputs(&args.scene);
    check_outputs(
        inputs.iter().chain([&args.rays]),
        args.stats.iter().chain([&args.output]),
    )?;
    if (args.output.extension()).is_some_and(|kind| !kind.eq_ignore_ascii_case("npy")) {
        let name = console::path(&args.output);
        console::note(format_args!(
            "warning: {name} will be a NumPy .npy file, whatever its name"
        ));
    }
    let mut rays = RayFile::open(&args.rays)?;
    let (loaded, device) = args
        .grid
        .load_for_one(&args.scene, &args.particles, &args.device)?;
    loaded.print_warnings();
    let world = loaded.build(&device, args.stats.is_some())?;
    let mut tracer = Tracer::new(
        &loaded.scene.geometry,
        &loaded.packed,
        &world,
        args.stats.is_some(),
    )?;

    let batch = tracer.batch_size();
    let hits = if args.occluded {
        stream(
            args,
            &mut rays,
            batch,
            |rays| tracer.occluded(rays),
            |&occluded| occluded,
        )?
    } else {
        stream(
            args,
            &mut rays,
            batch,
            |rays| tracer.closest_hits(rays),
            Option::is_some,
        )?
    };

    let times = Times {
        load: loaded.time,
        build: world.build_time(),
        trace: tracer.trace_time(),
        total: start.elapsed(),
    };
    if let (Some(path), Some(counters)) = (&args.stats, tracer.counters()?) {
        Stats {
            device: device.name(),
            times,
            spp: None,
            counters,
            grid: world.grid().summary(),
        }
        .write(path)?;
    }
    console::say(format_args!(
        "{}: {hits} of {} rays hit on {}; {}",
        console::path(&args.output),
        rays.rows(),
        device.name(),
        console::summary(&times, rays.rows()),
    ))
}

/// Reads, answers and writes a batch at a time, and returns how many rays hit.
fn stream<R: Record>(
    args: &Args,
    rays: &mut RayFile,
    batch: usize,
    mut answer: impl FnMut(&[Ray]) -> Result<Vec<R>, DeviceError>,
    is_hit: fn(&R) -> bool,
) -> Result<usize, Failure> {
    let mut progress = Progress::new("tracing", rays.rows());
    let mut hits = 0;
    let mut fill = |sink: &mut dyn io::Write| {
        write_header::<R>(sink, rays.rows())?;
        for _ in 0..rays.rows().div_ceil(batch as u64) {
            let rays = rays.read(batch).map_err(io::Error::other)?;
            let answers = answer(&rays).map_err(io::Error::other)?;
            hits += answers.iter().filter(|&record| is_hit(record)).count();
            write_records(sink, &answers)?;
            progress.advance(answers.len() as u64);
        }
        Ok(())
    };
    match write_atomically(&args.output, &mut fill) {
        // A fault of the ray file or of the device is none of the output's.
        Err(error) if error.cause.kind() == io::ErrorKind::Other => Err(error.cause.into()),
        written => Ok(written.map(|()| hits)?),
    }
}
