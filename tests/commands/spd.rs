//! The ray counts that Eric Haines published with the Standard Procedural Databases.

use crate::support::data;
use crate::support::harness::Test;
use crate::support::sandbox::Sandbox;

const KEYS: [&str; 4] = ["eye_hits", "reflection", "refraction", "shadow"];
const PUBLISHED: [(&str, [u32; 4]); 7] = [
    ("balls", [263_169, 175_095, 0, 954_368]),
    ("gears", [245_086, 304_643, 207_564, 2_246_955]),
    ("mount", [173_125, 354_769, 354_769, 412_922]),
    ("rings", [263_169, 315_236, 0, 1_085_002]),
    ("teapot", [161_120, 225_248, 0, 407_656]),
    ("tetra", [49_788, 0, 0, 46_112]),
    ("tree", [169_836, 0, 0, 1_097_419]),
];

pub fn tests() -> Vec<Test> {
    let test = |(scene, counts)| {
        let name = format!("spd::counts_are_as_published::{scene}");
        Test::new(name, move || counts_are_as_published(scene, counts)).needs_data()
    };
    PUBLISHED.map(test).into()
}

fn counts_are_as_published(scene: &str, published: [u32; 4]) {
    let sandbox = Sandbox::new();
    let words = "--spd --device cpu --stats stats.json -o spd.pfm";
    sandbox
        .run_on(words, &data(&format!("spd/{scene}.nff")))
        .succeeds();
    assert_eq!(sandbox.picture("spd.pfm").size, [512, 512]);
    let stats = sandbox.json("stats.json");
    assert_eq!(stats["rays"]["eye"], 513 * 513);
    for (key, published) in KEYS.into_iter().zip(published.map(f64::from)) {
        // An independent f64 tracer also falls 3.7% short of this one figure.
        let tolerance = if (scene, key) == ("gears", "refraction") {
            0.05
        } else {
            0.005
        };
        let found = stats["rays"][key].as_f64().unwrap();
        assert!(
            (found - published).abs() <= tolerance * published,
            "{key} is {found}, not {published}"
        );
    }
    // Havran and Sixta's plain grid needs 73 on balls and 246 on tree.
    let tests = stats["tests_per_ray"].as_f64().unwrap();
    assert!(
        tests <= 15.0 || !["balls", "tree"].contains(&scene),
        "{tests} tests per ray"
    );
}
