//! How fast files load, on one core.
//!
//! `cargo bench --bench load` has criterion time each reader on bytes in memory.
//! `cargo bench --bench load -- scaling [FILTER]` loads files of 1 and 10 million primitives, each in
//! a process of its own, and prints the time on the clock and on the CPU, and the peak memory.

mod meshes;
mod particles;
mod scaling;

use std::path::PathBuf;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use gridray_formats::load_bytes;

/// A file name, whose extension picks the reader, and a generator of about so many primitives.
type Case = (&'static str, fn(usize) -> Vec<u8>);

const CASES: &[Case] = &[
    ("text.obj", meshes::obj),
    ("text-uv-normals.obj", meshes::obj_with_attributes),
    ("text.ply", meshes::text_ply),
    ("text.stl", meshes::text_stl),
    ("text.pdb", particles::pdb),
    ("text-no-elements.pdb", particles::pdb_without_elements),
    ("text.cif", particles::cif),
    ("text.xyz", particles::xyz),
    ("text.lammpstrj", particles::lammps),
    ("text-color-points.xyz", particles::color_points),
    ("text-color-points.csv", particles::color_table),
    ("binary.ply", meshes::binary_ply),
    ("binary-points.ply", meshes::points_ply),
    ("binary-color-points.ply", meshes::color_points_ply),
    ("binary.stl", meshes::binary_stl),
    ("binary.glb", meshes::glb),
];

const PRIMITIVES: usize = 1_000_000;

fn main() {
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread();
    one_thread.build_global().expect("no thread pool yet");
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    match words.first().map(String::as_str) {
        Some("scaling") => scaling::report(CASES, words.get(1).map_or("", String::as_str)),
        Some(scaling::CHILD) => scaling::measure(words[1].as_ref()),
        _ => throughput(),
    }
}

fn throughput() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    let mut group = criterion.benchmark_group("load");
    group.sampling_mode(SamplingMode::Flat);
    for (name, generate) in CASES {
        let (path, bytes) = (PathBuf::from(name), generate(PRIMITIVES));
        group.throughput(Throughput::BytesDecimal(bytes.len() as u64));
        group.bench_function(*name, |bencher| {
            bencher.iter(|| load_bytes(&path, &bytes).expect("a valid file"));
        });
    }
    group.finish();
    criterion.final_summary();
}
