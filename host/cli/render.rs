//! `gridray render`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::console::{self, Progress};
use super::overrides::Overrides;
use super::particles::ParticleArgs;
use super::setup::{DeviceArgs, GridArgs, Loaded, check_outputs};
use super::{Failure, compare, values, view};
use crate::device::{DeviceChoice, DeviceWorld, cpu};
use crate::limits::MAX_SAMPLES;
use crate::output::{self, ImageFormat, Picture, Stats, Times, Tone};
use crate::render::{Job, Layer, Layers, Rendered, Renderer, Schedule};

#[derive(clap::Args)]
pub struct Args {
    /// The file to render, in any supported format, also gzipped
    #[arg(required = true)]
    scene: Option<PathBuf>,
    /// The picture: .png (sRGB), .exr or .pfm (linear) [default: the scene's name with .png]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    grid: GridArgs,
    /// Also render on the CPU reference, and fail if any bit differs; needs a GPU
    #[arg(long)]
    check: bool,
    /// Write times, ray counts and the grid's size as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Trace as the Standard Procedural Databases prescribe, for comparing ray counts
    #[arg(long, conflicts_with_all = ["spp", "depth", "time_limit", "layers", "transparent"])]
    spd: bool,
    /// Add samples for this long (30s, 10m, 1h), or until --spp is reached, and report their count
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,
    /// Add these layers to an EXR; without a list, all of them
    #[arg(long, value_name = "LIST", value_enum, value_delimiter = ',', num_args = 0..=1)]
    layers: Option<Vec<Layer>>,
    /// The order of the path tracer's work, for benchmarks; the picture is the same
    #[arg(long, value_enum, hide_short_help = true)]
    schedule: Option<Schedule>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    particles: ParticleArgs,
}

impl Args {
    /// Fails if the output has no room for what is asked for.
    fn check_format(&self, output: &Path) -> Result<(), Failure> {
        let problem = match ImageFormat::from_path(output) {
            Err(error) => error.to_string(),
            Ok(ImageFormat::Png | ImageFormat::Pfm) if self.layers.is_some() => {
                "only an EXR file holds --layers; give -o a name that ends in .exr".into()
            }
            Ok(ImageFormat::Pfm) if self.overrides.transparent => {
                "a PFM file cannot be --transparent; give -o a name that ends in .png or .exr"
                    .into()
            }
            Ok(_) => return Ok(()),
        };
        Err(Failure::Usage(problem))
    }

    /// Each layer that is asked for, once.
    fn layers(&self) -> impl Iterator<Item = Layer> {
        let is_wanted = |layer: &Layer| {
            self.layers
                .as_ref()
                .is_some_and(|list| list.is_empty() || list.contains(layer))
        };
        Layer::value_variants().iter().copied().filter(is_wanted)
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let start = Instant::now();
    let path = args.scene.as_deref().expect("clap requires a scene");
    let output = args.output.clone().unwrap_or_else(|| default_output(path));
    args.check_format(&output)?;
    let inputs = [Some(path), args.overrides.environment.as_deref()];
    check_outputs(
        &inputs.into_iter().flatten().collect::<Vec<_>>(),
        [Some(output.as_path()), args.stats.as_deref()]
            .into_iter()
            .flatten(),
    )?;
    let choice = match args.device.device {
        DeviceChoice::Auto if args.check => DeviceChoice::Gpu(0),
        DeviceChoice::Cpu if args.check => {
            return Err(Failure::Usage(
                "--check compares a GPU with the CPU, so it cannot take --device cpu".into(),
            ));
        }
        choice => choice,
    };

    let (mut loaded, device) = args.grid.load(path, &args.particles, choice)?;
    loaded.print_warnings();
    args.overrides.apply(&mut loaded.scene)?;
    let mut job = Job::new(&loaded.scene, &loaded.packed, args.spd)
        .map_err(|error| Failure::Job(format!("{}: {error}", console::path(path))))?;
    (job.time_limit, job.schedule) = (args.time_limit, args.schedule);
    if job.time_limit.is_some() {
        job.spp = args.overrides.spp.unwrap_or(MAX_SAMPLES);
    }
    let world = loaded.build(&device, args.stats.is_some())?;
    let (rendered, layers) = render(args, &world, &job, "rendering")?;
    (job.spp, job.time_limit) = (rendered.spp, None);
    let channels = |layers: &Layers| {
        let channels = |layer| layers.channels(layer, &loaded.scene.geometry, &loaded.packed);
        args.layers().flat_map(channels).collect::<Vec<_>>()
    };
    Picture {
        image: &rendered.image,
        alpha: rendered.alpha.as_deref(),
        channels: &layers.as_ref().map(channels).unwrap_or_default(),
        tone: Tone::of(&loaded.scene.settings),
    }
    .write(&output)?;
    view::warn_if_empty(&rendered);

    let times = Times {
        load: loaded.time,
        build: world.build_time(),
        trace: rendered.trace_time,
        total: start.elapsed(),
    };
    if let (Some(path), Some(counters)) = (&args.stats, rendered.counters) {
        Stats {
            device: device.name(),
            times,
            spp: Some(job.spp),
            counters,
            grid: world.grid().summary(),
        }
        .write(path)?;
    }
    console::say(format_args!(
        "{}: {}x{}, {} spp on {}; {}",
        console::path(&output),
        rendered.image.width,
        rendered.image.height,
        job.spp,
        device.name(),
        console::summary(&times, rendered.rays),
    ))?;
    if args.check {
        check(
            args,
            &loaded,
            Job {
                schedule: None,
                ..job
            },
            &rendered,
            layers.as_ref(),
        )
    } else {
        Ok(())
    }
}

fn render(
    args: &Args,
    world: &DeviceWorld,
    job: &Job,
    label: &'static str,
) -> Result<(Rendered, Option<Layers>), Failure> {
    let mut renderer = Renderer::new(world, job)?;
    let (start, mut progress) = (Instant::now(), Progress::new(label, job.samples()));
    let (mut traced, mut shown) = (0, 0);
    let rendered = renderer.render(world, args.stats.is_some(), &mut |samples| {
        traced += samples;
        let time_used = job.time_limit.map_or(0.0, |limit| {
            start.elapsed().div_duration_f64(limit).min(1.0)
        });
        let reached = traced.max((time_used * job.samples() as f64) as u64);
        progress.advance(reached - std::mem::replace(&mut shown, reached));
    })?;
    let layers = args
        .layers
        .as_ref()
        .map(|_| renderer.layers(world, rendered.spp));
    Ok((rendered, layers.transpose()?))
}

/// Builds and renders again on the CPU, and compares the pictures and all counts.
fn check(
    args: &Args,
    loaded: &Loaded,
    job: Job,
    rendered: &Rendered,
    layers: Option<&Layers>,
) -> Result<(), Failure> {
    let world = loaded.build(&cpu::open(), rendered.counters.is_some())?;
    let (reference, reference_layers) = render(args, &world, &job, "checking")?;
    let difference = output::compare(&rendered.image, &reference.image);
    if !difference.is_identical() {
        let difference = compare::describe(&difference);
        return Err(Failure::Job(format!(
            "check failed: against the CPU reference, {difference}"
        )));
    }
    if rendered.alpha != reference.alpha || layers != reference_layers.as_ref() {
        return Err(Failure::Job(
            "check failed: the alpha channel or a layer differs from the CPU reference".into(),
        ));
    }
    let (ours, theirs) = (
        (rendered.rays, rendered.counters),
        (reference.rays, reference.counters),
    );
    if ours != theirs {
        return Err(Failure::Job(format!(
            "check failed: the GPU counted {ours:?}, but the CPU {theirs:?}"
        )));
    }
    console::say(format_args!(
        "check: all {} pixels are identical to the CPU reference",
        reference.image.pixels.len()
    ))
}

/// `<stem>.png` in the current folder.
fn default_output(scene: &Path) -> PathBuf {
    Path::new(crate::formats::stem(scene)).with_added_extension("png")
}
