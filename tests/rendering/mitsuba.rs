//! Whole pictures against Mitsuba 3, by a z-test on each pixel.
//!
//! `GRIDRAY_MITSUBA_PYTHON` names a Python that has the `mitsuba` and `numpy` packages.

use std::path::PathBuf;
use std::process::Command;

use crate::support::harness::{On, Test};
use crate::support::picture::Picture;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::support::{data, path_from};

const SCRIPT: &str = include_str!("../peers/mitsuba_reference.py");
const SIDE: usize = 24;
const SPP: usize = 144;
/// Samples within a batch are stratified, so the noise is measured between batches.
const BATCHES: usize = 32;
/// With 31 degrees of freedom, one picture in a hundred has a right value beyond this.
const WORST_Z: f64 = 5.5;
/// Right values give 1.03 ± 0.04. Many small errors raise it before any reaches `WORST_Z`.
const RMS_Z: f64 = 1.2;

pub fn tests() -> Vec<Test> {
    let python = path_from("GRIDRAY_MITSUBA_PYTHON");
    let test = |name: &'static str, model: Option<&'static str>| {
        let (can_run, python) = (python.is_some(), python.clone());
        Test::new(format!("mitsuba::{name}"), move || {
            compare(python.unwrap(), name, model.map(data))
        })
        .only_if(can_run)
    };
    vec![
        test("cornell", Some("meshes/CornellBox-Original.obj")).needs_data(),
        test("glass", None),
        test("rough", None),
    ]
}

fn compare(python: PathBuf, name: &str, model: Option<PathBuf>) {
    let sandbox = Sandbox::with("reference.py", SCRIPT);
    let mut command = Command::new(python);
    command
        .current_dir(sandbox.path(""))
        .args(["reference.py", name]);
    Outcome::of(
        command
            .args([SIDE, SPP, BATCHES].map(|count| count.to_string()))
            .args(model),
    )
    .succeeds();
    let theirs = Estimate::new(|batch| sandbox.picture(&format!("mitsuba-{batch}.pfm")));
    let ours = |flags: &str| {
        Estimate::new(|batch| {
            sandbox.render(
                On::Cpu,
                &format!("scene.toml --spp {SPP} --seed {batch} {flags}"),
            )
        })
    };

    let verdict = Verdict::new(&ours(""), &theirs);
    println!("{name}: {verdict:.4?}");
    assert!(
        verdict.pixels_agree() && (verdict.mean_ratio - 1.0).abs() < 0.01,
        "{verdict:?}"
    );
    let cut_short = Verdict::new(&ours("--depth 3"), &theirs);
    assert!(
        !cut_short.pixels_agree(),
        "the test passes paths that are too short: {cut_short:?}"
    );
}

/// The mean of each channel of each pixel, and the variance of that mean.
struct Estimate(Vec<(f64, f64)>);

impl Estimate {
    fn new(batch: impl Fn(usize) -> Picture) -> Self {
        let (batches, count): (Vec<_>, _) = ((0..BATCHES).map(batch).collect(), BATCHES as f64);
        let moments = |index: usize| {
            let values = batches
                .iter()
                .map(|batch| f64::from(batch.pixels.as_flattened()[index]));
            let mean = values.clone().sum::<f64>() / count;
            (
                mean,
                values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0)),
            )
        };
        Self((0..3 * SIDE * SIDE).map(moments).collect())
    }

    fn total(&self) -> f64 {
        self.0.iter().map(|(mean, _)| mean).sum()
    }
}

#[derive(Debug)]
struct Verdict {
    mean_ratio: f64,
    worst_z: f64,
    rms_z: f64,
}

impl Verdict {
    fn new(ours: &Estimate, theirs: &Estimate) -> Self {
        /// Where there is no noise, rounding and the filtering of the sky remain.
        const RELATIVE_FLOOR: f64 = 2e-4;
        let z = |(&(ours, our_variance), &(theirs, their_variance)): (&(f64, f64), &(f64, f64))| {
            (ours - theirs).abs()
                / (our_variance + their_variance + (RELATIVE_FLOOR * theirs).powi(2)).sqrt()
        };
        // A pixel that is black in both gives no number.
        let scores: Vec<f64> = ours
            .0
            .iter()
            .zip(&theirs.0)
            .map(z)
            .filter(|z| !z.is_nan())
            .collect();
        Self {
            mean_ratio: ours.total() / theirs.total(),
            worst_z: scores.iter().copied().fold(0.0, f64::max),
            rms_z: (scores.iter().map(|z| z * z).sum::<f64>() / scores.len() as f64).sqrt(),
        }
    }

    fn pixels_agree(&self) -> bool {
        self.worst_z < WORST_Z && self.rms_z < RMS_Z
    }
}
