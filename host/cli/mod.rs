//! The command line: one file per command. Only this module prints.

mod bench;
mod compare;
mod console;
mod info;
mod overrides;
mod particles;
mod render;
mod setup;
mod trace;
mod values;
mod view;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A grid ray tracer for NVIDIA GPUs, with a CPU reference that gives the same bits.
#[derive(Parser)]
#[command(
    name = "gridray",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    render: render::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Render a scene to a picture (the default)
    Render(Box<render::Args>),
    /// Show a scene's counts, bounds, grid and warnings, without rendering
    Info(Box<info::Args>),
    /// Answer ray queries from a NumPy file
    Trace(trace::Args),
    /// Report how two pictures differ
    Compare(compare::Args),
    /// Time the built-in scenes on each device
    Bench(bench::Args),
}

/// Why a command did not finish.
enum Failure {
    /// The flags make no sense: exit status 2.
    Usage(String),
    /// The job or a check failed: exit status 1.
    Job(String),
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Job(error.to_string())
    }
}

/// Runs the program.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        None => render::run(&cli.render),
        Some(Command::Render(args)) => render::run(&args),
        Some(Command::Info(args)) => info::run(&args),
        Some(Command::Trace(args)) => trace::run(&args),
        Some(Command::Compare(args)) => compare::run(&args),
        Some(Command::Bench(args)) => bench::run(&args),
    };
    let (status, message) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Job(message)) => (1, message),
        Err(Failure::Usage(message)) => (2, message),
    };
    console::note(format_args!("error: {message}"));
    ExitCode::from(status)
}
