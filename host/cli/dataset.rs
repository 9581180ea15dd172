//! `gridray dataset`.

use std::path::PathBuf;

use clap::value_parser;

use super::console::{self, Console};
use super::overrides::OverrideArgs;
use super::particles::ParticleArgs;
use super::setup::{self, GridArgs};
use super::{Failure, values};
use crate::batch::dataset::{Dataset, Layer, Normalize};
use crate::batch::{Job, Shard, shown};
use crate::device::DeviceList;
use crate::device::gpu::KernelOptions;

#[derive(clap::Args)]
pub struct Args {
    /// A folder, which is searched for models, or a file with the path of one on each line
    input: PathBuf,
    /// The folder that gets one folder for each object, and the report
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// So many cameras, spread evenly over a sphere [default: 24]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Dataset::MAX_VIEWS)))]
    views: Option<u32>,
    /// That sphere's radius [default: 2]
    #[arg(long, value_name = "DISTANCE", value_parser = values::positive)]
    distance: Option<f64>,
    /// The degrees above the horizon between which the cameras lie [default: -90,90]
    #[arg(long, value_name = "LOW,HIGH", value_parser = elevations, allow_hyphen_values = true)]
    elevation_range: Option<[f64; 2]>,
    /// Take the cameras of a transforms.json, or of an .npy file of camera-to-world matrices
    #[arg(long, value_name = "FILE")]
    cameras: Option<PathBuf>,
    /// Centre each object, and scale its box or its sphere to a size of 1
    #[arg(long, value_name = "SHAPE", value_parser = values::named(Normalize::NAMES), default_value = "cube")]
    normalize: Normalize,
    /// Write a file of each of these beside each view; without a list, of all
    #[arg(long, value_name = "LIST", value_parser = values::named(Layer::NAMES), value_delimiter = ',', num_args = 0..=1)]
    layers: Option<Vec<Layer>>,
    /// The axes that normals are given in
    #[arg(long, value_name = "AXES", value_parser = ["world", "camera"], default_value = "world")]
    normals: String,
    /// Write depths as 16-bit PNG files, multiplied by this
    #[arg(long, value_name = "SCALE", value_parser = values::positive)]
    depth_png: Option<f64>,
    /// Keep each file's own lights
    #[arg(long)]
    keep_lights: bool,
    /// Also write the normalised triangles, as mesh.ply
    #[arg(long)]
    save_mesh: bool,
    /// Render only share I of N of the objects, counted from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// auto (every GPU, else the CPU), or a list of cpu, gpu (every one) and gpu:N
    #[arg(long, value_name = "LIST", default_value = "auto")]
    pub device: DeviceList,
    /// The objects that each GPU works on at once; fewer take less memory
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=16), default_value_t = Dataset::DEFAULT_STREAMS)]
    streams: u32,
    /// Report a larger model as failed, without reading it [default: 2000]
    #[arg(long, value_name = "MB", value_parser = values::megabytes)]
    max_file_size: Option<u64>,
    #[command(flatten)]
    grid: GridArgs,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    particles: ParticleArgs,
}

/// Hides the flags that place a camera, and words those that mean something else here.
pub fn reworded(command: clap::Command) -> clap::Command {
    let hidden = [
        "from",
        "at",
        "orthographic",
        "view",
        "azimuth",
        "elevation",
        "zoom",
        "zoom_to",
        "trajectory",
        "transparent",
    ];
    let helps = [
        ("integrator", "How light is computed [default: path]"),
        (
            "size",
            "The size of each picture in pixels [default: 512x512]",
        ),
        ("fov", "The vertical angle of view [default: 40]"),
        (
            "seed",
            "With each object's name, it turns the views and picks the environment",
        ),
        (
            "up",
            "The direction that is up in the files, or an axis such as z or -y [default: by format]",
        ),
        (
            "environment",
            "A latitude-longitude image, or a folder from which each object takes one [default: soft light]",
        ),
    ];
    let command = hidden.into_iter().fold(command, |command, id| {
        command.mut_arg(id, |arg| arg.hide(true))
    });
    helps.into_iter().fold(command, |command, (id, help)| {
        command.mut_arg(id, |arg| arg.help(help))
    })
}

fn elevations(text: &str) -> Result<[f64; 2], String> {
    let ends = text
        .split_once(',')
        .and_then(|(low, high)| Some([values::number(low).ok()?, values::number(high).ok()?]));
    ends.filter(|&[low, high]| -90.0 <= low && low <= high && high <= 90.0)
        .ok_or_else(|| "expected two rising angles from -90 to 90, such as -10,60".to_owned())
}

impl Args {
    pub fn dataset(&self) -> Dataset {
        let mut job = Job::new(PathBuf::new());
        self.overrides.apply(&mut job);
        let load = self.particles.options();
        job.overrides.settings.figure.preset = load.preset;
        Dataset {
            load,
            grid: self.grid.options(),
            overrides: job.overrides,
            environment: job.environment,
            views: self.views,
            distance: self.distance,
            elevation_range: self.elevation_range,
            cameras: self.cameras.clone(),
            normalize: self.normalize,
            layers: match &self.layers {
                Some(list) if list.is_empty() => Layer::NAMES.map(|(_, layer)| layer).to_vec(),
                list => list.clone().unwrap_or_default(),
            },
            normals_in_camera: self.normals == "camera",
            depth_png: self.depth_png,
            keep_lights: self.keep_lights,
            save_mesh: self.save_mesh,
            shard: self.shard,
            max_file_bytes: self.max_file_size.unwrap_or(Dataset::DEFAULT_FILE_BYTES),
            streams: self.streams,
            ..Dataset::new(self.input.clone(), self.output.clone())
        }
    }
}

pub fn run(args: &Args, kernels: &KernelOptions) -> Result<(), Failure> {
    args.grid.start_threads()?;
    let dataset = args.dataset();
    let summary = dataset.run(|| setup::open(&args.device, kernels), &Console::default())?;
    let [trace, total] = [summary.trace_time, summary.time].map(console::duration);
    console::say(format_args!(
        "{}: {} done, {} skipped, {} failed; trace {trace}, total {total}",
        shown(&dataset.output),
        summary.done,
        summary.skipped,
        summary.failed
    ))?;
    match summary.failed {
        0 => Ok(()),
        _ => Err(Failure::Job(format!(
            "not every object was rendered; {} has the causes",
            shown(&dataset.report())
        ))),
    }
}
