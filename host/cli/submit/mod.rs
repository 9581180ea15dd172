//! `gridray submit`: a Slurm job array of shards, and a merge that waits for it.

mod script;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::{ArgMatches, Args as _, value_parser};

use self::script::{Script, flag, log_pattern, repeat_flag};
use super::setup::check_outputs;
use super::{Failure, console, movie, render};
use crate::formats::{NumberedName, printable};
use crate::output::write_atomically;
use crate::render::Shard;

/// The flags of `render` that make no sense for each task of an array.
const NOT_FOR_TASKS: [&str; 7] = [
    "debug-pixel",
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

/// A script, and the options that it is submitted with.
struct Batch {
    path: PathBuf,
    script: Script,
    options: Vec<OsString>,
}

pub fn run(args: &Args, matches: &ArgMatches) -> Result<(), Failure> {
    let (scene, output) = (args.render.scene(), args.render.output());
    let mut flags = task_flags(matches)?;
    flags.extend(movie::task_flags(&args.render, &output)?);
    args.render.check_movie_format(&output)?;
    let first_file = NumberedName::of_input(scene).and_then(|name| name.files().into_iter().next());
    first_file
        .as_deref()
        .unwrap_or(scene)
        .metadata()
        .map_err(|error| Failure::Job(format!("cannot read {}: {error}", console::path(scene))))?;
    check_outputs(&[scene], [output.as_path()])?;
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
    let mut command =
        render::Args::augment_args(clap::Command::new("render").disable_help_flag(true));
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

fn batches(
    slurm: &SlurmArgs,
    scene: &Path,
    output: &Path,
    folder: &Path,
    flags: Vec<OsString>,
) -> Result<(Batch, Batch), Failure> {
    let count = slurm.shards;
    let start = Script::default()
        .code("#!/bin/sh\ncd ")
        .text(std::env::current_dir()?)
        .code(" || exit\n");
    let program = std::env::current_exe()?;
    // With `exec`, Slurm's SIGTERM reaches the renderer, which then writes its checkpoint.
    let task_script = (start
        .clone()
        .code("exec ")
        .text(&program)
        .code(" render --resume")
        .words(flags))
    .code(&format!(" --shard=\"$SLURM_ARRAY_TASK_ID\"/{count} "))
    .text(flag("output", folder))
    .code("/\"$SLURM_ARRAY_TASK_ID\".part -- ")
    .text(scene)
    .code("\n");
    let merge_script = (start
        .code(&format!(
            "for shard in $(seq 0 {}); do\n    set -- \"$@\" ",
            count - 1
        ))
        .text(folder))
    .code("/\"$shard\".part\ndone\nexec ")
    .text(&program)
    .code(" merge ")
    .text(flag("output", output))
    .code(" -- \"$@\"\n");

    let given = |options: &[(&str, &Option<String>)]| {
        options
            .iter()
            .filter_map(|(name, value)| Some(flag(name, value.as_ref()?)))
            .collect::<Vec<_>>()
    };
    let batch = |name: &str, script, own: Vec<OsString>| {
        let mut options = [
            "--parsable",
            "--nodes=1",
            "--ntasks=1",
            "--requeue",
            "--open-mode=append",
        ]
        .map(OsString::from)
        .to_vec();
        options.push(flag("job-name", format!("gridray-{name}")));
        options.extend(own);
        options.extend(given(&[
            ("partition", &slurm.partition),
            ("account", &slurm.account),
            ("time", &slurm.time),
            ("mem", &slurm.mem),
        ]));
        options.extend(slurm.sbatch.iter().cloned());
        Batch {
            path: folder.join(name).with_extension("sh"),
            script,
            options,
        }
    };
    let mut task_options = vec![
        flag("array", format!("0-{}", count - 1)),
        flag("output", log_pattern(folder, "%a.log")),
    ];
    task_options.extend(given(&[
        ("gpus", &slurm.gpus),
        ("gres", &slurm.gres),
        ("cpus-per-task", &slurm.cpus_per_task),
    ]));
    let merge_options = vec![
        flag("output", log_pattern(folder, "merge.log")),
        flag("kill-on-invalid-dep", "yes"),
    ];
    Ok((
        batch("render", task_script, task_options),
        batch("merge", merge_script, merge_options),
    ))
}

impl Batch {
    fn after(mut self, job: &str) -> Self {
        self.options
            .push(flag("dependency", format!("afterok:{job}")));
        self
    }

    fn show(&self) -> String {
        let command = Script::default()
            .code("sbatch")
            .words(&self.options)
            .words([&self.path]);
        let [script, command] =
            [&self.script, &command].map(|text| String::from_utf8_lossy(&text.0));
        format!(
            "==> {} <==\n{script}\n{command}\n",
            console::path(&self.path)
        )
    }

    /// Returns the job's number.
    fn submit(&self) -> Result<String, String> {
        let mut command = Command::new("sbatch");
        command
            .args(&self.options)
            .arg(&self.path)
            .stdin(Stdio::null())
            .stderr(Stdio::inherit());
        let answer = command.output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => "sbatch is not on the PATH; run this on a Slurm login node, or see the jobs with --dry-run".to_owned(),
            _ => format!("cannot run sbatch: {error}"),
        })?;
        if !answer.status.success() {
            return Err(format!("sbatch refused the job ({})", answer.status));
        }
        // The answer is `ID` or `ID;CLUSTER`, after whatever a site's wrapper prints.
        let text = String::from_utf8_lossy(&answer.stdout);
        let id = text
            .lines()
            .rev()
            .find_map(|line| line.split(';').next()?.trim().parse::<u64>().ok());
        id.map(|id| id.to_string())
            .ok_or_else(|| format!("sbatch gave no job number, but: {}", printable(text.trim())))
    }
}
