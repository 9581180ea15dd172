//! `gridray submit --dataset`, which has the flags of `gridray dataset` in place of those of a render.

use std::ffi::OsString;
use std::path::Path;

use clap::{ArgMatches, Args as _, Command, FromArgMatches};

use super::batch::{Batch, start};
use super::script::flag;
use super::{SlurmArgs, task_flags};
use crate::batch::shown;
use crate::cli::{Failure, console, dataset};

#[derive(clap::Args)]
#[group(skip)]
struct Args {
    #[command(flatten)]
    slurm: SlurmArgs,
    #[command(flatten, next_help_heading = "Dataset")]
    dataset: dataset::Args,
}

/// The program's definition, with this form of `submit` if the arguments ask for it.
pub fn for_arguments(command: Command, arguments: &[OsString]) -> Command {
    let words = || {
        arguments
            .iter()
            .map(|word| word.as_encoded_bytes())
            .take_while(|&word| word != b"--")
    };
    if !(words().any(|word| word == b"submit")
        && words().any(|word| word == b"--dataset" || word.starts_with(b"--dataset=")))
    {
        return command;
    }
    let own = dataset::reworded(Args::augment_args(Command::new("submit")));
    command.mut_subcommand("submit", |_| {
        own.mut_arg("input", |input| input.long("dataset"))
    })
}

pub fn is_of_dataset(matches: &ArgMatches) -> bool {
    matches.ids().any(|id| id == "input")
}

pub fn run_dataset(matches: &ArgMatches, program: &Path) -> Result<(), Failure> {
    let Args {
        slurm,
        dataset: args,
    } = Args::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    let (flags, dataset) = (
        task_flags(dataset::Args::augment_args, matches)?,
        args.dataset(),
    );
    dataset.check()?;
    let output = std::path::absolute(&dataset.output)?;
    let folder = std::path::PathBuf::from_iter(output.components()).with_added_extension("shards");
    let script = (start()?
        .code("exec ")
        .text(program)
        .code(" dataset")
        .words(flags))
    .code(&format!(
        " --shard=\"$SLURM_ARRAY_TASK_ID\"/{} ",
        slurm.shards
    ))
    .text(flag("output", &dataset.output))
    .code(" -- ")
    .text(&dataset.input)
    .code("\n");
    let tasks = Batch::array(&slurm, &folder, "dataset", script);
    slurm.warn(&args.device);
    if slurm.dry_run {
        return console::say(tasks.show());
    }
    tasks.save()?;
    let (array, [output, folder]) = (
        tasks.submit().map_err(Failure::Job)?,
        [&dataset.output, &folder].map(|it| shown(it)),
    );
    console::say(format_args!(
        "{output}: submitted {} shards as job {array}; their logs go to {folder}",
        slurm.shards
    ))
}
