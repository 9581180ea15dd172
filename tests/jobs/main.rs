//! Long jobs: several devices, checkpoints, shards and Slurm.

mod denoise;
mod devices;
mod film_file;
mod mishaps;
mod resume;
mod scheduler;
mod shards;
mod slurm;
mod submit;
#[path = "../support/mod.rs"]
mod support;
mod wrapped;

use std::time::{Duration, Instant};

fn main() -> std::process::ExitCode {
    support::harness::run([
        scheduler::tests(),
        denoise::tests(),
        devices::tests(),
        mishaps::tests(),
        resume::tests(),
        shards::tests(),
        slurm::tests(),
        submit::tests(),
    ])
}

/// Glass and clay under a lamp and a sky. Neither side of the picture is whole tiles long.
const SCENE: &str = "
render = { size = [45, 61], spp = 6, integrator = 'path' }
camera = { from = [0, 2, 6], at = [0, 0.8, 0] }
environment = { color = [0.3, 0.4, 0.6] }
point_light = [{ position = [3, 5, 2], intensity = 40 }]

[[sphere]]
center = [-0.7, 0.7, 0.5]
radius = 0.7
material = { transmission = 1, roughness = 0.1 }

[[sphere]]
center = [0.7, 1, -1]
radius = 1
material = { color = [0.8, 0.1, 0.1] }

[[quad]]
vertices = [[-3, 0, 3], [3, 0, 3], [3, 0, -3], [-3, 0, -3]]
";

/// More samples than a test ever waits for.
const ENDLESS: &str = "--spp 16000000";

/// The limit only ends a test that has failed.
#[track_caller]
fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(
            start.elapsed() < Duration::from_secs(180),
            "still waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}
