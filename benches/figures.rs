//! How long cartoons and surfaces take to make, on two cores: `cargo bench --bench figures`.
//!
//! The input is a lattice of copies of one protein, as PDB text in memory with no records of its
//! secondary structure. Each time includes reading that text, and for the smaller size is the least of
//! three runs.

use std::fmt::Write;
use std::io::Read;
use std::time::Instant;

use gridray_formats::{LoadOptions, Style, load_bytes_with};

/// From one copy to the next, in ångströms.
const SPACING: f64 = 70.0;

/// So many atoms, from the lines of one copy.
fn lattice(lines: &[&str], atoms: usize) -> String {
    let side = (atoms as f64 / lines.len() as f64).cbrt().ceil() as usize;
    let mut text = String::new();
    for (index, line) in lines.iter().cycle().take(atoms).enumerate() {
        let copy = index / lines.len();
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let own: f64 = line[30 + 8 * axis..][..8]
                .trim()
                .parse()
                .expect("a coordinate");
            own + SPACING * (copy / side.pow(axis as u32) % side) as f64
        });
        writeln!(text, "{}{x:8.3}{y:8.3}{z:8.3}{}", &line[..30], &line[54..]).expect("room");
    }
    text
}

fn main() {
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2);
    two_threads.build_global().expect("no thread pool yet");
    let (packed, mut entry) = (
        include_bytes!("../scenes/figures/3mht.pdb.gz"),
        String::new(),
    );
    flate2::read::GzDecoder::new(&packed[..])
        .read_to_string(&mut entry)
        .expect("a sound file");
    let protein = Vec::from_iter(
        entry
            .lines()
            .filter(|it| it.starts_with("ATOM") && &it[21..22] == "A"),
    );
    let mut backbone = protein.clone();
    backbone.retain(|it| ["N", "CA", "C", "O"].contains(&it[12..16].trim()));

    println!("| Style | Size | Triangles | Clock, s | CPU, s |\n|---|---:|---:|---:|---:|");
    for (style, lines, unit, atoms_in_unit) in [
        (Style::Cartoon, backbone, "residues", 4),
        (Style::Surface, protein, "atoms", 1),
    ] {
        let options = LoadOptions {
            style: Some(style),
            ..LoadOptions::default()
        };
        for (size, runs) in [(100_000, 3), (1_000_000, 1)] {
            let text = lattice(&lines, size * atoms_in_unit);
            let run = |_| {
                let (cpu, clock) = (cpu_time::ProcessTime::now(), Instant::now());
                let scene = load_bytes_with("a.pdb".as_ref(), text.as_bytes(), &options)
                    .expect("a valid file");
                (
                    clock.elapsed(),
                    cpu.elapsed(),
                    scene.geometry.triangles.len(),
                )
            };
            let (clock, cpu, triangles) = (0..runs).map(run).min().expect("a run");
            let [clock, cpu] = [clock, cpu].map(|time| time.as_secs_f64());
            println!("| {style:?} | {size} {unit} | {triangles} | {clock:.2} | {cpu:.2} |");
        }
    }
}
