//! The solvent-excluded surface (Richards, 1977): the boundary of what a probe cannot reach.
//!
//! A point's depth is its distance from the nearest place of the probe's centre, less the probe's
//! radius. That place is straight out from the nearest atom if the probe fits there, and else on
//! an arc of the [accessible] surface. Marching cubes finds where the depth is 0.

mod accessible;

use std::ops::Range;

use nalgebra::{Matrix3, Point3, Vector3};
use rayon::prelude::*;

use self::accessible::{Ball, Balls, Exposure};
use crate::{ErrorKind, LoadError, Result, check_counts};
use gridray_scene::contour::{self, CUBES, Patch, SAMPLES, SIDE, first_sample};
use gridray_scene::{Geometry, NO_INDEX, Rgba, Sphere, Transform};

/// The radius of a molecule of water, in ångströms.
const PROBE_RADIUS: f64 = 1.4;
/// For up to so many atoms in the picture, the lattice's step in ångströms.
const STEPS: [(usize, f64); 5] = [
    (500, 0.2),
    (6_000, 0.3),
    (30_000, 0.5),
    (60_000, 0.7),
    (usize::MAX, 0.9),
];
/// The steps across the largest atom's radius, at most.
const FINEST: f64 = 16.0;
/// The steps on each side of the surface within which depths must be right, for the gradient.
const BAND: f64 = 2.0;
/// How many blocks an atom may be from the first, so that their numbers fit.
const FARTHEST: f64 = 1e8;

/// The surface of the `atoms`, whose `face` its triangles take. The picture has `total` atoms, and
/// an ångström measures `unit`. `color` gives the vertex colour of a face.
pub fn surface(
    atoms: &[Sphere],
    total: usize,
    unit: f64,
    color: Option<&(dyn Fn(u32) -> Rgba + Sync)>,
) -> Result<Geometry> {
    let Some(origin) = atoms.first().map(|atom| atom.center) else {
        return Ok(Geometry::default());
    };
    let usual = STEPS
        .iter()
        .find(|it| total <= it.0)
        .expect("the last takes any")
        .1;
    let step = atoms
        .iter()
        .map(|atom| atom.radius / FINEST)
        .fold(usual * unit, f64::max);
    // From here on, lengths are in steps from the first atom.
    let probe = PROBE_RADIUS * unit / step;
    let ball = |atom: &Sphere| Ball {
        center: ((atom.center - origin) / step).into(),
        radius: atom.radius / step + probe,
    };
    let balls = Balls::new(atoms.par_iter().map(ball).collect());
    let are_near =
        (balls.all.iter()).all(|ball| ball.center.coords.norm() < FARTHEST * CUBES as f64);
    let exposures = are_near
        .then(|| balls.exposures(0.8))
        .flatten()
        .ok_or_else(|| {
            let cause = "the atoms are too crowded or too far apart for a surface";
            LoadError::new(ErrorKind::Limit, cause).advise("Are they in ångströms?")
        })?;
    let field = Field {
        balls,
        exposures,
        probe,
    };

    let to_scene = Transform {
        linear: Matrix3::identity() * step,
        translation: origin.coords,
    };
    let patch = |samples: &mut Samples, block: [i32; 3]| {
        field.sample(block, samples);
        let mut patch = Patch::of(&samples.depths, block, &to_scene);
        for label in &mut patch.labels {
            *label = atoms[samples.nearest[*label as usize] as usize].face;
        }
        patch
    };
    let patches: Vec<_> = field
        .blocks()
        .into_par_iter()
        .map_init(Samples::default, patch)
        .collect();
    check_counts([patches.iter().map(Patch::triangle_count).sum(), 0, 0, 0])?;
    Ok(contour::join(patches, color))
}

struct Field {
    balls: Balls,
    exposures: Vec<Option<Exposure>>,
    probe: f64,
}

/// The arrays of one block.
#[derive(Default)]
struct Samples {
    depths: Vec<f32>,
    /// The ball whose surface is nearest, or that the sample is deepest in.
    nearest: Vec<u32>,
    /// The square of the distance to the nearest probe on an arc.
    squares: Vec<f32>,
}

impl Field {
    /// How far from a ball's centre it matters to a sample.
    fn reach(&self, ball: &Ball) -> f64 {
        ball.radius + (BAND - self.probe).max(0.0)
    }

    /// The blocks that the surface may pass through, in order.
    fn blocks(&self) -> Vec<[i32; 3]> {
        let exposed = self
            .balls
            .all
            .par_iter()
            .zip(&self.exposures)
            .filter(|it| it.1.is_some());
        let around = |(ball, _): (&Ball, _)| {
            let block = |place: f64| (place / CUBES as f64).floor() as i32;
            let [x, y, z] = [0, 1, 2].map(|axis| {
                block(ball.center[axis] - ball.radius - 1.0)
                    ..=block(ball.center[axis] + ball.radius + 1.0)
            });
            let columns = x.flat_map(move |x| y.clone().map(move |y| (x, y)));
            columns.flat_map(move |(x, y)| z.clone().map(move |z| [x, y, z]))
        };
        let mut blocks: Vec<_> = exposed.flat_map_iter(around).collect();
        blocks.par_sort_unstable();
        blocks.dedup();
        blocks
    }

    fn sample(
        &self,
        block: [i32; 3],
        Samples {
            depths,
            nearest,
            squares,
        }: &mut Samples,
    ) {
        let (first, half) = (first_sample(block), (SIDE - 1) as f64 / 2.0);
        let middle = Point3::from(first.map(|it| it as f64 + half));
        let (probe, probe_reach) = (self.probe as f32, self.probe + BAND);
        let mut near = Vec::new();
        let radius = half * 3.0_f64.sqrt() + self.balls.largest_radius + probe_reach;
        self.balls
            .tree
            .for_each_within(middle, radius, |ball| near.push(ball));
        // A tie must go the same way in each block.
        near.sort_unstable();

        // At first, `depths` holds how deep each sample is in its ball.
        const OUTSIDE: f32 = -1e3;
        for (array, value) in [(&mut *depths, OUTSIDE), (squares, f32::INFINITY)] {
            array.clear();
            array.resize(SAMPLES, value);
        }
        nearest.clear();
        nearest.resize(SAMPLES, NO_INDEX);
        for &index in &near {
            let ball = &self.balls.all[index as usize];
            for_each_row(
                first,
                ball.center,
                self.reach(ball),
                |row, along, across| {
                    let samples = depths[row.clone()]
                        .iter_mut()
                        .zip(&mut nearest[row])
                        .zip(along);
                    for ((depth, nearest), along) in samples {
                        let own = ball.radius as f32 - (along + across).sqrt();
                        *nearest = if own > *depth { index } else { *nearest };
                        *depth = if own > *depth { own } else { *depth };
                    }
                },
            );
            for &center in self.exposures[index as usize]
                .iter()
                .flat_map(|it| &it.probes)
            {
                for_each_row(first, center, probe_reach, |row, along, across| {
                    for (square, along) in squares[row].iter_mut().zip(along) {
                        *square = if along + across < *square {
                            along + across
                        } else {
                            *square
                        };
                    }
                });
            }
        }

        let (band, deepest) = (BAND as f32, probe_reach as f32);
        for (index, depth) in depths.iter_mut().enumerate() {
            let by_arcs = squares[index].sqrt().min(deepest);
            let is_straight = |depth: f32| {
                let ball = nearest[index] as usize;
                self.exposures[ball].as_ref().is_some_and(|exposure| {
                    let steps = [index % SIDE, index / SIDE % SIDE, index / (SIDE * SIDE)];
                    let place = Vector3::from(
                        [0, 1, 2].map(|axis| (first[axis] + steps[axis] as i64) as f64),
                    );
                    let Ball { center, radius } = self.balls.all[ball];
                    exposure.is_open(
                        (place - center.coords).cast::<f32>().into(),
                        radius as f32 - depth,
                    )
                })
            };
            let distance = match *depth {
                outside @ ..=0.0 => outside,
                inside if inside < by_arcs && is_straight(inside) => inside,
                _ => by_arcs,
            };
            *depth = (distance - probe).max(-band.max(probe));
        }
    }
}

/// Calls `visit` with each row of a block's samples that comes within `reach` of `center`, the squares
/// of their distances along it, and the square of the row's. Each is the same in any block.
#[inline]
fn for_each_row(
    first: [i64; 3],
    center: Point3<f64>,
    reach: f64,
    mut visit: impl FnMut(Range<usize>, &[f32], f32),
) {
    let spans = [0, 1, 2].map(|axis| {
        let step = |place: f64| (place as i64 - first[axis]).clamp(0, SIDE as i64) as usize;
        step((center[axis] - reach).ceil())..step((center[axis] + reach).floor() + 1.0)
    });
    if spans.iter().any(Range::is_empty) {
        return;
    }
    let mut squares = [[0.0; SIDE]; 3];
    for axis in 0..3 {
        for step in spans[axis].clone() {
            squares[axis][step] =
                (((first[axis] + step as i64) as f64 - center[axis]) as f32).powi(2);
        }
    }
    let [x, y, z] = spans;
    for z in z {
        for y in y.clone() {
            let (across, start) = (squares[1][y] + squares[2][z], (z * SIDE + y) * SIDE);
            if across <= (reach * reach) as f32 {
                visit(
                    start + x.start..start + x.end,
                    &squares[0][x.clone()],
                    across,
                );
            }
        }
    }
}
