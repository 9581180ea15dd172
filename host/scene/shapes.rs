//! Shape generators. Their material and object indices are 0, and their outsides face out.

use nalgebra::{Point3, Vector3, Vector4};

use super::polygon::{self, Corner, Label};
use super::sweep::{Circle, sweep};
use super::{Cone, Geometry, NO_INDEX, sin_cos_degrees};

/// The sides of the polygon that closes the end of a cone.
const CAP_SEGMENTS: u32 = 128;
/// A lathe's profile has a sharp edge where it turns by more than 30°.
const CREASE_COSINE: f64 = 0.866;

/// A point of a path in x, y and z, and the radius there in w.
pub type Knot = Vector4<f64>;

/// A flat-shaded mesh. Each face lists indices into `positions`, and may be concave.
pub fn polygons<F: AsRef<[u32]>>(positions: Vec<Point3<f64>>, faces: &[F]) -> Geometry {
    let mut geometry = Geometry {
        positions,
        ..Geometry::default()
    };
    for (indices, face) in faces.iter().zip(0..) {
        let corners: Vec<_> = indices.as_ref().iter().copied().map(Corner::flat).collect();
        polygon::push_fan(
            &mut geometry.triangles,
            &corners,
            Label {
                face,
                ..Label::default()
            },
        );
    }
    polygon::split_concave(&mut geometry);
    geometry
}

/// The axis-aligned box between its lowest and its highest corner.
pub fn cuboid(ends: [Point3<f64>; 2]) -> Geometry {
    let positions = (0..8)
        .map(|k| Point3::new(ends[k & 1].x, ends[k >> 1 & 1].y, ends[k >> 2].z))
        .collect();
    let sides = [
        [0, 4, 6, 2],
        [1, 3, 7, 5],
        [0, 1, 5, 4],
        [2, 6, 7, 3],
        [0, 2, 3, 1],
        [4, 5, 7, 6],
    ];
    polygons(positions, &sides)
}

/// A regular polygon of one face, whose corners lie on the circle. `normal` has unit length.
pub fn disc(center: Point3<f64>, normal: Vector3<f64>, radius: f64, segments: u32) -> Geometry {
    let circles = [radius, 0.0].map(|radius| Circle::smooth(center, normal, radius));
    let mut disc = sweep(&circles, segments, false);
    disc.normals.clear();
    for triangle in &mut disc.triangles {
        (triangle.normals, triangle.face) = ([NO_INDEX; 3], 0);
    }
    disc
}

/// The faces 1 and 2 that close a cone's base and apex. Each is a polygon around the circle, not
/// in it, so that it leaves no gap.
pub fn caps(cone: &Cone) -> Geometry {
    let (_, cos) = sin_cos_degrees(180.0 / f64::from(CAP_SEGMENTS));
    let axis = cone.axis();
    let ends = [
        (1, cone.base, -axis, cone.base_radius),
        (2, cone.apex, axis, cone.apex_radius),
    ];
    let mut caps = Geometry::default();
    for (index, center, normal, radius) in ends {
        if radius > 0.0 {
            let mut cap = disc(center, normal, radius / cos, CAP_SEGMENTS);
            cap.relabel(|_, _, face| *face = index);
            caps.append_shapes(cap);
        }
    }
    caps
}

/// A smooth ring about the unit `axis`, with `segments` sides around it and half as many around
/// its tube.
pub fn torus(
    center: Point3<f64>,
    axis: Vector3<f64>,
    radius: f64,
    tube_radius: f64,
    segments: u32,
) -> Geometry {
    let sides = (segments / 2).max(3);
    let circle = |k| {
        let (sin, cos) = sin_cos_degrees(360.0 * f64::from(k) / f64::from(sides));
        Circle::smooth(
            center + axis * (tube_radius * sin),
            axis,
            radius + tube_radius * cos,
        )
    };
    sweep(&Vec::from_iter((0..sides).map(circle)), segments, true)
}

/// The surface of revolution of two or more knots on the Y axis. It is closed if the last knot
/// repeats the first.
pub fn lathe(mut knots: Vec<Knot>, segments: u32) -> Geometry {
    // Glass needs the outside to face out, whichever way the profile was listed.
    let areas = knots
        .array_windows()
        .map(|[a, b]| (a.w + b.w) * (b.y - a.y));
    if areas.sum::<f64>() < 0.0 {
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
    sweep(&Vec::from_iter((0..count).map(circle)), segments, closed)
}

/// A smooth tube through two or more knots.
pub fn tube(knots: &[Knot], segments: u32, has_caps: bool) -> Geometry {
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
    if has_caps {
        let [first, last] = [0, circles.len() - 1].map(|end| Circle {
            radius: 0.0,
            ..circles[end]
        });
        circles.insert(0, first);
        circles.push(last);
    }
    sweep(&circles, segments, false)
}

/// Points on a Catmull-Rom spline through `knots`, `steps` to a span. A repeated knot is a corner.
pub fn spline(knots: &[Knot], steps: u32) -> Vec<Knot> {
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
    points
}
