//! `gridray render`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::frame::{Frame, Traced};
use super::long::{LongArgs, is_part};
use super::movie::{self, MovieArgs};
use super::overrides::Overrides;
use super::particles::ParticleArgs;
use super::setup::{GridArgs, check_outputs};
use super::{Failure, check, console, debug_pixel, signals, values, view};
use crate::checkpoint::{Header, Identity};
use crate::device::DeviceList;
use crate::limits::MAX_SAMPLES;
use crate::output::{Channel, ImageFormat, Picture, Stats, Times, Tone};
use crate::render::{CameraError, Crew, CrewOptions, Job, Layer, Layers, Schedule};
use crate::scene::{PackedGeometry, Scene};

#[derive(clap::Args)]
pub struct Args {
    /// The file to render, in any supported format, also gzipped
    #[arg(required = true)]
    pub(super) scene: Option<PathBuf>,
    /// The picture: .png (sRGB), .exr or .pfm (linear). For a movie, with #### for the frame, or .mp4 [default: the scene's name with .png]
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// auto (every GPU, else the CPU), or a list of cpu, gpu (every one) and gpu:N
    #[arg(long, value_name = "LIST", default_value = "auto")]
    pub(super) device: DeviceList,
    #[command(flatten)]
    pub(super) grid: GridArgs,
    /// Also render on the CPU reference, and fail if any bit differs; needs a GPU
    #[arg(long)]
    pub(super) check: bool,
    /// Write times, ray counts and the grid's size as JSON
    #[arg(long, value_name = "FILE.json")]
    pub(super) stats: Option<PathBuf>,
    /// Trace as the Standard Procedural Databases prescribe, for comparing ray counts
    #[arg(long, conflicts_with_all = ["spp", "depth", "time_limit", "layers", "transparent"])]
    pub(super) spd: bool,
    /// Add samples for this long (30s, 10m, 1h), or until --spp is reached, and report their count
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub(super) time_limit: Option<Duration>,
    /// Add these layers to an EXR; without a list, all of them
    #[arg(long, value_name = "LIST", value_enum, value_delimiter = ',', num_args = 0..=1)]
    pub(super) layers: Option<Vec<Layer>>,
    /// The order of the path tracer's work, for benchmarks; the picture is the same
    #[arg(long, value_enum, hide_short_help = true)]
    pub(super) schedule: Option<Schedule>,
    /// Print each ray, cell and test of one pixel, in place of the picture; 0,0 is the top left
    #[arg(long, value_name = "X,Y", value_parser = debug_pixel::parse)]
    #[arg(conflicts_with_all = ["time_limit", "shard", "resume", "frames", "turntable"])]
    debug_pixel: Option<[u32; 2]>,
    #[command(flatten)]
    pub(super) overrides: Overrides,
    #[command(flatten)]
    pub(super) particles: ParticleArgs,
    #[command(flatten)]
    pub(super) long: LongArgs,
    #[command(flatten)]
    pub(super) movie: MovieArgs,
}

impl Args {
    pub(super) fn scene(&self) -> &Path {
        self.scene.as_deref().expect("clap requires a scene")
    }

    /// By default `<stem>.png` in the current folder, or `<stem>.I-of-N.part` for a shard.
    pub(super) fn output(&self) -> PathBuf {
        let extension = self
            .long
            .shard
            .map_or(self.default_extension().to_owned(), |shard| {
                format!("{}-of-{}.part", shard.index, shard.count)
            });
        let default =
            || Path::new(crate::formats::stem(self.scene())).with_added_extension(extension);
        self.output.clone().unwrap_or_else(default)
    }

    /// Fails if a shard's flags do not go with the others, or with a picture's name.
    fn check_shard(&self, output: &Path) -> Result<(), Failure> {
        let problem = match (self.long.shard.is_some(), is_part(output)) {
            (false, false) => return self.check_format(output),
            (false, true) => "only a --shard writes a .part file",
            (true, false) => {
                "a shard is no whole picture; give -o a name that ends in .part, for `gridray merge`"
            }
            _ if self.time_limit.is_some() => {
                "shards must have equally many samples, so --shard takes --spp, not --time-limit"
            }
            _ if self.check => "--check compares whole pictures, so it cannot take --shard",
            _ => return Ok(()),
        };
        Err(Failure::Usage(problem.into()))
    }

    /// The devices to open.
    pub(super) fn devices(&self) -> Result<DeviceList, Failure> {
        match self.check {
            true if self.device.is_only_cpu() => Err(Failure::Usage(
                "--check compares a GPU with the CPU, so it cannot take --device cpu".into(),
            )),
            true => Ok(self.device.insisting_on_gpu()),
            false => Ok(self.device.clone()),
        }
    }

    /// Fails if the output has no room for what is asked for.
    pub(super) fn check_format(&self, output: &Path) -> Result<(), Failure> {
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

    pub(super) fn job(&self, scene: &Scene, packed: &PackedGeometry) -> Result<Job, CameraError> {
        let mut job = Job::new(scene, packed, self.spd)?;
        (job.time_limit, job.schedule) = (self.time_limit, self.schedule);
        if job.time_limit.is_some() {
            job.spp = self.overrides.spp.unwrap_or(MAX_SAMPLES);
        }
        Ok(job)
    }

    /// Each layer that is asked for, once.
    pub(super) fn layers(&self) -> impl Iterator<Item = Layer> {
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
    signals::exit_on_signal();
    if args.is_movie() && args.debug_pixel.is_none() {
        return movie::run(args, start);
    }
    let (path, output) = (args.scene(), args.output());
    args.check_shard(&output)?;
    let inputs = [
        Some(path),
        args.overrides.environment.as_deref(),
        args.particles.trajectory.as_deref(),
    ];
    let outputs = [
        Some(output.as_path()),
        args.stats.as_deref(),
        args.long.checkpoint.as_deref(),
    ];
    check_outputs(
        &inputs.into_iter().flatten().collect::<Vec<_>>(),
        outputs.into_iter().flatten(),
    )?;

    let (mut loaded, devices) = args
        .grid
        .load_for_all(path, &args.particles, &args.devices()?)?;
    loaded.print_warnings();
    args.overrides.apply(&mut loaded.scene)?;
    let job = args
        .job(&loaded.scene, &loaded.packed)
        .map_err(|error| Failure::Job(format!("{}: {error}", console::path(path))))?;
    if let Some(pixel) = args.debug_pixel {
        return debug_pixel::run(&loaded, &job, &devices[0], pixel, args.check);
    }
    let frame = Frame {
        scene: &loaded.scene,
        model: &loaded.model(),
        job: &Arc::new(job),
        shard: args.long.shard,
        label: Some("rendering"),
        checkpoint: args.long.checkpoint_for(&output),
    };
    let mut crew = Crew::new(
        devices,
        CrewOptions {
            counts: args.stats.is_some(),
            ..CrewOptions::default()
        },
    );
    let traced = frame.render(&mut crew)?;
    if traced.is_interrupted {
        return Err(save_unfinished(&frame, &traced, &output));
    }
    let rendered = &traced.rendered;
    // Layers take few samples, so the first shard traces all of them.
    let has_layers = args.layers.is_some() && frame.shard.is_none_or(|shard| shard.index == 0);
    let layers = has_layers
        .then(|| crew.layers(frame.model, frame.job, rendered.spp))
        .transpose()?;
    let channels = |layers: &Layers| {
        let channels = |layer| layers.channels(layer, &loaded.scene.geometry, &loaded.packed);
        args.layers().flat_map(channels).collect::<Vec<_>>()
    };
    save(
        &frame,
        &traced,
        &layers.as_ref().map(channels).unwrap_or_default(),
        &output,
    )?;
    traced.spent_checkpoint.remove();
    if frame.shard.is_none() {
        view::warn_if_empty(rendered);
    }

    let times = Times {
        load: loaded.time,
        build: rendered.build_time,
        trace: rendered.trace_time,
        total: start.elapsed(),
    };
    if let (Some(path), Some(counters)) = (&args.stats, rendered.counters) {
        let grid = crew.with_world(frame.model, |world| world.grid().summary())?;
        Stats {
            device: &rendered.devices,
            times,
            spp: Some(rendered.spp),
            counters,
            grid,
        }
        .write(path)?;
    }
    console::say(format_args!(
        "{}: {}{}x{}, {} spp on {}; {}",
        console::path(&output),
        frame
            .shard
            .map(|shard| format!("shard {shard} of "))
            .unwrap_or_default(),
        rendered.image.width,
        rendered.image.height,
        rendered.spp,
        rendered.devices,
        console::summary(&times, rendered.rays),
    ))?;
    if args.check {
        check::run(&frame, &traced, layers.as_ref())
    } else {
        Ok(())
    }
}

/// Writes the picture, or a shard's part.
fn save(
    frame: &Frame,
    traced: &Traced,
    channels: &[Channel],
    output: &Path,
) -> Result<(), Failure> {
    if let Some(shard) = frame.shard {
        let header = Header::new(Identity::new(frame.scene, frame.job), shard);
        return Ok(header.write(output, &traced.film.tiles, channels)?);
    }
    let (image, alpha) = (&traced.rendered.image, traced.rendered.alpha.as_deref());
    Ok(Picture {
        image,
        alpha,
        channels,
        tone: Tone::of(&frame.scene.settings),
    }
    .write(output)?)
}

/// Saves the picture so far, if there is one, and says how to go on.
fn save_unfinished(frame: &Frame, traced: &Traced, output: &Path) -> Failure {
    let checkpoint = frame
        .checkpoint
        .as_ref()
        .filter(|_| traced.film.most_samples() > 0);
    let mut message = match checkpoint {
        Some(checkpoint) => format!(
            "--resume carries on from {}",
            console::path(&checkpoint.path)
        ),
        None => "too little was traced for a checkpoint".to_owned(),
    };
    // Quick tiles are in the picture, though not in the film.
    if frame.shard.is_none() && (checkpoint.is_some() || traced.rendered.rays > 0) {
        if let Err(failure) = save(frame, traced, &[], output) {
            return failure;
        }
        message = format!(
            "{} holds the picture so far; {message}",
            console::path(output)
        );
    }
    Failure::Interrupted(message)
}
