//! The shapes that are made of circles: discs, lathes, tori and tubes.

use nalgebra::{Point3, Vector3, Vector4};

use super::shapes::center;
use super::table::Table;
use super::value::Value;
use crate::{Result, check_counts};
use gridray_scene::{Circle, Geometry, NO_INDEX, sin_cos_degrees, sweep};

const MAX_SEGMENTS: u32 = 4096;
const MAX_STEPS: u32 = 1024;
const CAP_SEGMENTS: u32 = 128;
/// A lathe's profile has a sharp edge where it turns by more than 30°.
const CREASE_COSINE: f64 = 0.866;

/// A point of a path, and the radius there.
type Knot = Vector4<f64>;

fn segments(table: &Table, default: u32) -> Result<u32> {
    table.or("segments", default, |value| value.whole(3..=MAX_SEGMENTS))
}

fn flat_disc(center: Point3<f64>, axis: Vector3<f64>, radius: f64, segments: u32) -> Geometry {
    let mut disc = sweep(
        &[radius, 0.0].map(|radius| Circle {
            center,
            axis,
            radius,
            crease: false,
        }),
        segments,
        false,
    );
    disc.normals.clear();
    for triangle in &mut disc.triangles {
        (triangle.normals, triangle.face) = ([NO_INDEX; 3], 0);
    }
    disc
}

/// The end of an exact cone: a polygon around the circle, not in it, so that it leaves no gap.
pub fn cap(center: Point3<f64>, normal: Vector3<f64>, radius: f64) -> Geometry {
    let (_, cos) = sin_cos_degrees(180.0 / f64::from(CAP_SEGMENTS));
    flat_disc(center, normal, radius / cos, CAP_SEGMENTS)
}

pub fn disc(table: &Table) -> Result<Geometry> {
    let normal = table.or("normal", Vector3::y(), Value::direction)?;
    Ok(flat_disc(
        center(table)?,
        normal,
        table.require("radius")?.positive()?,
        segments(table, CAP_SEGMENTS)?,
    ))
}

pub fn torus(table: &Table) -> Result<Geometry> {
    let (center, axis) = (
        center(table)?,
        table.or("axis", Vector3::y(), Value::direction)?,
    );
    let radius = table.require("radius")?.positive()?;
    let tube = table
        .require("tube_radius")?
        .number_that("more than 0 and at most `radius`", |tube| {
            tube > 0.0 && tube <= radius
        })?;
    let segments = segments(table, 96)?;
    let sides = (segments / 2).max(3);
    let circle = |k| {
        let (sin, cos) = sin_cos_degrees(360.0 * f64::from(k) / f64::from(sides));
        Circle {
            center: center + axis * (tube * sin),
            axis,
            radius: radius + tube * cos,
            crease: false,
        }
    };
    Ok(sweep(
        &(0..sides).map(circle).collect::<Vec<_>>(),
        segments,
        true,
    ))
}

pub fn lathe(table: &Table) -> Result<Geometry> {
    let profile = table.require("profile")?;
    let knots = profile.list(|point| match point.array(Value::number)? {
        [radius, y] if radius >= 0.0 => Ok(Knot::new(0.0, y, 0.0, radius)),
        _ => Err(point.must_be("[radius, height] pairs with a radius of 0 or more")),
    })?;
    let segments = segments(table, 96)?;
    let mut knots = curve(table, &knots, 1, segments)?;
    if knots.len() < 2 || knots.iter().all(|knot| knot.w == 0.0) {
        return Err(profile.must_be("2 or more different points, not all on the axis"));
    }
    // Glass needs the outside to face out, whichever way the profile was listed.
    if knots
        .array_windows()
        .map(|[a, b]| (a.w + b.w) * (b.y - a.y))
        .sum::<f64>()
        < 0.0
    {
        knots.reverse();
    }
    let closed = knots.len() > 3 && knots.first() == knots.last();
    knots.truncate(knots.len() - usize::from(closed));
    let count = knots.len();
    let circle = |k: usize| {
        let [before, knot, after] = [k + count - 1, k, k + 1].map(|k| knots[k % count]);
        let crease = (knot - before).normalize().dot(&(after - knot).normalize()) < CREASE_COSINE;
        Circle {
            center: knot.xyz().into(),
            axis: Vector3::y(),
            radius: knot.w,
            crease,
        }
    };
    Ok(sweep(
        &(0..count).map(circle).collect::<Vec<_>>(),
        segments,
        closed,
    ))
}

pub fn tube(table: &Table) -> Result<Geometry> {
    let (path, radius) = (table.require("path")?, table.require("radius")?);
    let points = path.list(Value::vector)?;
    let radii = if radius.is_array() {
        radius.list(Value::positive)?
    } else {
        vec![radius.positive()?; points.len()]
    };
    if radii.len() != points.len() {
        return Err(radius.must_be("one number, or one for each point of `path`"));
    }
    let knots: Vec<_> = points
        .iter()
        .zip(radii)
        .map(|(point, radius)| point.push(radius))
        .collect();
    let segments = segments(table, 32)?;
    let knots = curve(table, &knots, 8, segments)?;
    if points.iter().all(|point| *point == points[0]) {
        return Err(path.must_be("2 or more different points"));
    }

    let mut axis = Vector3::y();
    let circle = |k: usize| {
        let tangent = knots[(k + 1).min(knots.len() - 1)] - knots[k.saturating_sub(1)];
        axis = tangent.xyz().try_normalize(0.0).unwrap_or(axis);
        Circle {
            center: knots[k].xyz().into(),
            axis,
            radius: knots[k].w,
            crease: k == 0 || k + 1 == knots.len(),
        }
    };
    let mut circles: Vec<_> = (0..knots.len()).map(circle).collect();
    if table.or("caps", false, Value::flag)? {
        circles.push(Circle {
            radius: 0.0,
            ..circles[circles.len() - 1]
        });
        circles.insert(
            0,
            Circle {
                radius: 0.0,
                ..circles[0]
            },
        );
    }
    Ok(sweep(&circles, segments, false))
}

/// Points on a Catmull-Rom spline through `knots`, `steps` to a span. A repeated knot is a corner.
fn curve(table: &Table, knots: &[Knot], default_steps: u32, segments: u32) -> Result<Vec<Knot>> {
    let steps = table.or("steps", default_steps, |value| value.whole(1..=MAX_STEPS))?;
    check_counts([2 * knots.len() * (steps * segments) as usize, 0, 0, 0])
        .map_err(|error| error.at(table.place()))?;
    let mut points = Vec::new();
    for piece in knots.chunk_by(|a, b| a != b) {
        let last = piece.len() - 1;
        let tangent = |k: usize| {
            let (low, high) = (k.saturating_sub(1), (k + 1).min(last));
            (piece[high] - piece[low]) / (high - low) as f64
        };
        for k in 0..last {
            let (start, chord, leave, arrive) = (
                piece[k],
                piece[k + 1] - piece[k],
                tangent(k),
                tangent(k + 1),
            );
            points.extend((0..steps).map(|step| {
                let t = f64::from(step) / f64::from(steps);
                let mut point = start
                    + (leave
                        + (chord * 3.0 - leave * 2.0 - arrive
                            + (leave + arrive - chord * 2.0) * t)
                            * t)
                        * t;
                point.w = point.w.max(0.0);
                point
            }));
        }
        points.push(piece[last]);
    }
    points.dedup();
    Ok(points)
}
