//! Builds, rays and whole frames on each GPU and on the CPU, timed by the device's own clock.
//!
//! `GRIDRAY_TEST_DATA` adds the suite of public meshes. Loading a case takes a while even if a
//! filter skips it, so `GRIDRAY_BENCH_CASES` may name the cases, with commas between.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use gridray::cli::bench::{Case, Stopwatch, Workload, cases};
use gridray::internals::accel::GridOptions;
use gridray::internals::device::all_devices;

fn chosen_cases() -> Vec<Case> {
    let data = env::var_os("GRIDRAY_TEST_DATA").map(PathBuf::from);
    let known = cases(data.as_deref());
    let Ok(names) = env::var("GRIDRAY_BENCH_CASES") else {
        return known.into_iter().filter(|case| case.is_default).collect();
    };
    let find = |name| match known.iter().find(|case| case.name == name) {
        Some(case) => case.clone(),
        None => panic!("there is no case {name:?}; the suite needs GRIDRAY_TEST_DATA"),
    };
    names.split(',').map(find).collect()
}

fn each_device(criterion: &mut Criterion) {
    let cases = chosen_cases();
    for device in all_devices(&Default::default()).devices {
        let mut group = criterion.benchmark_group(device.name());
        group.sampling_mode(SamplingMode::Flat);
        for case in &cases {
            let mut workload = Workload::new(case, &device, Workload::SIZE, GridOptions::default())
                .unwrap_or_else(|error| panic!("{}: {error}", case.name));
            for measure in workload.measures() {
                let Stopwatch { count, mut run } =
                    workload.stopwatch(measure).expect("the inputs fit");
                group.throughput(Throughput::Elements(count));
                group.bench_function(BenchmarkId::new(case.name, measure.name()), |bencher| {
                    bencher.iter_custom(|runs| {
                        (0..runs).map(|_| run().expect("the device works")).sum()
                    });
                });
            }
        }
        group.finish();
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = each_device
}
criterion_main!(benches);
