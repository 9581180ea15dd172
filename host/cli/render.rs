//! `gridray render`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;

use super::console::{self, Console};
use super::overrides::OverrideArgs;
use super::particles::ParticleArgs;
use super::setup::{self, GridArgs};
use super::{Failure, debug_pixel, values};
use crate::batch::{self, FrameRange, Job, Report, Shard, counted, shown};
use crate::device::DeviceList;
use crate::device::gpu::KernelOptions;
use crate::engine::Aov;
use crate::scene::limits::MAX_FRAMES;

#[derive(clap::Args)]
pub struct Args {
    /// The file to render, in any supported format, also gzipped
    #[arg(required = true)]
    scene: Option<PathBuf>,
    /// The picture: .png (sRGB), .exr or .pfm (linear). For a movie, with #### for the frame, or .mp4 [default: the scene's name with .png]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// auto (every GPU, else the CPU), or a list of cpu, gpu (every one) and gpu:N
    #[arg(long, value_name = "LIST", default_value = "auto")]
    pub device: DeviceList,
    #[command(flatten)]
    pub grid: GridArgs,
    /// Also render on the CPU reference, and fail if any bit differs; needs a GPU
    #[arg(long)]
    check: bool,
    /// Write times, ray counts and the grid's size as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Trace as the Standard Procedural Databases prescribe, for comparing ray counts
    #[arg(long, conflicts_with_all = ["integrator", "spp", "depth", "time_limit", "layers", "transparent", "denoise", "preset", "background", "outline", "fog", "legend", "label"])]
    spd: bool,
    /// Add samples for this long (30s, 10m, 1h), or until --spp is reached, and report their count
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,
    /// Add these AOVs to an EXR; without a list, all of them
    #[arg(long, value_name = "LIST", value_parser = values::named(Aov::NAMES), value_delimiter = ',', num_args = 0..=1)]
    layers: Option<Vec<Aov>>,
    /// Print each ray, cell and test of one pixel, in place of the picture; 0,0 is the top left
    #[arg(long, value_name = "X,Y", value_parser = debug_pixel::parse)]
    #[arg(conflicts_with_all = ["time_limit", "shard", "resume", "frames", "turntable", "stats"])]
    debug_pixel: Option<[u32; 2]>,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    particles: ParticleArgs,
    #[command(flatten)]
    long: LongArgs,
    #[command(flatten)]
    movie: MovieArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Long jobs")]
struct LongArgs {
    /// Keep the frames of this movie that are already there. A checkpoint of the same job is always carried on
    #[arg(long)]
    resume: bool,
    /// Keep the checkpoint here, also when done, for a later run with a higher --spp [default: the output's name with .checkpoint, until done]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "TIME", value_parser = values::duration, default_value = "1m")]
    checkpoint_interval: Duration,
    /// Render only part I of N, counted from 0, to a .part file for `gridray merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Movies")]
struct MovieArgs {
    /// The frames to render, counted from 0 and with B; also A.., one number, or all
    #[arg(long, value_name = "A..B")]
    frames: Option<FrameRange>,
    /// Circle the scene once in N frames [default: the movie's length, or 120]
    #[arg(long, value_name = "N", require_equals = true, value_parser = value_parser!(u32).range(1..=MAX_FRAMES as i64))]
    turntable: Option<Option<u32>>,
    /// The frames per second of a video, and of a glTF file's animation [default: 30]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    fps: Option<f64>,
    /// The format of the frames that a shard saves beside its .part file
    #[arg(long, value_name = "FORMAT", value_parser = ["png", "exr", "pfm"], default_value = "png", hide_short_help = true)]
    frame_format: String,
}

impl Args {
    pub fn scene(&self) -> &Path {
        self.scene.as_deref().expect("clap requires a scene")
    }

    pub fn job(&self) -> Job {
        let (long, movie) = (&self.long, &self.movie);
        let mut job = Job {
            load: self.particles.options(),
            grid: self.grid.options(),
            aovs: match &self.layers {
                Some(list) if list.is_empty() => Aov::NAMES.map(|(_, aov)| aov).to_vec(),
                list => list.clone().unwrap_or_default(),
            },
            output: self.output.clone(),
            stats: self.stats.clone(),
            check: self.check,
            shard: long.shard,
            resume: long.resume,
            checkpoint: long.checkpoint.clone(),
            checkpoint_interval: long.checkpoint_interval,
            frames: movie.frames,
            turntable: movie.turntable,
            fps: movie.fps,
            frame_format: movie.frame_format.clone(),
            ..Job::new(self.scene().to_owned())
        };
        (job.overrides.spd, job.overrides.time_limit) = (self.spd, self.time_limit);
        job.load.fps = job.fps;
        self.overrides.apply(&mut job);
        job
    }
}

pub fn run(args: &Args, kernels: &KernelOptions) -> Result<(), Failure> {
    if args.check && args.device.is_only_cpu() {
        return Err(Failure::Usage(
            "--check compares a GPU with the CPU, so it cannot take --device cpu".into(),
        ));
    }
    args.grid.start_threads()?;
    let job = args.job();
    let list = if args.check {
        args.device.insisting_on_gpu()
    } else {
        args.device.clone()
    };
    let open = || setup::open(&list, kernels);
    if let Some(pixel) = args.debug_pixel {
        return debug_pixel::run(&job, open, pixel);
    }
    let report = batch::render(&job, open, &Console::default())?;
    let mut text = summary(&job, &report);
    if job.check {
        let pixels = report.frames * report.size[0] as usize * report.size[1] as usize;
        text += &format!("\ncheck: all {pixels} pixels are identical to the CPU reference");
    }
    console::summarize(
        job.stats
            .iter()
            .chain([&report.output])
            .map(PathBuf::as_path),
        text,
    )
}

fn summary(job: &Job, report: &Report) -> String {
    let Report {
        frames,
        size: [width, height],
        devices,
        times,
        ..
    } = report;
    let (name, speed) = (shown(&report.output), console::summary(times, report.rays));
    let Some(spp) = report.spp else {
        return format!("{name}: there are no frames left to render");
    };
    let picture = format!("{width}x{height}, {spp} spp on {devices}");
    match job.shard {
        _ if job.is_movie() => format!(
            "{name}: {} of {picture}, {}; {speed}; {:.1} frames/s",
            counted(*frames, "frame"),
            counted(report.grids, "grid"),
            *frames as f64 / times.total.as_secs_f64()
        ),
        Some(shard) => format!("{name}: shard {shard} of {picture}; {speed}"),
        None => format!("{name}: {picture}; {speed}"),
    }
}
