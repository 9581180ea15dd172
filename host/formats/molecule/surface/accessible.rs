//! The solvent-accessible surface: where the centre of a probe can be while it touches the atoms.
//!
//! It is the outside of the atoms' spheres, each grown by the probe's radius. A neighbour covers a
//! cap of such a sphere, and what is left of the caps' rims are the arcs along which the probe rolls
//! in the groove between two atoms.

use std::f64::consts::TAU;
use std::ops::ControlFlow;

use nalgebra::{Point3, Vector3};
use rayon::prelude::*;

use crate::molecule::neighbors::PointTree;
use gridray_scene::perpendicular;

/// An atom in a protein has about 100 neighbours. Many more would make the work cubic.
const MOST_NEIGHBORS: usize = 1024;

/// An atom, grown by the probe's radius.
#[derive(Clone, Copy)]
pub struct Ball {
    pub center: Point3<f64>,
    pub radius: f64,
}

/// The directions from a ball's centre whose product with the axis is above the cosine.
#[derive(Clone, Copy)]
struct Cap {
    axis: [f64; 3],
    cosine: f64,
    neighbor: u32,
}

/// What the probe can do at a ball that it can touch.
pub struct Exposure {
    /// The axis and the cosine of each cap, the largest first.
    caps: Vec<[f32; 4]>,
    /// Places of the probe along the arcs that this ball shares with later ones.
    pub probes: Vec<Point3<f64>>,
}

impl Exposure {
    /// Whether the probe can touch the ball in the direction of `offset`, whose length is given.
    #[inline]
    pub fn is_open(&self, [x, y, z]: [f32; 3], length: f32) -> bool {
        (self.caps.iter()).all(|cap| cap[0] * x + cap[1] * y + cap[2] * z <= cap[3] * length)
    }
}

pub struct Balls {
    pub all: Vec<Ball>,
    pub tree: PointTree,
    pub largest_radius: f64,
}

enum Cover {
    Caps(Vec<Cap>),
    /// Another ball holds this one.
    Whole,
    TooCrowded,
}

impl Balls {
    pub fn new(all: Vec<Ball>) -> Self {
        Self {
            tree: PointTree::new(all.iter().map(|ball| ball.center).zip(0..)),
            largest_radius: all.iter().map(|ball| ball.radius).fold(0.0, f64::max),
            all,
        }
    }

    /// The exposure of each ball that has any, with probes at most `spacing` apart. `None` if the
    /// balls are too crowded.
    pub fn exposures(&self, spacing: f64) -> Option<Vec<Option<Exposure>>> {
        let roll = |index: usize| {
            let (mut probes, mut partners) = (Vec::new(), Vec::new());
            match self.cover(index) {
                Cover::TooCrowded => return None,
                Cover::Whole => {}
                Cover::Caps(caps) if caps.is_empty() => partners.push(index as u32),
                Cover::Caps(caps) => {
                    for cap in caps.iter().filter(|cap| cap.neighbor as usize > index) {
                        if roll_around(cap, &caps, self.all[index], spacing, &mut probes) {
                            partners.extend([index as u32, cap.neighbor]);
                        }
                    }
                }
            }
            Some((probes, partners))
        };
        let rolled: Vec<_> = (0..self.all.len())
            .into_par_iter()
            .map(roll)
            .collect::<Option<_>>()?;
        let mut is_exposed = vec![false; self.all.len()];
        (rolled.iter().flat_map(|it| &it.1)).for_each(|&ball| is_exposed[ball as usize] = true);
        let exposure = |(index, (probes, _))| {
            let Cover::Caps(caps) = is_exposed
                .get(index)
                .filter(|it: &&bool| **it)
                .map(|_| self.cover(index))?
            else {
                return None;
            };
            let packed = |&Cap {
                              axis: [x, y, z],
                              cosine,
                              ..
                          }: &Cap| [x, y, z, cosine].map(|it| it as f32);
            Some(Exposure {
                caps: caps.iter().map(packed).collect(),
                probes,
            })
        };
        Some(rolled.into_par_iter().enumerate().map(exposure).collect())
    }

    fn cover(&self, index: usize) -> Cover {
        let Ball { center, radius } = self.all[index];
        let (mut caps, mut is_held) = (Vec::with_capacity(64), false);
        let search = self
            .tree
            .visit_within(center, radius + self.largest_radius, |neighbor| {
                let other = self.all[neighbor as usize];
                let (offset, distance) = (other.center - center, (other.center - center).norm());
                if distance <= (radius - other.radius).abs() {
                    // Of identical balls, the first counts.
                    is_held = other.radius > radius
                        || (other.radius == radius && (neighbor as usize) < index);
                } else if distance < radius + other.radius {
                    let squares =
                        radius * radius + distance * distance - other.radius * other.radius;
                    let (axis, cosine) = (
                        (offset / distance).into(),
                        squares / (2.0 * radius * distance),
                    );
                    caps.push(Cap {
                        axis,
                        cosine,
                        neighbor,
                    });
                }
                if is_held || caps.len() > MOST_NEIGHBORS {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
        match search {
            ControlFlow::Break(()) if is_held => Cover::Whole,
            ControlFlow::Break(()) => Cover::TooCrowded,
            ControlFlow::Continue(()) => {
                caps.sort_unstable_by(|a, b| {
                    a.cosine
                        .total_cmp(&b.cosine)
                        .then(a.neighbor.cmp(&b.neighbor))
                });
                Cover::Caps(caps)
            }
        }
    }
}

#[inline]
fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Adds probes along the parts of a cap's rim that no other cap covers, and says whether there are any.
fn roll_around(
    rim: &Cap,
    caps: &[Cap],
    ball: Ball,
    spacing: f64,
    probes: &mut Vec<Point3<f64>>,
) -> bool {
    let square_sine = (1.0 - rim.cosine * rim.cosine).max(0.0);
    // The rim's product with another cap's axis swings about a mean. These are the room from there
    // to that cap's cosine, and the square of the swing.
    let swing = |cap: &Cap| {
        let along = dot(rim.axis, cap.axis);
        (
            cap.cosine - rim.cosine * along,
            square_sine * (1.0 - along * along),
        )
    };
    let others = || caps.iter().filter(|cap| cap.neighbor != rim.neighbor);
    if others()
        .map(swing)
        .any(|(room, square)| room < 0.0 && room * room >= square)
    {
        return false;
    }

    let axis = Vector3::from(rim.axis);
    let first = perpendicular(&axis);
    let plane = [first, axis.cross(&first)];
    let mut arcs = vec![[0.0, 4.0]];
    for cap in others() {
        let (room, square) = swing(cap);
        if room * room >= square {
            continue;
        }
        // The cap covers an arc about its own direction in the rim's plane.
        let [x, y] = plane.map(|direction| dot(direction.into(), cap.axis));
        let (cos, sin) = (room, (square - room * room).sqrt());
        let [from, to] = [-sin, sin].map(|sin| quarter_turns(x * cos - y * sin, y * cos + x * sin));
        if from <= to {
            remove(&mut arcs, from, to);
        } else {
            remove(&mut arcs, from, 4.0);
            remove(&mut arcs, 0.0, to);
        }
        if arcs.is_empty() {
            return false;
        }
    }

    let (middle, radius) = (
        ball.center + axis * (ball.radius * rim.cosine),
        ball.radius * square_sine.sqrt(),
    );
    for [from, to] in arcs.into_iter().map(|ends| ends.map(radians)) {
        let steps = ((to - from) * radius / spacing).ceil().max(1.0);
        probes.extend((0..=steps as usize).map(|step| {
            let (sin, cos) = libm::sincos(from + (to - from) * step as f64 / steps);
            middle + (plane[0] * cos + plane[1] * sin) * radius
        }));
    }
    true
}

/// A measure from 0 to 4 that grows with the angle of a direction, and takes no trigonometry.
#[inline]
fn quarter_turns(x: f64, y: f64) -> f64 {
    let across = x / (x.abs() + y.abs());
    if y >= 0.0 { 1.0 - across } else { 3.0 + across }
}

/// The angle of so many [`quarter_turns`], from 0 to 2π.
fn radians(turns: f64) -> f64 {
    let (whole, part) = (turns.floor(), turns.fract());
    whole * TAU / 4.0 + libm::atan2(part, 1.0 - part)
}

/// Takes a range out of some arcs that do not overlap.
#[inline]
fn remove(arcs: &mut Vec<[f64; 2]>, from: f64, to: f64) {
    for index in 0..arcs.len() {
        let [start, end] = arcs[index];
        if from < end && to > start {
            arcs[index] = if from > start {
                [start, from]
            } else {
                [to, end]
            };
            arcs.extend((from > start && to < end).then_some([to, end]));
        }
    }
    arcs.retain(|[start, end]| start < end);
}
