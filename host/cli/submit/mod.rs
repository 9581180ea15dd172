//! `gridray submit`: a Slurm job array of shards, and for a render a merge that waits for it.

mod batch;
mod dataset;
pub mod script;

pub use self::dataset::{for_arguments, is_of_dataset, run_dataset};

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args as _, value_parser};

use self::batch::batches;
use self::script::repeat_flag;
use super::console::{self, Console};
use super::kernels::KernelArgs;
use super::{Failure, render};
use crate::batch::{Job, JobError, Shard, frame_format, shown};
use crate::denoise::Denoiser;
use crate::device::DeviceList;
use crate::formats::NumberedName;
use crate::formats::video::Video;

/// Slurm's default `MaxArraySize`.
const USUAL_ARRAY_LIMIT: u32 = 1001;

/// The flags of `render` that make no sense for each task of an array.
const NOT_FOR_TASKS: [&str; 6] = [
    "shard",
    "checkpoint",
    "stats",
    "check",
    "time-limit",
    "debug-pixel",
];
/// The flags of `render` that the job script gives itself.
const SET_BY_SCRIPT: [&str; 3] = ["output", "resume", "frame-format"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    slurm: SlurmArgs,
    /// In place of a scene, share out the objects of this folder or list, with the flags of `gridray dataset`
    #[arg(long, value_name = "INPUT")]
    dataset: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Rendering")]
    render: render::Args,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm")]
struct SlurmArgs {
    /// The number of tasks
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Shard::MAX_COUNT)))]
    shards: u32,
    /// Run at most this many tasks at once
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    throttle: Option<u32>,
    /// Print the job scripts and the sbatch commands, and do nothing else
    #[arg(long)]
    dry_run: bool,
    /// The partition, for the tasks and the merge
    #[arg(long, short, value_name = "NAME")]
    partition: Option<String>,
    /// The account, for the tasks and the merge
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// The time limit of each task and of the merge, as sbatch takes it: 90, 1:30:00 or 2-0
    #[arg(long, value_name = "TIME")]
    time: Option<String>,
    /// The memory of each task and of the merge, such as 16G
    #[arg(long, value_name = "SIZE")]
    mem: Option<String>,
    /// The GPUs of each task, such as 1 or h100:2
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// The generic resources of each task, such as gpu:1, on clusters that count GPUs so
    #[arg(long, value_name = "LIST")]
    gres: Option<String>,
    /// The cores of each task
    #[arg(long, value_name = "N")]
    cpus_per_task: Option<String>,
    /// Any other option of sbatch, for the tasks and the merge, such as --sbatch=--qos=low
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<OsString>,
}

impl SlurmArgs {
    fn warn(&self, device: &DeviceList) {
        if self.gpus.is_none()
            && self.gres.is_none()
            && self.sbatch.is_empty()
            && !device.is_only_cpu()
        {
            console::note("note: without --gpus or --gres, most clusters give a task no GPU");
        }
        if self.shards > USUAL_ARRAY_LIMIT {
            console::note(format_args!(
                "warning: by default Slurm refuses an array of more than {USUAL_ARRAY_LIMIT} tasks; `scontrol show config` gives this cluster's MaxArraySize"
            ));
        }
    }
}

pub fn run(args: &Args, matches: &ArgMatches, program: &Path) -> Result<(), Failure> {
    let job = args.render.job();
    let flags = [
        task_flags(render::Args::augment_args, matches)?,
        movie_flags(&job)?,
    ]
    .concat();
    for input in job.named_inputs() {
        let unreadable = |error| Failure::Job(format!("cannot read {}: {error}", shown(&input)));
        input.metadata().map_err(unreadable)?;
    }
    if job.overrides.settings.denoise == Some(true) {
        Denoiser::default().load().map_err(JobError::from)?;
    }
    let (scene, output) = (&job.scene, job.merged_output(&Console::default())?);
    let folder = std::path::absolute(output.with_added_extension("shards"))?;
    let name = shown(&folder);
    let has_work = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| {
            entry
                .path()
                .extension()
                .is_none_or(|end| end != "sh" && end != "log")
        });
    if has_work && !job.resume {
        return Err(Failure::Job(format!(
            "{name} holds the work of an earlier job; add --resume to carry on with it, or remove it"
        )));
    }
    let (tasks, merge) = batches(&args.slurm, program, scene, &output, &folder, flags)?;
    args.slurm.warn(&args.render.device);
    if args.slurm.dry_run {
        return console::say(format_args!(
            "{}\n{}",
            tasks.show(),
            merge.after("ARRAY_ID").show()
        ));
    }

    tasks.save()?;
    merge.save()?;
    let array = tasks.submit().map_err(Failure::Job)?;
    let merge_script = shown(&merge.path);
    let merging = merge.after(&array).submit().map_err(|cause| {
        Failure::Job(format!("the tasks are job {array}, but the merge is not submitted; run {merge_script} when they are done: {cause}"))
    })?;
    console::say(format_args!(
        "{}: submitted {} shards as job {array}, and their merge as job {merging}; parts and logs go to {name}",
        shown(&output),
        args.slurm.shards
    ))
}

/// What a movie's tasks need besides the user's flags, since they do not see the output's name.
fn movie_flags(job: &Job) -> Result<Vec<OsString>, Failure> {
    let output = job.output();
    if !job.is_movie() {
        return Ok(Vec::new());
    }
    if !Video::is_named(&output) && NumberedName::of(&output).is_none() {
        return Err(Failure::Usage(
            "frames need an -o such as frame.####.png or movie.mp4".into(),
        ));
    }
    let mut flags = vec![format!("--frame-format={}", frame_format(&output)).into()];
    flags.extend(job.frames.is_none().then(|| "--frames=all".into()));
    Ok(flags)
}

/// The flags of this command line that each task gets, given those of its command.
fn task_flags(
    own: impl FnOnce(clap::Command) -> clap::Command,
    matches: &ArgMatches,
) -> Result<Vec<OsString>, Failure> {
    let command = clap::Command::new("render").disable_help_flag(true);
    let mut command = KernelArgs::augment_args(own(command));
    command.build();
    let mut flags = Vec::new();
    for arg in command.get_arguments() {
        let (name, words) = (
            arg.get_long().unwrap_or_default(),
            repeat_flag(arg, matches),
        );
        if NOT_FOR_TASKS.contains(&name) && !words.is_empty() {
            return Err(Failure::Usage(format!("submit cannot take --{name}")));
        }
        flags.extend(words.into_iter().filter(|_| !SET_BY_SCRIPT.contains(&name)));
    }
    Ok(flags)
}
