//! One χ² test for any sampler: its samples against the integral of its density.

use std::f64::consts::{PI, TAU};

use gridray_kernels::math::Vec3;

/// Cells along each side of the unit square.
const CELLS: usize = 32;
/// Points along each side of a cell at which the density is summed.
const STEPS: usize = 24;
const SAMPLES: usize = 200_000;
/// Cells that expect fewer samples are pooled.
const LEAST_EXPECTED: f64 = 10.0;
/// In standard deviations; a right sampler exceeds it once in 30,000 tries.
pub const LIMIT: f64 = 4.0;

/// SplitMix64, which shares nothing with the samplers under test.
fn random(state: &mut u64) -> u32 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
}

/// By how many standard deviations χ² exceeds its mean, for points of the unit square. `sample`
/// gets four random fractions of 2³², and may decline as often as the density falls short of 1.
pub fn on_square(
    mut sample: impl FnMut([u32; 4]) -> Option<[f64; 2]>,
    density: impl Fn([f64; 2]) -> f64,
) -> f64 {
    let mut state = 1;
    let mut observed = vec![0.0; CELLS * CELLS + 1];
    for _ in 0..SAMPLES {
        let cell = sample([(); 4].map(|()| random(&mut state))).map(|point| {
            assert!(
                point.iter().all(|x| (0.0..=1.0).contains(x)),
                "{point:?} is outside"
            );
            let [column, row] = point.map(|x| ((x * CELLS as f64) as usize).min(CELLS - 1));
            row * CELLS + column
        });
        observed[cell.unwrap_or(CELLS * CELLS)] += 1.0;
    }
    let side = CELLS * STEPS;
    let mut expected = vec![0.0; CELLS * CELLS];
    for (x, y) in (0..side * side).map(|index| (index % side, index / side)) {
        let point = [x, y].map(|step| {
            (step as f64 + f64::from(random(&mut state)) / 2f64.powi(32)) / side as f64
        });
        expected[y / STEPS * CELLS + x / STEPS] +=
            density(point) * SAMPLES as f64 / (side * side) as f64;
    }
    // The count of declined samples follows from the others, so it is left out.
    let mut pool = (0.0, 0.0);
    let mut cells = Vec::new();
    for (observed, expected) in observed.into_iter().zip(expected) {
        if expected < LEAST_EXPECTED {
            pool = (pool.0 + observed, pool.1 + expected);
        } else {
            cells.push((observed, expected));
        }
    }
    assert!(
        cells.len() >= 8,
        "the density covers only {} cells",
        cells.len()
    );
    let deviation = |(observed, expected): (f64, f64)| {
        (observed - expected).powi(2) / expected.max(LEAST_EXPECTED)
    };
    let freedom = cells.len() as f64;
    let chi_square = cells.into_iter().chain([pool]).map(deviation).sum::<f64>();
    // Wilson and Hilferty: the cube root of χ² is close to normal.
    let variance = 2.0 / (9.0 * freedom);
    ((chi_square / freedom).cbrt() - (1.0 - variance)) / variance.sqrt()
}

/// The same for unit vectors, with a density per steradian.
pub fn on_sphere(
    mut sample: impl FnMut([u32; 4]) -> Option<Vec3>,
    density: impl Fn(Vec3) -> f32,
) -> f64 {
    let to_square = |direction: Vec3| {
        let direction = direction.cast::<f64>();
        assert!(
            (direction.norm() - 1.0).abs() < 1e-4,
            "{direction:?} is not a unit vector"
        );
        [
            direction.z.atan2(direction.x) / TAU + 0.5,
            direction.y.clamp(-1.0, 1.0).acos() / PI,
        ]
    };
    on_square(
        |bits| sample(bits).map(to_square),
        |[u, v]| {
            let ((sin, cos), (radius, y)) = ((TAU * (u - 0.5)).sin_cos(), (PI * v).sin_cos());
            let direction = Vec3::new((radius * cos) as f32, y as f32, (radius * sin) as f32);
            f64::from(density(direction)) * TAU * PI * radius
        },
    )
}
