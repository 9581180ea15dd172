//! The kernel compiler's commands.

use gridray_ptx::{
    ARCHITECTURES, Compiler, Error, NvvmLevel, Options, Project, Ptx, Result, Tools,
    assemble_everywhere, resources,
};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const USAGE: &str = "Usage: cargo run -p gridray-ptx -- COMMAND [OPTIONS]

Commands:
  refresh     Compile the kernels and update the PTX snapshot
  check       Compile the kernels and fail if the snapshot differs
  compile     Compile a variant into the folder --out, for gridray --ptx
  assemble    Run ptxas on every module for every GPU generation
  resources   Print each kernel's registers, stack and spills
  clippy      Run clippy on the kernels for the device, with warnings denied

Options:
  --out DIR          Where compile writes
  --nvvm-level 0|3   libNVVM's optimisation level (default 3)
  --features A,B     Cargo features of the kernels crate
  --arch SM          The architecture for resources (default sm_90)";

/// Where the inputs of ptxas are kept, below the target folder.
const ASSEMBLED: &str = "nvptx/assembled";

struct Arguments {
    command: String,
    options: Options,
    out: Option<PathBuf>,
    architecture: u32,
}

fn usage(problem: &str) -> Error {
    Error::new(format!("{problem}\n\n{USAGE}"))
}

fn parse(mut words: impl Iterator<Item = String>) -> Result<Arguments> {
    let mut arguments = Arguments {
        command: words.next().ok_or_else(|| usage("name a command"))?,
        options: Options::default(),
        out: None,
        architecture: 90,
    };
    while let Some(flag) = words.next() {
        let value = words.next();
        let value = value.ok_or_else(|| usage(&format!("{flag} needs a value")))?;
        let options = &mut arguments.options;
        match (flag.as_str(), value.as_str()) {
            ("--out", _) => arguments.out = Some(value.into()),
            ("--arch", _) => {
                let number = value.trim_start_matches("sm_").parse();
                arguments.architecture = number.map_err(|_| usage("--arch is such as sm_90"))?;
            }
            ("--nvvm-level", "0") => options.nvvm_level = NvvmLevel::Unoptimised,
            ("--nvvm-level", "3") => options.nvvm_level = NvvmLevel::Optimised,
            ("--features", _) => options.features.extend(value.split(',').map(str::to_owned)),
            _ => return Err(usage(&format!("`{flag} {value}` is not an option"))),
        }
    }
    Ok(arguments)
}

fn run(arguments: Arguments) -> Result<()> {
    let project = Project::current()?;
    let tools = Tools::find(&project)
        .map_err(|missing| Error::new(format!("{missing}; run toolchain/setup")))?;
    // This program is TARGET/PROFILE/gridray-ptx.
    let program = std::env::current_exe().map_err(|error| Error::new(error.to_string()))?;
    let target = program.ancestors().nth(2).unwrap_or(Path::new("target"));
    let compiler = Compiler::new(&project, &tools, target);
    let options = &arguments.options;
    match (arguments.command.as_str(), &arguments.out) {
        ("refresh" | "check", _) if *options != Options::default() => {
            Err(usage("the snapshot holds the default variant only"))
        }
        ("refresh", None) => compiler.compile(options)?.write(&project.snapshot_folder()),
        ("check", None) => check(&compiler.compile(options)?, &project),
        ("compile", Some(out)) => compiler.compile(options)?.write(out),
        ("compile", None) => Err(usage("compile needs --out")),
        ("resources", None) => {
            let ptx = compiler.compile(options)?;
            print_resources(&ptx, &tools, arguments.architecture, target)
        }
        ("assemble", None) => {
            let ptx = compiler.compile(options)?;
            assemble_everywhere(&tools, &ptx, &target.join(ASSEMBLED))?;
            let count = ptx.modules.len();
            println!(
                "All {count} modules assemble for each of the architectures {ARCHITECTURES:?}."
            );
            Ok(())
        }
        ("clippy", None) => compiler.clippy(options),
        (other, None) => Err(usage(&format!("`{other}` is not a command"))),
        (_, Some(_)) => Err(usage("only compile takes --out")),
    }
}

fn check(compiled: &Ptx, project: &Project) -> Result<()> {
    if Ptx::read(&project.snapshot_folder())? != *compiled {
        return Err(Error::new(
            "the PTX snapshot is out of date; run `cargo run -p gridray-ptx -- refresh`",
        ));
    }
    println!("The PTX snapshot {} is current.", compiled.fingerprint);
    Ok(())
}

fn print_resources(ptx: &Ptx, tools: &Tools, architecture: u32, target: &Path) -> Result<()> {
    let (ptxas, scratch) = (tools.ptxas_for(architecture)?, target.join(ASSEMBLED));
    println!("{:32} registers  stack  spills  shared", "kernel");
    for module in &ptx.modules {
        let module = (&*module.name, &*module.text);
        for used in resources(&ptxas, module, &format!("sm_{architecture}"), &scratch)? {
            println!(
                "{:32} {:9} {:6} {:7} {:7}",
                used.kernel, used.registers, used.stack_bytes, used.spill_bytes, used.shared_bytes
            );
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    if std::env::args().any(|word| word == "--help" || word == "-h") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    match parse(std::env::args().skip(1)).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
