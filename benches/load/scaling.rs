//! Time and peak memory at two sizes, reading the file included.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use super::Case;

/// The argument that makes this program call [`measure`].
pub const CHILD: &str = "measure";
const SIZES: [usize; 2] = [1_000_000, 10_000_000];
const RUNS: usize = 3;

/// Prints a Markdown table of the cases whose name holds `filter`, from the fastest of a few runs.
pub fn report(cases: &[Case], filter: &str) {
    println!(
        "| File | Primitives | MB | Clock, s | CPU, s | MB per CPU second | Peak memory, MB |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|");
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, generate) in cases.iter().filter(|(name, _)| name.contains(filter)) {
        let path = folder.path().join(name);
        for size in SIZES {
            std::fs::write(&path, generate(size)).expect("room for the file");
            let megabytes = path.metadata().expect("the file").len() as f64 / 1e6;
            let runs = (0..RUNS).map(|_| run_child(&path));
            let [cpu, clock, primitives, peak] =
                runs.min_by(|a, b| a[0].total_cmp(&b[0])).expect("a run");
            let speed = megabytes / cpu;
            println!(
                "| {name} | {primitives} | {megabytes:.0} | {clock:.3} | {cpu:.3} | {speed:.0} | {peak:.0} |"
            );
        }
        std::fs::remove_file(path).expect("the file");
    }
}

fn run_child(path: &Path) -> [f64; 4] {
    let program = std::env::current_exe().expect("this program's path");
    let output = Command::new(program)
        .arg(CHILD)
        .arg(path)
        .output()
        .expect("a child process");
    serde_json::from_slice::<[Option<f64>; 4]>(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
        .map(|figure| figure.unwrap_or(f64::NAN))
}

/// Loads the file, and prints CPU seconds, clock seconds, primitives and peak megabytes.
pub fn measure(path: &Path) {
    let (cpu, clock) = (cpu_time::ProcessTime::now(), Instant::now());
    let scene = gridray_formats::load(path).unwrap_or_else(|error| panic!("{error}"));
    let [cpu, clock] = [cpu.elapsed(), clock.elapsed()].map(|time| time.as_secs_f64());
    let primitives = scene.geometry.primitive_count();
    println!(
        "{}",
        serde_json::json!([cpu, clock, primitives, peak_megabytes()])
    );
}

/// Only Linux tells.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split("VmHWM:").nth(1)?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
