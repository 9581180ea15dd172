//! Path tracing, ambient occlusion and textures, against closed forms and against Mitsuba.

mod chi_square;
mod finish;
mod furnace;
mod layers;
mod light_samplers;
mod lights;
mod materials;
mod microfacets;
mod mitsuba;
mod models;
mod outputs;
mod progressive;
mod samplers;
mod sides;
#[path = "../support/mod.rs"]
mod support;
mod textures;

use support::harness::On;
use support::picture::Picture;
use support::sandbox::Sandbox;

fn main() -> std::process::ExitCode {
    support::harness::run([
        furnace::tests(),
        layers::tests(),
        light_samplers::tests(),
        lights::tests(),
        materials::tests(),
        microfacets::tests(),
        mitsuba::tests(),
        models::tests(),
        outputs::tests(),
        progressive::tests(),
        samplers::tests(),
        sides::tests(),
        textures::tests(),
    ])
}

const INTEGRATORS: [&str; 3] = ["whitted", "ao", "path"];

/// A parallel view from y = 0.5 down on the square from -1 to 1, with x to the right and z down.
const FROM_ABOVE: &str =
    "camera = { from = [0, 0.5, 0], at = [0, 0, 0], up = [0, 0, -1], height = 2 }\n";

/// The square that [`FROM_ABOVE`] sees, with an image upright on it. More keys may follow.
const FLOOR: &str = "[[quad]]\nvertices = [[-1, 0, 1], [1, 0, 1], [1, 0, -1], [-1, 0, -1]]\n";

#[track_caller]
fn render(on: On, scene: &str, flags: &str) -> Picture {
    Sandbox::with("scene.toml", scene).render(on, &format!("scene.toml {flags}"))
}

/// Compares each pixel of a picture [`FROM_ABOVE`] with the mean of `expected(x, z)` over it.
#[track_caller]
fn assert_floor(
    what: &str,
    picture: &Picture,
    tolerance: f64,
    expected: impl Fn(f64, f64) -> [f64; 3],
) {
    const STEPS: usize = 16;
    let [width, height] = picture.size;
    let place = |pixel: usize, step: usize, side: usize| {
        2.0 * (pixel as f64 + (step as f64 + 0.5) / STEPS as f64) / side as f64 - 1.0
    };
    for (x, y) in (0..width * height).map(|index| (index % width, index / width)) {
        let values: Vec<_> = (0..STEPS * STEPS)
            .map(|step| {
                expected(
                    place(x, step % STEPS, width),
                    place(y, step / STEPS, height),
                )
            })
            .collect();
        let mean = [0, 1, 2].map(|channel| {
            values.iter().map(|value| value[channel]).sum::<f64>() / values.len() as f64
        });
        let got = picture.at(x, y);
        let is_close =
            (0..3).all(|channel| (f64::from(got[channel]) - mean[channel]).abs() <= tolerance);
        assert!(is_close, "{what}: pixel {x},{y} is {got:?}, not {mean:?}");
    }
}
