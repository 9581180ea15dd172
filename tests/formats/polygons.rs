//! Splitting polygons, against the shoelace formula and a crossing count.

use nalgebra::{Point3, Rotation3, Vector3};
use proptest::prelude::*;

use crate::support::*;

const L_SHAPE: [[f64; 2]; 6] = [
    [0.0, 0.0],
    [2.0, 0.0],
    [2.0, 1.0],
    [1.0, 1.0],
    [1.0, 2.0],
    [0.0, 2.0],
];

fn edges(outline: &[[f64; 2]]) -> impl Iterator<Item = ([f64; 2], [f64; 2])> {
    (0..outline.len()).map(|k| (outline[k], outline[(k + 1) % outline.len()]))
}

fn contains(outline: &[[f64; 2]], [x, y]: [f64; 2]) -> bool {
    let crosses = |&(a, b): &([f64; 2], [f64; 2])| {
        (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
    };
    edges(outline).filter(crosses).count() % 2 == 1
}

/// Checks the count, the winding, the area, and that each probe is covered as the outline says.
fn check(outline: &[[f64; 2]], turn: Rotation3<f64>, probes: &[[f64; 2]]) {
    let corners: Vec<_> = outline
        .iter()
        .map(|&[x, y]| turn * Point3::new(x, y, 0.0))
        .collect();
    let list = |format: fn(usize, &Point3<f64>) -> String| {
        corners
            .iter()
            .enumerate()
            .map(|(k, p)| format(k, p))
            .collect::<String>()
    };
    let (count, rows) = (
        corners.len(),
        list(|_, p| format!("{} {} {}\n", p.x, p.y, p.z)),
    );
    let header = crate::ply::header("ascii", "double", count, 1);
    let files = [
        ("nff", format!("p {count}\n{rows}")),
        (
            "obj",
            format!(
                "{}f{}",
                list(|_, p| format!("v {} {} {}\n", p.x, p.y, p.z)),
                list(|k, _| format!(" {}", k + 1))
            ),
        ),
        (
            "ply",
            format!("{header}{rows}{count}{}", list(|k, _| format!(" {k}"))),
        ),
        (
            "toml",
            format!(
                "[[polygon]]\nvertices = [{}]",
                list(|_, p| format!("[{:?}, {:?}, {:?}],", p.x, p.y, p.z))
            ),
        ),
    ];
    let area: f64 = edges(outline)
        .map(|(a, b)| (a[0] * b[1] - a[1] * b[0]) / 2.0)
        .sum();
    for (extension, text) in files {
        let geometry = read(extension, text).geometry;
        assert_eq!(geometry.triangles.len(), count - 2);
        let normal = turn * Vector3::z() * area.signum();
        let areas: Vec<_> = geometry
            .triangles
            .iter()
            .map(|t| area_vector(&geometry, t).dot(&normal))
            .collect();
        assert!(
            areas.iter().all(|&area| area > -1e-12),
            "{extension}: {areas:?}"
        );
        assert_near(areas.iter().sum(), area.abs(), 1e-9);
        for &probe in probes {
            let flat = |t| points(&geometry, t).map(|p| (turn.inverse() * p).xy().into());
            let cover = geometry
                .triangles
                .iter()
                .filter(|t| contains(&flat(t), probe))
                .count();
            assert_eq!(
                cover,
                usize::from(contains(outline, probe)),
                "{extension} at {probe:?}"
            );
        }
    }
}

#[test]
fn an_l_shape_keeps_its_notch_from_any_corner_in_either_direction() {
    let mut outline = L_SHAPE;
    assert!(!contains(&outline, [1.21, 1.33]));
    for start in 0..12 {
        outline.rotate_left(1);
        if start == 6 {
            outline.reverse();
        }
        check(
            &outline,
            Rotation3::identity(),
            &[[1.21, 1.33], [0.53, 1.71], [1.73, 0.41]],
        );
    }
}

#[test]
fn repeated_and_collinear_corners_keep_the_count() {
    let outline = [
        [2.0, 1.0],
        [1.0, 1.0],
        [1.0, 1.0],
        [1.0, 2.0],
        [0.0, 2.0],
        [0.0, 1.0],
        [0.0, 0.0],
        [2.0, 0.0],
        [2.0, 1.0],
    ];
    check(
        &outline,
        Rotation3::identity(),
        &[[1.21, 1.33], [0.53, 1.71]],
    );
}

#[test]
fn stars_that_are_too_large_for_ear_clipping() {
    let corner = |k: u32| {
        let radius = if k.is_multiple_of(2) {
            1.0
        } else {
            0.2 + f64::from(k * k % 17) / 40.0
        };
        let (sin, cos) = (std::f64::consts::TAU * f64::from(k) / 5000.0).sin_cos();
        [radius * cos, radius * sin]
    };
    let mut star: Vec<_> = (0..5000).map(corner).collect();
    let probes = [
        [0.01, 0.02],
        [0.31, -0.42],
        [-0.53, 0.37],
        [0.61, 0.69],
        [-0.33, -0.11],
    ];
    check(&star, Rotation3::identity(), &probes);
    star.reverse();
    check(&star, Rotation3::new(Vector3::new(0.3, 1.9, -0.7)), &probes);
}

proptest! {
    #![proptest_config(crate::corrupt::seeded(150))]

    #[test]
    fn jagged_outlines_in_any_plane(
        radii in prop::collection::vec(0.1..1.0, 4..150),
        axis in prop::array::uniform3(-3.0..3.0),
        probes in prop::collection::vec(prop::array::uniform2(-1.0..1.0), 20),
    ) {
        let step = std::f64::consts::TAU / radii.len() as f64;
        let corner = |(k, radius): (usize, &f64)| [radius * (step * k as f64).cos(), radius * (step * k as f64).sin()];
        check(&radii.iter().enumerate().map(corner).collect::<Vec<_>>(), Rotation3::new(axis.into()), &probes);
    }
}
