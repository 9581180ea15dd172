//! The flags of `gridray render`, and which of them go together.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;

use crate::cli::long::{LongArgs, is_part};
use crate::cli::movie::MovieArgs;
use crate::cli::outputs::{check_outputs, is_same};
use crate::cli::overrides::Overrides;
use crate::cli::particles::ParticleArgs;
use crate::cli::setup::GridArgs;
use crate::cli::{Failure, console, debug_pixel, values};
use crate::device::DeviceList;

use crate::accel::PackedGeometry;
use crate::formats::image::ImageFormat;
use crate::render::{CameraError, Job, Layer};
use crate::scene::Scene;
use crate::scene::limits::MAX_SAMPLES;

#[derive(clap::Args)]
pub struct Args {
    /// The file to render, in any supported format, also gzipped
    #[arg(required = true)]
    scene: Option<PathBuf>,
    /// The picture: .png (sRGB), .exr or .pfm (linear). For a movie, with #### for the frame, or .mp4 [default: the scene's name with .png]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// auto (every GPU, else the CPU), or a list of cpu, gpu (every one) and gpu:N
    #[arg(long, value_name = "LIST", default_value = "auto")]
    pub device: DeviceList,
    #[command(flatten)]
    pub grid: GridArgs,
    /// Also render on the CPU reference, and fail if any bit differs; needs a GPU
    #[arg(long)]
    pub check: bool,
    /// Write times, ray counts and the grid's size as JSON
    #[arg(long, value_name = "FILE.json")]
    pub stats: Option<PathBuf>,
    /// Trace as the Standard Procedural Databases prescribe, for comparing ray counts
    #[arg(long, conflicts_with_all = ["integrator", "spp", "depth", "time_limit", "layers", "transparent"])]
    pub spd: bool,
    /// Add samples for this long (30s, 10m, 1h), or until --spp is reached, and report their count
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub time_limit: Option<Duration>,
    /// Add these layers to an EXR; without a list, all of them
    #[arg(long, value_name = "LIST", value_enum, value_delimiter = ',', num_args = 0..=1)]
    pub layers: Option<Vec<Layer>>,
    /// Print each ray, cell and test of one pixel, in place of the picture; 0,0 is the top left
    #[arg(long, value_name = "X,Y", value_parser = debug_pixel::parse)]
    #[arg(conflicts_with_all = ["time_limit", "shard", "resume", "frames", "turntable", "stats"])]
    pub debug_pixel: Option<[u32; 2]>,
    #[command(flatten)]
    pub overrides: Overrides,
    #[command(flatten)]
    pub particles: ParticleArgs,
    #[command(flatten)]
    pub long: LongArgs,
    #[command(flatten)]
    pub movie: MovieArgs,
}

impl Args {
    pub fn scene(&self) -> &Path {
        self.scene.as_deref().expect("clap requires a scene")
    }

    /// By default `<stem>.png` in the current folder, or `<stem>.I-of-N.part` for a shard.
    pub fn output(&self) -> PathBuf {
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

    /// The output, once the scene has been read. A model's texture often has the default name, and
    /// then the picture takes another.
    pub fn output_beside_textures(&self, scene: &Scene) -> Result<PathBuf, Failure> {
        let (mut output, pictures) = (self.output(), &scene.files);
        if self.output.is_none() && pictures.iter().any(|picture| is_same(picture, &output)) {
            let texture = console::path(&output);
            output.set_extension("render.png");
            let name = console::path(&output);
            console::note(format_args!(
                "note: the scene reads {texture}, so the picture goes to {name}"
            ));
        }
        check_outputs(pictures, [&output])?;
        Ok(output)
    }

    /// The files that the command line names for reading.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = self.particles.inputs(self.scene());
        inputs.extend(self.overrides.environment.clone());
        inputs
    }

    /// Fails if a shard's flags do not go with the others, or with a picture's name.
    pub fn check_shard(&self, output: &Path) -> Result<(), Failure> {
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
    pub fn devices(&self) -> Result<DeviceList, Failure> {
        match self.check {
            true if self.device.is_only_cpu() => Err(Failure::Usage(
                "--check compares a GPU with the CPU, so it cannot take --device cpu".into(),
            )),
            true => Ok(self.device.insisting_on_gpu()),
            false => Ok(self.device.clone()),
        }
    }

    /// Fails if the output has no room for what is asked for.
    pub fn check_format(&self, output: &Path) -> Result<(), Failure> {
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

    pub fn job(&self, scene: &Scene, packed: &PackedGeometry) -> Result<Job, CameraError> {
        let mut job = Job::new(scene, packed, self.spd)?;
        job.time_limit = self.time_limit;
        if job.time_limit.is_some() {
            job.spp = self.overrides.spp.unwrap_or(MAX_SAMPLES);
        }
        Ok(job)
    }

    /// Each layer that is asked for, once.
    pub fn layers(&self) -> Vec<Layer> {
        let is_wanted = |layer: &Layer| {
            self.layers
                .as_ref()
                .is_some_and(|list| list.is_empty() || list.contains(layer))
        };
        Layer::value_variants()
            .iter()
            .copied()
            .filter(is_wanted)
            .collect()
    }
}
