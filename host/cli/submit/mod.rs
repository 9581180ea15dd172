//! `gridray submit`: a Slurm job array of shards, and a merge that waits for it.

mod batch;
mod script;

use std::ffi::OsString;

use clap::{ArgMatches, Args as _, value_parser};

use self::batch::batches;
use self::script::repeat_flag;
use super::kernels::KernelArgs;
use super::outputs::check_outputs;
use super::{Failure, console, movie, render};
use crate::formats;
use crate::formats::write::write_atomically;
use crate::render::Shard;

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
    #[command(flatten, next_help_heading = "Rendering")]
    render: render::Args,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Slurm")]
struct SlurmArgs {
    /// The number of tasks
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Shard::MAX_COUNT)))]
    shards: u32,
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

pub fn run(args: &Args, matches: &ArgMatches) -> Result<(), Failure> {
    let (scene, mut output) = (args.render.scene(), args.render.output());
    let mut flags = task_flags(matches)?;
    flags.extend(movie::task_flags(&args.render, &output)?);
    args.render.check_movie_format(&output)?;
    let inputs = args.render.inputs();
    for input in &inputs {
        let unreadable =
            |error| Failure::Job(format!("cannot read {}: {error}", console::path(input)));
        input.metadata().map_err(unreadable)?;
    }
    check_outputs(inputs, [&output])?;
    if output.is_file() {
        // Only reading the scene tells whether the merge would replace one of its textures.
        let scene = formats::load_with(scene, &args.render.particles.options())?;
        output = args.render.output_beside_textures(&scene)?;
    }
    let folder = std::path::absolute(output.with_added_extension("shards"))?;
    let name = console::path(&folder);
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
    if has_work && !args.render.long.resume {
        return Err(Failure::Job(format!(
            "{name} holds the work of an earlier job; add --resume to carry on with it, or remove it"
        )));
    }
    let (tasks, merge) = batches(&args.slurm, scene, &output, &folder, flags)?;
    if args.slurm.gpus.is_none()
        && args.slurm.gres.is_none()
        && args.slurm.sbatch.is_empty()
        && !args.render.device.is_only_cpu()
    {
        console::note("note: without --gpus or --gres, most clusters give a task no GPU");
    }
    if args.slurm.dry_run {
        return console::say(format_args!(
            "{}\n{}",
            tasks.show(),
            merge.after("ARRAY_ID").show()
        ));
    }

    std::fs::create_dir_all(&folder)
        .map_err(|error| Failure::Job(format!("cannot make {name}: {error}")))?;
    for batch in [&tasks, &merge] {
        write_atomically(&batch.path, |file| file.write_all(&batch.script.0))?;
    }
    let array = tasks.submit().map_err(Failure::Job)?;
    let merge_script = console::path(&merge.path);
    let merging = merge.after(&array).submit().map_err(|cause| {
        Failure::Job(format!("the tasks are job {array}, but the merge is not submitted; run {merge_script} when they are done: {cause}"))
    })?;
    console::say(format_args!(
        "{}: submitted {} shards as job {array}, and their merge as job {merging}; parts and logs go to {name}",
        console::path(&output),
        args.slurm.shards
    ))
}

/// The flags of this command line that each task's `render` gets.
fn task_flags(matches: &ArgMatches) -> Result<Vec<OsString>, Failure> {
    let command = clap::Command::new("render").disable_help_flag(true);
    let mut command = KernelArgs::augment_args(render::Args::augment_args(command));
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
