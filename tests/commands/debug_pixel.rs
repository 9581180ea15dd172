//! `--debug-pixel`.

use crate::support::harness::{On, Test};
use crate::support::sandbox::Sandbox;
use crate::{BALL, device_tests, tests};

const INTEGRATORS: [&str; 3] = ["whitted", "ao", "path"];

pub fn tests() -> Vec<Test> {
    let mut tests = device_tests![
        a_shadowed_pixel_is_told_in_the_scenes_coordinates,
        the_lines_are_the_work_that_stats_counts,
        the_value_is_that_of_the_picture
    ];
    tests.extend(tests![a_pixel_outside_the_picture_is_refused]);
    tests.extend(
        tests![the_gpu_tells_the_same_as_the_cpu]
            .into_iter()
            .map(Test::needs_gpu),
    );
    tests
}

/// The eye looks down at a floor far from the origin. A ball hangs between there and the lamp.
const SHADOWED: &str = "
render = { size = [3, 3], spp = 1, integrator = 'whitted' }
camera = { from = [5000, 8, 1], at = [5000, 0, 1], up = [0, 0, -1] }
point_light = [{ position = [5006, 8, 1], intensity = 100 }]
quad = [{ name = 'floor', vertices = [[4992, 0, 8], [5008, 0, 8], [5008, 0, -8], [4992, 0, -8]] }]
sphere = [{ name = 'ball', center = [5003, 4, 1], radius = 1 }]
";

/// The numbers in the word after `marker`, on the first line that has `start`.
#[track_caller]
fn assert_numbers(text: &str, start: &str, marker: &str, expected: &[f64]) {
    let line = text.lines().find(|line| line.contains(start)).expect(text);
    let word = line
        .split_once(marker)
        .expect(line)
        .1
        .split(' ')
        .next()
        .unwrap();
    let found: Vec<f64> = word.split(',').map(|it| it.parse().unwrap()).collect();
    let is_close = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 2e-3);
    assert!(
        is_close && found.len() == expected.len(),
        "{expected:?} in {line}"
    );
}

fn a_shadowed_pixel_is_told_in_the_scenes_coordinates(on: On) {
    let sandbox = Sandbox::with("scene.toml", SHADOWED);
    let words = format!("scene.toml --debug-pixel 1,1 --device {}", on.name());
    let text = sandbox.run(&words).succeeds().stdout;
    assert_numbers(&text, "eye ray", "from ", &[5000.0, 8.0, 1.0]);
    assert_numbers(&text, "eye ray", "along ", &[0.0, -1.0, 0.0]);
    assert_numbers(
        &text,
        "hit triangle",
        "\"floor\", face 0) at ",
        &[5000.0, 0.0, 1.0],
    );
    assert_numbers(&text, "hit triangle", "after ", &[8.0]);
    assert_numbers(&text, "shadow ray", "along ", &[0.6, 0.8, 0.0]);
    assert_numbers(&text, "shadow ray", "for ", &[10.0]);
    assert_numbers(
        &text,
        "blocked by sphere 0 (object 1 \"ball\"",
        "after ",
        &[4.0],
    );
    assert_eq!(sandbox.files(), ["scene.toml"]);
}

fn the_lines_are_the_work_that_stats_counts(on: On) {
    let sandbox = Sandbox::with("ball.toml", BALL);
    for (integrator, grid) in INTEGRATORS
        .into_iter()
        .flat_map(|it| [(it, "uniform"), (it, "nested")])
    {
        let words =
            format!("ball.toml --size 1x1 --spp 40 --integrator {integrator} --grid {grid}");
        sandbox.render(on, &format!("{words} --stats stats.json"));
        let stats = sandbox.json("stats.json");
        let text = sandbox
            .run(&format!("{words} --debug-pixel 0,0 --device {}", on.name()))
            .succeeds()
            .stdout;
        let count = |words: &str| text.matches(words).count() as f64;
        assert_eq!(count("  eye ray "), 40.0);
        assert_eq!(
            stats["rays"]["shadow"].as_f64(),
            Some(count("  shadow ray "))
        );
        for (key, words) in [("steps_per_ray", "  cell "), ("tests_per_ray", "  test ")] {
            let counted = stats[key].as_f64().unwrap() * count(" ray from ");
            assert!(
                counted > 0.0 && (counted - count(words)).abs() < 0.5,
                "{stats}\n{text}"
            );
        }
    }
}

fn the_value_is_that_of_the_picture(on: On) {
    let sandbox = Sandbox::with("ball.toml", BALL);
    for integrator in INTEGRATORS {
        let words = format!("ball.toml --spp 5 --integrator {integrator}");
        let [red, green, blue] = sandbox.render(on, &words).at(18, 9);
        assert!(red > 0.0);
        sandbox
            .run(&format!(
                "{words} --debug-pixel 18,9 --device {}",
                on.name()
            ))
            .succeeds()
            .says(&format!("pixel 18,9 is {red},{green},{blue}\n"));
    }
}

fn a_pixel_outside_the_picture_is_refused() {
    let sandbox = Sandbox::with("ball.toml", BALL);
    let run = |pixel: &str| sandbox.run(&format!("ball.toml --device cpu --debug-pixel {pixel}"));
    run("31,23").succeeds();
    run("32,0").fails(2, "last pixel is 31,23");
    run("0,24").fails(2, "last pixel is 31,23");
    run("7").fails(2, "expected X,Y");
}

fn the_gpu_tells_the_same_as_the_cpu() {
    let (sandbox, scene) = (Sandbox::new(), crate::support::scenes().join("glass.toml"));
    for integrator in INTEGRATORS {
        let words = format!("--size 64x48 --spp 3 --debug-pixel 32,26 --integrator {integrator}");
        let text = |flag: &str| {
            sandbox
                .run_on(&format!("{words} {flag}"), &scene)
                .succeeds()
                .stdout
        };
        let gpu = text("--check");
        assert!(gpu.contains("  test ") && gpu == text("--device cpu"));
    }
}
