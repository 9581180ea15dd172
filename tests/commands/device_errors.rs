//! What a user is told when a GPU cannot be used. A stand-in for the driver fails on cue.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::harness::Test;
use crate::support::npy;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::{BALL, tests};

/// How the stand-in fails, what is found, and what to do about it.
const UNUSABLE: [(&str, &str, &str); 8] = [
    (
        "held",
        "cannot open gpu:0 (CUDA_ERROR_DEVICE_UNAVAILABLE)",
        "nvidia-smi",
    ),
    ("no-mps", "CUDA_ERROR_MPS_CONNECTION_FAILED", "nvidia-smi"),
    ("stub", "no NVIDIA driver was found", "install release 530"),
    (
        "old-driver",
        "supports CUDA 11.4, and the kernels need 12.1",
        "update it",
    ),
    ("mismatch", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "restart"),
    ("no-device", "sees no GPU", "CUDA_VISIBLE_DEVICES"),
    (
        "old-card",
        "Stand-in has compute capability 5.2, and the kernels need 6.0",
        "--device cpu",
    ),
    (
        "full",
        "cannot open gpu:0 (CUDA_ERROR_OUT_OF_MEMORY)",
        "nvidia-smi",
    ),
];

pub fn tests() -> Vec<Test> {
    let has_rustc = Command::new("rustc").arg("--version").output().is_ok();
    let tests = tests![
        a_named_gpu_that_is_unusable_says_why_and_what_to_do,
        auto_says_why_and_renders_on_the_cpu,
        a_gpu_that_does_not_exist_names_those_that_do,
        a_jit_failure_comes_with_its_log,
        too_little_memory_gives_needed_and_free,
        a_fault_is_reported_once_with_its_kernel,
        a_fault_in_a_query_is_not_blamed_on_the_output,
        auto_passes_over_a_gpu_that_cannot_be_opened,
        a_checked_pixel_comes_from_the_gpu_of_a_list,
        the_jit_level_reaches_the_driver,
        machine_code_is_loaded_where_the_driver_takes_it,
        doctor_without_a_gpu_says_why_and_passes,
        doctor_fails_each_gpu_that_computes_nothing,
        doctor_fails_a_card_that_is_too_old,
    ];
    let can_run = has_rustc && cfg!(target_os = "linux");
    tests
        .into_iter()
        .map(|test| test.only_if(can_run))
        .collect()
}

const SOURCE: &str = include_str!("../support/stand_in_driver.rs");
static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| compiled(SOURCE));
/// It has all the driver's functions, and says that it is a stub.
static STUB: LazyLock<Vec<u8>> =
    LazyLock::new(|| compiled(&SOURCE.replace(r#"fail_if("stub", 34)"#, "34")));

fn compiled(source: &str) -> Vec<u8> {
    let folder = Sandbox::with("driver.rs", source);
    let mut rustc = Command::new("rustc");
    rustc.args([
        "--edition=2024",
        "--crate-type=cdylib",
        "-Cstrip=symbols",
        "-o",
    ]);
    Outcome::of(
        rustc
            .arg(folder.path("driver.so"))
            .arg(folder.path("driver.rs")),
    )
    .succeeds();
    folder.read("driver.so")
}

/// Runs `gridray` beside `ball.toml`, and tells whether it wrote a picture.
fn run_with(mode: &str, words: &str, variables: &[(&str, &str)]) -> (Outcome, bool) {
    let sandbox = Sandbox::with("ball.toml", BALL);
    sandbox.write("rays.npy", npy::rays(&[[0.0, 5.0, 0.0, 0.0, -1.0, 0.0]]));
    sandbox.write("lib/libcuda.so.1", &*LIBRARY);
    // The toolkit's stub has this name, and must never be opened in place of the driver.
    sandbox.write("stubs/libcuda.so", &*STUB);
    let mut command = sandbox.command(words.split_whitespace());
    command
        .env(
            "LD_LIBRARY_PATH",
            std::env::join_paths(["stubs", "lib"].map(|name| sandbox.path(name))).unwrap(),
        )
        .env("STAND_IN_DRIVER", mode);
    command
        .env_remove("GRIDRAY_PTX_DIR")
        .env_remove("GRIDRAY_JIT_LEVEL");
    let outcome = Outcome::of(command.envs(variables.iter().copied()));
    (outcome, sandbox.path("ball.png").exists())
}

/// Expects a render on the GPU to fail with one error that has all these words.
#[track_caller]
fn refused(mode: &str, flags: &str, words: &[&str]) -> Outcome {
    let (mut outcome, has_picture) = run_with(mode, &format!("ball.toml {flags}"), &[]);
    for words in words {
        outcome = outcome.fails(1, words);
    }
    assert_eq!(outcome.stderr.matches("error:").count(), 1, "{outcome:#?}");
    assert!(!has_picture);
    outcome
}

fn a_named_gpu_that_is_unusable_says_why_and_what_to_do() {
    for (mode, cause, remedy) in UNUSABLE {
        refused(mode, "--device gpu:0", &[cause, remedy]);
    }
}

fn auto_says_why_and_renders_on_the_cpu() {
    for (mode, cause, _) in UNUSABLE {
        let (outcome, has_picture) = run_with(mode, "ball.toml", &[]);
        let outcome = outcome.succeeds().says("on cpu");
        assert!(
            has_picture && outcome.stderr.contains(cause),
            "{outcome:#?}"
        );
    }
}

fn a_gpu_that_does_not_exist_names_those_that_do() {
    refused(
        "",
        "--device gpu:2",
        &["there is no gpu:2; choose from gpu:0 to gpu:1"],
    );
}

fn a_jit_failure_comes_with_its_log() {
    let words = [
        "module `build`",
        "CUDA_ERROR_INVALID_PTX",
        "update the driver",
        "ptxas fatal: the stand-in refuses",
    ];
    refused("jit", "--device gpu:0", &words);
}

fn too_little_memory_gives_needed_and_free() {
    let words = [
        "bytes more are needed and 100 bytes are free",
        "close other programs",
    ];
    refused("little-memory", "--device gpu:0", &words);
    refused(
        "no-room",
        "--device gpu:0",
        &["kernels do not fit in the 100 bytes that are free"],
    );
}

fn a_fault_is_reported_once_with_its_kernel() {
    let outcome = refused(
        "fault",
        "--device gpu:0",
        &["(CUDA_ERROR_ILLEGAL_ADDRESS) while running build_"],
    );
    assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");

    let (outcome, _) = run_with(
        "fault",
        "ball.toml --device gpu:0",
        &[("CUDA_LAUNCH_BLOCKING", "1")],
    );
    assert_eq!(outcome.stderr.matches("build_").count(), 1, "{outcome:#?}");

    // A contained error, leaked tensor memory, the end of an MPS client, and an external device's fault.
    for code in ["226", "721", "810", "911"] {
        let (outcome, _) = run_with(
            "fault",
            "ball.toml --device gpu:0",
            &[("STAND_IN_FAULT", code)],
        );
        let outcome = outcome.fails(
            1,
            &format!("the GPU faulted (CUDA error {code}) while running build_"),
        );
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:#?}");
    }
}

const TRACE: &str = "trace ball.toml --rays rays.npy -o hits.npy";

fn a_fault_in_a_query_is_not_blamed_on_the_output() {
    run_with("query-fault", TRACE, &[])
        .0
        .fails(1, "error: the GPU faulted")
        .fails(1, "while running query_");
}

fn auto_passes_over_a_gpu_that_cannot_be_opened() {
    // The stand-in leaves every answer at zero, which is a valid one only for this query.
    let (outcome, _) = run_with("first-full", &format!("{TRACE} --occluded"), &[]);
    outcome.succeeds().says("on gpu:1");
}

fn a_checked_pixel_comes_from_the_gpu_of_a_list() {
    refused(
        "",
        "--device cpu,gpu:0 --check --debug-pixel 16,12",
        &["check failed"],
    );
}

fn the_jit_level_reaches_the_driver() {
    for level in 0..=4 {
        let told = format!("stand-in: JIT level {level}");
        refused(
            "jit",
            &format!("--device gpu:0 --jit-level {level}"),
            &[&told],
        );
    }
    let run = |words, level| run_with("jit", words, &[("GRIDRAY_JIT_LEVEL", level)]).0;
    run("render ball.toml --device gpu:0", "2").fails(1, "JIT level 2");
    run("render ball.toml --device gpu:0 --jit-level 1", "2").fails(1, "JIT level 1");
    run("ball.toml --device gpu:0", "fast").fails(1, "set it to 0, 1, 2, 3 or 4");
    run("ball.toml --jit-level 5", "").fails(2, "--jit-level");
    run("ball.toml --ptx lib", "").fails(2, "gridray-ptx -- compile");
}

fn machine_code_is_loaded_where_the_driver_takes_it() {
    let loads = |mode, flags| {
        let (outcome, _) = run_with(
            mode,
            &format!("{TRACE} --occluded --device gpu:0 {flags}"),
            &[],
        );
        let said = outcome.succeeds().stderr;
        ["machine code", "PTX"].map(|kind| said.matches(&format!("stand-in: {kind}")).count())
    };
    let [assembled, compiled] = loads("hopper", "");
    assert!(assembled > 0);
    assert_eq!(loads("hopper", "--jit-level 4"), [0, assembled + compiled]);
    assert_eq!(loads("only-ptx", ""), [assembled, assembled + compiled]);
}

fn doctor_without_a_gpu_says_why_and_passes() {
    let (outcome, _) = run_with("old-driver", "doctor", &[]);
    outcome
        .succeeds()
        .says("Driver: CUDA 11.4")
        .says("No GPU: the NVIDIA driver supports CUDA 11.4");
}

fn doctor_fails_each_gpu_that_computes_nothing() {
    let (outcome, _) = run_with("", "doctor --json", &[]);
    let report = outcome
        .fails(1, "gpu:0 (Stand-in) and gpu:1 (Stand-in)")
        .json();
    assert_eq!(report["passed"], false);
    let status =
        |device: usize, check: usize| &report["devices"][device]["checks"][check]["status"];
    assert_eq!(
        [status(0, 0), status(0, 1), status(1, 0), status(2, 0)],
        ["failed", "skipped", "failed", "passed"]
    );
}

fn doctor_fails_a_card_that_is_too_old() {
    let (outcome, _) = run_with("old-card", "doctor", &[]);
    outcome
        .fails(1, "gpu:0")
        .says("FAILED")
        .says("the kernels need 6.0");
}
