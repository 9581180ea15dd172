//! Times gridray's CPU tracer and obvhs side by side, on the same triangles, rays and threads.

mod peer;

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use gridray::cli::bench::{Measure, Workload, cases};
use gridray::internals::accel::GridOptions;
use gridray::internals::device::cpu;
use gridray::internals::{closest_hits, occlusions};
use serde_json::json;

use peer::Peer;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RAY_SETS: [Measure; 3] = [Measure::Primary, Measure::Shadow, Measure::Bounce];
const RUNS: usize = 5;
/// Rays that graze an outline may go either way; more than this share means different work.
const MOST_DIFFERING: f64 = 1e-3;
/// Hits are the same if they are closer than this share of the scene's diagonal.
const SAME_PLACE: f64 = 1e-4;

/// Times gridray's CPU tracer beside obvhs, and fails if they disagree about what was hit.
#[derive(Parser)]
struct Arguments {
    /// Cases of `gridray bench` that are all triangles
    #[arg(default_values = ["sponza", "sibenik", "conference", "bunny", "dragon", "stadium", "dragon3m"])]
    cases: Vec<String>,
    /// Save the results, for benches/report.py
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// The folder of meshes/ [default: $GRIDRAY_TEST_DATA]
    #[arg(long)]
    data: Option<PathBuf>,
    /// The picture whose rays are timed
    #[arg(long, num_args = 2, value_names = ["WIDTH", "HEIGHT"], default_values_t = Workload::SIZE)]
    size: Vec<u32>,
}

/// One measure of one case. Each array has gridray's figure, then the peer's.
struct Figure {
    measure: Measure,
    count: u64,
    seconds: [f64; 2],
    differing: f64,
}

impl Figure {
    fn ratio(&self) -> f64 {
        self.seconds[1] / self.seconds[0]
    }
}

/// The median of each side's times after a run to warm up. The sides take turns.
fn medians(mut run_both: impl FnMut() -> Result<[Duration; 2]>) -> Result<[f64; 2]> {
    run_both()?;
    let mut runs = (0..RUNS).map(|_| run_both()).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|side| {
        runs.select_nth_unstable_by_key(RUNS / 2, |run| run[side]).1[side].as_secs_f64()
    }))
}

fn compare_builds(workload: &mut Workload) -> Result<Figure> {
    let Workload { scene, packed, .. } = workload;
    let geometry = &packed.source().geometry;
    Ok(Figure {
        measure: Measure::Build,
        count: geometry.triangles.len() as u64,
        seconds: medians(|| {
            Ok([
                scene.accel_mut().build(&packed.parts[0].plan)?,
                Peer::new(geometry).1,
            ])
        })?,
        differing: 0.0,
    })
}

fn compare_rays(workload: &mut Workload, peer: &Peer, measure: Measure) -> Result<Figure> {
    let (rays, any_hit) = match measure {
        Measure::Primary => (&workload.rays.primary, false),
        Measure::Shadow => (&workload.rays.shadow, true),
        _ => (&workload.rays.bounce, false),
    };
    let (caster, scene) = (
        &mut workload.caster,
        (&mut workload.scene, &workload.packed),
    );
    let ours: Vec<_> = if any_hit {
        occlusions(caster, scene, rays, None)?
            .into_iter()
            .map(|is_hit| is_hit.then_some(0.0))
            .collect()
    } else {
        closest_hits(caster, scene, rays, None)?
            .into_iter()
            .map(|hit| Some(hit?.t))
            .collect()
    };

    let rays: Vec<_> = rays.iter().map(peer::pack).collect();
    let diagonal = workload
        .packed
        .source()
        .geometry
        .bounds()
        .ok_or("the scene is empty")?
        .size()
        .norm();

    let mut theirs = vec![0.0; rays.len()];
    let mut stopwatch = workload.stopwatch(measure)?;
    let seconds = medians(|| {
        let (ours, start) = ((stopwatch.run)()?, Instant::now());
        peer.trace(&rays, any_hit, &mut theirs);
        Ok([ours, start.elapsed()])
    })?;
    let differing = ours
        .into_iter()
        .zip(theirs)
        .filter(|&(ours, theirs)| match ours {
            Some(t) => (t - f64::from(theirs)).abs() > SAME_PLACE * diagonal,
            None => theirs.is_finite(),
        });
    Ok(Figure {
        measure,
        count: stopwatch.count,
        seconds,
        differing: differing.count() as f64 / rays.len() as f64,
    })
}

fn slashed(figures: impl IntoIterator<Item = f64>, digits: usize) -> String {
    let figures: Vec<_> = figures
        .into_iter()
        .map(|figure| format!("{figure:.digits$}"))
        .collect();
    figures.join(" / ")
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let data = arguments
        .data
        .or(std::env::var_os("GRIDRAY_TEST_DATA").map(PathBuf::from));
    let (known, device, size) = (
        cases(data.as_deref()),
        cpu::open(),
        [arguments.size[0], arguments.size[1]],
    );
    println!(
        "Million rays per second on {}, as primary / shadow / bounce.\n",
        device.name()
    );
    println!(
        "| Scene | gridray | obvhs | Ratio | Build, ms: gridray / obvhs | Differing rays |\n|---|---|---|---|---|---|"
    );
    let (mut results, mut products, mut unequal) = (Vec::new(), [1.0; 3], Vec::new());
    for name in &arguments.cases {
        let case = known.iter().find(|case| case.name == name);
        let case = case.ok_or(format!("there is no case {name}; the suite needs --data"))?;
        let mut workload = Workload::new(case, &device, size, GridOptions::default())?;
        let geometry = &workload.packed.source().geometry;
        if geometry.triangles.len() != geometry.primitive_count() {
            return Err(format!("{name} is not all triangles").into());
        }
        let (peer, _) = Peer::new(geometry);
        let build = compare_builds(&mut workload)?;
        let mut rays = Vec::new();
        for (measure, product) in RAY_SETS.into_iter().zip(&mut products) {
            let figure = compare_rays(&mut workload, &peer, measure)?;
            *product *= figure.ratio();
            rays.push(figure);
        }
        let [ours, theirs] = [0, 1].map(|side| {
            slashed(
                rays.iter()
                    .map(|figure| figure.count as f64 / figure.seconds[side] / 1e6),
                1,
            )
        });
        let (ratios, builds) = (
            slashed(rays.iter().map(Figure::ratio), 2),
            slashed(build.seconds.map(|seconds| seconds * 1e3), 0),
        );
        let differing = rays
            .iter()
            .map(|figure| figure.differing)
            .fold(0.0, f64::max);
        println!(
            "| {name} | {ours} | {theirs} | {ratios} | {builds} | {:.4}% |",
            differing * 100.0
        );
        unequal.extend((differing > MOST_DIFFERING).then_some(name.as_str()));
        for (side, peer) in [None, Some("obvhs")].into_iter().enumerate() {
            let timing = |figure: &Figure| json!({ "measure": figure.measure.name(), "count": figure.count, "seconds": figure.seconds[side] });
            let timings: Vec<_> = [&build].into_iter().chain(&rays).map(timing).collect();
            results.push(
                json!({ "device": device.name(), "peer": peer, "case": name, "timings": timings }),
            );
        }
    }
    let means = products.map(|product| product.powf(1.0 / arguments.cases.len() as f64));
    println!("| Geometric mean | | | {} | | |", slashed(means, 2));
    if let Some(output) = arguments.output {
        std::fs::write(
            output,
            format!("{:#}\n", json!({ "size": size, "results": results })),
        )?;
    }
    if !unequal.is_empty() {
        return Err(format!("the two did different work on {}", unequal.join(", ")).into());
    }
    Ok(())
}
