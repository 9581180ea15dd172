//! The command line: its flags, its printing and its signals. Nothing else imports it.

pub mod bench;
mod compare;
mod completions;
mod console;
mod dataset;
mod debug_pixel;
pub mod doctor;
mod failure;
mod figure;
mod info;
mod kernels;
mod man;
mod merge;
mod overrides;
mod particles;
mod render;
mod setup;
mod signals;
mod submit;
mod trace;
mod usage_hints;
mod values;
mod view;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::failure::Failure;

/// A grid ray tracer for NVIDIA GPUs, with a CPU reference that gives the same bits.
#[derive(Parser)]
#[command(
    name = "gridray",
    version = kernels::VERSION.as_str(),
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    render: render::Args,
    #[command(flatten)]
    kernels: kernels::KernelArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Render a scene to a picture (the default)
    Render(Box<render::Args>),
    /// Turn a scene by hand in a browser, and copy the command for that view
    View(Box<view::Args>),
    /// Render a folder of objects from many sides, into training data
    Dataset(Box<dataset::Args>),
    /// Show a scene's counts, bounds, grid and warnings, without rendering
    Info(Box<info::Args>),
    /// Answer ray queries from a NumPy file
    Trace(Box<trace::Args>),
    /// Report how two pictures differ
    Compare(compare::Args),
    /// Time the built-in scenes on each device
    Bench(bench::Args),
    /// Join the parts that shards have rendered
    Merge(merge::Args),
    /// Run a render or a dataset as a Slurm job array
    Submit(Box<submit::Args>),
    /// List the driver and the GPUs, and check that each gives right results
    Doctor(doctor::Args),
    /// Print the script with which a shell completes commands and flags
    Completions(completions::Args),
    /// Print the manual page, or write all of them to a folder
    Man(man::Args),
}

/// The definition of every command and flag.
pub fn command() -> clap::Command {
    Cli::command().mut_subcommand("dataset", dataset::reworded)
}

/// The same for some arguments, since `submit --dataset` has the flags of `dataset`.
pub fn command_for(arguments: &[OsString]) -> clap::Command {
    submit::for_arguments(command(), arguments)
}

/// Runs the program.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(
        std::env::args_os().collect(),
        std::env::current_exe().ok(),
    ))
}

/// Runs the program with these arguments, and gives its exit status. `program` starts it again.
pub fn main_with(arguments: Vec<OsString>, program: Option<PathBuf>) -> u8 {
    let program = program.unwrap_or_else(|| "gridray".into());
    let (status, label, message) =
        match parse(&arguments).and_then(|matches| run(&matches, &program)) {
            Ok(()) => return 0,
            Err(Failure::Job(message)) => (1, "error", message),
            Err(Failure::Usage(message)) => (2, "error", message),
            Err(Failure::Interrupted(message)) => (signals::STATUS, "interrupted", message),
        };
    console::note(format_args!("{label}: {message}"));
    status
}

fn parse(arguments: &[OsString]) -> Result<ArgMatches, Failure> {
    command_for(arguments)
        .try_get_matches_from(arguments)
        .map_err(|error| {
            let words = arguments.iter().skip(1);
            let words: Vec<_> = words.map(|word| word.display().to_string()).collect();
            Failure::Usage(usage_hints::stray_word(&error, &words).unwrap_or_else(|| error.exit()))
        })
}

fn run(matches: &ArgMatches, program: &Path) -> Result<(), Failure> {
    signals::exit_on_signal();
    if let Some(own) = matches
        .subcommand_matches("submit")
        .filter(|own| submit::is_of_dataset(own))
    {
        return submit::run_dataset(own, program);
    }
    let cli = Cli::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    let kernels = cli.kernels.options();
    match cli.command {
        None => match usage_hints::misspelt_command(cli.render.scene()) {
            Some(message) => Err(Failure::Usage(message)),
            None => render::run(&cli.render, &kernels),
        },
        Some(Command::Render(args)) => render::run(&args, &kernels),
        Some(Command::View(args)) => view::run(
            &args,
            matches.subcommand().expect("it is a subcommand").1,
            &kernels,
        ),
        Some(Command::Dataset(args)) => dataset::run(&args, &kernels),
        Some(Command::Info(args)) => info::run(&args, &kernels),
        Some(Command::Trace(args)) => trace::run(&args, &kernels),
        Some(Command::Compare(args)) => compare::run(&args),
        Some(Command::Bench(args)) => bench::run(&args, &kernels),
        Some(Command::Merge(args)) => merge::run(&args),
        Some(Command::Submit(args)) => submit::run(
            &args,
            matches.subcommand().expect("it is a subcommand").1,
            program,
        ),
        Some(Command::Doctor(args)) => doctor::run(&args, &kernels, program),
        Some(Command::Completions(args)) => completions::run(&args),
        Some(Command::Man(args)) => man::run(&args),
    }
}
