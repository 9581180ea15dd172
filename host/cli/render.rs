//! `gridray render`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::{ValueEnum, value_parser};
use nalgebra::{Point3, Vector3};

use super::console::{self, Progress};
use super::particles::ParticleArgs;
use super::setup::{DeviceArgs, GridArgs, Loaded, check_outputs};
use super::{Failure, compare, values, view};
use crate::device::{DeviceChoice, DeviceWorld, cpu};
use crate::limits::{MAX_DEPTH, MAX_SAMPLES};
use crate::output::{self, ImageFormat, Stats, Times};
use crate::render::{Job, Rendered, Renderer};
use crate::scene::{Integrator, Projection, Scene};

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
    #[arg(long, conflicts_with_all = ["spp", "depth"])]
    spd: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    particles: ParticleArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum IntegratorChoice {
    /// Direct light with shadows, mirror reflection and refraction
    Whitted,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Overriding the scene")]
pub struct Overrides {
    /// How light is computed
    #[arg(long, value_enum)]
    integrator: Option<IntegratorChoice>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    size: Option<[u32; 2]>,
    /// Samples per pixel
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_SAMPLES)))]
    spp: Option<u32>,
    /// Surface hits along a path
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MAX_DEPTH)))]
    depth: Option<u32>,
    /// Seed of the sample pattern
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The camera's position
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    from: Option<Point3<f64>>,
    /// The point at the centre of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    at: Option<Point3<f64>>,
    /// The direction that is up in the picture, or an axis such as z or -y [default: by format]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::axis_or_vector, allow_hyphen_values = true)]
    up: Option<Vector3<f64>>,
    /// The vertical angle of view
    #[arg(long, value_name = "DEGREES", value_parser = values::fov)]
    fov: Option<f64>,
    /// Use parallel rays, over this height in scene units or else over the whole scene
    #[arg(long, value_name = "HEIGHT", value_parser = values::positive, conflicts_with = "fov", require_equals = true)]
    orthographic: Option<Option<f64>>,
}

impl Overrides {
    pub fn apply(&self, scene: &mut Scene) {
        let Scene {
            camera, settings, ..
        } = scene;
        let integrator = self
            .integrator
            .map(|IntegratorChoice::Whitted| Integrator::Whitted);
        settings.integrator = integrator.or(settings.integrator);
        settings.size = self.size.or(settings.size);
        settings.spp = self.spp.or(settings.spp);
        settings.depth = self.depth.or(settings.depth);
        settings.seed = self.seed.or(settings.seed);
        camera.from = self.from.or(camera.from);
        camera.at = self.at.or(camera.at);
        camera.up = self.up.or(camera.up);
        let perspective = self.fov.map(|fov| Projection::Perspective { fov });
        let orthographic = self
            .orthographic
            .map(|height| Projection::Orthographic { height });
        camera.projection = perspective.or(orthographic).or(camera.projection);
    }
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let start = Instant::now();
    let path = args.scene.as_deref().expect("clap requires a scene");
    let output = args.output.clone().unwrap_or_else(|| default_output(path));
    ImageFormat::from_path(&output).map_err(|error| Failure::Usage(error.to_string()))?;
    check_outputs(
        &[path],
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
    args.overrides.apply(&mut loaded.scene);
    let job = Job::new(&loaded.scene, &loaded.packed, args.spd)
        .map_err(|error| Failure::Job(format!("{}: {error}", console::path(path))))?;
    let world = loaded.build(&device, args.stats.is_some())?;
    let rendered = render(&world, &job, "rendering", args.stats.is_some())?;
    rendered.image.write(&output)?;
    view::warn_if_empty(&world, &job, &rendered)?;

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
        check(&loaded, &job, &rendered)
    } else {
        Ok(())
    }
}

fn render(
    world: &DeviceWorld,
    job: &Job,
    label: &'static str,
    counts: bool,
) -> Result<Rendered, Failure> {
    let mut progress = Progress::new(label, job.samples());
    Ok(Renderer::new(world, job)?
        .render(world, counts, &mut |samples| progress.advance(samples))?)
}

/// Builds and renders again on the CPU, and compares the pictures and all counts.
fn check(loaded: &Loaded, job: &Job, rendered: &Rendered) -> Result<(), Failure> {
    let counts = rendered.counters.is_some();
    let reference = render(
        &loaded.build(&cpu::open(), counts)?,
        job,
        "checking",
        counts,
    )?;
    let difference = output::compare(&rendered.image, &reference.image);
    if !difference.is_identical() {
        let difference = compare::describe(&difference);
        return Err(Failure::Job(format!(
            "check failed: against the CPU reference, {difference}"
        )));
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
