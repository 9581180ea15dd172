//! `doctor` and `--version`, on this machine's own devices.

use gridray::internals::device::gpu::ptx;

use crate::support::harness::Test;
use crate::support::sandbox::Sandbox;
use crate::tests;

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        version_and_doctor_name_the_ptx,
        without_a_gpu_the_cpu_is_checked
    ];
    tests.extend(tests![every_check_passes].into_iter().map(Test::needs_gpu));
    tests
}

fn version_and_doctor_name_the_ptx() {
    let sandbox = Sandbox::new();
    let line = format!(
        "PTX {} for sm_60, ISA 8.1, from libNVVM 12.1.105",
        ptx::FINGERPRINT
    );
    sandbox.run("--version").succeeds().says(&line);
    sandbox
        .run_without_gpu("doctor")
        .succeeds()
        .says(&line)
        .says("No GPU: ");
}

fn without_a_gpu_the_cpu_is_checked() {
    let report = Sandbox::new()
        .run_without_gpu("doctor --json")
        .succeeds()
        .json();
    assert!(report["no_gpu_because"].is_string(), "{report}");
    let [cpu] = &report["devices"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    let checks = cpu["checks"].as_array().unwrap();
    assert!(checks.iter().any(|check| check["name"] == "shadow walks"));
    assert!(checks.iter().all(|check| check["status"] == "passed"));
}

fn every_check_passes() {
    let report = Sandbox::new().run("doctor --full --json").succeeds().json();
    let checks = report["devices"][0]["checks"].as_array().unwrap();
    assert!(checks.iter().any(|check| check["name"] == "printf"));
    assert!(checks.iter().all(|check| check["status"] == "passed"));
}
