//! `gridray doctor`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::{Check, Finding};
use crate::batch::shown;
use crate::cli::{Failure, console, doctor, kernels};
use crate::device::gpu::{self, DeviceInfo, Gpu, KernelOptions, LoadedKernel, ptx};
use crate::device::{cpu, open_gpu};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Compare every variant of the tracing kernels with the CPU, and list their registers
    #[arg(long)]
    full: bool,
    /// Only have this GPU print a line. The driver writes it to the process's standard output, so
    /// the check runs this in a process of its own.
    #[arg(long, hide = true)]
    print_on: Option<u32>,
}

#[derive(Serialize)]
struct Report {
    version: &'static str,
    ptx: Ptx,
    driver: Option<String>,
    no_gpu_because: Option<String>,
    devices: Vec<DeviceReport>,
    passed: bool,
}

#[derive(Serialize)]
struct Ptx {
    /// Of the kernels that are loaded, which may be those of `folder`.
    fingerprint: Option<String>,
    target: &'static str,
    isa_version: &'static str,
    nvvm_version: &'static str,
    folder: Option<String>,
    checked: bool,
    jit_level: u8,
}

#[derive(Default, Serialize)]
struct DeviceReport {
    name: String,
    compute_capability: Option<String>,
    memory_bytes: Option<usize>,
    checks: Vec<Outcome>,
    kernels: Vec<LoadedKernel>,
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    status: Status,
    detail: String,
    seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Passed,
    Failed,
    Skipped,
}

pub(in crate::cli) fn run(
    args: &Args,
    options: &KernelOptions,
    program: &Path,
) -> Result<(), Failure> {
    if let Some(ordinal) = args.print_on {
        return Ok(doctor::print_on(&open_gpu(ordinal, options)?)?);
    }
    let options = options.clone().or_environment()?;
    let gpus = gpu::devices();
    let mut report = Report {
        version: env!("CARGO_PKG_VERSION"),
        ptx: Ptx {
            fingerprint: options.fingerprint(),
            target: ptx::TARGET,
            isa_version: ptx::ISA_VERSION,
            nvvm_version: ptx::NVVM_VERSION,
            folder: options.ptx_folder.as_deref().map(shown),
            checked: options.is_checked(),
            jit_level: options.jit_level.unwrap_or(4),
        },
        driver: gpu::driver_name(),
        no_gpu_because: gpus.as_ref().err().map(ToString::to_string),
        devices: Vec::new(),
        passed: true,
    };
    args.say(heading(&report))?;
    for info in gpus.unwrap_or_default() {
        report
            .devices
            .push(args.examine_gpu(&info, &options, program)?);
    }
    let cpu = cpu::open();
    args.say(format_args!("\n{}", cpu.name()))?;
    report.devices.push(DeviceReport {
        name: cpu.name().to_owned(),
        checks: args.run_checks(doctor::device_checks(&cpu))?,
        ..DeviceReport::default()
    });

    let has_failed =
        |device: &&DeviceReport| device.checks.iter().any(|it| it.status == Status::Failed);
    let failed: Vec<_> = report
        .devices
        .iter()
        .filter(has_failed)
        .map(|it| it.name.clone())
        .collect();
    report.passed = failed.is_empty();
    if args.json {
        console::say(serde_json::to_string_pretty(&report)?)?;
    }
    if !report.passed {
        return Err(Failure::Job(format!(
            "a check failed on {}",
            failed.join(" and ")
        )));
    }
    args.say("\nAll checks passed.")
}

fn heading(report: &Report) -> String {
    let Ptx {
        fingerprint,
        folder,
        checked,
        jit_level,
        ..
    } = &report.ptx;
    let mut text = format!("gridray {}", *kernels::VERSION);
    if let Some(folder) = folder {
        let fingerprint = fingerprint.as_deref().unwrap_or("without a fingerprint");
        let checked = if *checked { "checked " } else { "" };
        text += &format!("\nIn its place: {checked}PTX {fingerprint} from {folder}");
    }
    text += &match &report.driver {
        Some(version) => format!("\nDriver: {version}, at JIT level {jit_level}"),
        None => "\nDriver: none".to_owned(),
    };
    if let Some(reason) = &report.no_gpu_because {
        text += &format!("\nNo GPU: {reason}");
    }
    text
}

impl Args {
    fn say(&self, text: impl std::fmt::Display) -> Result<(), Failure> {
        if self.json {
            Ok(())
        } else {
            console::say(text)
        }
    }

    fn examine_gpu(
        &self,
        info: &DeviceInfo,
        options: &KernelOptions,
        program: &Path,
    ) -> Result<DeviceReport, Failure> {
        let DeviceInfo {
            ordinal,
            name,
            capability: (major, minor),
            multiprocessors,
            total_memory,
        } = info;
        let name = format!("gpu:{ordinal} ({name})");
        self.say(format_args!(
            "\n{name}: compute capability {major}.{minor}, {multiprocessors} multiprocessors, {} MiB",
            total_memory >> 20
        ))?;
        let (checks, kernels) = match Gpu::open(*ordinal, options.clone()).map(Arc::new) {
            Err(error) => (
                self.run_checks(vec![Check::new("open", || Err(error.into()))])?,
                Vec::new(),
            ),
            Ok(gpu) => {
                let mut checks = doctor::gpu_checks(&gpu, self.full);
                checks.push(Check::new("printf", || {
                    check_printing(*ordinal, options, program)
                }));
                // After a fault there are no kernels to ask about, and a check has said why.
                (
                    self.run_checks(checks)?,
                    gpu.loaded_kernels().unwrap_or_default(),
                )
            }
        };
        if self.full && !kernels.is_empty() {
            self.say(format_args!(
                "\n  {:28} registers  local bytes  module loaded in",
                "kernel"
            ))?;
            for LoadedKernel {
                name,
                registers,
                local_bytes,
                module_seconds,
            } in &kernels
            {
                let time = console::duration(Duration::from_secs_f64(*module_seconds));
                self.say(format_args!(
                    "  {name:28} {registers:9} {local_bytes:12} {time:>17}"
                ))?;
            }
        }
        Ok(DeviceReport {
            name,
            compute_capability: Some(format!("{major}.{minor}")),
            memory_bytes: Some(*total_memory),
            checks,
            kernels,
        })
    }

    /// Skips all after the first failure, since they would only repeat it in other words.
    fn run_checks(&self, checks: Vec<Check>) -> Result<Vec<Outcome>, Failure> {
        let mut outcomes: Vec<Outcome> = Vec::new();
        for Check { name, run } in checks {
            let start = Instant::now();
            let goes_on = outcomes
                .last()
                .is_none_or(|last| last.status == Status::Passed);
            let (status, word, detail) = match goes_on.then(run) {
                Some(Ok(detail)) => (Status::Passed, "ok", detail),
                Some(Err(error)) => (Status::Failed, "FAILED", error.to_string()),
                None => (Status::Skipped, "skipped", String::new()),
            };
            self.say(format!("  {word:7} {name:22} {detail}").trim_end())?;
            let seconds = start.elapsed().as_secs_f64();
            outcomes.push(Outcome {
                name,
                status,
                detail,
                seconds,
            });
        }
        Ok(outcomes)
    }
}

fn check_printing(ordinal: u32, options: &KernelOptions, program: &Path) -> Finding {
    let mut command = Command::new(program);
    command.args(["doctor", "--print-on", &ordinal.to_string()]);
    command.envs(
        options
            .ptx_folder
            .iter()
            .map(|folder| ("GRIDRAY_PTX_DIR", folder)),
    );
    command.envs(
        options
            .jit_level
            .map(|level| ("GRIDRAY_JIT_LEVEL", level.to_string())),
    );
    let output = command.output()?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if output.status.success() && printed.lines().any(|line| line == doctor::PRINTED_LINE) {
        Ok("a string literal and two numbers are printed".to_owned())
    } else {
        Err(format!(
            "the GPU printed {printed:?}, not {:?}. {errors}",
            doctor::PRINTED_LINE
        )
        .into())
    }
}
